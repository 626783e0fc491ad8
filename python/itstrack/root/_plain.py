"""A plain TTree or RNTuple of hits, with an entry for each hit or for each event."""

from typing import Any

import awkward as ak
import uproot
from uproot.interpretation.jagged import AsJagged
from uproot.interpretation.numerical import Numerical
from uproot.interpretation.strings import AsStrings

from ._tree import O2_TREE, decoding


def read_branches(source: Any) -> dict[str, ak.Array]:
    """The columns of an open TTree or RNTuple, or of the only one in an open file."""
    file = getattr(source.file.file_path, "name", source.file.file_path)
    tree = _only_tree(source, file) if isinstance(source, uproot.ReadOnlyDirectory) else source
    if not hasattr(tree, "arrays"):
        raise TypeError(f"{file}: a {type(tree).__name__} is neither a TTree nor an RNTuple")
    if tree.name == O2_TREE:
        raise ValueError(f"{file} is one of O2's files; read it with itstrack.root or with `itstrack-root convert`")
    with decoding(f"{file}: the tree {tree.name}"):
        if not hasattr(tree, "branches"):
            fields: dict[str, ak.Array] = tree.arrays(how=dict)
            return fields
        # Other branches hold objects, which uproot may be unable to read and which cannot be a column.
        plain = (
            each for each in tree.itervalues() if isinstance(each.interpretation, Numerical | AsJagged | AsStrings)
        )
        return {branch.name: branch.array(array_cache=None) for branch in plain}


def _only_tree(folder: uproot.ReadOnlyDirectory, file: str) -> Any:
    with decoding(f"{file}: the file"):
        names = folder.keys(filter_classname=["TTree", "TNtuple*", "*RNTuple"], cycle=False)
        if len(names) == 1:
            return folder[names[0]]
    if not names:
        raise ValueError(f"{file}: there is no TTree or RNTuple in it")
    raise ValueError(f"{file}: there are the trees {', '.join(names)}; pass one, as uproot.open(path)[{names[0]!r}]")
