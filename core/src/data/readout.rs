//! What the chips send, for a frame whose clusters are still to be made.

use crate::data::{ChipPlacement, ClusterShape, PackedCluster};

/// Pixels or compact clusters, and the tables that turn them into clusters.
///
/// Whoever makes one has checked that every chip has a placement, and that every pixel is on its chip.
#[derive(Clone, Copy, Debug)]
pub struct Readout<'a> {
    /// Where each readout frame starts among the items, and then their number.
    pub starts: &'a [u32],
    /// The items.
    pub items: Items<'a>,
    /// By chip id.
    pub placements: &'a [ChipPlacement],
    /// The hot pixels, as [`is_hot`](crate::clustering::is_hot) takes them.
    pub mask: &'a [u32],
    /// With intervals of time, the last readout frame that each layer's interval covers, as
    /// [`covered_slot`](crate::clustering::covered_slot) orders them. Empty without.
    pub covered: &'a [u32],
}

/// The items of a [`Readout`].
#[derive(Clone, Copy, Debug)]
pub enum Items<'a> {
    /// Chip, row and column, strictly rising within each readout frame.
    Pixels(&'a [[u16; 3]]),
    /// O2's compact clusters.
    Compact {
        /// By rising chip within each readout frame.
        clusters: &'a [PackedCluster],
        /// O2's bytes of the patterns, four to a word, the first lowest.
        patterns: &'a [u32],
        /// By pattern id, up to that of the unlisted shapes.
        shapes: &'a [ClusterShape],
    },
}

impl Readout<'_> {
    /// The number of its items.
    pub fn count(&self) -> usize {
        self.starts[self.starts.len() - 1] as usize
    }
}
