//! The final fit: inward for the parameters at the beam line, outward for those at the last cluster.

use crate::helix::{advance, arm_at_radius, chord_between, curvature_through, path_through, turn_to_point};
use crate::index::{Cluster, radius_of, rof_of};
use crate::kalman::{
    Seed, State, cross_material, made_positive, move_to_layer, start_filter, take_cluster,
    take_distant_point, transport,
};
use crate::layer_sets::{innermost, inside, outermost, outside};
use crate::material::{Response, has_field, inverse_pt_of, response_of, unit_curvature};
use crate::math::{Direction, abs, asinh, atan2, count_ones, direction_of, max, square};
use crate::results::{Parameters, Track};
use crate::roads::cluster_or_none;
use crate::scene::Scene;
use crate::selection::Candidate;
use crate::setup::{Errors, Layer, MAX_LAYERS, NONE, POINTS_TO_NOTHING, Setup};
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
    /// The cluster's own errors, by that position.
    pub errors: &'a [Errors],
    /// 1 if there is such a column; 0 if those of the layers hold.
    pub has_errors: u32,
}

/// One end of a track.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct End {
    /// The cluster at the end.
    pub cluster: Cluster,
    /// The one next to it.
    pub next: Cluster,
    /// The former's layer, with that cluster's own variances.
    pub layer: Layer,
    /// The index of that.
    pub index: u32,
}

/// What a track's fit starts from.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Outline {
    /// Its inner end.
    pub inner: End,
    /// Its outer end.
    pub outer: End,
    /// The cluster farthest from both.
    pub middle: Cluster,
    /// 1 if it comes from inside the beam pipe; 0 if it is taken to begin at its innermost cluster.
    pub from_beam: u32,
    /// 1 for a primary of three clusters. Those say little of the curvature, so the beam is a fourth point.
    pub leans_on_beam: u32,
    /// The 1 / pT that it scatters with if there is no field (c/GeV).
    pub straight_inverse_pt: f32,
}

/// A filter on its way through a track's clusters.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Sweep {
    /// The filter, on the last layer that it came to.
    pub state: State,
    /// The material of that layer, which it has yet to cross, in radiation lengths.
    pub thickness: f32,
    /// What material does to it.
    pub response: Response,
    /// χ² so far.
    pub chi2: f32,
    /// The layers that it visits; bit `MAX_LAYERS` is the beam pipe.
    pub layers: u32,
}

/// What a track meets on one layer.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Hit {
    /// Its cluster; the tag is `NONE` if there is none.
    pub cluster: Cluster,
    /// The azimuth of the sensor's normal, if the time frame has that.
    pub alpha: f32,
    /// Its variance across the beam, in the sensor plane (cm²).
    pub variance_rphi: f32,
    /// Its variance along the beam (cm²).
    pub variance_z: f32,
}

/// What the fit finds, by the names of [`Track`].
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[allow(missing_docs)]
pub struct Fitted {
    pub pt: f32,
    pub eta: f32,
    pub dca_xy: f32,
    pub chi2: f32,
    pub inner: Parameters,
    pub outer: Parameters,
}

#[inline(always)]
fn layers_of(candidate: Candidate) -> u32 {
    let mut layers: u32 = 0;
    for index in 0..MAX_LAYERS as u32 {
        layers |= ((candidate.clusters[index as usize] != NONE) as u32) << index;
    }
    layers
}

