//! The final fit: inward for the parameters at the beam line, outward for those at the last cluster.

use crate::helix::{advance, arm_at_radius, chord_between, curvature_through, path_through, turn_to_point};
use crate::index::{Cluster, radius_of, rof_of};
use crate::kalman::{
    Seed, State, cross_material, made_positive, move_to_layer, start_filter, take_cluster,
    take_distant_point, transport,
};
use crate::layer_sets::{inside, outside};
use crate::material::{Response, has_field, response_of, unit_curvature};
use crate::math::{Direction, abs, asinh, atan2, count_ones, direction_of, max, square};
use crate::outline::{End, Hit, Outline, Sensors, hit_of, layers_of, outline_of};
use crate::results::{Parameters, Track};
use crate::scene::Scene;
use crate::selection::Candidate;
use crate::setup::{Layer, MAX_LAYERS, NONE, Setup};
use bytemuck::{Pod, Zeroable};

/// A straighter track is reported with this 1 / pT, so that its pT is finite (c/GeV).
const LEAST_INVERSE_PT: f32 = 1e-4;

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
