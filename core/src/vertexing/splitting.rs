//! Two collisions so close along the beam that their tracks make one peak.
//!
//! A vertex that [`may_be_two`] is fitted again as two. From [`start_split`], each of `SPLIT_ITERATIONS` times
//! both are solved anew, each with the lines that it [`prefers`] to the other. They replace it if they [`are_two`].

use crate::data::{NONE, Vertex};
use crate::math::{sqrt, square};
use crate::vertexing::{Line, OUTLIER_CHI2, PeakCuts, Votes, contributes, miss_in_z, takes, usual_cuts};
use bytemuck::{Pod, Zeroable};

/// Iterations of the fit of two vertices.
pub const SPLIT_ITERATIONS: u32 = 4;

/// Fewer lines than this beside a vertex are more likely the products of a decay than a collision.
const MIN_SPLIT_LINES: u32 = 5;
/// One collision has this χ² for each line, and seldom more than so much beyond for the root of their number.
const CHI2_PER_LINE: f32 = 2.0;
const CHI2_EXCESS: f32 = 6.0;
/// The two start this far below and above the one, and as uncertain (cm).
const SPLIT_STEP: f32 = 0.008;
/// They must lower χ² by this much, and by this share of what is left. Cutting one collision in half gains
/// about half of what is left, whatever the scale of the errors.
const MIN_GAIN: f32 = 50.0;
const MIN_GAIN_SHARE: f32 = 0.8;

/// The vertices that a peak has been fitted to.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct PeakFit {
    /// How many they are: 1 or 2.
    pub count: u32,
    /// The only one, or the lower in z.
    pub lower: Vertex,
    /// The other.
    pub upper: Vertex,
    /// What the last iteration of `lower` started from, which decides its lines.
    pub lower_before: Vertex,
    /// The same for `upper`.
    pub upper_before: Vertex,
}

/// The fit of a peak to one vertex, whose last iteration started from `before`.
#[inline(always)]
pub fn unsplit(vertex: Vertex, before: Vertex) -> PeakFit {
    PeakFit { count: 1, lower: vertex, upper: vertex, lower_before: before, upper_before: before }
}

/// Whether a vertex fits its lines too badly for one collision.
#[inline(always)]
pub fn may_be_two(cuts: PeakCuts, vertex: Vertex) -> bool {
    let lines = vertex.contributors as f32;
    cuts.is_crowded == 0
        && vertex.contributors >= 2 * MIN_SPLIT_LINES
        && vertex.chi2 > CHI2_PER_LINE * lines + CHI2_EXCESS * sqrt(lines)
}

/// The guess that the fit of two vertices starts from.
#[inline(always)]
pub fn start_split(mut vertex: Vertex) -> PeakFit {
    vertex.covariance[5] = square(SPLIT_STEP);
    let lower = Vertex { z: vertex.z - SPLIT_STEP, ..vertex };
    let upper = Vertex { z: vertex.z + SPLIT_STEP, ..vertex };
    PeakFit { count: 2, lower, upper, lower_before: lower, upper_before: upper }
}

/// The fit of two vertices after an iteration that has given these.
#[inline(always)]
pub fn continue_split(fit: PeakFit, lower: Vertex, upper: Vertex) -> PeakFit {
    PeakFit { count: 2, lower, upper, lower_before: fit.lower, upper_before: fit.upper }
}

/// Whether a line passes nearer to `own` along the beam than to `other`.
#[inline(always)]
pub fn is_nearer(line: Line, own: Vertex, other: Vertex) -> bool {
    square(miss_in_z(line, own)) < square(miss_in_z(line, other))
}

/// Whether it also contributes to `own`.
#[inline(always)]
pub fn prefers(line: Line, own: Vertex, other: Vertex) -> bool {
    is_nearer(line, own, other) && contributes(usual_cuts(), line, own)
}

/// Whether two vertices explain the lines far better than `one` does.
#[inline(always)]
pub fn are_two(fit: PeakFit, one: Vertex) -> bool {
    let left = fit.lower.chi2 + fit.upper.chi2;
    let outliers = fit.lower.contributors as f32 + fit.upper.contributors as f32 - one.contributors as f32;
    let gain = one.chi2 + OUTLIER_CHI2 * outliers - left;
    fit.lower.contributors.min(fit.upper.contributors) >= MIN_SPLIT_LINES
        && gain > MIN_GAIN + MIN_GAIN_SHARE * left
}

/// The vertex that a line has contributed to: 0 for the lower, 1 for the upper, or `NONE`.
#[inline(always)]
pub fn vertex_of_line(cuts: PeakCuts, fit: PeakFit, line: Line) -> u32 {
    if fit.count == 1 {
        return if contributes(cuts, line, fit.lower_before) { 0 } else { NONE };
    }
    if prefers(line, fit.lower_before, fit.upper_before) {
        return 0;
    }
    if prefers(line, fit.upper_before, fit.lower_before) { 1 } else { NONE }
}

/// Whether either vertex of the peak in `bin` [`takes`] a voter.
#[inline(always)]
pub fn either_takes(cuts: PeakCuts, fit: PeakFit, bin: u32, line: Line, bins: Votes) -> bool {
    takes(cuts, fit.lower, bin, line, bins) || (fit.count == 2 && takes(cuts, fit.upper, bin, line, bins))
}
