//! Cells and their neighbours: the cellular automaton, grown from the outside in.
//!
//! A cell is two tracklets that share a cluster; two cells that share a tracklet are neighbours. Each inner
//! tracklet is looked for where the outer one points, in a window that follows from its own momentum, which
//! costs far less than making all tracklets of all layers and joining them.
//!
//! ```text
//! layer    6     5     4     3
//!          a --- b               tracklet
//!          a --- b --- c         cell, level 1
//!                b --- c --- d   its neighbour, level 2
//! ```

use crate::helix::{
    Path, advance, arc_length, arm_at_radius, chord_between, offset_of, path_through, turn_to_radius,
    turning_area,
};
use crate::index::Cluster;
use crate::material::{has_field, inverse_pt_of, response_of};
use crate::math::{abs, clamp, max, min, sqrt, square};
use crate::odds::{chi2_of_penalty, curvature_density, odds_against_cluster};
use crate::scene::{Occupancy, RofRange, Scene, density_at, occupancy_of};
use crate::search::{Area, Shell, patch_along, shell_of};
use crate::setup::{Layer, NONE, Seeding, Setup};
use crate::tracklets::{Tracklet, Trend, tracklet_between};
use bytemuck::{Pod, Zeroable};
use core::f32::consts::PI;

/// A window that is narrowed for its odds keeps this margin in χ², as it takes no account of the curvature
/// that the third cluster will add.
const NARROWING_MARGIN: f32 = 2.0;

/// Three clusters that may be one particle's.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Cell {
    /// The outermost cluster; `NONE` on level 0, where the third point is the origin.
    pub outer: u32,
    /// The other two, with the trend of the whole chain up to here. Its `inner` is `NONE` if the cell was refused.
    pub tracklet: Tracklet,
    /// The number of cells in the chain that ends with it.
    pub level: u32,
    /// Its outer neighbour, as an index among the cells, or `NONE` on level 1.
    pub neighbour: u32,
}

/// A step from two layers of a route to a third.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Stride {
    /// What holds for every pass.
    pub setup: Setup,
    /// The route's seeding.
    pub seeding: Seeding,
    /// The nearer of the two layers.
    pub near: Layer,
    /// 1 if that is the outer of the two, else -1.
    pub side: f32,
    /// The third layer.
    pub target: Layer,
    /// Its index.
    pub target_index: u32,
    /// Its shell.
    pub shell: Shell,
    /// The material that bends a track between the three, in radiation lengths.
    pub thickness: f32,
    /// The largest curvature (1/cm).
    pub max_curvature: f32,
    /// The least odds after the step.
    pub min_odds: f32,
}

/// Two clusters to extrapolate from.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Sighting {
    /// The one farther from the target.
    pub far: Cluster,
    /// The nearer one.
    pub near: Cluster,
    /// What is known of their particle.
    pub trend: Trend,
    /// The readout frames in which it may go on.
    pub rofs: RofRange,
    /// The occupancy of the target in those.
    pub occupancy: Occupancy,
}

/// Where a tracklet meets another layer.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Aim {
    /// The tracklet's helix there.
    pub path: Path,
    /// The window's half width across that (cm).
    pub across: f32,
    /// The window's half width in z (cm).
    pub along_z: f32,
    /// The same in standard deviations.
    pub sigmas: f32,
    /// The area that holds the window; it has no readout frames if there is nothing to find.
    pub area: Area,
}

/// The stride of a route from layers `far` and `near` to `target`, bent by the nearer layer alone.
#[inline(always)]
pub fn stride_between(scene: Scene, route: u32, far: u32, near: u32, target: u32) -> Stride {
    Stride {
        setup: scene.setup,
        seeding: scene.routes[route as usize].seeding,
        near: scene.layers[near as usize],
        side: if near > far { 1.0 } else { -1.0 },
        target: scene.layers[target as usize],
        target_index: target,
        shell: shell_of(scene, target),
        thickness: scene.layers[near as usize].thickness,
        max_curvature: scene.routes[route as usize].max_curvature,
        min_odds: 1e-20,
    }
}

