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
use crate::index::{Cluster, rof_of};
use crate::material::{has_field, inverse_pt_of, response_of};
use crate::math::{abs, max, sqrt, square};
use crate::scene::{RofRange, Scene, narrow};
use crate::search::{Area, area_along, shell_of};
use crate::setup::{Layer, NONE, Seeding};
use crate::tracklets::Tracklet;
use bytemuck::{Pod, Zeroable};

/// Three clusters that may be one particle's.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Cell {
    /// The outermost cluster; `NONE` on level 0, where the third point is the origin.
    pub outer: u32,
    /// The other two, with the curvature of the whole chain up to here. Its `inner` is `NONE` if the cell was refused.
    pub tracklet: Tracklet,
    /// The number of cells in the chain that ends with it.
    pub level: u32,
    /// Its outer neighbour, as an index among the cells, or `NONE` on level 1.
    pub neighbour: u32,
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
    /// The patch that holds the window; it has no readout frames if the helix misses the layer.
    pub area: Area,
}

/// Two clusters to extrapolate from.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Sighting {
    /// The one farther from the target.
    pub far: Cluster,
    /// The nearer one.
    pub near: Cluster,
    /// The farther one's layer.
    pub far_layer: u32,
    /// The nearer one's layer.
    pub near_layer: u32,
    /// The layer aimed at.
    pub target: u32,
    /// The material that bends the track between the three, in radiation lengths.
    pub thickness: f32,
}

/// The variance of the kink between two steps (cm) that comes from these variances of their three ends.
#[inline(always)]
fn measured_kink_variance(ends: f32, middle: f32, first_step: f32, second_step: f32) -> f32 {
    let first = 1.0 / first_step;
    let second = 1.0 / second_step;
    ends * (first * first + second * second) + middle * square(first + second)
}

/// Extrapolates two clusters, with the route, readout frames and curvature of `tracklet`.
#[inline(always)]
pub fn aim_from(scene: Scene, tracklet: Tracklet, sighting: Sighting) -> Aim {
    let seeding = scene.routes[tracklet.route as usize].seeding;
    let near = scene.layers[sighting.near_layer as usize];
    let target = scene.layers[sighting.target as usize];
    let side: f32 = if sighting.near_layer > sighting.far_layer { 1.0 } else { -1.0 };
    let start = path_through(sighting.near, sighting.far, tracklet.curvature, side);
    let turn = turn_to_radius(start, target.radius);
    let path = advance(start, turn);

    let first_step = chord_between(sighting.far, sighting.near);
    let step = abs(turn.arc) + target.radial_spread;
    let mut curvature = abs(tracklet.curvature) + sqrt(max(tracklet.curvature_variance, 0.0));
    let mut unknown: f32 = 0.0;
    if tracklet.curvature_variance < 0.0 {
        unknown = scene.routes[tracklet.route as usize].max_curvature;
        curvature = unknown;
    }
    let response =
        response_of(inverse_pt_of(scene.setup, seeding, curvature), start.tan_lambda, seeding.mass);
    let lever = 0.5 * (first_step + step);
    let variance_phi = response.phi_variance * sighting.thickness
        + measured_kink_variance(target.variance_rphi, near.variance_rphi, first_step, step)
        + max(tracklet.curvature_variance, 0.0) * square(lever);
    let variance_lambda = response.tan_lambda_variance * sighting.thickness
        + measured_kink_variance(target.variance_z, near.variance_z, first_step, step);
    let across = step * (seeding.window * sqrt(variance_phi) + unknown * lever);
    let along_z = step * seeding.window * sqrt(variance_lambda);

    let mut rofs = tracklet.rofs;
    let crosses = abs(arm_at_radius(start, target.radius)) < shell_of(scene, sighting.target).outer;
    if !crosses {
        rofs = RofRange { first: 0, end: 0 };
    }
    Aim { path, across, along_z, area: area_along(scene, sighting.target, rofs, path, across, along_z) }
}

/// The square of a cluster's distance from the middle of a window, in units of the window.
#[inline(always)]
pub fn distance_from_aim(aim: Aim, cluster: Cluster) -> f32 {
    let offset = offset_of(aim.path, cluster.x, cluster.y, cluster.z);
    square(offset.across / aim.across) + square(offset.z / aim.along_z)
}

