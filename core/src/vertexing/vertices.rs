//! Vertices from the lines of one readout frame.
//!
//! Each line that [`is_voter`] adds its [`vote`] to the bins of its [`votes_of`]. Then, while the highest bin
//! (the first, if several) [`is_peak`]:
//!
//! 1. start from [`vertex_at`] that bin, and `VERTEX_ITERATIONS` times [`solve_vertex`] with the sum of the
//!    remaining voters' [`line_sums`];
//! 2. keep the vertex if it [`stands_out`]; its tracks are the lines that [`contributes`] to the last iteration;
//! 3. if the lines are fitted tracks, see whether it is [two](super::splitting);
//! 4. withdraw the votes of the lines that it [`takes`], whether it was kept or not.
//!
//! Seeding lines that are [piled up](is_piled_up) are not searched, and give the [`whole_region`] instead.
//!
//! All sums are integers, so their order does not matter.

use crate::config::Setup;
use crate::data::{NONE, Vertex};
use crate::math::{abs, clamp, max, sqrt, square, to_i32, to_i64, unsigned_zero};
use crate::vertexing::{Line, line_sample};
use bytemuck::{Pod, Zeroable};

/// Bins of the histogram along the luminous region.
pub const Z_BINS: u32 = 4096;
/// Iterations of a vertex's fit.
pub const VERTEX_ITERATIONS: u32 = 3;

/// What a line adds to the bin that it crosses.
const FULL_VOTE: f32 = 32.0;
/// A line votes within this many standard deviations, and within these numbers of bins.
const VOTE_SIGMAS: f32 = 2.5;
const MIN_VOTE_BINS: f32 = 2.0;
const MAX_VOTE_BINS: f32 = 10.0;
/// A line that is less precise than this in z says nothing of where collisions are (cm).
const MAX_VOTER_ERROR: f32 = 0.3;
/// Lines that make a less precise vertex than this have met by chance (cm).
const MAX_VERTEX_ERROR: f32 = 0.1;
/// A line's weight in a fit falls to nothing at this χ².
pub const OUTLIER_CHI2: f32 = 25.0;
/// Lines within this χ² of a vertex are its tail, and seed no other.
const TAIL_CHI2: f32 = 36.0;
/// A vertex right beside another needs this share of its lines; the share halves at `TAIL_WIDTH` (cm).
const TAIL_SHARE: f32 = 0.2;
const TAIL_WIDTH: f32 = 0.015;
/// The same for the products of strange particles' decays, which reach much farther.
const HALO_SHARE: f32 = 0.002;
const HALO_WIDTH: f32 = 1.0;
/// A vertex whose lines have a larger error in z than this gathers more of those, in proportion (cm).
const HALO_ERROR: f32 = 0.03;
/// Collisions are piled up if there are so many seeding lines, and the highest peak has under this share of them:
/// some thirty collisions of protons. One of lead has over half.
const PILE_UP_VOTERS: u32 = 200;
const PILE_UP_SHARE: f32 = 0.1;
/// Fitted tracks are crowded if there are so many, and the highest peak has under this share of them.
const CROWDED_VOTERS: u32 = 500;
const CROWDED_SHARE: f32 = 0.05;
/// What lies beside a vertex is then far likelier another collision than its tail. These take the place of the above.
const CROWDED_OUTLIER_CHI2: f32 = 12.0;
const CROWDED_TAIL_SHARE: f32 = 0.01;
/// The half length of the luminous region, in standard deviations of the collisions along it.
const REGION_SIGMAS: f32 = 3.3;
/// Fixed-point steps per unit of a sum.
const SUM_STEPS: f32 = 4096.0;

/// A line's votes: a parabola over the bins `first..end`.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Votes {
    /// The first of them.
    pub first: u32,
    /// One past the last.
    pub end: u32,
    /// Where it is highest, in bins.
    pub centre: f32,
    /// How much lower it is one bin from there.
    pub falloff: f32,
}

/// How peaks are told from chance and from each other.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct PeakCuts {
    /// 1 among the tracks of very many collisions, else 0. No vertex is then split.
    pub is_crowded: u32,
    /// A line's weight in a fit falls to nothing at this χ².
    pub outlier_chi2: f32,
    /// Lines within this χ² of a vertex seed no other.
    pub tail_chi2: f32,
}

/// The cuts for a few collisions.
#[inline(always)]
pub fn usual_cuts() -> PeakCuts {
    PeakCuts { is_crowded: 0, outlier_chi2: OUTLIER_CHI2, tail_chi2: TAIL_CHI2 }
}

