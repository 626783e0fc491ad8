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

use crate::config::{Seeding, Setup};
use crate::data::{Cluster, NONE, RofRange};
use crate::detector::{Layer, as_cylinder, is_disc};
use crate::finding::{SeedEstimate, Tracklet, tracklet_between};
use crate::index::{
    Area, EventView, Occupancy, Shell, density_on, layer_in, occupancy_of, patch_on, rofs_during, shell_of,
};
use crate::math::{abs, clamp, max, min, sqrt, square};
use crate::propagation::{
    Path, advance, arc_length, arm_at_radius, as_met_by, chi2_of_penalty, chord_between, curvature_density,
    depth_within, has_field, inverse_pt_of, material_effects, odds_against_cluster, offset_of, path_through,
    reaches, turn_to_layer, turning_area,
};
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
    /// The other two, with the estimate of the whole chain up to here. Its `inner` is `NONE` if the cell was refused.
    pub tracklet: Tracklet,
    /// The number of cells in the chain that ends with it.
    pub level: u32,
    /// Its outer neighbour, as an index among the cells, or `NONE` on level 1.
    pub neighbour: u32,
}

/// A step from two layers of a seeding to a third.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct LayerStep {
    /// What holds for every pass.
    pub setup: Setup,
    /// What its seeding asks for.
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
pub struct Doublet {
    /// The one farther from the target.
    pub far: Cluster,
    /// The nearer one.
    pub near: Cluster,
    /// What is known of their particle.
    pub estimate: SeedEstimate,
    /// The readout frames in which it may go on.
    pub rofs: RofRange,
    /// The occupancy of the target in those.
    pub occupancy: Occupancy,
}

/// Where a tracklet meets another layer.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct SearchWindow {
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

/// The step of a seeding from layers `far` and `near` to `target`, bent by the nearer layer alone.
#[inline(always)]
pub fn layer_step_between(view: EventView, config: u32, far: u32, near: u32, target: u32) -> LayerStep {
    LayerStep {
        setup: view.setup,
        seeding: view.configs[config as usize].seeding,
        near: layer_in(view, near),
        side: if near > far { 1.0 } else { -1.0 },
        target: layer_in(view, target),
        target_index: target,
        shell: shell_of(view, target),
        thickness: view.layers[near as usize].thickness,
        max_curvature: view.configs[config as usize].max_curvature,
        min_odds: 1e-20,
    }
}

/// The step that makes a seeding's cells of `level`.
#[inline(always)]
pub fn layer_step_of(view: EventView, config: u32, level: u32) -> LayerStep {
    let far = view.configs[config as usize].layers[(level - 1) as usize];
    let near = view.configs[config as usize].layers[level as usize];
    let target = view.configs[config as usize].layers[(level + 1) as usize];
    LayerStep {
        side: -1.0,
        thickness: view.configs[config as usize].kink_thickness[level as usize],
        min_odds: view.configs[config as usize].min_odds[level as usize],
        ..layer_step_between(view, config, far, near, target)
    }
}

/// A step whose layers are known to be cylinders.
#[inline(always)]
pub fn step_on_cylinders(layer_step: LayerStep) -> LayerStep {
    LayerStep { near: as_cylinder(layer_step.near), target: as_cylinder(layer_step.target), ..layer_step }
}

/// A step as it is for a track of `tan_lambda`.
#[inline(always)]
fn step_met_by(layer_step: LayerStep, tan_lambda: f32) -> LayerStep {
    let near = as_met_by(layer_step.near, tan_lambda);
    let mut met = LayerStep { near, target: as_met_by(layer_step.target, tan_lambda), ..layer_step };
    if is_disc(near) {
        met.thickness += near.thickness;
    }
    met
}

