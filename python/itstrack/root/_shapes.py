"""From a compact cluster's pixel and shape to its place on the chip."""

from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from .. import _native
from .._options import StrPath
from ._calibration import read_table
from ._chips import COLUMN_STEP, FIRST_X, FIRST_Z, ROW_STEP

# The pattern id of a shape that is in no dictionary.
_UNLISTED = 2047
# No shape's bounding box is larger than this in rows or columns.
_MAX_SPAN = 128
_ERRORS = ["errX", "errZ"]
_EXTENT = ["npixels", "row_span", "col_span"]


def unpack(data: NDArray[Any]) -> dict[str, NDArray[np.uint16]]:
    """The `row`, `col` and `pattern_id` in compact clusters' `mData`."""
    data = data.astype(np.uint32)
    fields = {"row": data & 0x1FF, "col": data >> 9 & 0x3FF, "pattern_id": data >> 19 & 0x7FF}
    return {name: values.astype(np.uint16) for name, values in fields.items()}


class Local(NamedTuple):
    """Clusters on their chips (cm). `errors` has `sigma_rphi` and `sigma_z`, if the dictionary gives them."""

    x: NDArray[np.float64]
    z: NDArray[np.float64]
    errors: dict[str, NDArray[np.float32]]


class Dictionary:
    """The common shapes, by pattern id. Without a file there are none, and every cluster must have its bitmap."""

    def __init__(self, path: StrPath | None) -> None:
        self._path = path
        needed = ["xCOG", "zCOG", "is_group"]
        if path is None:
            is_known, table = np.zeros(_UNLISTED, bool), dict.fromkeys(needed, np.zeros(_UNLISTED))
        else:
            is_known, table = read_table(path, "pattern_id", _UNLISTED, needed, _ERRORS + _EXTENT)
            _check(path, is_known, table)
        listed = np.flatnonzero(is_known)
        self.table = pa.table({"pattern_id": listed, **{name: values[listed] for name, values in table.items()}})
        self._is_known = np.append(is_known, True)
        self._has_bitmap = np.append(table["is_group"] == 1, True)
        self._x, self._z = (np.append(table[name], 0) * ~self._has_bitmap for name in ("xCOG", "zCOG"))
        # O2 gives an unlisted shape half a pixel.
        errors = zip(("sigma_rphi", "sigma_z"), _ERRORS, (-ROW_STEP / 2, COLUMN_STEP / 2), strict=True)
        self._errors = {
            ours: np.append(table[theirs], half).astype(np.float32) for ours, theirs, half in errors if theirs in table
        }

    def locate(self, data: NDArray[Any], patterns: bytes, name: str) -> Local:
        """The centres of gravity of the clusters with these `mData`. `name` is what a message calls them."""
        fields = unpack(data)
        shape = fields["pattern_id"].astype(np.intp)
        if not (is_known := self._is_known[shape]).all():
            lack = f"{self._path} does not list" if self._path else "needs a dictionary; name one"
            raise ValueError(f"{name}: cluster {is_known.argmin()} has pattern id {shape[~is_known][0]}, which {lack}")
        row, column = fields["row"].astype(np.float64), fields["col"].astype(np.float64)

        drawn = np.flatnonzero(self._has_bitmap[shape])
        try:
            centres = np.frombuffer(_native.pattern_centres(patterns, len(drawn))).reshape(-1, 2)
        except ValueError as error:
            advice = "is it the dictionary that the clusters were made with, and were their patterns stored?"
            raise ValueError(f"{name}: {error}; {advice}") from None
        # An unlisted shape is stored by the corner of its box, and a group's by the pixel nearest to its centre.
        centres = centres - np.floor(centres + 0.5) * (shape[drawn] != _UNLISTED)[:, None]
        row[drawn] += centres[:, 0]
        column[drawn] += centres[:, 1]
        return Local(
            FIRST_X + ROW_STEP * row + self._x[shape],
            FIRST_Z + COLUMN_STEP * column + self._z[shape],
            {ours: by_shape[shape] for ours, by_shape in self._errors.items()},
        )


def _check(path: StrPath, is_known: NDArray[np.bool_], table: dict[str, NDArray[np.float64]]) -> None:
    faults = [("is_group", ~np.isin(table["is_group"], (0, 1)), "0 or 1")]
    for name, step in (("xCOG", -ROW_STEP), ("zCOG", COLUMN_STEP)):
        faults.append((name, np.abs(table[name]) > _MAX_SPAN * step, f"in cm, and within {_MAX_SPAN} pixels"))
    faults += [(name, table[name] <= 0, "above 0") for name in _ERRORS if name in table]
    for name, is_wrong, rule in faults:
        for shape in np.flatnonzero(is_wrong & is_known)[:1]:
            raise ValueError(f"{path}: {name} of pattern_id {shape} is {table[name][shape]:g}, but must be {rule}")
