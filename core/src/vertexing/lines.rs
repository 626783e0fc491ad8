//! Lines: what the beam and the vertices are fitted to. They come from two matching tracklets on the three
//! innermost layers, or from fitted tracks.

use crate::config::Setup;
use crate::data::{Cluster, NONE, Track, radius_of, rof_of};
use crate::detector::Layer;
use crate::index::{EventView, Patch, Shell, azimuth_steps, patch_along, patch_around, shell_of};
use crate::math::{Direction, abs, clamp, direction_of, max, min, sqrt, square};
use crate::propagation::{
    Path, advance, chord_between, curvature_through, has_field, material_effects, offset_of, path_through,
    tail_penalty, turn_to_point, turn_to_radius, unit_curvature,
};
use bytemuck::{Pod, Zeroable};

/// At most this many clusters of a readout frame start a line: enough for every collision that matters
/// beside the largest. The smaller ones are found later, from their tracks.
const LINE_SAMPLE: u32 = 768;

/// Lines are looked for as if they were pions of this transverse momentum (GeV/c).
const LINE_PT: f32 = 0.35;
const LINE_MASS: f32 = 0.14;

/// The window for a line's third cluster, and its reach in curvature, in standard deviations.
const LINE_WINDOW: f32 = 3.5;

/// No line is taken to be more precise than this, which keeps the sums of a fit in range (cm²).
const LEAST_VARIANCE: f32 = 1e-7;

/// A track near the beam line.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Line {
    /// Its readout frame, or `NONE` if there is no line.
    pub rof: u32,
    /// Its transverse direction.
    pub direction: Direction,
    /// pz / pT.
    pub tan_lambda: f32,
    /// How far to the left of the beam line it passes (cm).
    pub dca: f32,
    /// Its z there (cm).
    pub z: f32,
    /// The variance of `dca` (cm²).
    pub variance_dca: f32,
    /// The variance of `z` (cm²).
    pub variance_z: f32,
}

/// What is the same for all lines of one search.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct LineCuts {
    /// What holds for every pass.
    pub setup: Setup,
    /// Layer 1, which stands for all three.
    pub layer: Layer,
    /// The shell of layer 0.
    pub inner_shell: Shell,
    /// The shell of layer 2.
    pub outer_shell: Shell,
    /// The largest curvature (1/cm).
    pub max_curvature: f32,
    /// How far from the beam line the straight line through a tracklet may pass (cm).
    pub max_arm: f32,
    /// How far from the origin the beam may be (cm).
    pub beam_uncertainty: f32,
}

/// Where a tracklet of layers 0 and 1 meets layer 2.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct LineWindow {
    /// Its helix there.
    pub path: Path,
    /// The variance across that (cm²).
    pub variance_y: f32,
    /// The variance in z (cm²).
    pub variance_z: f32,
    /// The patch that holds its window.
    pub patch: Patch,
}

/// The clusters of layers 0 and 2 that best suit one of layer 1.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Match {
    /// The one on layer 0, or `NONE`.
    pub inner: u32,
    /// The one on layer 2.
    pub outer: u32,
    /// The odds against them, but for a common factor.
    pub against: f32,
}

/// The most clusters of a readout frame that start a seeding line: all, if a cut asks for a vertex's size.
#[inline(always)]
pub fn line_sample(setup: Setup) -> u32 {
    let counts_contributors = setup.min_vertex_contributors > 0 || setup.max_vertex_contributors != NONE;
    // Where hits repeat, about half of the sample is repeats.
    if counts_contributors { NONE } else { LINE_SAMPLE << setup.delta_rof.min(1) }
}

/// The place among `count` clusters of the `nth` of an even sample of `size`, which is no more than `count`.
#[inline(always)]
pub fn sampled(count: u32, size: u32, nth: u32) -> u32 {
    if size == count { nth } else { (nth as u64 * count as u64 / size as u64) as u32 }
}

#[inline(always)]
fn no_line() -> Line {
    Line {
        rof: NONE,
        direction: Direction { cos: 1.0, sin: 0.0 },
        tan_lambda: 0.0,
        dca: 0.0,
        z: 0.0,
        variance_dca: 1.0,
        variance_z: 1.0,
    }
}