/// A tracklet as a doublet, which is to be extrapolated inward to layer `target`.
#[inline(always)]
pub fn doublet_of(view: EventView, tracklet: Tracklet, target: u32) -> Doublet {
    let rofs = rofs_during(view, tracklet.time);
    Doublet {
        far: view.clusters[tracklet.outer as usize],
        near: view.clusters[tracklet.inner as usize],
        estimate: tracklet.estimate,
        rofs,
        occupancy: occupancy_of(view, rofs, target),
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
pub fn search_window(plain: LayerStep, doublet: Doublet) -> SearchWindow {
    let seeding = plain.seeding;
    let estimate = doublet.estimate;
    let start = path_through(doublet.near, doublet.far, estimate.curvature, plain.side);
    let layer_step = step_met_by(plain, start.tan_lambda);
    let turn = turn_to_layer(start, plain.target);
    let path = advance(start, turn);

    let first_step = chord_between(doublet.far, doublet.near);
    let step = abs(turn.arc) + layer_step.target.radial_spread;
    let lever = 0.5 * (first_step + step);
    let known = estimate.variance >= 0.0;
    let density = density_on(plain.target, doublet.occupancy, start.tan_lambda, path.x, path.y);
    let unknown = if known { 0.0 } else { layer_step.max_curvature };
    let curvature = abs(estimate.curvature) + sqrt(max(estimate.variance, 0.0)) + unknown;
    let effects =
        material_effects(inverse_pt_of(layer_step.setup, seeding, curvature), start.tan_lambda, seeding.mass);
    let variance_phi = effects.phi_variance * layer_step.thickness
        + measured_kink_variance(
            layer_step.target.variance_rphi,
            layer_step.near.variance_rphi,
            first_step,
            step,
        )
        + max(estimate.variance, 0.0) * square(lever);
    let variance_lambda = effects.tan_lambda_variance * layer_step.thickness
        + measured_kink_variance(layer_step.target.variance_z, layer_step.near.variance_z, first_step, step);
    let sigma_y = step * sqrt(variance_phi);
    let sigma_z = step * sqrt(variance_lambda);

    // On a crowded layer only a cluster near the middle can keep the odds up.
    let at_centre = odds_against_cluster(layer_step.target, density, square(sigma_y * sigma_z), 0.0);
    let affordable =
        chi2_of_penalty(min(estimate.odds / (at_centre * layer_step.min_odds), 1e20)) + NARROWING_MARGIN;
    let sigmas = if known { sqrt(clamp(affordable, 0.0, square(seeding.window))) } else { seeding.window };
    let across = sigmas * sigma_y + unknown * step * lever;
    let along_z = sigmas * sigma_z;

    let is_met = if is_disc(plain.target) {
        let slack = along_z + plain.target.half_length + across * abs(start.tan_lambda);
        reaches(start, plain.target) && depth_within(plain.target, path) > -slack
    } else {
        abs(arm_at_radius(start, plain.target.radius)) < plain.shell.outer
    };
    let is_hopeful = sigmas > 0.0 && is_met;
    let rofs = RofRange { first: doublet.rofs.first, end: if is_hopeful { doublet.rofs.end } else { 0 } };
    let patch = patch_on(plain.target, plain.shell, path, across, along_z);
    SearchWindow { path, across, along_z, sigmas, area: Area { layer: layer_step.target_index, rofs, patch } }
}

/// Where the third cluster of a cell of `level` may be. `tracklet` is its outer one.
#[inline(always)]
pub fn cell_window(view: EventView, tracklet: Tracklet, level: u32) -> SearchWindow {
    let layer_step = layer_step_of(view, tracklet.config, level);
    search_window(layer_step, doublet_of(view, tracklet, layer_step.target_index))
}

/// Whether a cluster lies in a window. Only those are offered to [`make_cell`].
#[inline(always)]
pub fn is_in_window(window: SearchWindow, cluster: Cluster) -> bool {
    let offset = offset_of(window.path, cluster.x, cluster.y, cluster.z);
    max(abs(offset.across) - window.across, abs(offset.z) - window.along_z) < 0.0
}

/// What a doublet says of its particle once it has gone on inward to cluster `c`.
#[inline(always)]
pub fn judge_cell(plain: LayerStep, doublet: Doublet, c: Cluster) -> SeedEstimate {
    let seeding = plain.seeding;
    let before = doublet.estimate;
    let a = doublet.far;
    let b = doublet.near;
    let outer_chord = chord_between(a, b);
    let inner_chord = chord_between(b, c);
    let measured = 2.0 * turning_area(c, b, a) / (outer_chord * inner_chord * chord_between(a, c));
    let known = before.variance >= 0.0;
    let outer_arc = arc_length(outer_chord, measured);
    let inner_arc = arc_length(inner_chord, measured);
    let lever = 0.5 * (outer_arc + inner_arc);
    let tan_lambda = (a.z - b.z) / outer_arc;
    let kink = (b.z - c.z) / inner_arc - tan_lambda;
    let layer_step = step_met_by(plain, tan_lambda);

    let steepest = max(abs(before.curvature), abs(measured));
    let effects =
        material_effects(inverse_pt_of(layer_step.setup, seeding, steepest), tan_lambda, seeding.mass);
    let kink_variance = effects.tan_lambda_variance * layer_step.thickness
        + measured_kink_variance(
            layer_step.target.variance_z,
            layer_step.near.variance_z,
            outer_arc,
            inner_arc,
        );
    let own_variance = (effects.phi_variance * layer_step.thickness
        + measured_kink_variance(
            layer_step.target.variance_rphi,
            layer_step.near.variance_rphi,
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
        foreseen = 1.0 / (2.0 * PI * square(curvature_density(layer_step.setup, measured)));
    }
    let determinant = foreseen * kink_variance * square(lever * inner_arc * inner_arc);
    let density = density_on(plain.target, doublet.occupancy, tan_lambda, c.x, c.y);
    let odds = before.odds / odds_against_cluster(layer_step.target, density, determinant, chi2);

    let impact = abs(arm_at_radius(path_through(c, b, curvature, -1.0), 0.0));
    let accepted = chi2 < square(seeding.window)
        && odds > layer_step.min_odds
        && (abs(curvature) < layer_step.max_curvature || !has_field(layer_step.setup))
        && (known || impact < seeding.impact_xy);
    SeedEstimate { curvature, variance, odds: if accepted { min(odds, 1e10) } else { 0.0 } }
}

/// The cell of `level` that continues `tracklet` to cluster `third` with this estimate. `neighbour` is the cell
/// that ends in that tracklet, or `NONE`.
#[inline(always)]
pub fn cell_with_estimate(
    view: EventView,
    tracklet: Tracklet,
    level: u32,
    neighbour: u32,
    third: u32,
    estimate: SeedEstimate,
) -> Cell {
    let inner = tracklet_between(view, tracklet, tracklet.inner, third, estimate);
    Cell { outer: tracklet.outer, tracklet: inner, level, neighbour }
}

/// The same cell, with the estimate that its clusters give.
#[inline(always)]
pub fn make_cell(view: EventView, tracklet: Tracklet, level: u32, neighbour: u32, third: u32) -> Cell {
    let layer_step = layer_step_of(view, tracklet.config, level);
    let estimate = judge_cell(
        layer_step,
        doublet_of(view, tracklet, layer_step.target_index),
        view.clusters[third as usize],
    );
    cell_with_estimate(view, tracklet, level, neighbour, third, estimate)
}

/// The cell that a tracklet makes with its origin. If that [`ends_road`], no third cluster is looked for.
#[inline(always)]
pub fn origin_cell(tracklet: Tracklet) -> Cell {
    Cell { outer: NONE, tracklet, level: 0, neighbour: NONE }
}

/// Whether a cell lies on its seeding's innermost layer, so that it ends a road and needs no neighbour.
#[inline(always)]
pub fn ends_road(view: EventView, cell: Cell) -> bool {
    cell.level + 2 == view.configs[cell.tracklet.config as usize].length
}
