"""Every kind of table in memory, as Arrow."""

import os
import sys
from collections.abc import Iterable, Mapping
from typing import Any, Protocol, TypeAlias

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ._extras import extra


class ArrowStream(Protocol):
    """An Arrow table, a pandas or Polars frame, or anything else with Arrow's C stream interface."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any: ...


TableLike: TypeAlias = ArrowStream | Mapping[str, Any] | NDArray[np.void]


def as_source(given: Any, name: str) -> str | ArrowStream:
    """The path of a file that the library reads itself, or else a table. A ROOT file is read here, with uproot."""
    if not isinstance(given, str | os.PathLike):
        return as_arrow(given, name)
    path: str = os.fspath(given)
    if not _is_root_file(path):
        return path
    with extra("root"):
        from .root._tree import open_file
    with open_file(path) as file:
        return as_arrow(file, name)


def _is_root_file(path: str) -> bool:
    # Looking into a pipe would take its first bytes away.
    if not os.path.isfile(path):
        return False
    with open(path, "rb") as stream:
        return stream.read(5) == b"root\0"


def as_arrow(table: Any, name: str) -> ArrowStream:
    """A view of `table`, which messages call `name`. Contiguous columns of numbers are not copied."""
    if _package_of(table) in ("awkward", "uproot"):
        from ._events import columns_of

        return _of_columns(columns_of(table, name).items(), name)
    pandas = sys.modules.get("pandas")
    if pandas and isinstance(table, pandas.DataFrame):
        # Its own stream would fail on a column of mixed objects, even one that is not needed.
        levels = [level for level in table.index.names if level is not None and level not in table.columns]
        return _of_columns([*table.items(), *((level, table.index.get_level_values(level)) for level in levels)], name)
    if hasattr(table, "__arrow_c_stream__"):
        stream: ArrowStream = table
        return stream
    if isinstance(table, Mapping):
        return _of_columns(table.items(), name)
    if isinstance(table, np.ndarray) and table.dtype.names:
        return _of_columns(((field, table[field]) for field in table.dtype.names), name)
    kind = type(table).__name__
    raise TypeError(f"{name} is a {kind}, but must be an Arrow table, a pandas or Polars frame, or a dict of arrays")


def _package_of(value: object) -> str:
    return type(value).__module__.partition(".")[0]


def _of_columns(columns: Iterable[tuple[Any, Any]], name: str) -> ArrowStream:
    arrays = [(str(key), _array(values, f"{name}: column {key}")) for key, values in columns]
    for key, array in arrays[1:]:
        if len(array) != len(arrays[0][1]):
            raise ValueError(
                f"{name}: column {key} has {len(array)} values, but {arrays[0][0]} has {len(arrays[0][1])}"
            )
    table: ArrowStream = pa.table([array for _, array in arrays], names=[key for key, _ in arrays])
    return table


def _array(values: Any, name: str) -> pa.Array | pa.ChunkedArray:
    if isinstance(values, pa.Array | pa.ChunkedArray):
        return values
    if _package_of(values) == "awkward":
        from ._events import as_column

        return as_column(values)
    if getattr(values, "ndim", 1) != 1 or isinstance(values, str) or not hasattr(values, "__len__"):
        raise ValueError(f"{name} must be an array of one dimension")
    if isinstance(getattr(values, "dtype", None), np.dtype) and not values.dtype.isnative:
        values = values.astype(values.dtype.newbyteorder("="))
    try:
        return pa.array(values)
    except (pa.ArrowException, TypeError, OverflowError):
        # As text it is read as in a CSV file: if it is needed, the first value that is no number is named.
        return pa.array([str(value) for value in values])
