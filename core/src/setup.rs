//! The detector and the cuts, as the back ends read them.

use bytemuck::{Pod, Zeroable};

/// The most layers that a detector may have.
pub const MAX_LAYERS: usize = 12;

/// The most ways in which a track can be continued on one layer.
pub const MAX_BRANCHES: usize = 4;

/// Stands in for an index where there is no cluster, vertex or track.
pub const NONE: u32 = 0xffff_ffff;

/// Tracks come from a vertex of their readout frame.
pub const POINTS_TO_VERTEX: u32 = 0;
/// Tracks come from anywhere on the beam line.
pub const POINTS_TO_BEAM: u32 = 1;
/// Tracks may start anywhere.
pub const POINTS_TO_NOTHING: u32 = 2;

/// One cylinder of sensors.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Layer {
    /// Mean distance of its clusters from the detector's axis (cm).
    pub radius: f32,
    /// How far a cluster may lie from that radius (cm).
    pub radial_spread: f32,
    /// Half of its length in z (cm).
    pub half_length: f32,
    /// Material at normal incidence, in radiation lengths.
    pub thickness: f32,
    /// A cluster's variance across the beam, in the sensor plane, systematic error included (cm²).
    pub variance_rphi: f32,
    /// A cluster's variance along the beam, systematic error included (cm²).
    pub variance_z: f32,
    /// The systematic part of `variance_rphi`, which also adds to a cluster's own error (cm²).
    pub systematic_rphi: f32,
    /// The same of `variance_z` (cm²).
    pub systematic_z: f32,
    /// The probability that a particle which crosses it leaves a cluster.
    pub efficiency: f32,
}

/// A cluster's own standard deviations, which the final fit takes in place of its layer's.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Errors {
    /// Across the beam, in the sensor plane (cm).
    pub rphi: f32,
    /// Along the beam (cm).
    pub z: f32,
}

/// What holds for every pass.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Setup {
    /// The number of layers.
    pub layer_count: u32,
    /// The field along z (T), signed. Zero means straight tracks.
    pub bz: f32,
    /// Radius of the beam pipe (cm).
    pub pipe_radius: f32,
    /// Material of the beam pipe, in radiation lengths.
    pub pipe_thickness: f32,
    /// Standard deviation of the collisions around the beam line, in x and in y (cm).
    pub beam_width: f32,
    /// Collisions lie within this distance of z = 0 (cm).
    pub luminous_half_length: f32,
    /// The mass that the final fit assumes (GeV/c²).
    pub fit_mass: f32,
    /// How many of its clusters a track may share with better tracks of its pass.
    pub shared_clusters: u32,
    /// Readout frames with fewer clusters are skipped.
    pub min_rof_clusters: u32,
    /// Readout frames with more clusters are skipped.
    pub max_rof_clusters: u32,
    /// No track is seeded from a vertex with fewer contributors.
    pub min_vertex_contributors: u32,
    /// No track is seeded from a vertex with more contributors.
    pub max_vertex_contributors: u32,
    /// 1 to look for clusters on the layers that a road skips or stops short of, else 0.
    pub follower: u32,
}

/// One way to start tracks, and what is asked of them.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Seeding {
    /// The layers of its roads: bit `n` stands for layer `n`. Three or more; or two, if it points to
    /// something, which is then the third point of its cells.
    pub layers: u32,
    /// `POINTS_TO_VERTEX`, `POINTS_TO_BEAM` or `POINTS_TO_NOTHING`.
    pub pointing: u32,
    /// The least transverse momentum (GeV/c).
    pub min_pt: f32,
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
}

/// A seeding, and what follows from it and the detector.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Route {
    /// What was asked for.
    pub seeding: Seeding,
    /// Its pass, from 0.
    pub pass: u32,
    /// The number of layers in its roads.
    pub length: u32,
    /// Those layers, outermost first.
    pub layers: [u32; MAX_LAYERS],
    /// The material that bends a track at the middle of three points, in radiation lengths: first for a
    /// tracklet and its origin, then for the cells of each level.
    pub kink_thickness: [f32; MAX_LAYERS],
    /// The least odds of a tracklet, and then of the cells of each level.
    pub min_odds: [f32; MAX_LAYERS],
    /// The largest curvature of a tracklet or cell (1/cm).
    pub max_curvature: f32,
    /// The most that a tracklet's azimuth changes with its radius (rad/cm).
    pub max_phi_slope: f32,
    /// The least ratio of the arcs to a tracklet's two clusters, over the ratio of their radii.
    pub min_arc_ratio: f32,
}