/// The stride that makes a route's cells of `level`.
#[inline(always)]
pub fn stride_of(scene: Scene, route: u32, level: u32) -> Stride {
    let far = scene.routes[route as usize].layers[(level - 1) as usize];
    let near = scene.routes[route as usize].layers[level as usize];
    let target = scene.routes[route as usize].layers[(level + 1) as usize];
    Stride {
        thickness: scene.routes[route as usize].kink_thickness[level as usize],
        min_odds: scene.routes[route as usize].min_odds[level as usize],
        ..stride_between(scene, route, far, near, target)
    }
}

/// The sighting from a tracklet inward to layer `target`.
#[inline(always)]
pub fn sighting_of(scene: Scene, tracklet: Tracklet, target: u32) -> Sighting {
    Sighting {
        far: scene.clusters[tracklet.outer as usize],
        near: scene.clusters[tracklet.inner as usize],
        trend: tracklet.trend,
        rofs: tracklet.rofs,
        occupancy: occupancy_of(scene, tracklet.rofs, target),
    }
}

/// The variance of the kink between two steps (cm) that comes from these variances of their three ends.
#[inline(always)]
fn measured_kink_variance(ends: f32, middle: f32, first_step: f32, second_step: f32) -> f32 {
    let first = 1.0 / first_step;
    let second = 1.0 / second_step;
    ends * (first * first + second * second) + middle * square(first + second)
}

/// Extrapolates two clusters to a third layer.
#[inline(always)]
pub fn take_aim(stride: Stride, sighting: Sighting) -> Aim {
    let seeding = stride.seeding;
    let trend = sighting.trend;
    let start = path_through(sighting.near, sighting.far, trend.curvature, stride.side);
    let turn = turn_to_radius(start, stride.target.radius);
    let path = advance(start, turn);

    let first_step = chord_between(sighting.far, sighting.near);
    let step = abs(turn.arc) + stride.target.radial_spread;
    let lever = 0.5 * (first_step + step);
    let known = trend.variance >= 0.0;
    let density = density_at(sighting.occupancy, start.tan_lambda);
    let unknown = if known { 0.0 } else { stride.max_curvature };
    let curvature = abs(trend.curvature) + sqrt(max(trend.variance, 0.0)) + unknown;
    let response =
        response_of(inverse_pt_of(stride.setup, seeding, curvature), start.tan_lambda, seeding.mass);
    let variance_phi = response.phi_variance * stride.thickness
        + measured_kink_variance(stride.target.variance_rphi, stride.near.variance_rphi, first_step, step)
        + max(trend.variance, 0.0) * square(lever);
    let variance_lambda = response.tan_lambda_variance * stride.thickness
        + measured_kink_variance(stride.target.variance_z, stride.near.variance_z, first_step, step);
    let sigma_y = step * sqrt(variance_phi);
    let sigma_z = step * sqrt(variance_lambda);

    // On a crowded layer only a cluster near the middle can keep the odds up.
    let at_centre = odds_against_cluster(stride.target, density, square(sigma_y * sigma_z), 0.0);
    let affordable =
        chi2_of_penalty(min(trend.odds / (at_centre * stride.min_odds), 1e20)) + NARROWING_MARGIN;
    let sigmas = if known { sqrt(clamp(affordable, 0.0, square(seeding.window))) } else { seeding.window };
    let across = sigmas * sigma_y + unknown * step * lever;
    let along_z = sigmas * sigma_z;

    let is_hopeful = sigmas > 0.0 && abs(arm_at_radius(start, stride.target.radius)) < stride.shell.outer;
    let rofs = RofRange { first: sighting.rofs.first, end: if is_hopeful { sighting.rofs.end } else { 0 } };
    let patch = patch_along(stride.shell, path, across, along_z);
    Aim { path, across, along_z, sigmas, area: Area { layer: stride.target_index, rofs, patch } }
}

/// Where the third cluster of a cell of `level` may be. `tracklet` is its outer one.
#[inline(always)]
pub fn cell_aim(scene: Scene, tracklet: Tracklet, level: u32) -> Aim {
    let stride = stride_of(scene, tracklet.route, level);
    take_aim(stride, sighting_of(scene, tracklet, stride.target_index))
}

/// Whether a cluster lies in the window of an aim. Only those are offered to [`make_cell`].
#[inline(always)]
pub fn is_in_window(aim: Aim, cluster: Cluster) -> bool {
    let offset = offset_of(aim.path, cluster.x, cluster.y, cluster.z);
    max(abs(offset.across) - aim.across, abs(offset.z) - aim.along_z) < 0.0
}

