//! The sizes of fixed arrays, and the index that stands for nothing.

/// The most layers that a detector may have.
pub const MAX_LAYERS: usize = 64;

/// The most layers on which the search gives a track a cluster.
pub const MAX_HITS: usize = 12;

/// The most ways in which a track can be continued on one layer.
pub const MAX_BRANCHES: usize = 4;

/// The most passes in a plan.
pub const MAX_PASSES: usize = 16;

/// The most seedings in a pass.
pub const MAX_SEEDINGS: usize = 64;

/// Stands in for an index where there is no cluster, vertex or track.
pub const NONE: u32 = 0xffff_ffff;
