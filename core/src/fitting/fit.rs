//! The final fit: inward for the parameters at the beam line, outward for those at the last cluster.

use crate::config::{Setup, is_plain_barrel, slot_count};
use crate::data::{Cluster, HitList, MAX_HITS, NONE, Parameters, radius_of};
use crate::detector::{CYLINDER, Layer, as_cylinder, is_disc, is_mapped};
use crate::fitting::{End, FitSeed, FitStart, FitView, Hit, fit_seed_of, hit_of, layer_in_slot};
use crate::math::{
    Direction, abs, afresh, asinh, atan2, direction_of, inside, max, outside, square, unsigned_zero,
};
use crate::propagation::{
    FilterStart, HitVariances, MaterialEffects, Path, State, advance, arm_at_radius, carry_to_layer,
    chord_between, cross_slant, cross_steeply, curvature_through, has_field, made_positive, material_effects,
    move_to_layer, path_through, reaches, slant_in, slant_thickness, start_on_layer, take_cluster,
    take_distant_point, take_hit, transport, turn_to_point, unit_curvature, variances_on_disc,
};
use bytemuck::{Pod, Zeroable};

/// A straighter track is reported with this 1 / pT, so that its pT is finite (c/GeV).
const LEAST_INVERSE_PT: f32 = 1e-4;

/// A filter on its way through a track's clusters.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct FitPass {
    /// The filter, on the last layer that it came to.
    pub state: State,
    /// The material of that layer, which it has yet to cross, as [`slant_in`] gives it.
    pub slant: f32,
    /// What material does to it.
    pub effects: MaterialEffects,
    /// χ² so far.
    pub chi2: f32,
    /// The slots that it visits; bit `MAX_HITS` is the beam pipe.
    pub layers: u32,
}

/// What the fit finds, by the names of [`Track`](crate::data::Track).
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

/// The pass that starts on one end of a track, and visits `layers`.
#[inline(always)]
fn start_pass(
    setup: Setup,
    end: End,
    curvature: f32,
    lever: f32,
    travel: f32,
    effects: MaterialEffects,
    layers: u32,
) -> FitPass {
    let local = if is_mapped(setup.field) { curvature * end.bending } else { curvature };
    let mut state = start_on_layer(
        FilterStart { first: end.cluster, second: end.next, curvature: local, lever, travel },
        if setup.disc_count == 0 { as_cylinder(end.layer) } else { end.layer },
        effects,
    );
    state.path.curvature = curvature;
    FitPass { state, slant: 0.0, effects, chi2: 0.0, layers }
}

/// The transverse length over which a track's curvature is measured; 0 if it is not (cm).
#[inline(always)]
fn lever_of(setup: Setup, seed: FitSeed) -> f32 {
    let outer = seed.outer.cluster;
    let span =
        if seed.leans_on_beam != 0 { radius_of(outer) } else { chord_between(seed.inner.cluster, outer) };
    if has_field(setup) { span } else { 0.0 }
}

/// The pass that goes from a track's outer end towards the beam line.
#[inline(always)]
pub fn start_inward(setup: Setup, seed: FitSeed) -> FitPass {
    let inner = seed.inner.cluster;
    let outer = seed.outer.cluster;
    let mut curvature: f32 = 0.0;
    let mut inverse_pt = seed.straight_inverse_pt;
    if has_field(setup) {
        let start = if seed.leans_on_beam != 0 { Cluster { x: 0.0, y: 0.0, ..inner } } else { inner };
        curvature = curvature_through(start, seed.middle, outer);
        if is_mapped(setup.field) {
            curvature /= seed.bending;
        }
        inverse_pt = abs(curvature / unit_curvature(setup));
    }
    let mut effects =
        material_effects(inverse_pt, path_through(outer, inner, curvature, 1.0).tan_lambda, seed.mass);
    effects.loss *= seed.charge;
    let before_birth = if seed.from_beam != 0 { 0 } else { inside(NONE, seed.inner.index) };
    let layers = (inside(NONE, seed.outer.index) & !before_birth) | (seed.from_beam << MAX_HITS as u32);
    start_pass(setup, seed.outer, curvature, lever_of(setup, seed), -1.0, effects, layers)
}

/// The pass that goes back out, once `inward` has come to the beam line.
#[inline(always)]
pub fn start_outward(setup: Setup, seed: FitSeed, inward: FitPass) -> FitPass {
    let layers = outside(NONE, seed.inner.index) & !outside(NONE, seed.outer.index);
    start_pass(
        setup,
        seed.inner,
        inward.state.path.curvature,
        lever_of(setup, seed),
        1.0,
        inward.effects,
        layers,
    )
}

