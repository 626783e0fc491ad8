//! What every back end returns. Internal to `itstrack`: nothing here is a stable API.
//!
//! It has a crate to itself because it owns memory, which `core` does not.

#![forbid(unsafe_code)]

mod array;
mod clusters;
mod join;
mod merging;

pub use array::Array;
pub use clusters::ClusterTable;
use itstrack_core::data::{StageCosts, Summary, Track, Trail, Truncation, V0, Vertex};
pub use join::Placed;

/// A reconstructed time frame, or some of its readout frames.
#[derive(Debug, Default)]
pub struct Output {
    /// The tracks, by readout frame.
    pub tracks: Array<Track>,
    /// All the hits of each track, if the plan asks for them.
    pub trails: Array<Trail>,
    /// The vertices, by readout frame.
    pub vertices: Array<Vertex>,
    /// The V0s, in order of their positive and then their negative daughters.
    pub v0s: Array<V0>,
    /// The clusters that were made of the frame's readout, if it had one.
    pub clusters: Option<std::sync::Arc<ClusterTable>>,
    /// Counts, and the beam position.
    pub summary: Summary,
    /// Each stage's time, and the size of its buffers.
    pub costs: StageCosts,
    /// From a back end, the readout frames that have passed the work limit: if there are any, the rest means
    /// nothing. From a tracker, those that were truncated.
    pub truncations: Vec<Truncation>,
    /// Whether a GPU replayed its kernels as a graph. The stages have no times then.
    pub replayed: bool,
    /// How often a GPU's buffers had to grow, and the frame to be redone.
    pub redone: u32,
    /// Each launch's name and milliseconds, if a GPU was asked to time them.
    pub kernel_times: Vec<(&'static str, f64)>,
}

impl Output {
    /// Nothing but the readout frames that have to be truncated first.
    pub fn truncated(truncations: Vec<Truncation>) -> Output {
        Output { truncations, ..Output::default() }
    }

    /// Puts the V0s into their order.
    pub fn sort_v0s(&mut self) {
        self.v0s.sort_by_cached_key(|v0| (v0.positive, v0.negative));
    }
}
