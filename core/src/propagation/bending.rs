//! A step through a field that varies.
//!
//! A state always holds the curvature that it would have in the field at the origin. For a step, that is scaled by
//! what the map says on the way. The radial component bends a steep track too, and tips a curved one up or down.

use crate::data::Cluster;
use crate::detector::{FieldGrid, FieldPoint, Layer, field_at, is_mapped};
use crate::math::{abs, clamp, hypot, max, sqrt, square};
use crate::propagation::{
    MaterialEffects, Path, State, Vector, advance, angular_arm, cross_slant, shifted, transport, turn_by_arc,
    turn_to_hit,
};
use bytemuck::{Pod, Zeroable};

/// Where the field does not bend a track at all, it is taken to bend it by this share, which can be divided by.
const LEAST_BENDING: f32 = 1e-3;
/// On a shorter step than about this, the force is taken to be that half-way along (cm).
const SHORT_STEP: f32 = 20.0;
/// The covariance is not told how the lift depends on the parameters, and allows for this share of half of it instead.
const LIFT_ERROR: f32 = 0.1;
/// Where the bending differs from that at the origin by less than this share, a first look at the force will do.
const NEARLY_CENTRAL: f32 = 0.1;
/// No half of a step is taken to change the dip by more than this over tan λ, where a step is far from linear.
const MAX_LIFT: f32 = 0.25;

/// What the field does at one point, for each unit of a state's curvature and of transverse arc.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Force {
    /// The change of azimuth.
    pub turning: f32,
    /// The change of the dip angle.
    pub lifting: f32,
}

/// The force on a path, a transverse `arc` (cm) from where it stands.
#[inline(always)]
pub fn force_on(grid: FieldGrid, points: &[FieldPoint], start: Path, arc: f32) -> Force {
    let path = advance(start, turn_by_arc(start.curvature, arc));
    let radius = max(hypot(path.x, path.y), 1e-3);
    let field = field_at(grid, points, radius, path.z);
    let radial = field.radial / radius;
    let ahead = path.x * path.direction.cos + path.y * path.direction.sin;
    Force { turning: field.axial - path.tan_lambda * radial * ahead, lifting: radial * angular_arm(path) }
}

/// A path whose dip has changed by the small angle `lift`, at the same momentum.
#[inline(always)]
fn lifted(path: Path, lift: f32) -> Path {
    let steepening = path.tan_lambda * lift;
    Path {
        tan_lambda: path.tan_lambda + (1.0 + square(path.tan_lambda)) * lift * (1.0 + steepening),
        curvature: path.curvature * (1.0 + steepening * (1.0 + steepening)),
        ..path
    }
}

/// A state whose dip has become less certain by `variance` (rad²). Its transverse momentum has too, if it is steep.
#[inline(always)]
fn with_dip_variance(mut state: State, variance: f32) -> State {
    let in_slope = 1.0 + square(state.path.tan_lambda);
    let in_curvature = state.path.tan_lambda * state.path.curvature;
    state.covariance.tt += variance * square(in_slope);
    state.covariance.kt += variance * in_slope * in_curvature;
    state.covariance.kk += variance * square(in_curvature);
    state
}

/// As [`cross_slant`], for a track that may be steep. Scattering in the dip then blurs its curvature too, and the field
/// may have changed its dip since its `effects` were worked out.
#[inline(always)]
pub fn cross_steeply(state: State, effects: MaterialEffects, slant: f32, travel: f32) -> State {
    let secant_squared = 1.0 + square(state.path.tan_lambda);
    let is_scattered = effects.tan_lambda_variance > 0.0;
    let growth =
        if is_scattered { secant_squared * effects.phi_variance / effects.tan_lambda_variance } else { 1.0 };
    let path_ratio = sqrt(growth);
    let phi_variance = effects.phi_variance * growth * path_ratio;
    let across = MaterialEffects { phi_variance, tan_lambda_variance: 0.0, loss: effects.loss * path_ratio };
    cross_slant(with_dip_variance(state, phi_variance * slant / secant_squared), across, slant, travel)
}

#[inline(always)]
fn with_curvature_times(mut state: State, factor: f32) -> State {
    state.path.curvature *= factor;
    state.covariance.ky *= factor;
    state.covariance.kz *= factor;
    state.covariance.kp *= factor;
    state.covariance.kt *= factor;
    state.covariance.kk *= factor * factor;
    state
}

/// The state on a layer, through any field: beside `cluster` if it has one there, else where it crosses.
#[inline(always)]
pub fn carry_to_layer(
    grid: FieldGrid,
    points: &[FieldPoint],
    mut state: State,
    layer: Layer,
    has_cluster: bool,
    cluster: Cluster,
) -> State {
    let mut turn = turn_to_hit(state.path, layer, has_cluster, cluster);
    let mut scale: f32 = 1.0;
    let mut lift: f32 = 0.0;
    let mut kink: f32 = 0.0;
    if is_mapped(grid) {
        // If the force changes evenly, that a third of the way along gives the position, and its mean the direction.
        let is_short = abs(turn.arc) * (1.0 + abs(state.path.tan_lambda)) < SHORT_STEP;
        let mut early = force_on(grid, points, state.path, turn.arc * if is_short { 0.5 } else { 1.0 / 3.0 });
        let mut late = early;
        if !is_short {
            // The lift depends on the direction, so the path to those points must bend as the field has it.
            let bent = Path { curvature: state.path.curvature * early.turning, ..state.path };
            if abs(early.turning - 1.0) > NEARLY_CENTRAL {
                early = force_on(grid, points, bent, turn.arc * (1.0 / 3.0));
            }
            late = force_on(grid, points, bent, turn.arc * (2.0 / 3.0));
        }
        let most = MAX_LIFT / max(abs(state.path.tan_lambda), 1.0);
        // The first half of the lift shortens or lengthens the way to a disc, and with that itself.
        let rough = clamp(0.5 * state.path.curvature * turn.arc * early.lifting, -most, most);
        let path = lifted(state.path, rough);
        let angle = path.curvature
            * if is_short { turn.arc } else { turn_to_hit(path, layer, has_cluster, cluster).arc };
        scale = if abs(early.turning) > LEAST_BENDING { early.turning } else { LEAST_BENDING };
        kink = 0.5 * angle * (late.turning - early.turning);
        lift = clamp(0.5 * angle * late.lifting, -most, most);
        state.path = lifted(state.path, clamp(0.5 * angle * early.lifting, -most, most));
        state = with_dip_variance(state, square(LIFT_ERROR * rough));
        state = with_curvature_times(state, scale);
        turn = turn_to_hit(state.path, layer, has_cluster, cluster);
    }
    state = transport(state, turn);
    if is_mapped(grid) {
        state = with_curvature_times(state, 1.0 / scale);
        state.path = lifted(shifted(state.path, Vector { y: 0.0, z: 0.0, p: kink, t: 0.0, k: 0.0 }), lift);
    }
    state
}