/// The transverse direction, of any length, in which a hit's sensor faces or, on a disc, in which its strips run.
#[inline(always)]
fn normal_of(has_alpha: u32, hit: Hit) -> Direction {
    if has_alpha != 0 {
        direction_of(hit.alpha)
    } else {
        Direction { cos: hit.cluster.x, sin: hit.cluster.y }
    }
}

/// The cosine, squared, of the transverse angle between a heading and the normal of a hit's sensor.
#[inline(always)]
fn incidence(has_alpha: u32, hit: Hit, heading: Direction) -> f32 {
    let normal = normal_of(has_alpha, hit);
    square(normal.cos * heading.cos + normal.sin * heading.sin)
        / max(square(normal.cos) + square(normal.sin), 1e-6)
}

/// The variances of a hit on a cylinder, as a path beside it sees them.
#[inline(always)]
pub fn variances_of(has_alpha: u32, hit: Hit, path: Path) -> HitVariances {
    // An error within the sensor is partly along the track, where it shows as an error in z.
    let facing = max(incidence(has_alpha, hit, path.direction), 0.1);
    let slipped = hit.variance_rphi * max(1.0 - facing, 0.0) * square(path.tan_lambda);
    HitVariances { across: hit.variance_rphi * facing, z: hit.variance_z + slipped, shear: 0.0 }
}

/// The pass on cylinder `index` of a plain barrel, if it visits that; `travel` is 1 going outward, -1 inward.
#[inline(always)]
pub fn continue_pass(
    layer: Layer,
    index: u32,
    travel: f32,
    has_alpha: u32,
    pass: FitPass,
    hit: Hit,
) -> FitPass {
    let has_cluster = hit.cluster.tag != NONE;
    let is_reached = has_cluster || abs(arm_at_radius(pass.state.path, layer.radius)) < layer.radius;
    if (pass.layers >> index) & 1 == 0 || !is_reached {
        return pass;
    }
    let beyond = cross_slant(pass.state, pass.effects, pass.slant, travel);
    let mut state = move_to_layer(beyond, layer.radius, has_cluster, hit.cluster);
    let mut chi2 = pass.chi2;
    if has_cluster {
        let variances = variances_of(has_alpha, hit, state.path);
        let update = take_cluster(state, hit.cluster, variances.across, variances.z);
        state = update.state;
        chi2 += update.chi2;
    }
    FitPass { state, slant: slant_thickness(state.path, layer.thickness), chi2, ..pass }
}

/// The variances of a hit on either kind of layer, as a path beside it sees them.
#[inline(always)]
pub fn variances_in(layer: Layer, has_alpha: u32, hit: Hit, path: Path) -> HitVariances {
    if is_disc(layer) {
        return variances_on_disc(hit.variance_rphi, hit.variance_z, normal_of(has_alpha, hit), path);
    }
    variances_of(has_alpha, hit, path)
}

/// The same as [`continue_pass`], for slot `index` in any detector and field.
#[inline(always)]
pub fn step_pass(
    view: FitView,
    layer: Layer,
    index: u32,
    travel: f32,
    mut pass: FitPass,
    hit: Hit,
) -> FitPass {
    let is_plain = is_plain_barrel(view.setup);
    if is_plain {
        pass = continue_pass(layer, index, travel, view.has_alpha, pass, hit);
    }
    let has_cluster = hit.cluster.tag != NONE;
    // With an `else`, AMD's compiler would keep the old pass beside the new one.
    if afresh(is_plain as u32) != 0
        || (pass.layers >> index) & 1 == 0
        || !(has_cluster || reaches(pass.state.path, layer))
    {
        return pass;
    }
    let beyond = cross_steeply(pass.state, pass.effects, pass.slant, travel);
    let mut state = carry_to_layer(view.setup.field, view.field, beyond, layer, has_cluster, hit.cluster);
    let mut chi2 = pass.chi2;
    if has_cluster {
        let update = take_hit(state, hit.cluster, variances_in(layer, view.has_alpha, hit, state.path));
        state = update.state;
        chi2 += update.chi2;
    }
    FitPass { state, slant: slant_in(layer, state.path), chi2, ..pass }
}