/// The cuts for so many voters from fitted tracks, whose highest bin has `height`.
#[inline(always)]
pub fn cuts_for_tracks(height: u32, voters: u32) -> PeakCuts {
    if voters >= CROWDED_VOTERS && (height as f32) < FULL_VOTE * CROWDED_SHARE * voters as f32 {
        return PeakCuts {
            is_crowded: 1,
            outlier_chi2: CROWDED_OUTLIER_CHI2,
            tail_chi2: CROWDED_OUTLIER_CHI2,
        };
    }
    usual_cuts()
}

/// The normal equations of a vertex's fit, in fixed point.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Sums {
    /// xx, xy, yy, xz, yz and zz of the matrix; x, y and z of the gradient; χ²; the number of lines.
    pub terms: [i64; SUM_TERMS],
}

/// The number of terms in [`Sums`].
pub const SUM_TERMS: usize = 11;

/// A number in the fixed point of [`Sums`].
#[inline(always)]
pub fn to_fixed(x: f32) -> i64 {
    to_i64(x * SUM_STEPS)
}

/// A term of [`Sums`] as a float.
#[inline(always)]
pub fn from_fixed(term: i64) -> f32 {
    term as f32 * (1.0 / SUM_STEPS)
}

/// The sums of no lines.
#[inline(always)]
pub fn no_sums() -> Sums {
    Sums { terms: [0; SUM_TERMS] }
}

/// The sums of two sets of lines together.
#[inline(always)]
pub fn add_sums(mut a: Sums, b: Sums) -> Sums {
    for term in 0..SUM_TERMS as u32 {
        a.terms[term as usize] = a.terms[term as usize].wrapping_add(b.terms[term as usize]);
    }
    a
}

#[inline(always)]
fn bin_width(setup: Setup) -> f32 {
    2.0 * setup.luminous_half_length / Z_BINS as f32
}

/// Whether a line may come from a collision: it is one, it is precise, and it meets the luminous region.
#[inline(always)]
pub fn is_voter(setup: Setup, line: Line) -> bool {
    line.rof != NONE
        && abs(line.z) < setup.luminous_half_length
        && line.variance_z < square(MAX_VOTER_ERROR)
        && square(line.dca) < OUTLIER_CHI2 * (line.variance_dca + square(setup.beam_width))
}

/// The bins that a voter votes for.
#[inline(always)]
pub fn votes_of(setup: Setup, line: Line) -> Votes {
    let bins_per_cm = 1.0 / bin_width(setup);
    let centre = (line.z + setup.luminous_half_length) * bins_per_cm - 0.5;
    let variance = line.variance_z + square(line.tan_lambda * setup.beam_width);
    let reach = clamp(VOTE_SIGMAS * sqrt(variance) * bins_per_cm, MIN_VOTE_BINS, MAX_VOTE_BINS);
    Votes {
        first: to_i32(clamp(centre - reach + 1.0, 0.0, Z_BINS as f32)) as u32,
        end: to_i32(clamp(centre + reach + 1.0, 0.0, Z_BINS as f32)) as u32,
        centre,
        falloff: FULL_VOTE / square(reach),
    }
}

/// What a ballot adds to one of its bins.
#[inline(always)]
pub fn vote(bins: Votes, bin: u32) -> u32 {
    to_i32(max(FULL_VOTE - bins.falloff * square(bin as i32 as f32 - bins.centre), 0.0)) as u32
}

/// Whether a bin of this height is more than one line, and more than chance among so many voters.
#[inline(always)]
pub fn is_peak(cuts: PeakCuts, height: u32, voters: u32) -> bool {
    // Most lines crowd into a third of the histogram, and each covers some four bins.
    // Of crowded tracks, those that are left in the end are imprecise, and most of their bins have been cleared.
    let chance = (voters >> cuts.is_crowded) as f32 * (12.0 / Z_BINS as f32);
    height as f32 > FULL_VOTE * (1.0 + chance + 4.0 * sqrt(max(chance - 0.05, 0.0)))
}

/// Whether seeding lines come from too many collisions to find them all; `height` is that of the highest bin.
/// A cut on the size of vertices still needs each of them.
#[inline(always)]
pub fn is_piled_up(setup: Setup, height: u32, voters: u32) -> bool {
    voters >= PILE_UP_VOTERS
        && (height as f32) < FULL_VOTE * PILE_UP_SHARE * voters as f32
        && line_sample(setup) != NONE
}

