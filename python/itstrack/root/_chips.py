"""ITS2's chips: their layers, their pixels and their places."""

from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from .._options import StrPath
from ._calibration import read_table

_CHIPS = 24120
_FIRST_CHIPS = [0, 108, 252, 432, 3120, 6480, 14712]

# A step of one row and of one column in local x and z, and where the first pixel's centre is (cm).
ROW_STEP, COLUMN_STEP = -0.002688, 0.002924
FIRST_X, FIRST_Z = 0.744912, -1.495626

_ROTATION = [f"r{row}{column}" for row in range(3) for column in range(3)]
_CENTRE = ["cx", "cy", "cz"]
# No chip of ITS2 is near these distances from the axis (cm).
_RADII = (1, 50)
# How far a matrix times its transpose may be from 1. It lets through numbers that were printed with four decimals.
_MAX_SKEW = 1e-3


def layers(chips: NDArray[Any], name: str) -> NDArray[np.uint8]:
    """The layer of each chip. `name` is what a message calls their source."""
    if (foreign := (chips < 0) | (chips >= _CHIPS)).any():
        raise ValueError(f"{name}: there is a chip {chips[foreign][0]}, but ITS2's are 0 to {_CHIPS - 1}")
    by_chip = (np.searchsorted(_FIRST_CHIPS, np.arange(_CHIPS), side="right") - 1).astype(np.uint8)
    result: NDArray[np.uint8] = by_chip[chips.astype(np.intp)]
    return result


class Matrices:
    """Each chip's place, from a table: global = R · local + c."""

    def __init__(self, path: StrPath) -> None:
        self._path = path
        self._is_known, table = read_table(path, "chip_id", _CHIPS, _CENTRE + _ROTATION)
        self._centre = np.array([table[name] for name in _CENTRE])
        self._rotation = np.array([table[name] for name in _ROTATION]).reshape(3, 3, -1)
        product = np.einsum("ijc,kjc->cik", self._rotation, self._rotation)
        if (skewed := self._is_known & (np.abs(product - np.eye(3)).max(axis=(1, 2)) > _MAX_SKEW)).any():
            raise ValueError(f"{path}: r00 to r22 of chip {skewed.argmax()} are not a rotation")
        radius = np.hypot(*self._centre[:2])
        if (astray := self._is_known & ((radius < _RADII[0]) | (radius > _RADII[1]))).any():
            chip = astray.argmax()
            raise ValueError(f"{path}: chip {chip} is {radius[chip]:.2f} cm from the axis; cx, cy and cz must be in cm")
        # Local y is the sensor's normal, which may point inward.
        normal = self._rotation[:2, 1]
        outward = normal * np.sign((normal * self._centre[:2]).sum(axis=0))
        self._alpha = np.arctan2(outward[1], outward[0]).astype(np.float32)

    def table(self) -> pa.Table:
        """The chips, as `itstrack reco --chips` takes them."""
        chips = np.flatnonzero(self._is_known)
        rotation = self._rotation[:, :, chips]
        # The normal's sign places nothing, and the other one makes a reflection a rotation.
        rotation[:, 1] *= np.sign(np.linalg.det(rotation.transpose(2, 0, 1)))
        places = zip(_CENTRE + _ROTATION, [*self._centre[:, chips], *rotation.reshape(9, -1)], strict=True)
        columns = {name: values.astype(np.float32) for name, values in places}
        return pa.table({"chip_id": chips, "layer": layers(chips, str(self._path)), **columns})

    def place(self, chips: NDArray[Any], x: NDArray[Any], z: NDArray[Any]) -> dict[str, NDArray[np.float32]]:
        """The global `x`, `y`, `z` and the sensor's `alpha` of local positions on ITS2's chips."""
        chips = chips.astype(np.intp)
        if not (is_known := self._is_known[chips]).all():
            raise ValueError(f"{self._path}: there is no row for chip {chips[~is_known][0]}, which has clusters")
        columns = {
            name: (centre[chips] + row[0][chips] * x + row[2][chips] * z).astype(np.float32)
            for name, centre, row in zip("xyz", self._centre, self._rotation, strict=True)
        }
        return columns | {"alpha": self._alpha[chips]}
