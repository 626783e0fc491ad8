//! The final fit: inward for the parameters at the beam line, outward for those at the last cluster.

use crate::helix::{
    Path, advance, arm_at_radius, chord_between, curvature_through, path_through, turn_to_point,
    turn_to_radius,
};
use crate::index::{Cluster, radius_of, rof_of};
use crate::kalman::{Seed, State, cross_material, start_filter, take_cluster, take_distant_point, transport};
use crate::layer_sets::{innermost, inside, outermost, outside};
use crate::material::{Response, has_field, inverse_pt_of, response_of, unit_curvature};
use crate::math::{Direction, abs, asinh, atan2, count_ones, direction_of, max, square};
use crate::results::{Parameters, Track};
use crate::scene::Scene;
use crate::selection::Candidate;
use crate::setup::{MAX_LAYERS, NONE, POINTS_TO_NOTHING};
use bytemuck::{Pod, Zeroable};

/// A straighter track is reported with this 1 / pT, so that its pT is finite (c/GeV).
const LEAST_INVERSE_PT: f32 = 1e-4;

/// The columns of the time frame that only the fit reads.
#[derive(Clone, Copy)]
pub struct Sensors<'a> {
    /// Each indexed cluster's position in the frame's columns.
    pub rows: &'a [u32],
    /// The azimuth of the sensor's normal, by that position.
    pub alpha: &'a [f32],
    /// 1 if there is such a column; 0 if sensors are taken to face the beam.
    pub has_alpha: u32,
}

/// A filter on its way through a track's clusters.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Sweep {
    /// The filter.
    pub state: State,
    /// χ² so far.
    pub chi2: f32,
}

#[inline(always)]
fn cluster_on(scene: Scene, candidate: Candidate, layer: u32) -> Cluster {
    scene.clusters[candidate.clusters[layer as usize] as usize]
}

/// The cosine, squared, of the transverse angle between a path and the normal of a cluster's sensor.
#[inline(always)]
fn incidence(scene: Scene, sensors: Sensors, index: u32, heading: Direction) -> f32 {
    if sensors.has_alpha != 0 {
        let normal = direction_of(sensors.alpha[sensors.rows[index as usize] as usize]);
        return square(normal.cos * heading.cos + normal.sin * heading.sin);
    }
    let cluster = scene.clusters[index as usize];
    square(cluster.x * heading.cos + cluster.y * heading.sin)
        / max(square(cluster.x) + square(cluster.y), 1e-6)
}

/// Runs the filter from `start` over the candidate's layers up to `last`, and stops on that layer's cluster.
#[inline(always)]
fn sweep(
    scene: Scene,
    sensors: Sensors,
    candidate: Candidate,
    start: State,
    first: u32,
    last: u32,
    response: Response,
) -> Sweep {
    let outward = last > first;
    let travel: f32 = if outward { 1.0 } else { -1.0 };
    let mut result = Sweep { state: start, chi2: 0.0 };
    let mut index = first;
    while index != last {
        if index != first {
            result.state =
                cross_material(result.state, response, scene.layers[index as usize].thickness, travel);
        }
        index = if outward { index + 1 } else { index - 1 };
        let layer = scene.layers[index as usize];
        let found = candidate.clusters[index as usize];
        if found == NONE {
            result.state = transport(result.state, turn_to_radius(result.state.path, layer.radius));
        } else {
            // An error within the sensor is partly along the track, where it shows as an error in z.
            let path = result.state.path;
            let facing = max(incidence(scene, sensors, found, path.direction), 0.1);
            let variance_z =
                layer.variance_z + layer.variance_rphi * max(1.0 - facing, 0.0) * square(path.tan_lambda);
            let update = take_cluster(
                result.state,
                scene.clusters[found as usize],
                layer.variance_rphi * facing,
                variance_z,
            );
            result = Sweep { state: update.state, chi2: result.chi2 + update.chi2 };
        }
    }
    result
}

/// Takes a state on the innermost cluster, on layer `bottom`, to its closest approach to the beam line.
/// A track that points to nothing is taken to begin at that cluster, and crosses no more material.
#[inline(always)]
fn to_beam_line(scene: Scene, start: State, bottom: u32, primary: bool, response: Response) -> State {
    let mut state = cross_material(start, response, scene.layers[bottom as usize].thickness, -1.0);
    if primary || bottom == 0 {
        for step in 0..bottom + 1 {
            let mut radius = scene.setup.pipe_radius;
            let mut thickness = scene.setup.pipe_thickness;
            if step < bottom {
                radius = scene.layers[(bottom - 1 - step) as usize].radius;
                thickness = scene.layers[(bottom - 1 - step) as usize].thickness;
            }
            if abs(arm_at_radius(state.path, radius)) < radius {
                state = cross_material(
                    transport(state, turn_to_radius(state.path, radius)),
                    response,
                    thickness,
                    -1.0,
                );
            }
        }
    }
    transport(state, turn_to_point(state.path, 0.0, 0.0))
}