/// The cuts for lines, if the beam may be this far from the origin (cm).
#[inline(always)]
pub fn line_cuts_of(view: EventView, beam_uncertainty: f32) -> LineCuts {
    let layer = view.layers[1];
    let inner_shell = shell_of(view, 0);
    let max_curvature = 1.5 * abs(unit_curvature(view.setup)) / LINE_PT;
    let kink = material_effects(1.0 / LINE_PT, 0.0, LINE_MASS).phi_variance * layer.thickness;
    let blur = kink * square(inner_shell.inner) + square(view.setup.beam_width) + 25.0 * layer.variance_rphi;
    LineCuts {
        setup: view.setup,
        layer,
        inner_shell,
        outer_shell: shell_of(view, 2),
        max_curvature,
        max_arm: 0.5 * max_curvature * layer.radius * inner_shell.outer + 2.0 * sqrt(blur) + beam_uncertainty,
        beam_uncertainty,
    }
}

/// Where on layer 0 the partner of a cluster of layer 1 may be.
#[inline(always)]
pub fn inner_patch(cuts: LineCuts, middle: Cluster) -> Patch {
    let inverse_radius = 1.0 / max(radius_of(middle), 0.1);
    let near = cuts.inner_shell.inner * inverse_radius;
    let far = cuts.inner_shell.outer * inverse_radius;
    let margin = cuts.setup.luminous_half_length * (1.0 - near);
    patch_around(
        azimuth_steps(middle.x, middle.y),
        cuts.max_arm * (1.0 / cuts.inner_shell.inner - inverse_radius),
        min(middle.z * near, middle.z * far) - margin,
        max(middle.z * near, middle.z * far) + margin,
    )
}

/// Whether clusters of layers 0 and 1 make a tracklet: the line through them passes near the beam.
#[inline(always)]
pub fn is_inner_tracklet(cuts: LineCuts, inner: Cluster, middle: Cluster) -> bool {
    let chord_squared = square(middle.x - inner.x) + square(middle.y - inner.y);
    square(inner.x * middle.y - inner.y * middle.x) < square(cuts.max_arm) * chord_squared
}

/// Where such a tracklet meets layer 2.
#[inline(always)]
pub fn outer_window(cuts: LineCuts, inner: Cluster, middle: Cluster) -> LineWindow {
    let layer = cuts.layer;
    let chord = chord_between(inner, middle);
    // Where the beam is in doubt, so is the curvature that it implies.
    let is_centred = cuts.beam_uncertainty == 0.0;
    let limit = if is_centred { cuts.max_curvature } else { 0.0 };
    let implied =
        2.0 * (inner.x * middle.y - inner.y * middle.x) / (chord * layer.radius * cuts.inner_shell.outer);
    let start = path_through(middle, inner, clamp(implied, -limit, limit), 1.0);
    let turn = turn_to_radius(start, 0.5 * (cuts.outer_shell.inner + cuts.outer_shell.outer));
    let path = advance(start, turn);

    let step = abs(turn.arc) + 0.5 * layer.radial_spread;
    let effects = material_effects(1.0 / LINE_PT, start.tan_lambda, LINE_MASS);
    let leverage = 1.0 + square(1.0 + step / chord) + square(step / chord);
    let unknown_share: f32 = if is_centred { 0.2 } else { 0.4 };
    let sagitta = 0.5 * step * (step + chord) * cuts.max_curvature * unknown_share;
    let scattering = layer.thickness * square(step);
    let variance_y = effects.phi_variance * scattering + layer.variance_rphi * leverage + square(sagitta);
    let variance_z = effects.tan_lambda_variance * scattering + layer.variance_z * leverage;
    let patch =
        patch_along(cuts.outer_shell, path, LINE_WINDOW * sqrt(variance_y), LINE_WINDOW * sqrt(variance_z));
    LineWindow { path, variance_y, variance_z, patch }
}

/// A cluster's χ² against a window, times both its variances.
#[inline(always)]
fn scaled_chi2(window: LineWindow, outer: Cluster) -> f32 {
    let offset = offset_of(window.path, outer.x, outer.y, outer.z);
    square(offset.across) * window.variance_z + square(offset.z) * window.variance_y
}

