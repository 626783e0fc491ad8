"""The tree in one of O2's files, whichever way its branches are spelled."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import awkward as ak
import numpy as np
import uproot
from numpy.typing import NDArray

from .._options import StrPath

O2_TREE = "o2sim"


@contextmanager
def decoding(what: str) -> Iterator[None]:
    """On damaged bytes, uproot and its decompressors raise errors of many kinds."""
    try:
        yield
    except Exception as error:
        reason = next(iter(str(error).strip().splitlines()), "")[:200]
        raise ValueError(f"{what} is damaged or cut off ({type(error).__name__}: {reason})") from error


class Column(NamedTuple):
    """A member's values in a range of entries, one after another, and how many each entry has."""

    values: NDArray[Any]
    counts: NDArray[np.int64]


class Tree:
    """An open tree. `name` is what messages call its file."""

    def __init__(self, tree: Any, name: str) -> None:
        self.name = name
        self.entries: int = tree.num_entries
        # ROOT parts names with dots and uproot with underscores. A member may repeat its parent's name, or not.
        self._branches = {
            re.sub(r"[./]+", "_", path.rpartition("/")[2] if _repeats_parent(path) else path): branch
            for path, branch in tree.iteritems(recursive=True, full_paths=True)
            if not branch.branches
        }

    def suffixes(self, stem: str) -> list[str]:
        """`[""]` if it has the branch `stem`, and `["_0", "_1", ...]` if it has one for each layer."""
        matches = (re.fullmatch(rf"{stem}(_\d+)?(_\D.*)?", name) for name in self._branches)
        return sorted({match[1] or "" for match in matches if match}, key=lambda suffix: (len(suffix), suffix))

    def listing(self) -> str:
        """Its first branches, for a message."""
        return ", ".join(branch.name for branch in list(self._branches.values())[:12]) or "none"

    def has(self, parent: str, member: str = "") -> bool:
        """Whether `read` would find it."""
        return self._find(parent, member) is not None

    def read(self, parent: str, member: str = "", entries: range | None = None) -> Column:
        """A branch of numbers. `member` is a pattern for the end of its name, with `_` between the parts."""
        name = f"{parent}.{member.replace('_', '.')}".rstrip(".")
        branch = self._find(parent, member)
        if branch is None:
            raise ValueError(f"{self.name}: there is no branch {name}; the branches are {self.listing()}")
        entries = range(self.entries) if entries is None else entries
        with decoding(f"{self.name}: branch {name}"):
            array = branch.array(entry_start=entries.start, entry_stop=entries.stop, array_cache=None)
        if array.ndim == 2 and len(array) == len(entries) and not array.fields:
            values = ak.to_numpy(ak.flatten(array))
            if values.dtype.kind in "iuf":
                return Column(values, ak.to_numpy(ak.num(array)))
        raise ValueError(
            f"{self.name}: branch {name} holds {array.type}, but must hold a list of numbers in each entry"
        )

    def read_all(self, parent: str, members: list[str], entries: range | None = None) -> list[Column]:
        """Several members of one list of objects."""
        columns = [self.read(parent, member, entries) for member in members]
        if not all(np.array_equal(column.counts, columns[0].counts) for column in columns):
            raise ValueError(f"{self.name}: the members of {parent} differ in length")
        return columns

    def _find(self, parent: str, member: str) -> Any:
        pattern = re.compile(rf"{parent}_(\D.*_)?{member}" if member else parent)
        return next((branch for name, branch in self._branches.items() if pattern.fullmatch(name)), None)


def _repeats_parent(path: str) -> bool:
    return path.rpartition("/")[2].startswith(path.partition("/")[0])


@contextmanager
def open_file(path: StrPath) -> Iterator[uproot.ReadOnlyDirectory]:
    """A local file. uproot gets it as a stream, since it takes a colon in a path for the start of an object's name."""
    name = os.fspath(path)
    with open(path, "rb") as stream:
        if stream.read(4) != b"root":
            raise ValueError(f"{name}: this is not a ROOT file")
        with decoding(f"{name}: the file"):
            file = uproot.open(stream)
        yield file


@contextmanager
def open_tree(path: StrPath) -> Iterator[Tree]:
    """The tree `o2sim` of a local file, or its only tree."""
    name = os.fspath(path)
    with open_file(path) as file:
        with decoding(f"{name}: the file"):
            names = file.keys(filter_classname="TTree", cycle=False)
            found = [O2_TREE] if O2_TREE in names else names
            tree = Tree(file[found[0]], name) if len(found) == 1 else None
        if tree is None:
            raise ValueError(f"{name}: there is no tree {O2_TREE}; its trees are {', '.join(names) or 'none'}")
        yield tree