/// Where the third cluster of a cell of `level` may be. `tracklet` is its outer one.
#[inline(always)]
pub fn cell_aim(scene: Scene, tracklet: Tracklet, level: u32) -> Aim {
    let sighting = Sighting {
        far: scene.clusters[tracklet.outer as usize],
        near: scene.clusters[tracklet.inner as usize],
        far_layer: scene.routes[tracklet.route as usize].layers[(level - 1) as usize],
        near_layer: scene.routes[tracklet.route as usize].layers[level as usize],
        target: scene.routes[tracklet.route as usize].layers[(level + 1) as usize],
        thickness: scene.routes[tracklet.route as usize].kink_thickness[level as usize],
    };
    aim_from(scene, tracklet, sighting)
}

/// Whether a cluster lies in the window of an aim. Only those are offered to [`make_cell`].
#[inline(always)]
pub fn is_in_window(aim: Aim, cluster: Cluster) -> bool {
    let offset = offset_of(aim.path, cluster.x, cluster.y, cluster.z);
    abs(offset.across) < aim.across && abs(offset.z) < aim.along_z
}

#[inline(always)]
fn route_layer(scene: Scene, route: u32, step: u32) -> Layer {
    scene.layers[scene.routes[route as usize].layers[step as usize] as usize]
}

/// Whether the circle through two clusters comes near enough to the beam line for a seeding with no origin.
#[inline(always)]
fn passes_near_beam(seeding: Seeding, inner: Cluster, outer: Cluster, curvature: f32) -> bool {
    abs(arm_at_radius(path_through(inner, outer, curvature, -1.0), 0.0)) < seeding.impact_xy
}

/// The cell of `level` that continues `tracklet` with cluster `third`. `neighbour` is the cell that ends
/// in that tracklet, or `NONE`.
#[inline(always)]
pub fn make_cell(scene: Scene, tracklet: Tracklet, level: u32, neighbour: u32, third: u32) -> Cell {
    let seeding = scene.routes[tracklet.route as usize].seeding;
    let a = scene.clusters[tracklet.outer as usize];
    let b = scene.clusters[tracklet.inner as usize];
    let c = scene.clusters[third as usize];
    let outer_chord = chord_between(a, b);
    let inner_chord = chord_between(b, c);
    let measured = 2.0 * turning_area(c, b, a) / (outer_chord * inner_chord * chord_between(a, c));
    let known = tracklet.curvature_variance >= 0.0;
    let outer_arc = arc_length(outer_chord, measured);
    let inner_arc = arc_length(inner_chord, measured);
    let tan_lambda = (a.z - b.z) / outer_arc;
    let kink = (b.z - c.z) / inner_arc - tan_lambda;

    let steepest = if known { max(abs(tracklet.curvature), abs(measured)) } else { measured };
    let response = response_of(inverse_pt_of(scene.setup, seeding, steepest), tan_lambda, seeding.mass);
    let thickness = scene.routes[tracklet.route as usize].kink_thickness[level as usize];
    let middle = route_layer(scene, tracklet.route, level);
    let end = route_layer(scene, tracklet.route, level + 1);
    let kink_variance = response.tan_lambda_variance * thickness
        + measured_kink_variance(end.variance_z, middle.variance_z, outer_arc, inner_arc);
    let mut variance = (response.phi_variance * thickness
        + measured_kink_variance(end.variance_rphi, middle.variance_rphi, outer_arc, inner_arc))
        / square(0.5 * (outer_arc + inner_arc));

    let mut chi2 = square(kink) / kink_variance;
    let mut curvature = measured;
    if known {
        let weight = 1.0 / (variance + tracklet.curvature_variance);
        chi2 += square(measured - tracklet.curvature) * weight;
        curvature =
            tracklet.curvature + (measured - tracklet.curvature) * tracklet.curvature_variance * weight;
        variance *= tracklet.curvature_variance * weight;
    }
    let accepted = chi2 < square(seeding.window)
        && (abs(curvature) < scene.routes[tracklet.route as usize].max_curvature || !has_field(scene.setup))
        && (known || passes_near_beam(seeding, c, b, curvature));
    let inner = Tracklet {
        outer: tracklet.inner,
        inner: if accepted { third } else { NONE },
        rofs: narrow(scene, tracklet.rofs, rof_of(c)),
        curvature,
        curvature_variance: variance,
        ..tracklet
    };
    Cell { outer: tracklet.outer, tracklet: inner, level, neighbour }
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
