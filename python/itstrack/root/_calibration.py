"""Tables with a row for each chip or each shape, in any form that a cluster file may have."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from .. import _native
from .._options import StrPath, warn


def read_table(
    path: StrPath, key: str, size: int, needed: Sequence[str], optional: Sequence[str] = ()
) -> tuple[NDArray[np.bool_], dict[str, NDArray[np.float64]]]:
    """Which of the numbers below `size` the column `key` has, and the other columns, indexed by that number."""
    table, notices = _native.read_columns(path, [key], [*needed, *optional])
    warn(notices)
    if missing := [name for name in (key, *needed) if name not in table.column_names]:
        raise ValueError(f"{path}: there is no column {', '.join(missing)}")
    keys = table[key].to_numpy()
    if (foreign := (keys < 0) | (keys >= size)).any():
        raise ValueError(f"{path}: there is a {key} {keys[foreign][0]}, but it must be from 0 to {size - 1}")
    rows = np.bincount(keys, minlength=size)
    if rows.max() > 1:
        raise ValueError(f"{path}: {key} {rows.argmax()} has {rows.max()} rows, but may have only one")

    columns = {}
    for name in table.column_names[1:]:
        values = table[name].to_numpy()
        if not (is_finite := np.isfinite(values)).all():
            raise ValueError(f"{path}: {name} of {key} {keys[~is_finite][0]} is not a finite number")
        columns[name] = np.zeros(size)
        columns[name][keys] = values
    return rows > 0, columns
