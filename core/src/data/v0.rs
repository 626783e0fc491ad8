//! V0s: neutral particles that show as two tracks of opposite charge from one point.

use bytemuck::{Pod, Zeroable};

/// A decay or a conversion. Its position is global.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct V0 {
    /// The vertex that it comes from, as an index into the frame's vertices.
    pub vertex: u32,
    /// Its positive daughter, as an index into the frame's tracks.
    pub positive: u32,
    /// Its negative daughter.
    pub negative: u32,
    /// The PDG code of the likeliest mother, with whose daughters' masses it is fitted.
    pub hypothesis: i32,
    /// The same if the default selection takes it, else 0.
    pub pdg: i32,
    /// The decay point (cm).
    pub position: [f32; 3],
    /// Its xx, xy, yy, xz, yz and zz (cm²).
    pub covariance: [f32; 6],
    /// The positive daughter's momentum there (GeV/c).
    pub positive_momentum: [f32; 3],
    /// The negative daughter's.
    pub negative_momentum: [f32; 3],
    /// The covariance of their sum, in the same order as the point's.
    pub momentum_covariance: [f32; 6],
    /// The standard deviation of its mass under the hypothesis (GeV/c²).
    pub sigma_mass: f32,
    /// The distance at which the daughters pass each other (cm).
    pub daughter_dca: f32,
    /// χ² of their meeting.
    pub chi2: f32,
    /// χ² of its pointing to the vertex.
    pub pointing_chi2: f32,
    /// The cosine of the angle between its momentum and its way from the vertex.
    pub cos_pointing: f32,
    /// The log-odds of the hypothesis against two unrelated tracks.
    pub score: f32,
}
