"""O2's files as folders that `itstrack reco` takes."""

import json
import math
from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from .._options import StrPath
from .._staging import check_free, staged
from .._tables import as_arrow
from . import _clusters, _hits
from ._chips import Matrices
from ._clusters import CLUSTERS, Frame
from ._shapes import Dictionary
from ._tree import O2_TREE, decoding, open_file, open_tree


def convert(
    path: StrPath,
    output: StrPath,
    *,
    matrices: StrPath | None = None,
    dictionary: StrPath | None = None,
    entries: Iterable[int] | None = None,
    bz: float | None = None,
    overwrite: bool = False,
) -> list[Path]:
    """Turns a file of hits or of clusters into folders with `clusters.parquet` and `set.json`, and returns those.

    Hits go into `output`. Each time frame of clusters gets a folder in it, named after `output` and the entry, such as
    `run7/run7-0003`, so that the frames of several files have different names. It also gets the chips, the
    dictionary and the patterns, so that `itstrack reco` decodes the compact clusters on its device.

    Args:
        path: An `o2sim_HitsITS.root`, an `o2clus_its.root`, or a plain TTree or RNTuple; its content says which.
        output: A folder.
        matrices, dictionary, entries: For clusters, as in `read_clusters`.
        bz: The field in T, for `set.json`. O2's files do not state it.
        overwrite: Whether an earlier conversion may be replaced.
    """
    output = Path(output)
    if bz is not None and not math.isfinite(bz):
        raise ValueError(f"bz is {bz}, but must be a finite number")
    if (plain := _plain_table(path)) is not None:
        if (matrices, dictionary, entries) != (None, None, None):
            raise ValueError(f"{path} is not O2's, but --matrices, --dictionary and --entries are for its clusters")
        _check([output], overwrite)
        _store(plain, {}, output, bz, {})
        return [output]
    with open_tree(path) as tree:
        if tree.suffixes(CLUSTERS):
            if matrices is None:
                raise ValueError(f"{path} holds clusters, whose chips need a place; give --chips or --matrices")
            shapes, places, stem = Dictionary(dictionary), Matrices(matrices), output.resolve().name
            folders = {entry: output / f"{stem}-{entry:04}" for entry in _clusters.chosen(tree, entries)}
            tables = {"chips": places.table(), "cluster_dictionary": shapes.table}
            _check(folders.values(), overwrite, [*tables, "cluster_patterns"])
            for entry, folder in folders.items():
                frame = _clusters.decode(tree, entry, shapes, places)
                patterns = pa.table({"byte": np.frombuffer(frame.patterns, np.uint8)})
                _store_frame(frame, folder, bz, tables | {"cluster_patterns": patterns})
            return list(folders.values())
        if not tree.suffixes(_hits.HITS):
            raise ValueError(f"{path}: there is neither {_hits.HITS} nor {CLUSTERS}; the branches are {tree.listing()}")
        if (matrices, dictionary, entries) != (None, None, None):
            raise ValueError(f"{path} holds hits, but --matrices, --dictionary and --entries are for clusters")
        _check([output], overwrite)
        _store_frame(Frame(_hits.decode(tree), tree.entries), output, bz, {})
        return [output]


def _plain_table(path: StrPath) -> pa.Table | None:
    """The file's only tree, unless the file has O2's tree or O2's branches."""
    with open_file(path) as file:
        with decoding(f"{path}: the file"):
            trees = file.values(filter_classname="TTree")
            is_o2 = any(
                tree.name == O2_TREE or tree.keys(filter_name=[f"{_hits.HITS}*", f"{CLUSTERS}*"]) for tree in trees
            )
        return None if is_o2 else pa.table(as_arrow(file, str(path)))


def _check(folders: Iterable[Path], overwrite: bool, tables: Iterable[str] = ()) -> None:
    for folder in folders:
        if folder.is_file():
            raise FileExistsError(f"{folder} is a file, but must be a folder")
        for name in ("clusters", *tables):
            check_free(folder / f"{name}.parquet", overwrite)
        check_free(folder / "set.json", overwrite)


def _store_frame(frame: Frame, folder: Path, bz: float | None, tables: Mapping[str, pa.Table]) -> None:
    _store(frame.clusters, {"detector": "its2", "rofs": frame.rofs}, folder, bz, tables)


def _store(
    clusters: pa.Table, facts: dict[str, object], folder: Path, bz: float | None, tables: Mapping[str, pa.Table]
) -> None:
    facts = facts | {"bz_tesla": None if bz is None else float(bz)}
    repeating = [name for name in clusters.column_names if name not in ("x", "y", "z")]
    with staged(folder) as made:
        made.mkdir()
        pq.write_table(clusters, made / "clusters.parquet", use_dictionary=repeating)
        for name, table in tables.items():
            pq.write_table(table, made / f"{name}.parquet", compression="none")
        (made / "set.json").write_text(json.dumps(facts, indent=2) + "\n")