/// A state in ALICE's form, in the global frame turned to the track's direction.
#[inline(always)]
fn parameters_of(scene: Scene, state: State) -> Parameters {
    let path = state.path;
    let c = state.covariance;
    let x = path.x + scene.beam_x;
    let y = path.y + scene.beam_y;
    let q = if has_field(scene.setup) { 1.0 / unit_curvature(scene.setup) } else { 0.0 };
    Parameters {
        alpha: atan2(path.direction.sin, path.direction.cos),
        x: x * path.direction.cos + y * path.direction.sin,
        y: y * path.direction.cos - x * path.direction.sin,
        z: path.z,
        sin_phi: 0.0,
        tan_lambda: path.tan_lambda,
        q_over_pt: path.curvature * q,
        covariance: [
            c.yy,
            c.zy,
            c.zz,
            c.py,
            c.pz,
            c.pp,
            c.ty,
            c.tz,
            c.tp,
            c.tt,
            c.ky * q,
            c.kz * q,
            c.kp * q,
            c.kt * q,
            c.kk * q * q,
        ],
    }
}

/// The signed distance of a path from the beam line: its local y where it passes that.
#[inline(always)]
fn distance_from_beam(path: Path) -> f32 {
    let nearest = advance(path, turn_to_point(path, 0.0, 0.0));
    nearest.y * nearest.direction.cos - nearest.x * nearest.direction.sin
}

/// The layer, of those given as bits, whose cluster is farthest from both ends of a candidate.
#[inline(always)]
fn middle_layer(scene: Scene, layers: u32) -> u32 {
    let bottom = innermost(layers);
    let top = outermost(layers);
    let halfway = 0.5 * (scene.layers[bottom as usize].radius + scene.layers[top as usize].radius);
    let mut middle = innermost(outside(layers, bottom));
    for index in middle + 1..top {
        let nearer = abs(scene.layers[index as usize].radius - halfway)
            < abs(scene.layers[middle as usize].radius - halfway);
        if nearer && layers & (1 << index) != 0 {
            middle = index;
        }
    }
    middle
}

/// Fits an accepted candidate, whose anchor is cluster `anchor`. The track has no vertex yet.
#[inline]
pub fn fit_track(scene: Scene, sensors: Sensors, candidate: Candidate, anchor: u32) -> Track {
    let seeding = scene.routes[candidate.route as usize].seeding;
    let rof = rof_of(scene.clusters[anchor as usize]);
    let mut rows = [NONE; MAX_LAYERS];
    let mut layers: u32 = 0;
    let mut spans_rofs: u32 = 0;
    for index in 0..MAX_LAYERS as u32 {
        let cluster = candidate.clusters[index as usize];
        if cluster != NONE {
            rows[index as usize] = sensors.rows[cluster as usize];
            layers |= 1 << index;
            spans_rofs |= (rof_of(scene.clusters[cluster as usize]) != rof) as u32;
        }
    }
    let bottom = innermost(layers);
    let top = outermost(layers);
    let inner = cluster_on(scene, candidate, bottom);
    let outer = cluster_on(scene, candidate, top);
    let middle = cluster_on(scene, candidate, middle_layer(scene, layers));
    let primary = seeding.pointing != POINTS_TO_NOTHING;
    // Three clusters close together say little of the curvature, so a short primary leans on the beam.
    let leans_on_beam = primary && count_ones(layers) == 3;

    let mut curvature: f32 = 0.0;
    let mut lever: f32 = 0.0;
    if has_field(scene.setup) {
        let start = if leans_on_beam { Cluster { x: 0.0, y: 0.0, ..inner } } else { inner };
        curvature = curvature_through(start, middle, outer);
        lever = chord_between(inner, outer);
    }
    let tan_lambda = path_through(outer, inner, curvature, 1.0).tan_lambda;
    let response =
        response_of(inverse_pt_of(scene.setup, seeding, curvature), tan_lambda, scene.setup.fit_mass);

    let second = cluster_on(scene, candidate, outermost(inside(layers, top)));
    let start = start_filter(
        Seed { first: outer, second, curvature, lever, travel: -1.0 },
        scene.layers[top as usize],
        response,
    );
    let inward = sweep(scene, sensors, candidate, start, top, bottom, response);
    let mut at_beam = to_beam_line(scene, inward.state, bottom, primary, response);
    if leans_on_beam {
        at_beam =
            take_distant_point(at_beam, 0.0, 0.0, 0.0, square(scene.setup.beam_width) + 1e-8, -1.0).state;
        lever *= radius_of(outer) / chord_between(inner, outer);
    }

    let second = cluster_on(scene, candidate, innermost(outside(layers, bottom)));
    let seed = Seed { first: inner, second, curvature: at_beam.path.curvature, lever, travel: 1.0 };
    let start = start_filter(seed, scene.layers[bottom as usize], response);
    let outward = sweep(scene, sensors, candidate, start, bottom, top, response);

    let parameters = parameters_of(scene, at_beam);
    let charge = if parameters.q_over_pt < 0.0 { -1 } else { has_field(scene.setup) as i32 };
    Track {
        rof,
        clusters: rows,
        pt: 1.0 / max(abs(parameters.q_over_pt), LEAST_INVERSE_PT),
        eta: asinh(parameters.tan_lambda),
        phi: parameters.alpha,
        charge,
        dca_xy: distance_from_beam(at_beam.path),
        z: parameters.z,
        chi2: inward.chi2,
        ndf: 2 * count_ones(layers) - 4 - has_field(scene.setup) as u32,
        vertex: NONE,
        pass: scene.routes[candidate.route as usize].pass,
        spans_rofs,
        inner: parameters,
        outer: parameters_of(scene, outward.state),
    }
}
