//! The kernels that merge repeats, and that find the readout frames that share a collision.

use crate::arguments::kernels;
use itstrack_core::data::{Cluster, RofRange};
use itstrack_core::detector::Layer;
use itstrack_core::finding::Spill;
use itstrack_core::index::Grid;

/// The wavefronts that share the sample of one readout frame. Its searches diverge, so each takes few.
pub const SPILL_PIECES: u32 = 32;

kernels! {
    /// Tells repeats from first appearances, and follows those to their end.
    FindRepeats = "time/" find_repeats {
        /// The indexed frame.
        view: EventView,
        /// The number of clusters.
        cluster_count: Count,
        /// The number of readout frames.
        rofs: Value<u32>,
        /// 1 for each readout frame whose number is the next after that of the one before.
        follows: In<u32>,
        /// 1 for each cluster that is a repeat, else 0.
        repeats: Out<u32>,
        /// The last readout frame of each, unless they have intervals.
        last_rofs: Out<u32>,
    }

    /// Marks the repeats as used, and takes them out of their grids' densities.
    MarkRepeats = "time/" mark_repeats {
        /// The number of grids.
        grid_count: Value<u32>,
        /// The number of layers.
        layer_count: Value<u32>,
        /// The detector.
        layers: In<Layer>,
        /// What [`FindRepeats`] found.
        repeats: In<u32>,
        /// The grids.
        grids: Out<Grid>,
        /// The clusters.
        clusters: Out<Cluster>,
        /// The repeats.
        total: Tally,
    }

    /// Begins a sample of each dense readout frame's tracks, and counts where they go on.
    FindSpill = "time/" find_spill {
        /// The indexed frame, with the dense readout frames apart.
        view: EventView,
        /// The number of readout frames.
        rofs: Value<u32>,
        /// The reach of each by the numbers alone.
        neighbours: In<RofRange>,
        /// Where each readout frame's vertices start, and then their number.
        vertex_starts: In<u32>,
        /// Each grows by its readout frame's counts.
        spills: Out<Spill>,
    }

    /// Parts the readout frames that share no collision.
    PartRofs = "time/" part_rofs {
        /// The indexed frame.
        view: EventView,
        /// The number of readout frames.
        rofs: Value<u32>,
        /// The reach of each by the numbers alone.
        neighbours: In<RofRange>,
        /// Optional: what [`FindSpill`] found. Without it, every dense readout frame is parted from the others.
        spills: In<Spill>,
        /// The view's reach.
        reach: Out<RofRange>,
    }
}
