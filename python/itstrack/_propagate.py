"""Tracks, with their covariance, at other places along their paths."""

import math
from typing import Literal

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._options import StrPath
from ._tables import TableLike, as_arrow

_PARAMETERS = ["y", "z", "sin_phi", "tan_lambda", "q_over_pt"]
_COVARIANCE = [f"cov_{first}_{second}" for row, second in enumerate(_PARAMETERS) for first in _PARAMETERS[: row + 1]]
_STATE = ["alpha", "x", *_PARAMETERS, *_COVARIANCE]
_MOVED = [*_STATE, "global_x", "global_y", "global_z"]


def propagate(
    tracks: TableLike,
    bz: float | None = None,
    *,
    radius: ArrayLike | None = None,
    point: ArrayLike | None = None,
    z: ArrayLike | None = None,
    start: Literal["inner", "outer"] = "inner",
    field: StrPath | None = None,
    detector: StrPath | None = None,
) -> pa.Table:
    """Carries tracks and their covariance to a radius, a point or a plane, through the field and no material.

    Args:
        tracks: A result's tracks, or some of them, as any kind of table.
        bz: The field in T that they were fitted in. It is uniform, or scales `field` or the detector's at the origin.
        radius: In cm, one for all tracks or one for each. The state is where the track crosses that cylinder outward,
            in the frame whose x axis points there.
        point: Global (x, y, z) in cm, one for all tracks or a row for each. The state is at the closest approach across
            the beam, in the frame whose x axis points along the momentum.
        z: In cm, one for all tracks or one for each. The state is where the track crosses that plane, in the frame
            whose x axis points along the momentum.
        start: The state to start from: "inner", at the beam line, or "outer", at the outermost cluster.
        field: A map of the field, as `reconstruct` takes it. No track is carried beyond it.
        detector: A preset's name or a detector file, whose field is taken if there is no map.

    Returns:
        A row for each track, all null if it does not get there or its target is NaN. The columns are those of a state
        without their prefix (`alpha`, `x`, `y`, `z`, `sin_phi`, `tan_lambda`, `q_over_pt`, `cov_y_y` and so on), and
        `global_x`, `global_y` and `global_z`. For a point there are also `dca_xy`, positive if the track passes to its
        left, and `dca_z`, whose variances are `cov_y_y` and `cov_z_z`.
    """
    if bz is None and field is None and detector is None:
        raise TypeError("give bz, a field or a detector")
    if bz is not None and not math.isfinite(bz):
        raise ValueError(f"bz is {bz}, but must be a finite number")
    return carried(tracks, _native.Field(bz, field, detector), radius, point, z, start)


def carried(
    tracks: TableLike,
    through: _native.Field,
    radius: ArrayLike | None,
    point: ArrayLike | None,
    z: ArrayLike | None,
    start: str,
) -> pa.Table:
    """`propagate`, once the field is known."""
    if sum(target is not None for target in (radius, point, z)) != 1:
        raise TypeError("give either radius or point or z")
    if start not in ("inner", "outer"):
        raise ValueError(f"start is `{start}`, but must be inner or outer")
    states = _states(pa.table(as_arrow(tracks, "tracks")), start, through.bz)
    if radius is not None:
        radii = _for_each(radius, "radius", (len(states),))
        if (radii <= 0).any():
            raise ValueError("radius must be above 0")
        moved = _columns(_native.at_radius(states, radii, through))
    elif z is not None:
        moved = _columns(_native.at_z(states, _for_each(z, "z", (len(states),)), through))
    else:
        points = _for_each(point, "point", (len(states), 3))
        moved = _columns(_native.nearest_to(states, points[:, :2].copy(), through))
        alpha, (x, y, height) = moved["alpha"].astype(np.float64), points.T
        moved["dca_xy"] = (moved["y"] - (y * np.cos(alpha) - x * np.sin(alpha))).astype(np.float32)
        moved["dca_z"] = (moved["z"] - height).astype(np.float32)
    if through.bz == 0:
        moved |= {name: np.full_like(moved[name], np.nan) for name in _STATE if name.endswith("q_over_pt")}
    return pa.table({name: pa.array(values, mask=np.isnan(values)) for name, values in moved.items()})


def _states(tracks: pa.Table, start: str, bz: float) -> NDArray[np.float32]:
    states = np.zeros((len(tracks), len(_STATE)), np.float32)
    for place, name in enumerate(f"{start}_{name}" for name in _STATE):
        if bz == 0 and name.endswith("q_over_pt"):
            continue
        if name not in tracks.column_names:
            need = f"propagation needs all of those that start with {start}_, which slim_tracks leaves out"
            raise ValueError(f"tracks has no column {name}; {need}")
        states[:, place] = tracks[name].cast(pa.float32()).to_numpy()
    if len(states) and np.isnan(states[:, _STATE.index("q_over_pt")]).all():
        raise ValueError(f"the tracks have no q/pT, as after a fit without a field, but bz is {bz}")
    return states


def _for_each(given: ArrayLike | None, keyword: str, shape: tuple[int, ...]) -> NDArray[np.float64]:
    values = np.asarray(given, np.float64)
    if values.shape not in (shape, shape[1:]):
        raise ValueError(f"{keyword} has the shape {values.shape}, but must have {shape[1:]} or {shape}")
    return np.broadcast_to(values, shape).copy()


def _columns(rows: bytes) -> dict[str, NDArray[np.float32]]:
    return dict(zip(_MOVED, np.frombuffer(rows, np.float32).reshape(-1, len(_MOVED)).T, strict=True))