/// The trend of a sighting that goes on inward to cluster `c`.
#[inline(always)]
pub fn judge_cell(stride: Stride, sighting: Sighting, c: Cluster) -> Trend {
    let seeding = stride.seeding;
    let before = sighting.trend;
    let a = sighting.far;
    let b = sighting.near;
    let outer_chord = chord_between(a, b);
    let inner_chord = chord_between(b, c);
    let measured = 2.0 * turning_area(c, b, a) / (outer_chord * inner_chord * chord_between(a, c));
    let known = before.variance >= 0.0;
    let outer_arc = arc_length(outer_chord, measured);
    let inner_arc = arc_length(inner_chord, measured);
    let lever = 0.5 * (outer_arc + inner_arc);
    let tan_lambda = (a.z - b.z) / outer_arc;
    let kink = (b.z - c.z) / inner_arc - tan_lambda;

    let steepest = max(abs(before.curvature), abs(measured));
    let response = response_of(inverse_pt_of(stride.setup, seeding, steepest), tan_lambda, seeding.mass);
    let kink_variance = response.tan_lambda_variance * stride.thickness
        + measured_kink_variance(stride.target.variance_z, stride.near.variance_z, outer_arc, inner_arc);
    let own_variance = (response.phi_variance * stride.thickness
        + measured_kink_variance(
            stride.target.variance_rphi,
            stride.near.variance_rphi,
            outer_arc,
            inner_arc,
        ))
        / square(lever);

    let mut chi2 = square(kink) / kink_variance;
    let mut curvature = measured;
    let mut variance = own_variance;
    // The variance with which the curvature was foreseen: by the spectrum alone, or by the clusters before.
    let mut foreseen = own_variance + before.variance;
    if known {
        let gain = before.variance / foreseen;
        chi2 += square(measured - before.curvature) / foreseen;
        curvature = before.curvature + (measured - before.curvature) * gain;
        variance = own_variance * gain;
    } else {
        foreseen = 1.0 / (2.0 * PI * square(curvature_density(stride.setup, measured)));
    }
    let determinant = foreseen * kink_variance * square(lever * inner_arc * inner_arc);
    let density = density_at(sighting.occupancy, tan_lambda);
    let odds = before.odds / odds_against_cluster(stride.target, density, determinant, chi2);

    let impact = abs(arm_at_radius(path_through(c, b, curvature, -1.0), 0.0));
    let accepted = chi2 < square(seeding.window)
        && odds > stride.min_odds
        && (abs(curvature) < stride.max_curvature || !has_field(stride.setup))
        && (known || impact < seeding.impact_xy);
    Trend { curvature, variance, odds: if accepted { min(odds, 1e10) } else { 0.0 } }
}

/// The cell of `level` that continues `tracklet` to cluster `third` with this trend. `neighbour` is the cell
/// that ends in that tracklet, or `NONE`.
#[inline(always)]
pub fn cell_with_trend(
    scene: Scene,
    tracklet: Tracklet,
    level: u32,
    neighbour: u32,
    third: u32,
    trend: Trend,
) -> Cell {
    let inner = tracklet_between(scene, tracklet, tracklet.inner, third, trend);
    Cell { outer: tracklet.outer, tracklet: inner, level, neighbour }
}

/// The same cell, with the trend that its clusters give.
#[inline(always)]
pub fn make_cell(scene: Scene, tracklet: Tracklet, level: u32, neighbour: u32, third: u32) -> Cell {
    let stride = stride_of(scene, tracklet.route, level);
    let trend =
        judge_cell(stride, sighting_of(scene, tracklet, stride.target_index), scene.clusters[third as usize]);
    cell_with_trend(scene, tracklet, level, neighbour, third, trend)
}

/// The cell that a tracklet makes with its origin. If that [`ends_road`], no third cluster is looked for.
#[inline(always)]
pub fn origin_cell(tracklet: Tracklet) -> Cell {
    Cell { outer: NONE, tracklet, level: 0, neighbour: NONE }
}

/// Whether a cell lies on its route's innermost layer, so that it ends a road and needs no neighbour.
#[inline(always)]
pub fn ends_road(scene: Scene, cell: Cell) -> bool {
    cell.level + 2 == scene.routes[cell.tracklet.route as usize].length
}