#[inline(always)]
fn cluster_on(scene: Scene, candidate: Candidate, layer: u32) -> Cluster {
    scene.clusters[candidate.clusters[layer as usize] as usize]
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

#[inline(always)]
fn end_of(scene: Scene, sensors: Sensors, candidate: Candidate, index: u32, next: u32) -> End {
    let hit = hit_of(scene, sensors, candidate, index);
    let layer = Layer {
        variance_rphi: hit.variance_rphi,
        variance_z: hit.variance_z,
        ..scene.layers[index as usize]
    };
    End { cluster: hit.cluster, next: cluster_on(scene, candidate, next), layer, index }
}

/// The outline of an accepted candidate.
#[inline(always)]
pub fn outline_of(scene: Scene, sensors: Sensors, candidate: Candidate) -> Outline {
    let seeding = scene.routes[candidate.route as usize].seeding;
    let layers = layers_of(candidate);
    let bottom = innermost(layers);
    let top = outermost(layers);
    let is_primary = seeding.pointing != POINTS_TO_NOTHING;
    Outline {
        inner: end_of(scene, sensors, candidate, bottom, innermost(outside(layers, bottom))),
        outer: end_of(scene, sensors, candidate, top, outermost(inside(layers, top))),
        middle: cluster_on(scene, candidate, middle_layer(scene, layers)),
        from_beam: (is_primary || bottom == 0) as u32,
        leans_on_beam: (is_primary && count_ones(layers) == 3) as u32,
        straight_inverse_pt: inverse_pt_of(scene.setup, seeding, 0.0),
    }
}

/// What a candidate meets on layer `index`.
#[inline(always)]
pub fn hit_of(scene: Scene, sensors: Sensors, candidate: Candidate, index: u32) -> Hit {
    let found = candidate.clusters[index as usize];
    let layer = scene.layers[index as usize];
    let cluster = cluster_or_none(scene, found);
    let mut hit =
        Hit { cluster, alpha: 0.0, variance_rphi: layer.variance_rphi, variance_z: layer.variance_z };
    if found != NONE && sensors.has_alpha != 0 {
        hit.alpha = sensors.alpha[sensors.rows[found as usize] as usize];
    }
    if found != NONE && sensors.has_errors != 0 {
        let errors = sensors.errors[sensors.rows[found as usize] as usize];
        hit.variance_rphi = square(errors.rphi) + layer.systematic_rphi;
        hit.variance_z = square(errors.z) + layer.systematic_z;
    }
    hit
}

/// The sweep that starts on one end of a track, and visits `layers`.
#[inline(always)]
fn start_sweep(end: End, curvature: f32, lever: f32, travel: f32, response: Response, layers: u32) -> Sweep {
    let state = start_filter(
        Seed { first: end.cluster, second: end.next, curvature, lever, travel },
        end.layer,
        response,
    );
    Sweep { state, thickness: 0.0, response, chi2: 0.0, layers }
}

/// The transverse length over which a track's curvature is measured; 0 if it is not (cm).
#[inline(always)]
fn lever_of(setup: Setup, outline: Outline) -> f32 {
    let outer = outline.outer.cluster;
    let span = if outline.leans_on_beam != 0 {
        radius_of(outer)
    } else {
        chord_between(outline.inner.cluster, outer)
    };
    if has_field(setup) { span } else { 0.0 }
}

/// The sweep that goes from a track's outer end towards the beam line.
#[inline(always)]
pub fn start_inward(setup: Setup, outline: Outline) -> Sweep {
    let inner = outline.inner.cluster;
    let outer = outline.outer.cluster;
    let mut curvature: f32 = 0.0;
    let mut inverse_pt = outline.straight_inverse_pt;
    if has_field(setup) {
        let start = if outline.leans_on_beam != 0 { Cluster { x: 0.0, y: 0.0, ..inner } } else { inner };
        curvature = curvature_through(start, outline.middle, outer);
        inverse_pt = abs(curvature / unit_curvature(setup));
    }
    let response =
        response_of(inverse_pt, path_through(outer, inner, curvature, 1.0).tan_lambda, setup.fit_mass);
    let before_birth = if outline.from_beam != 0 { 0 } else { inside(NONE, outline.inner.index) };
    let layers =
        (inside(NONE, outline.outer.index) & !before_birth) | (outline.from_beam << MAX_LAYERS as u32);
    start_sweep(outline.outer, curvature, lever_of(setup, outline), -1.0, response, layers)
}

/// The sweep that goes back out, once `inward` has come to the beam line.
#[inline(always)]
pub fn start_outward(setup: Setup, outline: Outline, inward: Sweep) -> Sweep {
    let layers = outside(NONE, outline.inner.index) & !outside(NONE, outline.outer.index);
    start_sweep(
        outline.inner,
        inward.state.path.curvature,
        lever_of(setup, outline),
        1.0,
        inward.response,
        layers,
    )
}

/// The cosine, squared, of the transverse angle between a heading and the normal of a hit's sensor.
#[inline(always)]
fn incidence(has_alpha: u32, hit: Hit, heading: Direction) -> f32 {
    let normal = if has_alpha != 0 {
        direction_of(hit.alpha)
    } else {
        Direction { cos: hit.cluster.x, sin: hit.cluster.y }
    };
    square(normal.cos * heading.cos + normal.sin * heading.sin)
        / max(square(normal.cos) + square(normal.sin), 1e-6)
}

/// The sweep on layer `index`, if it visits that; `travel` is 1 going outward, -1 inward.
#[inline(always)]
pub fn continue_sweep(
    layer: Layer,
    index: u32,
    travel: f32,
    has_alpha: u32,
    sweep: Sweep,
    hit: Hit,
) -> Sweep {
    let has_cluster = hit.cluster.tag != NONE;
    let is_reached = has_cluster || abs(arm_at_radius(sweep.state.path, layer.radius)) < layer.radius;
    if (sweep.layers >> index) & 1 == 0 || !is_reached {
        return sweep;
    }
    let beyond = cross_material(sweep.state, sweep.response, sweep.thickness, travel);
    let mut state = move_to_layer(beyond, layer.radius, has_cluster, hit.cluster);
    let mut chi2 = sweep.chi2;
    if has_cluster {
        // An error within the sensor is partly along the track, where it shows as an error in z.
        let facing = max(incidence(has_alpha, hit, state.path.direction), 0.1);
        let slipped = hit.variance_rphi * max(1.0 - facing, 0.0) * square(state.path.tan_lambda);
        let update = take_cluster(state, hit.cluster, hit.variance_rphi * facing, hit.variance_z + slipped);
        state = update.state;
        chi2 += update.chi2;
    }
    Sweep { state, thickness: layer.thickness, chi2, ..sweep }
}

/// The inward sweep at its closest approach to the beam line, once it has been through every layer.
#[inline(always)]
pub fn reach_beam(setup: Setup, leans_on_beam: u32, before: Sweep) -> Sweep {
    let pipe = Layer {
        radius: setup.pipe_radius,
        radial_spread: 0.0,
        half_length: 0.0,
        thickness: setup.pipe_thickness,
        variance_rphi: 0.0,
        variance_z: 0.0,
        systematic_rphi: 0.0,
        systematic_z: 0.0,
        efficiency: 0.0,
    };
    let nothing = Hit {
        cluster: Cluster { x: 0.0, y: 0.0, z: 0.0, tag: NONE },
        alpha: 0.0,
        variance_rphi: 0.0,
        variance_z: 0.0,
    };
    let sweep = continue_sweep(pipe, MAX_LAYERS as u32, -1.0, 0, before, nothing);
    let within = cross_material(sweep.state, sweep.response, sweep.thickness, -1.0);
    let mut state = transport(within, turn_to_point(within.path, 0.0, 0.0));
    if leans_on_beam != 0 {
        state = take_distant_point(state, 0.0, 0.0, 0.0, square(setup.beam_width) + 1e-8, -1.0).state;
    }
    Sweep { state, ..sweep }
}

/// A state in ALICE's form, in the global frame turned to the track's direction.
#[inline(always)]
fn parameters_of(setup: Setup, beam_x: f32, beam_y: f32, state: State) -> Parameters {
    let path = state.path;
    let c = made_positive(state.covariance);
    let x = path.x + beam_x;
    let y = path.y + beam_y;
    let q = if has_field(setup) { 1.0 / unit_curvature(setup) } else { 0.0 };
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

/// What two finished sweeps have found.
#[inline(always)]
pub fn fitted_by(setup: Setup, beam_x: f32, beam_y: f32, inward: Sweep, outward: Sweep) -> Fitted {
    let inner = parameters_of(setup, beam_x, beam_y, inward.state);
    let nearest = advance(inward.state.path, turn_to_point(inward.state.path, 0.0, 0.0));
    Fitted {
        pt: 1.0 / max(abs(inner.q_over_pt), LEAST_INVERSE_PT),
        eta: asinh(inner.tan_lambda),
        dca_xy: nearest.y * nearest.direction.cos - nearest.x * nearest.direction.sin,
        chi2: inward.chi2,
        inner,
        outer: parameters_of(setup, beam_x, beam_y, outward.state),
    }
}

/// The track of an accepted candidate, whose anchor is cluster `anchor`. It has no vertex yet.
#[inline(always)]
pub fn track_of(scene: Scene, sensors: Sensors, candidate: Candidate, anchor: u32, fitted: Fitted) -> Track {
    let rof = rof_of(scene.clusters[anchor as usize]);
    let mut rows = [NONE; MAX_LAYERS];
    let mut spans_rofs: u32 = 0;
    for index in 0..MAX_LAYERS as u32 {
        let cluster = candidate.clusters[index as usize];
        if cluster != NONE {
            rows[index as usize] = sensors.rows[cluster as usize];
            spans_rofs |= (rof_of(scene.clusters[cluster as usize]) != rof) as u32;
        }
    }
    Track {
        rof,
        clusters: rows,
        pt: fitted.pt,
        eta: fitted.eta,
        phi: fitted.inner.alpha,
        charge: if fitted.inner.q_over_pt < 0.0 { -1 } else { has_field(scene.setup) as i32 },
        dca_xy: fitted.dca_xy,
        z: fitted.inner.z,
        chi2: fitted.chi2,
        ndf: 2 * count_ones(layers_of(candidate)) - 4 - has_field(scene.setup) as u32,
        vertex: NONE,
        pass: scene.routes[candidate.route as usize].pass,
        spans_rofs,
        inner: fitted.inner,
        outer: fitted.outer,
    }
}

/// Fits an accepted candidate, whose anchor is cluster `anchor`.
#[inline]
pub fn fit_track(scene: Scene, sensors: Sensors, candidate: Candidate, anchor: u32) -> Track {
    let setup = scene.setup;
    let outline = outline_of(scene, sensors, candidate);
    let mut inward = start_inward(setup, outline);
    for step in 1..setup.layer_count {
        let index = setup.layer_count - 1 - step;
        let hit = hit_of(scene, sensors, candidate, index);
        inward = continue_sweep(scene.layers[index as usize], index, -1.0, sensors.has_alpha, inward, hit);
    }
    inward = reach_beam(setup, outline.leans_on_beam, inward);
    let mut outward = start_outward(setup, outline, inward);
    for index in 1..setup.layer_count {
        let hit = hit_of(scene, sensors, candidate, index);
        outward = continue_sweep(scene.layers[index as usize], index, 1.0, sensors.has_alpha, outward, hit);
    }
    track_of(scene, sensors, candidate, anchor, fitted_by(setup, scene.beam_x, scene.beam_y, inward, outward))
}
