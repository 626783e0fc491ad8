//! Tracklets: pairs of clusters on a route's two outermost layers that point to its origin.

use crate::helix::{arc_length, chord_between};
use crate::index::{azimuth_steps, radius_of, rof_of};
use crate::layer_sets::{innermost, outermost, outside};
use crate::material::{has_field, inverse_pt_of, response_of};
use crate::math::{abs, max, min, sqrt, square};
use crate::scene::{RofRange, Scene, layer_is_alive, narrow};
use crate::search::{Area, area_around, shell_of};
use crate::setup::{NONE, POINTS_TO_NOTHING, POINTS_TO_VERTEX, Seeding};
use bytemuck::{Pod, Zeroable};

/// A track surely crosses a layer if a straight line from its vertex does so within this share of the length.
const SURE_LENGTH: f32 = 0.97;

/// Where a track is taken to come from.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Origin {
    /// x (cm).
    pub x: f32,
    /// y (cm).
    pub y: f32,
    /// z (cm).
    pub z: f32,
    /// The variance across the track (cm²).
    pub variance_xy: f32,
    /// The variance in z (cm²).
    pub variance_z: f32,
    /// Any z this near is as good as `z` (cm).
    pub z_range: f32,
}

/// Two clusters that may be one particle's.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Tracklet {
    /// The outer cluster.
    pub outer: u32,
    /// The inner cluster; `NONE` if the pair was refused.
    pub inner: u32,
    /// Its route.
    pub route: u32,
    /// The vertex that it points to, or `NONE`.
    pub vertex: u32,
    /// The readout frames in which it may go on.
    pub rofs: RofRange,
    /// Its curvature (1/cm).
    pub curvature: f32,
    /// The variance of that; negative if nothing is known of it.
    pub curvature_variance: f32,
}

/// The origin of a seeding's tracks; `vertex` counts only if it points to one.
#[inline(always)]
pub fn origin_of(scene: Scene, seeding: Seeding, vertex: u32) -> Origin {
    if seeding.pointing == POINTS_TO_VERTEX {
        let point = scene.vertices[vertex as usize];
        return Origin {
            x: point.x,
            y: point.y,
            z: point.z,
            variance_xy: 0.5 * (point.covariance[0] + point.covariance[2]) + square(seeding.impact_xy),
            variance_z: point.covariance[5] + square(seeding.impact_z),
            z_range: 0.0,
        };
    }
    Origin {
        x: 0.0,
        y: 0.0,
        z: 0.0,
        variance_xy: square(scene.setup.beam_width) + square(seeding.impact_xy),
        variance_z: 0.0,
        z_range: scene.setup.luminous_half_length + seeding.impact_z,
    }
}

/// The holes that a route leaves in a track from a vertex through cluster `outer`, by skipping layers that
/// the track surely crosses. Those beyond that cluster count as one.
#[inline(always)]
fn sure_holes(scene: Scene, rofs: RofRange, route: u32, outer: u32, vertex: u32) -> u32 {
    let layers = scene.routes[route as usize].seeding.layers;
    let top = scene.routes[route as usize].layers[0];
    let mut skipped = outside(!layers, innermost(layers)) & ((1 << scene.setup.layer_count) - 1);
    let mut within: u32 = 0;
    let mut beyond: u32 = 0;
    while skipped != 0 {
        let index = outermost(skipped);
        skipped ^= 1 << index;
        let origin_z = scene.vertices[vertex as usize].z;
        let slope = (scene.clusters[outer as usize].z - origin_z) / scene.layers[top as usize].radius;
        let layer = scene.layers[index as usize];
        let crosses = abs(origin_z + slope * layer.radius) < SURE_LENGTH * layer.half_length
            && layer_is_alive(scene, rofs, index);
        within += (crosses && index < top) as u32;
        beyond |= (crosses && index > top) as u32;
    }
    within + beyond
}

/// A tracklet that has only its outer cluster, and no readout frames if it is not worth closing.
/// `vertex` lies in a readout frame within that cluster's reach.
#[inline(always)]
pub fn open_tracklet(scene: Scene, route: u32, outer: u32, vertex: u32) -> Tracklet {
    let mut rofs = scene.reach[rof_of(scene.clusters[outer as usize]) as usize];
    if vertex != NONE {
        rofs = narrow(scene, rofs, scene.vertices[vertex as usize].rof);
        if sure_holes(scene, rofs, route, outer, vertex) > scene.routes[route as usize].seeding.max_holes {
            rofs.end = 0;
        }
    }
    Tracklet { outer, inner: NONE, route, vertex, rofs, curvature: 0.0, curvature_variance: -1.0 }
}

