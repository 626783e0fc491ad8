//! Lines: what the beam and the vertices are fitted to. They come from two matching tracklets on the three
//! innermost layers, or from fitted tracks.

use crate::helix::{
    advance, chord_between, curvature_through, offset_of, path_through, turn_to_point, turn_to_radius,
};
use crate::index::{Cluster, azimuth_steps, radius_of, rof_of};
use crate::material::{response_of, unit_curvature};
use crate::math::{Direction, abs, clamp, direction_of, max, min, sqrt, square};
use crate::odds::tail_penalty;
use crate::results::Track;
use crate::scene::{Scene, narrow};
use crate::search::{Area, first_in, next_in, patch_along, patch_around, shell_of};
use crate::setup::NONE;
use bytemuck::{Pod, Zeroable};

/// At most this many clusters of a readout frame start a line: enough for every collision that matters
/// beside the largest. The smaller ones are found later, from their tracks.
pub const LINE_SAMPLE: u32 = 768;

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

/// The place among `count` clusters of the `nth` of an even sample of `size`, which is no more than `count`.
#[inline(always)]
pub fn sampled(count: u32, size: u32, nth: u32) -> u32 {
    (nth as u64 * count as u64 / size as u64) as u32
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

/// The line through one cluster of each of the three innermost layers.
#[inline(always)]
fn line_through(scene: Scene, inner: Cluster, middle: Cluster, outer: Cluster) -> Line {
    let bends = scene.setup.bz != 0.0;
    let curvature = if bends { curvature_through(inner, middle, outer) } else { 0.0 };
    let start = path_through(inner, outer, curvature, -1.0);
    let turn = turn_to_point(start, 0.0, 0.0);
    let path = advance(start, turn);

    let layer = scene.layers[0];
    let response = response_of(1.0 / LINE_PT, path.tan_lambda, LINE_MASS);
    let lever = abs(turn.arc) / chord_between(inner, outer);
    let moment = 1.25 * layer.thickness * square(turn.arc)
        + scene.setup.pipe_thickness * square(scene.setup.pipe_radius);
    let leverage = square(lever) + square(1.0 + lever);
    // The curvature is measured over a short way and then used over a long one.
    let bending = if bends { 1.0 + 2.0 * square(1.0 + lever) / 3.0 } else { 1.0 };
    Line {
        rof: rof_of(middle),
        direction: path.direction,
        tan_lambda: path.tan_lambda,
        dca: -offset_of(path, 0.0, 0.0, 0.0).across,
        z: path.z,
        variance_dca: max(
            bending * (response.phi_variance * moment + 2.0 * layer.variance_rphi * leverage),
            LEAST_VARIANCE,
        ),
        variance_z: max(response.tan_lambda_variance * moment + layer.variance_z * leverage, LEAST_VARIANCE),
    }
}

/// The best line through cluster `index` of layer 1 that passes within `beam_doubt` (cm) of where a track
/// from the beam line would: its tracklet to layer 0 must be matched by one to layer 2.
#[inline]
pub fn find_line(scene: Scene, index: u32, beam_doubt: f32) -> Line {
    let middle = scene.clusters[index as usize];
    let rofs = scene.reach[rof_of(middle) as usize];
    let radius = max(radius_of(middle), 0.1);
    let shell = shell_of(scene, 0);
    let layer = scene.layers[1];
    let step = scene.layers[2].radius + 0.5 * scene.layers[2].radial_spread - radius;
    let max_curvature = 1.5 * abs(unit_curvature(scene.setup)) / LINE_PT;
    let kink = response_of(1.0 / LINE_PT, 0.0, LINE_MASS).phi_variance * layer.thickness;
    let blur = kink * square(shell.inner) + square(scene.setup.beam_width) + 25.0 * layer.variance_rphi;
    let max_arm = 0.5 * max_curvature * radius * shell.outer + 2.0 * sqrt(blur) + beam_doubt;

    let near = shell.inner / radius;
    let far = shell.outer / radius;
    let margin = scene.setup.luminous_half_length * (1.0 - near);
    let patch = patch_around(
        azimuth_steps(middle.x, middle.y),
        max_arm * (1.0 / shell.inner - 1.0 / radius),
        min(middle.z * near, middle.z * far) - margin,
        max(middle.z * near, middle.z * far) + margin,
    );

    let mut best_inner = NONE;
    let mut best_outer = NONE;
    let mut best: f32 = 1e30;
    let mut first = first_in(scene, Area { layer: 0, rofs, patch });
    while first.cluster != NONE {
        let inner = scene.clusters[first.cluster as usize];
        let chord = chord_between(inner, middle);
        let turning = inner.x * middle.y - inner.y * middle.x;
        if abs(turning) < max_arm * chord {
            // Where the beam is in doubt, so is the curvature that it implies.
            let implied =
                clamp(2.0 * turning / (chord * radius * shell.outer), -max_curvature, max_curvature);
            let curvature = if beam_doubt > 0.0 { 0.0 } else { implied };
            let start = path_through(middle, inner, curvature, 1.0);
            let response = response_of(1.0 / LINE_PT, start.tan_lambda, LINE_MASS);
            let leverage = 1.0 + square(1.0 + step / chord) + square(step / chord);
            let sagitta =
                0.5 * step * (step + chord) * max_curvature * if beam_doubt > 0.0 { 0.4 } else { 0.2 };
            let scattering = layer.thickness * square(step);
            let variance_y =
                response.phi_variance * scattering + layer.variance_rphi * leverage + square(sagitta);
            let variance_z = response.tan_lambda_variance * scattering + layer.variance_z * leverage;
            let path = advance(start, turn_to_radius(start, scene.layers[2].radius));
            let both = narrow(scene, rofs, rof_of(inner));
            let window = patch_along(
                shell_of(scene, 2),
                path,
                LINE_WINDOW * sqrt(variance_y),
                LINE_WINDOW * sqrt(variance_z),
            );
            let mut second = first_in(scene, Area { layer: 2, rofs: both, patch: window });
            while second.cluster != NONE {
                let outer = scene.clusters[second.cluster as usize];
                let offset = offset_of(path, outer.x, outer.y, outer.z);
                let scaled_chi2 = square(offset.across) * variance_z + square(offset.z) * variance_y;
                if scaled_chi2 < square(LINE_WINDOW) * variance_y * variance_z {
                    let volume = variance_y * variance_z;
                    let against = sqrt(volume) * tail_penalty(scaled_chi2 / volume);
                    let earlier = first.cluster < best_inner
                        || (first.cluster == best_inner && second.cluster < best_outer);
                    if against < best || (against == best && earlier) {
                        best = against;
                        best_inner = first.cluster;
                        best_outer = second.cluster;
                    }
                }
                second = next_in(scene, second);
            }
        }
        first = next_in(scene, first);
    }
    if best_inner == NONE {
        return no_line();
    }
    line_through(scene, scene.clusters[best_inner as usize], middle, scene.clusters[best_outer as usize])
}

/// The line of a fitted track. One that fits badly, as a slow proton does, counts as that much less precise.
/// One with no cluster on the two innermost layers is likely a decay product, and has no say.
#[inline(always)]
pub fn line_of_track(track: Track) -> Line {
    let starts_inside = track.clusters[0] != NONE || track.clusters[1] != NONE;
    let scale = max(track.chi2 / track.ndf.max(4) as f32, 1.0);
    Line {
        rof: track.rof,
        direction: direction_of(track.phi),
        tan_lambda: track.inner.tan_lambda,
        dca: track.dca_xy,
        z: track.z,
        variance_dca: max(track.inner.covariance[0] * scale, LEAST_VARIANCE),
        variance_z: if starts_inside { max(track.inner.covariance[2] * scale, LEAST_VARIANCE) } else { 1.0 },
    }
}
