"""Dead chips and hot pixels, found from the data."""

import os
from collections.abc import Iterable, Mapping
from typing import Any

import pyarrow as pa

from . import _native
from ._options import StrPath, reading, warn


class FaultMaps:
    """What `calibrate` has found.

    Attributes:
        dead_chips: A table of `chip_id`.
        hot_pixels: A table of `chip_id`, `row` and `col`, or None if no input had rows and columns.
    """

    def __init__(self, maps: _native.FaultMaps) -> None:
        self._maps = maps
        self.dead_chips = pa.table({"chip_id": pa.array(maps.dead_chips(), pa.uint16())})
        self.hot_pixels: pa.Table | None = None
        if (hot := maps.hot_pixels()) is not None:
            columns = [pa.array([pixel[nth] for pixel in hot], pa.uint16()) for nth in range(3)]
            self.hot_pixels = pa.table(columns, names=["chip_id", "row", "col"])

    def write(self, folder: StrPath, *, overwrite: bool = False) -> None:
        """Stores `dead_chips.csv` and `hot_pixels.csv`, as `itstrack calibrate` does."""
        self._maps.write(folder, overwrite)


def calibrate(
    inputs: StrPath | Iterable[StrPath],
    *,
    chips: StrPath | None = None,
    detector: StrPath | None = None,
    columns: Mapping[str, str | None] | None = None,
    units: str | None = None,
    where: Mapping[str, Any] | None = None,
    first_layer: int = 0,
) -> FaultMaps:
    """Finds the dead chips and the hot pixels, reading one input at a time.

    Args:
        inputs: Files or folders of pixels, or of clusters with a column `chip`.
        chips: The table of the chips' places, unless the folders have one.

    The other arguments say how the files are read, as for `Tracker.reconstruct`.
    """
    paths = [inputs] if isinstance(inputs, str | os.PathLike) else list(inputs)
    maps = _native.FaultMaps(paths, reading(detector, columns, units, where, first_layer, chips=chips))
    warn(maps.warnings)
    return FaultMaps(maps)