/// Where an open tracklet's inner cluster may be.
#[inline(always)]
pub fn tracklet_area(scene: Scene, open: Tracklet) -> Area {
    let route = open.route;
    let seeding = scene.routes[route as usize].seeding;
    let layer = scene.routes[route as usize].layers[1];
    let origin = origin_of(scene, seeding, open.vertex);
    let outer = scene.clusters[open.outer as usize];
    let shell = shell_of(scene, layer);
    let radius = max(radius_of(outer), shell.inner);
    let inverse_radius = 1.0 / radius;

    let near = shell.inner * inverse_radius * scene.routes[route as usize].min_arc_ratio;
    let far = shell.outer * inverse_radius;
    let rise = outer.z - origin.z;
    let response = response_of(1.0 / seeding.min_pt, rise * inverse_radius, seeding.mass);
    let lever = radius * near * (1.0 - near);
    let variance =
        response.tan_lambda_variance * scene.routes[route as usize].kink_thickness[0] * square(lever)
            + 2.0 * scene.layers[layer as usize].variance_z
            + origin.variance_z * square(1.0 - near);
    let margin = seeding.window * sqrt(variance) + origin.z_range * (1.0 - near);
    area_around(
        layer,
        open.rofs,
        azimuth_steps(outer.x, outer.y),
        scene.routes[route as usize].max_phi_slope * (radius - shell.inner),
        origin.z + min(rise * near, rise * far) - margin,
        origin.z + max(rise * near, rise * far) + margin,
    )
}

/// The open tracklet closed with cluster `inner`, or still open if the two do not point to its origin.
#[inline(always)]
pub fn close_tracklet(scene: Scene, open: Tracklet, inner: u32) -> Tracklet {
    let route = open.route;
    let seeding = scene.routes[route as usize].seeding;
    let origin = origin_of(scene, seeding, open.vertex);
    let a = scene.clusters[open.outer as usize];
    let b = scene.clusters[inner as usize];
    let outer_radius = radius_of(a);
    let inner_radius = radius_of(b);
    let sin_phi = (b.x * a.y - b.y * a.x) / (outer_radius * inner_radius);
    let in_reach = abs(sin_phi) < scene.routes[route as usize].max_phi_slope * (outer_radius - inner_radius);
    if !in_reach || a.x * b.x + a.y * b.y <= 0.0 {
        return open;
    }
    let closed = Tracklet { inner, rofs: narrow(scene, open.rofs, rof_of(b)), ..open };
    if seeding.pointing == POINTS_TO_NOTHING {
        return Tracklet { curvature_variance: if has_field(scene.setup) { -1.0 } else { 0.0 }, ..closed };
    }

    let curvature = 2.0 * sin_phi / chord_between(a, b);
    let outer_arc = arc_length(outer_radius, curvature);
    let inner_arc = arc_length(inner_radius, curvature);
    let inverse_gap = 1.0 / (outer_arc - inner_arc);
    let tan_lambda = (a.z - b.z) * inverse_gap;
    let miss = max(abs(b.z - tan_lambda * inner_arc - origin.z) - origin.z_range, 0.0);

    let response = response_of(inverse_pt_of(scene.setup, seeding, curvature), tan_lambda, seeding.mass);
    let kink = scene.routes[route as usize].kink_thickness[0] * square(inner_arc);
    let outer_layer = scene.layers[scene.routes[route as usize].layers[0] as usize];
    let inner_layer = scene.layers[scene.routes[route as usize].layers[1] as usize];
    let outer_weight = square(inner_arc * inverse_gap);
    let inner_weight = square(outer_arc * inverse_gap);
    let variance_z = response.tan_lambda_variance * kink
        + outer_layer.variance_z * outer_weight
        + inner_layer.variance_z * inner_weight
        + origin.variance_z;
    let points_back = square(miss) < square(seeding.window) * variance_z;
    if !points_back || abs(curvature) > scene.routes[route as usize].max_curvature {
        return open;
    }
    if !has_field(scene.setup) {
        return Tracklet { curvature_variance: 0.0, ..closed };
    }
    let variance_xy = response.phi_variance * kink
        + outer_layer.variance_rphi * outer_weight
        + inner_layer.variance_rphi * inner_weight
        + origin.variance_xy;
    Tracklet { curvature, curvature_variance: 4.0 * variance_xy / square(outer_arc * inner_arc), ..closed }
}
