"""A result as ROOT trees."""

import json
import os
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import uproot
from numpy.typing import NDArray
from pyarrow import csv

from .. import _native
from .._options import StrPath
from .._result import Result
from .._staging import check_free, staged

_TABLES = ("tracks", "vertices")
_ENDINGS = ("parquet", "arrow", "csv")


def write(result: Result | StrPath, path: StrPath, *, overwrite: bool = False) -> None:
    """Writes a result, or the one that is stored in a folder, as a ROOT file.

    The trees `tracks` and `vertices` have an entry for each row and a branch for each column. What is null without a
    field is NaN, or 0 for the charge. The string `run` holds `run.json`.

    Raises:
        FileExistsError: The file is there already, and `overwrite` is not set; or it is a file of `result`.
    """
    path = Path(path)
    if path.is_dir():
        raise FileExistsError(f"{path} is a folder, but must be a file, such as tracks.root")
    if isinstance(result, str | os.PathLike):
        _spare_inputs(Path(result), path)
    check_free(path, overwrite)
    if isinstance(result, str | os.PathLike):
        run, tables = _native.stored_run(result), [_stored(Path(result), name) for name in _TABLES]
    else:
        run, tables = json.dumps(result.run), [result.tracks, result.vertices]
    with staged(path) as made, open(made, "w+b") as stream, uproot.recreate(stream, compression=uproot.ZLIB(1)) as file:
        for name, table in zip(_TABLES, tables, strict=True):
            branches = {column: _filled(table[column]) for column in table.column_names}
            tree = file.mktree(name, {column: values.dtype for column, values in branches.items()})
            if len(table):
                tree.extend(branches)
        file["run"] = run


def _spare_inputs(folder: Path, path: Path) -> None:
    names = ["run.json", *(f"{table}.{ending}" for table in _TABLES for ending in _ENDINGS)]
    if path.exists() and any((folder / name).exists() and path.samefile(folder / name) for name in names):
        raise FileExistsError(f"{path} is the input, which is never overwritten; choose another place with -o")


def _stored(folder: Path, name: str) -> pa.Table:
    paths = [folder / f"{name}.{ending}" for ending in _ENDINGS]
    path = next((path for path in paths if path.exists()), paths[0])
    try:
        if path.suffix != ".csv":
            with open(path, "rb") as stream:
                return pq.read_table(stream) if path.suffix == ".parquet" else pa.ipc.open_file(stream).read_all()
        table = csv.read_csv(path)
    except pa.ArrowException as error:
        raise ValueError(f"{path}: the file is damaged or cut off ({error})") from None
    is_real = (pa.float64(), pa.null())
    return table.cast(
        pa.schema((each.name, pa.float32() if each.type in is_real else each.type) for each in table.schema)
    )


def _filled(column: pa.ChunkedArray) -> NDArray[Any]:
    if column.null_count:
        column = column.fill_null(np.nan if pa.types.is_floating(column.type) else 0)
    return np.asarray(column)
