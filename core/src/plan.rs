//! The whole job of a back end, as data.

use crate::setup::{Layer, MAX_LAYERS, Seeding, Setup};
use heapless::Vec;

/// The most passes in a plan.
pub const MAX_PASSES: usize = 16;
/// The most seedings in a pass.
pub const MAX_SEEDINGS: usize = 32;

/// One round of tracking on the clusters still unused. The candidates of all its seedings compete.
#[derive(Clone, Debug, PartialEq)]
pub struct Pass {
    /// The ways in which it starts tracks.
    pub seedings: Vec<Seeding, MAX_SEEDINGS>,
    /// Whether the vertices are first found again, from the tracks so far.
    pub refresh_vertices: bool,
}

/// Where the vertices that seed tracks come from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Vertexing {
    /// From the clusters of the three innermost layers.
    Seeded,
    /// One wide, fixed vertex in every readout frame. The results' vertices still come from the tracks.
    Diamond {
        /// Its global position (cm).
        position: [f32; 3],
        /// Its standard deviations (cm).
        width: [f32; 3],
    },
    /// There are no collisions, and no vertices in the results.
    Off,
}

/// A detector, a field and the passes to run.
#[derive(Clone, Debug, PartialEq)]
pub struct Plan {
    /// What holds for every pass.
    pub setup: Setup,
    /// The layers, innermost first.
    pub layers: Vec<Layer, MAX_LAYERS>,
    /// The passes, in order.
    pub passes: Vec<Pass, MAX_PASSES>,
    /// The beam's x and y (cm); estimated from the frame if `None`.
    pub beam: Option<[f32; 2]>,
    /// Where the seeding vertices come from.
    pub vertexing: Vertexing,
    /// How far apart the numbers of a track's readout frames may be.
    pub delta_rof: u32,
}
