"""The readout frames of a cluster file."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._options import warn
from ._tree import Tree

_CROSSINGS_PER_ORBIT = 3564


class Rofs(NamedTuple):
    """The readout frames of one list of clusters, and each cluster's place among them."""

    orbit: NDArray[np.uint32]
    bc: NDArray[np.uint16]
    of_cluster: NDArray[np.intp]

    def starts(self) -> NDArray[np.int64]:
        """When each begins, in bunch crossings."""
        return self.orbit.astype(np.int64) * _CROSSINGS_PER_ORBIT + self.bc


def read_rofs(tree: Tree, branch: str, entry: int, clusters: int) -> Rofs:
    """Reads the records, which must hold each of the `clusters` once."""
    members = tree.read_all(branch, ["orbit", "bc", "mFirstEntry", "mEntries"], range(entry, entry + 1))
    orbit, bc, first, count = (member.values.astype(np.int64) for member in members)
    filled = np.flatnonzero(count)
    filled = filled[np.argsort(first[filled], kind="stable")]
    ends = np.cumsum(count[filled])
    if (count < 0).any() or count.sum() != clusters or (first[filled] != ends - count[filled]).any():
        raise ValueError(
            f"{tree.name}, entry {entry}: the readout frames of {branch} do not hold each of its {clusters} clusters "
            f"once; their counts add up to {count.sum()}"
        )
    return Rofs(orbit.astype(np.uint32), bc.astype(np.uint16), np.repeat(filled, count[filled]))


def merge(layers: list[Rofs], name: str) -> Rofs:
    """One list of readout frames for the clusters of all layers, one layer after another.

    If the layers are read out at different times, the list is the coarsest of theirs, and each frame of another layer
    goes to the one in which its middle lies.
    """
    common = min((rofs for rofs in layers if len(rofs.orbit)), key=lambda rofs: len(rofs.orbit), default=layers[0])
    order = np.argsort(common.starts(), kind="stable")
    places, is_staggered = [], False
    for rofs in layers:
        starts = rofs.starts()
        if len(starts) == 0 or np.array_equal(starts, common.starts()):
            places.append(rofs.of_cluster)
            continue
        is_staggered = True
        length = np.median(np.diff(np.sort(starts))) if len(starts) > 1 else 0
        nth = np.searchsorted(common.starts()[order], starts + length / 2, side="right") - 1
        places.append(order[nth.clip(0)][rofs.of_cluster])
    if is_staggered:
        advice = "set delta_rof=1 to find the tracks that this parts"
        warn([f"{name}: the layers have different readout frames, and are put into the longest; {advice}"])
    return Rofs(common.orbit, common.bc, np.concatenate(places))
