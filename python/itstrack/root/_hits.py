"""`o2sim_HitsITS.root`: simulated crossings of the sensors, one event to an entry."""

import numpy as np
import pyarrow as pa

from .._options import StrPath
from ._chips import layers
from ._tree import Tree, open_tree

HITS = "ITSHit"


def read_hits(path: StrPath) -> pa.Table:
    """The hits of an `o2sim_HitsITS.root`, as one table that `itstrack.reconstruct` takes.

    Each hit is a cluster halfway between where it enters and leaves the sensor, not smeared. The columns are `rof`,
    which is the entry, `layer`, `x`, `y`, `z`, `chip`, and `track`, the number of its particle in that event.

    Raises:
        ValueError: The file is damaged, or has no hits of the ITS.
    """
    with open_tree(path) as tree:
        return decode(tree)


def decode(tree: Tree) -> pa.Table:
    """Every entry of an open tree."""
    ends = [f"{end}_fCoordinates_f{axis}" for axis in "XYZ" for end in ("mPosStart", "mPos")]
    chips, tracks, *points = tree.read_all(HITS, ["mDetectorID", "mTrackID", *ends])
    middles = {
        axis: ((start.values.astype(np.float64) + end.values) / 2).astype(np.float32)
        for axis, start, end in zip("xyz", points[::2], points[1::2], strict=True)
    }
    return pa.table(
        {
            "rof": np.repeat(np.arange(tree.entries, dtype=np.uint32), chips.counts),
            "layer": layers(chips.values, tree.name),
            **middles,
            "chip": chips.values.astype(np.uint16),
            "track": tracks.values.astype(np.int32),
        }
    )
