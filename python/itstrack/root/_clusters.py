"""`o2clus_its.root`: compact clusters, one time frame to an entry."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from .._options import StrPath
from ._chips import Matrices, layers
from ._rofs import merge, read_rofs
from ._shapes import Dictionary, unpack
from ._tree import Tree, open_tree

CLUSTERS, _ROFS, _PATTERNS = "ITSClusterComp", "ITSClustersROF", "ITSClusterPatt"


class Frame(NamedTuple):
    """A time frame's clusters, and the number of its readout frames, empty ones included, and O2's patterns."""

    clusters: pa.Table
    rofs: int
    patterns: bytes = b""


def read_clusters(
    path: StrPath, *, matrices: StrPath, dictionary: StrPath | None = None, entries: Iterable[int] | None = None
) -> Iterator[pa.Table]:
    """Yields the time frames of an `o2clus_its.root`, as tables that `itstrack.reconstruct` takes.

    This follows O2's source, and has not met a real file.

    Args:
        path: The file.
        matrices: A table with a row for each chip: `chip_id`, `cx`, `cy`, `cz` in cm, and `r00` to `r22`.
        dictionary: A table with a row for each shape: `pattern_id`, `xCOG` and `zCOG` in cm, `is_group`, and perhaps
            `errX` and `errZ`. It must be the one that the clusters were made with, if there was one.
        entries: Which time frames, from 0. By default all.

    Yields:
        `rof`, `layer`, `x`, `y`, `z`, `alpha`, `chip`, `row`, `col`, `pattern_id`, `orbit` and `bc`, and with the
        dictionary's errors `sigma_rphi` and `sigma_z`. The rows are in the file's order.

    Raises:
        ValueError: One of the files is damaged, or they do not belong together.
    """
    shapes, places = Dictionary(dictionary), Matrices(matrices)
    with open_tree(path) as tree:
        for entry in chosen(tree, entries):
            yield decode(tree, entry, shapes, places).clusters


def chosen(tree: Tree, entries: Iterable[int] | None) -> list[int]:
    """The entries to read, which the tree must have."""
    numbers = list(range(tree.entries) if entries is None else entries)
    for entry in numbers:
        if not 0 <= entry < tree.entries:
            raise ValueError(f"{tree.name}: there is no entry {entry}; it has {tree.entries}, numbered from 0")
    return numbers


def decode(tree: Tree, entry: int, dictionary: Dictionary, matrices: Matrices) -> Frame:
    """One entry, whether its clusters are in one branch or in one for each layer."""
    name, only = f"{tree.name}, entry {entry}", range(entry, entry + 1)
    parts, rofs, streams = [], [], []
    for suffix in tree.suffixes(CLUSTERS) or [""]:
        chips, data = (column.values for column in tree.read_all(CLUSTERS + suffix, ["mChipID", "mData"], only))
        patterns = b""
        if tree.has(_PATTERNS + suffix):
            patterns = tree.read(_PATTERNS + suffix, entries=only).values.astype(np.uint8).tobytes()
        layer = layers(chips, name)
        local = dictionary.locate(data, patterns, f"{name}, {CLUSTERS}{suffix}")
        place = matrices.place(chips, local.x, local.z)
        parts.append(
            pa.table({"layer": layer, **place, **local.errors, "chip": chips.astype(np.uint16)} | unpack(data))
        )
        streams.append(patterns)
        rofs.append(read_rofs(tree, _ROFS + suffix, entry, len(chips)))
    orbit, bc, rof = merge(rofs, name)
    table = pa.concat_tables(parts).add_column(0, "rof", pa.array(rof.astype(np.uint32)))
    table = table.append_column("orbit", pa.array(orbit[rof])).append_column("bc", pa.array(bc[rof]))
    return Frame(table, len(orbit), b"".join(streams))