/// The seeding vertex that stands for all collisions of a readout frame. Where they are piled up it finds more
/// tracks than those that can be told apart do, and sooner.
#[inline(always)]
pub fn whole_region(setup: Setup, rof: u32) -> Vertex {
    let mut vertex = Vertex { z: 0.0, ..vertex_at(setup, rof, 0) };
    vertex.covariance[5] = square(setup.luminous_half_length / REGION_SIGMAS);
    vertex
}

/// The guess that a vertex's fit starts from.
#[inline(always)]
pub fn vertex_at(setup: Setup, rof: u32, bin: u32) -> Vertex {
    let beam = square(setup.beam_width);
    Vertex {
        rof,
        x: 0.0,
        y: 0.0,
        z: (bin as f32 + 0.5) * bin_width(setup) - setup.luminous_half_length,
        covariance: [beam, 0.0, beam, 0.0, 0.0, square(0.5 * bin_width(setup))],
        contributors: 0,
        chi2: 0.0,
    }
}

/// How far to the left of (x, y) a line passes (cm).
#[inline(always)]
pub fn miss_across(line: Line, x: f32, y: f32) -> f32 {
    line.dca - (y * line.direction.cos - x * line.direction.sin)
}

/// How far above a vertex a line passes (cm).
#[inline(always)]
pub fn miss_in_z(line: Line, vertex: Vertex) -> f32 {
    line.z + line.tan_lambda * (vertex.x * line.direction.cos + vertex.y * line.direction.sin) - vertex.z
}

/// χ² of a line against a vertex, with the errors of both; `TAIL_CHI2` or more if it is beyond that.
#[inline(always)]
fn chi2_to_vertex(line: Line, vertex: Vertex) -> f32 {
    let transverse = 0.5 * (vertex.covariance[0] + vertex.covariance[2]);
    let variance_z = line.variance_z + vertex.covariance[5] + square(line.tan_lambda) * transverse;
    let in_z = square(miss_in_z(line, vertex));
    // Most lines are another vertex's, and are not worth a division.
    if in_z > TAIL_CHI2 * variance_z {
        return TAIL_CHI2;
    }
    square(miss_across(line, vertex.x, vertex.y)) / (line.variance_dca + transverse) + in_z / variance_z
}

/// Whether a line has weight in the iteration that starts from `vertex`.
#[inline(always)]
pub fn contributes(cuts: PeakCuts, line: Line, vertex: Vertex) -> bool {
    chi2_to_vertex(line, vertex) < cuts.outlier_chi2
}

/// What one line adds to [`Sums`], but for its count, before that is put into fixed point.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct LineTerms {
    /// The terms.
    pub values: [f32; SUM_TERMS - 1],
}

/// What a line that [`contributes`] adds to the iteration that starts from `vertex`, with Tukey's weight.
#[inline(always)]
pub fn line_terms(cuts: PeakCuts, line: Line, vertex: Vertex) -> LineTerms {
    let trust = square(1.0 - chi2_to_vertex(line, vertex) * (1.0 / cuts.outlier_chi2));
    let across = miss_across(line, vertex.x, vertex.y);
    let in_z = miss_in_z(line, vertex);
    let weight = trust / line.variance_dca;
    let weight_z = trust / line.variance_z;
    let left_x = -line.direction.sin;
    let left_y = line.direction.cos;
    let fall_x = -line.tan_lambda * line.direction.cos;
    let fall_y = -line.tan_lambda * line.direction.sin;
    LineTerms {
        values: [
            weight * left_x * left_x + weight_z * fall_x * fall_x,
            weight * left_x * left_y + weight_z * fall_x * fall_y,
            weight * left_y * left_y + weight_z * fall_y * fall_y,
            weight_z * fall_x,
            weight_z * fall_y,
            weight_z,
            weight * across * left_x + weight_z * in_z * fall_x,
            weight * across * left_y + weight_z * in_z * fall_y,
            weight_z * in_z,
            square(across) / line.variance_dca + square(in_z) / line.variance_z,
        ],
    }
}

/// The sums of one line.
#[inline(always)]
pub fn sums_of_terms(terms: LineTerms) -> Sums {
    let mut sums = Sums { terms: [1; SUM_TERMS] };
    for term in 0..SUM_TERMS - 1 {
        sums.terms[term] = to_fixed(terms.values[term]);
    }
    sums
}

/// What any line adds to the iteration that starts from `vertex`.
#[inline(always)]
pub fn line_sums(cuts: PeakCuts, line: Line, vertex: Vertex) -> Sums {
    if contributes(cuts, line, vertex) { sums_of_terms(line_terms(cuts, line, vertex)) } else { no_sums() }
}