/// Whether a cluster of layer 2 continues a tracklet.
#[inline(always)]
pub fn is_match(window: LineWindow, outer: Cluster) -> bool {
    scaled_chi2(window, outer) < square(LINE_WINDOW) * window.variance_y * window.variance_z
}

/// No match yet.
#[inline(always)]
pub fn no_match() -> Match {
    Match { inner: NONE, outer: NONE, against: 1e30 }
}

/// The better of `best` and the match of the tracklet from cluster `inner` with cluster `outer`.
#[inline(always)]
pub fn better_match(view: EventView, best: Match, window: LineWindow, inner: u32, outer: u32) -> Match {
    let determinant = window.variance_y * window.variance_z;
    let against =
        sqrt(determinant) * tail_penalty(scaled_chi2(window, view.clusters[outer as usize]) / determinant);
    better_of(best, Match { inner, outer, against })
}

/// The better of two matches, by a total order.
#[inline(always)]
pub fn better_of(best: Match, other: Match) -> Match {
    let is_earlier = other.inner < best.inner || (other.inner == best.inner && other.outer < best.outer);
    if other.against < best.against || (other.against == best.against && is_earlier) { other } else { best }
}

/// The line through one cluster of each of the three innermost layers.
#[inline(always)]
pub fn line_through(cuts: LineCuts, inner: Cluster, middle: Cluster, outer: Cluster) -> Line {
    let setup = cuts.setup;
    let layer = cuts.layer;
    let curvature = if has_field(setup) { curvature_through(inner, middle, outer) } else { 0.0 };
    let start = path_through(inner, outer, curvature, -1.0);
    let turn = turn_to_point(start, 0.0, 0.0);
    let path = advance(start, turn);

    let effects = material_effects(1.0 / LINE_PT, path.tan_lambda, LINE_MASS);
    let lever = abs(turn.arc) / chord_between(inner, outer);
    let moment = 1.25 * layer.thickness * square(turn.arc) + setup.pipe_thickness * square(setup.pipe_radius);
    let leverage = square(lever) + square(1.0 + lever);
    // The curvature is measured over a short way and then used over a long one.
    let bending = if has_field(setup) { 1.0 + square(1.0 + lever) * (2.0 / 3.0) } else { 1.0 };
    let variance_dca = bending * (effects.phi_variance * moment + 2.0 * layer.variance_rphi * leverage);
    Line {
        rof: rof_of(middle),
        direction: path.direction,
        tan_lambda: path.tan_lambda,
        dca: -offset_of(path, 0.0, 0.0, 0.0).across,
        z: path.z,
        variance_dca: max(variance_dca, LEAST_VARIANCE),
        variance_z: max(effects.tan_lambda_variance * moment + layer.variance_z * leverage, LEAST_VARIANCE),
    }
}

/// The line through cluster `middle` of layer 1 and its best match, or no line if it has none.
#[inline(always)]
pub fn line_of_match(view: EventView, cuts: LineCuts, middle: Cluster, best: Match) -> Line {
    if best.inner == NONE {
        return no_line();
    }
    line_through(cuts, view.clusters[best.inner as usize], middle, view.clusters[best.outer as usize])
}

/// The line of a fitted track. One that fits badly, as a slow proton does, counts as that much less precise.
/// One with no cluster on the two innermost layers is likely a decay product, and has no say, unless it starts
/// beyond their end.
#[inline(always)]
pub fn line_of_track(setup: Setup, track: Track) -> Line {
    // A track of three clusters was fitted through the beam line, so it says nothing new across that.
    let leans_on_beam = track.ndf <= 2;
    let may_be_primary = track.hits.layers & 0b11 != 0 || abs(track.inner.z) > setup.inner_half_length;
    let scale = max(track.chi2 / track.ndf.max(4) as f32, 1.0);
    Line {
        rof: track.rof,
        direction: direction_of(track.phi),
        tan_lambda: track.inner.tan_lambda,
        dca: track.dca_xy,
        z: track.inner.z,
        variance_dca: if leans_on_beam {
            1.0
        } else {
            max(track.inner.covariance[0] * scale, LEAST_VARIANCE)
        },
        variance_z: if may_be_primary { max(track.inner.covariance[2] * scale, LEAST_VARIANCE) } else { 1.0 },
    }
}