/// The pass once it has been through slot `index` of some hits.
#[inline(always)]
pub fn pass_slot(view: FitView, hits: HitList, index: u32, travel: f32, pass: FitPass) -> FitPass {
    let layer = view.layers[layer_in_slot(view, hits, index) as usize];
    step_pass(view, layer, index, travel, pass, hit_of(view, hits, index))
}

/// The inward pass at its closest approach to the beam line, once it has been through every layer.
#[inline(always)]
pub fn reach_beam(setup: Setup, leans_on_beam: u32, before: FitPass) -> FitPass {
    let pipe = Layer {
        kind: CYLINDER,
        radius: setup.pipe_radius,
        z: 0.0,
        radial_spread: 0.0,
        half_length: 0.0,
        thickness: setup.pipe_thickness,
        variance_rphi: 0.0,
        variance_z: 0.0,
        systematic_rphi: 0.0,
        systematic_z: 0.0,
        efficiency: 0.0,
        outward: NONE,
        inward: NONE,
    };
    let nothing = Hit {
        cluster: Cluster { x: 0.0, y: 0.0, z: 0.0, tag: NONE },
        alpha: 0.0,
        variance_rphi: 0.0,
        variance_z: 0.0,
    };
    let pass = continue_pass(pipe, MAX_HITS as u32, -1.0, 0, before, nothing);
    let within = cross_slant(pass.state, pass.effects, pass.slant, -1.0);
    let mut state = transport(within, turn_to_point(within.path, 0.0, 0.0));
    if leans_on_beam != 0 {
        state = take_distant_point(state, 0.0, 0.0, 0.0, square(setup.beam_width) + 1e-8, -1.0).state;
    }
    FitPass { state, ..pass }
}

/// A state in ALICE's form, in the global frame turned to the track's direction.
#[inline(always)]
fn parameters_of(setup: Setup, beam_x: f32, beam_y: f32, state: State) -> Parameters {
    let path = state.path;
    let c = made_positive(state.covariance);
    let x = path.x + beam_x;
    let y = path.y + beam_y;
    let q = if has_field(setup) { 1.0 / unit_curvature(setup) } else { 0.0 };
    let mut covariance = [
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
    ];
    for place in 0..15_u32 {
        covariance[place as usize] = unsigned_zero(covariance[place as usize]);
    }
    Parameters {
        alpha: unsigned_zero(atan2(path.direction.sin, path.direction.cos)),
        x: unsigned_zero(x * path.direction.cos + y * path.direction.sin),
        y: unsigned_zero(y * path.direction.cos - x * path.direction.sin),
        z: unsigned_zero(path.z),
        sin_phi: 0.0,
        tan_lambda: unsigned_zero(path.tan_lambda),
        q_over_pt: unsigned_zero(path.curvature * q),
        covariance,
    }
}

/// What two finished passes have found.
#[inline(always)]
pub fn fitted_by(setup: Setup, beam_x: f32, beam_y: f32, inward: FitPass, outward: FitPass) -> Fitted {
    let inner = parameters_of(setup, beam_x, beam_y, inward.state);
    let nearest = advance(inward.state.path, turn_to_point(inward.state.path, 0.0, 0.0));
    Fitted {
        pt: 1.0 / max(abs(inner.q_over_pt), LEAST_INVERSE_PT),
        eta: asinh(inner.tan_lambda),
        dca_xy: unsigned_zero(nearest.y * nearest.direction.cos - nearest.x * nearest.direction.sin),
        chi2: inward.chi2,
        inner,
        outer: parameters_of(setup, beam_x, beam_y, outward.state),
    }
}

/// The whole inward pass.
#[inline(always)]
pub fn pass_to_beam(view: FitView, hits: HitList, seed: FitSeed) -> FitPass {
    let setup = view.setup;
    let mut inward = start_inward(setup, seed);
    for step in 1..slot_count(setup) {
        inward = pass_slot(view, hits, slot_count(setup) - 1 - step, -1.0, inward);
    }
    reach_beam(setup, seed.leans_on_beam, inward)
}

/// Fits three hits or more as a particle of `mass` (GeV/c²).
#[inline(always)]
pub fn fit_hits(view: FitView, hits: HitList, start: FitStart, mass: f32) -> Fitted {
    let setup = view.setup;
    let seed = fit_seed_of(view, hits, start, mass);
    let inward = pass_to_beam(view, hits, seed);
    let mut outward = start_outward(setup, seed, inward);
    for index in 1..slot_count(setup) {
        outward = pass_slot(view, hits, index, 1.0, outward);
    }
    fitted_by(setup, view.beam_x, view.beam_y, inward, outward)
}
