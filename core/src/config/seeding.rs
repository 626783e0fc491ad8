//! The ways in which tracks are started, and the cuts of each.

use crate::data::MAX_HITS;
use bytemuck::{Pod, Zeroable};

/// Tracks come from a vertex of their readout frame.
pub const POINTS_TO_VERTEX: u32 = 0;
/// Tracks come from anywhere on the beam line.
pub const POINTS_TO_BEAM: u32 = 1;
/// Tracks may start anywhere.
pub const POINTS_TO_NOTHING: u32 = 2;

/// No cluster has a pseudorapidity as large as this.
pub const ANY_ETA: f32 = 10.0;

/// One way to start tracks, and what is asked of them.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Seeding {
    /// The layers of its roads: bit `n` stands for layer `n`. Three or more; or two, if it points to
    /// something, which is then the third point of its cells.
    pub layers: u32,
    /// The same for the layers from 32 on.
    pub more_layers: u32,
    /// `POINTS_TO_VERTEX`, `POINTS_TO_BEAM` or `POINTS_TO_NOTHING`.
    pub pointing: u32,
    /// The least transverse momentum (GeV/c).
    pub min_pt: f32,
    /// The least pseudorapidity of its outermost cluster, seen from z = 0.
    pub min_eta: f32,
    /// The greatest. With both at `ANY_ETA` from 0, none is refused.
    pub max_eta: f32,
    /// The mass from which scattering and energy loss follow (GeV/c²).
    pub mass: f32,
    /// The least number of clusters.
    pub min_length: u32,
    /// The most layers that a track may cross without a cluster.
    pub max_holes: u32,
    /// How far across the beam a track may miss what it points to (cm): a standard deviation, or with
    /// `POINTS_TO_NOTHING` the largest distance from the beam line.
    pub impact_xy: f32,
    /// The same along the beam; with `POINTS_TO_NOTHING`, beyond the luminous region.
    pub impact_z: f32,
    /// The half width of its search windows, in standard deviations.
    pub window: f32,
    /// The most ways in which a track is continued on one layer, 1 to `MAX_BRANCHES`.
    pub branches: u32,
    /// The share of all particles that are of the kind it looks for.
    pub abundance: f32,
    /// The least score of a road. A score is the log-odds of a particle against a coincidence.
    pub min_road_score: f32,
    /// The least score of a finished candidate.
    pub min_score: f32,
    /// A track that is no V0's daughter needs this much more.
    pub lone_margin: f32,
    /// It skips the readout frames that have more clusters on its outermost layer; 0 for none.
    pub max_clusters: u32,
}

/// A seeding, and what follows from it and the detector.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct SeedConfig {
    /// What was asked for.
    pub seeding: Seeding,
    /// Its pass, from 0.
    pub pass: u32,
    /// 1 if its tracks may [borrow](crate::finding::sharing) their first clusters, else 0.
    pub borrows: u32,
    /// The number of layers in its roads.
    pub length: u32,
    /// Those layers, outermost first.
    pub layers: [u32; MAX_HITS],
    /// The layers, as bits, that it steps over where all of them are dead. If there are any, it looks only there.
    pub dead_layers: u32,
    /// The material that bends a track at the middle of three points, in radiation lengths: first for a
    /// tracklet and its origin, then for the cells of each level. A disc in the middle is left out, as what
    /// a track sees of that depends on its slope.
    pub kink_thickness: [f32; MAX_HITS],
    /// The least odds of a tracklet, and then of the cells of each level.
    pub min_odds: [f32; MAX_HITS],
    /// 1 if its outermost cluster must have a z over radius between the next two, else 0.
    pub limits_slope: u32,
    /// The least.
    pub min_slope: f32,
    /// The greatest.
    pub max_slope: f32,
    /// The largest curvature of a tracklet or cell (1/cm).
    pub max_curvature: f32,
    /// The most that a tracklet's azimuth changes with its radius (rad/cm).
    pub max_phi_slope: f32,
    /// The least ratio of the arcs to a tracklet's two clusters, over the ratio of their radii.
    pub min_arc_ratio: f32,
}