/// The vertex after one iteration, with the beam line as a further measurement of x and y.
#[inline(always)]
pub fn solve_vertex(setup: Setup, vertex: Vertex, sums: Sums) -> Vertex {
    let zz = from_fixed(sums.terms[5]);
    if zz < 1.0 {
        return Vertex { contributors: 0, ..vertex };
    }
    let beam = 1.0 / max(square(setup.beam_width), 1e-8);
    // z is eliminated first, which leaves two equations.
    let slope_x = from_fixed(sums.terms[3]) / zz;
    let slope_y = from_fixed(sums.terms[4]) / zz;
    let pull_z = from_fixed(sums.terms[8]);
    let xx = max(from_fixed(sums.terms[0]) - slope_x * slope_x * zz, 0.0) + beam;
    let xy = from_fixed(sums.terms[1]) - slope_x * slope_y * zz;
    let yy = max(from_fixed(sums.terms[2]) - slope_y * slope_y * zz, 0.0) + beam;
    let pull_x = from_fixed(sums.terms[6]) - slope_x * pull_z - beam * vertex.x;
    let pull_y = from_fixed(sums.terms[7]) - slope_y * pull_z - beam * vertex.y;
    let scale = 1.0 / max(xx * yy - xy * xy, 1e-6 * xx * yy);
    let cxx = yy * scale;
    let cxy = -xy * scale;
    let cyy = xx * scale;
    let dx = cxx * pull_x + cxy * pull_y;
    let dy = cxy * pull_x + cyy * pull_y;
    let cxz = -(cxx * slope_x + cxy * slope_y);
    let cyz = -(cxy * slope_x + cyy * slope_y);
    Vertex {
        rof: vertex.rof,
        x: vertex.x + dx,
        y: vertex.y + dy,
        z: vertex.z + (pull_z / zz - slope_x * dx - slope_y * dy),
        covariance: [cxx, cxy, cyy, cxz, cyz, 1.0 / zz - (cxz * slope_x + cyz * slope_y)],
        contributors: sums.terms[10] as u32,
        chi2: from_fixed(sums.terms[9]),
    }
}

/// Whether a vertex is more than the tails of those found before it in its readout frame, `first..end`.
/// One that is not is a piece split off from them.
#[inline(always)]
pub fn stands_out(cuts: PeakCuts, vertex: Vertex, found: &[Vertex], first: u32, end: u32) -> bool {
    let line_error = sqrt(max(vertex.covariance[5], 0.0) * vertex.contributors as f32);
    let is_crowded = cuts.is_crowded != 0;
    let halo = if is_crowded { 0.0 } else { HALO_SHARE * max(line_error / HALO_ERROR, 1.0) };
    let beside = if is_crowded { CROWDED_TAIL_SHARE } else { TAIL_SHARE };
    let mut tails: f32 = 0.0;
    for index in first..end {
        let other = found[index as usize];
        let distance = abs(vertex.z - other.z);
        let share = beside / (1.0 + square(distance / TAIL_WIDTH)) + halo / (1.0 + distance / HALO_WIDTH);
        tails += share * other.contributors as f32;
    }
    vertex.contributors >= 2
        && vertex.covariance[5] < square(MAX_VERTEX_ERROR)
        && vertex.contributors as f32 > 1.0 + tails + 2.0 * sqrt(tails)
}

/// Whether a voter is spent once the peak in `bin` has been fitted to `vertex`. All that voted for the bin
/// are, so the search ends.
#[inline(always)]
pub fn takes(cuts: PeakCuts, vertex: Vertex, bin: u32, line: Line, bins: Votes) -> bool {
    (bin >= bins.first && bin < bins.end) || chi2_to_vertex(line, vertex) < cuts.tail_chi2
}

/// A vertex in global coordinates.
#[inline(always)]
pub fn global_vertex(mut vertex: Vertex, beam_x: f32, beam_y: f32) -> Vertex {
    for place in 0..6_u32 {
        vertex.covariance[place as usize] = unsigned_zero(vertex.covariance[place as usize]);
    }
    Vertex {
        x: unsigned_zero(vertex.x + beam_x),
        y: unsigned_zero(vertex.y + beam_y),
        z: unsigned_zero(vertex.z),
        ..vertex
    }
}

/// A vertex in global coordinates, made relative to the beam line.
#[inline(always)]
pub fn centred_vertex(vertex: Vertex, beam_x: f32, beam_y: f32) -> Vertex {
    global_vertex(vertex, -beam_x, -beam_y)
}
