//! The fit of a decay point: a Kalman filter over the parameters of both daughters.
//!
//! It has the five of the positive daughter, the five of the negative one, and the distance that the positive one
//! goes on to the decay point. Whatever must hold of the two is taken in as a measurement.

use crate::data::{Cluster, HitList, NONE};
use crate::fitting::{FitPass, FitStart, FitView, continue_pass, fit_seed_of, hit_of, start_inward};
use crate::math::{abs, clamp, computed, hypot, innermost, ln, max, sqrt, square};
use crate::propagation::{
    Covariance, Path, State, arm_at_radius, cross_material, cross_slant, made_positive, move_to_layer,
    offset_of, transport, turn_to_point, unit_curvature,
};
use crate::secondary::Daughter;
use bytemuck::{Pod, Zeroable};

/// The place of the distance among the parameters, and their number.
const FLIGHT: usize = 10;
const JOINT_PARAMETERS: usize = 11;

/// The filter starts with this share of what the daughters will tell of the distance.
const FLIGHT_PRIOR: f32 = 0.01;
/// The electrons of a conversion part by about this momentum, with their scattering where they are made (GeV/c).
const CONVERSION_KICK: f32 = 0.00095;
/// Material is taken to be spread over at least this depth (cm).
const LEAST_MATERIAL_DEPTH: f32 = 0.05;

/// One number for each parameter.
#[derive(Clone, Copy)]
pub struct JointRow {
    /// The numbers.
    pub values: [f32; JOINT_PARAMETERS],
}

/// What is known of a decay.
#[derive(Clone, Copy)]
pub struct JointFit {
    /// How far the parameters have moved from those of its [`Prongs`].
    pub shift: JointRow,
    /// The lower triangle of their covariance. A GPU has no registers for the rest.
    pub covariance: [[f32; JOINT_PARAMETERS]; JOINT_PARAMETERS],
    /// χ² of what it has taken in.
    pub chi2: f32,
    /// The logarithm of the product of those residuals' variances, over the distance's at the start.
    pub log_determinant: f32,
}

/// A daughter near the decay point.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Prong {
    /// Its state.
    pub state: State,
    /// Its transverse momentum (GeV/c).
    pub pt: f32,
    /// Its energy (GeV).
    pub energy: f32,
}

/// Both daughters, side by side. The filter is linear around them.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Prongs {
    /// The positive one.
    pub positive: Prong,
    /// The negative one.
    pub negative: Prong,
}

/// A point, a momentum and an energy; or the derivatives of something by those.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub struct Kinematics {
    pub x: f32,
    pub y: f32,
    pub z: f32,
    pub px: f32,
    pub py: f32,
    pub pz: f32,
    pub energy: f32,
}

/// All zeros.
#[inline(always)]
pub fn no_kinematics() -> Kinematics {
    Kinematics { x: 0.0, y: 0.0, z: 0.0, px: 0.0, py: 0.0, pz: 0.0, energy: 0.0 }
}

/// The fit that has nothing in it.
#[inline(always)]
pub fn no_joint_fit() -> JointFit {
    JointFit {
        shift: JointRow { values: [0.0; JOINT_PARAMETERS] },
        covariance: [[0.0; JOINT_PARAMETERS]; JOINT_PARAMETERS],
        chi2: 0.0,
        log_determinant: 0.0,
    }
}

/// A daughter, fitted under one mass from the outside in.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct DaughterFit {
    /// The filter, standing on its first cluster.
    pub pass: FitPass,
    /// The layers of its clusters.
    pub layers: u32,
    /// As in its [`Daughter`].
    pub first_radius: f32,
    /// As there too.
    pub log_density: f32,
}

/// The fit of a `daughter`, whose clusters are `hits`, as a particle of this `mass`.
#[inline]
pub fn fit_daughter(view: FitView, hits: HitList, daughter: Daughter, mass: f32) -> DaughterFit {
    let seed =
        fit_seed_of(view, hits, FitStart { is_primary: 0, straight_inverse_pt: 0.0, charge: 1.0 }, mass);
    let mut pass = start_inward(view.setup, seed);
    for step in 0..seed.outer.index - seed.inner.index {
        let index = seed.outer.index - 1 - step;
        let hit = hit_of(view, hits, index);
        pass = continue_pass(view.layers[index as usize], index, -1.0, view.has_alpha, pass, hit);
    }
    DaughterFit {
        pass,
        layers: hits.layers,
        first_radius: daughter.first_radius,
        log_density: daughter.log_density,
    }
}

/// The share of a cylinder's material that lies outside `born`.
#[inline(always)]
fn share_outside(radius: f32, spread: f32, born: f32) -> f32 {
    clamp(0.5 + 0.5 * (radius - born) / max(spread, LEAST_MATERIAL_DEPTH), 0.0, 1.0)
}

/// That fit, taken on to where it is born beside (x, y), through only the material on that way.
#[inline(always)]
pub fn prong_at(view: FitView, fit: DaughterFit, mass: f32, x: f32, y: f32) -> Prong {
    let born = hypot(x, y);
    let pass = fit.pass;
    let first = innermost(fit.layers);
    let own = share_outside(fit.first_radius, 0.0, born);
    let mut state = cross_slant(pass.state, pass.effects, own * pass.slant, -1.0);
    for step in 0..first + 1 {
        let mut radius = view.setup.pipe_radius;
        let mut thickness = view.setup.pipe_thickness * share_outside(radius, 0.0, born);
        if step < first {
            let layer = view.layers[(first - 1 - step) as usize];
            radius = layer.radius;
            thickness = layer.thickness * share_outside(radius, layer.radial_spread, born);
        }
        if thickness > 0.0 && abs(arm_at_radius(state.path, radius)) < radius {
            let nothing = Cluster { x: 0.0, y: 0.0, z: 0.0, tag: NONE };
            state =
                cross_material(move_to_layer(state, radius, false, nothing), pass.effects, thickness, -1.0);
        }
    }
    state = transport(state, turn_to_point(state.path, x, y));
    let pt = abs(unit_curvature(view.setup)) / max(abs(state.path.curvature), 1e-7);
    Prong { state, pt, energy: sqrt(square(pt) * (1.0 + square(state.path.tan_lambda)) + square(mass)) }
}

/// The product of two rows.
#[inline(always)]
pub fn joint_dot(a: JointRow, b: JointRow) -> f32 {
    let mut sum: f32 = 0.0;
    for place in 0..JOINT_PARAMETERS {
        sum += a.values[place] * b.values[place];
    }
    sum
}

/// A row whose numbers are [`computed`].
#[inline(always)]
pub fn computed_row(mut row: JointRow) -> JointRow {
    for place in 0..JOINT_PARAMETERS {
        row.values[place] = computed(row.values[place]);
    }
    row
}

/// `a` plus `factor` times `b`.
#[inline(always)]
fn joint_sum(mut a: JointRow, b: JointRow, factor: f32) -> JointRow {
    for place in 0..JOINT_PARAMETERS {
        a.values[place] += factor * b.values[place];
    }
    a
}

/// The covariance of each parameter with what has the derivatives `row`.
#[inline(always)]
pub fn links_of(fit: JointFit, row: JointRow) -> JointRow {
    let mut links = JointRow { values: [0.0; JOINT_PARAMETERS] };
    for other in 0..JOINT_PARAMETERS {
        for place in 0..JOINT_PARAMETERS {
            let element =
                if place <= other { fit.covariance[other][place] } else { fit.covariance[place][other] };
            links.values[place] += element * row.values[other];
        }
    }
    links
}

/// Takes in that something is zero within this `variance`. Before any shift it was `value`, with the derivatives `row`.
#[inline(always)]
pub fn take_constraint(mut fit: JointFit, value: f32, row: JointRow, variance: f32) -> JointFit {
    let links = links_of(fit, row);
    let spread = max(joint_dot(row, links), 1e-14) + variance;
    let weight = 1.0 / spread;
    let residual = value + joint_dot(row, fit.shift);
    for other in 0..JOINT_PARAMETERS {
        let gain = links.values[other] * weight;
        fit.shift.values[other] -= gain * residual;
        for place in 0..JOINT_PARAMETERS {
            if place <= other {
                fit.covariance[other][place] -= gain * links.values[place];
            }
        }
    }
    fit.chi2 += square(residual) * weight;
    fit.log_determinant += ln(spread);
    fit
}

/// The cosine of the transverse angle from the negative daughter to the positive one.
#[inline(always)]
fn opening_cos(a: Path, b: Path) -> f32 {
    a.direction.cos * b.direction.cos + a.direction.sin * b.direction.sin
}

/// Its sine.
#[inline(always)]
fn opening_sin(a: Path, b: Path) -> f32 {
    a.direction.sin * b.direction.cos - a.direction.cos * b.direction.sin
}

/// The derivatives of a function of the decay point and of the positive daughter's momentum and energy there.
#[inline(always)]
pub fn positive_row(prongs: Prongs, by: Kinematics) -> JointRow {
    let path = prongs.positive.state.path;
    let own = momentum_row(prongs.positive, by);
    let across = by.y * path.direction.cos - by.x * path.direction.sin;
    let along = by.x * path.direction.cos + by.y * path.direction.sin + by.z * path.tan_lambda;
    let flight = along + own.phi * path.curvature;
    JointRow {
        values: [across, by.z, own.phi, own.tan_lambda, own.curvature, 0.0, 0.0, 0.0, 0.0, 0.0, flight],
    }
}

/// The derivatives of a function of the negative daughter's momentum and energy there.
#[inline(always)]
pub fn negative_row(prongs: Prongs, by: Kinematics) -> JointRow {
    let a = prongs.positive.state.path;
    let b = prongs.negative.state.path;
    let own = momentum_row(prongs.negative, by);
    let turn = own.phi * b.curvature;
    let across = -turn * opening_sin(a, b);
    let flight = turn * opening_cos(a, b);
    JointRow {
        values: [across, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, own.phi, own.tan_lambda, own.curvature, flight],
    }
}

/// The derivatives of a function of the decay point and of the mother's momentum and energy.
#[inline(always)]
pub fn mother_row(prongs: Prongs, by: Kinematics) -> JointRow {
    joint_sum(positive_row(prongs, by), negative_row(prongs, by), 1.0)
}

/// Prongs whose momenta are [`computed`], so that their rows share no terms with earlier ones.
#[inline(always)]
pub fn computed_prongs(prongs: Prongs) -> Prongs {
    Prongs { positive: computed_prong(prongs.positive), negative: computed_prong(prongs.negative) }
}

#[inline(always)]
fn computed_prong(mut prong: Prong) -> Prong {
    prong.state.path.direction.cos = computed(prong.state.path.direction.cos);
    prong.state.path.direction.sin = computed(prong.state.path.direction.sin);
    prong.state.path.tan_lambda = computed(prong.state.path.tan_lambda);
    prong.state.path.curvature = computed(prong.state.path.curvature);
    Prong { pt: computed(prong.pt), energy: computed(prong.energy), ..prong }
}

/// Derivatives by a daughter's azimuth, tan λ and curvature.
#[derive(Clone, Copy)]
struct MomentumRow {
    phi: f32,
    tan_lambda: f32,
    curvature: f32,
}

#[inline(always)]
fn momentum_row(prong: Prong, by: Kinematics) -> MomentumRow {
    let path = prong.state.path;
    let share = by.energy * prong.pt / prong.energy;
    let by_pt = by.px * path.direction.cos
        + by.py * path.direction.sin
        + by.pz * path.tan_lambda
        + share * (1.0 + square(path.tan_lambda));
    let curvature = if abs(path.curvature) > 1e-7 { path.curvature } else { 1e-7 };
    MomentumRow {
        phi: prong.pt * (by.py * path.direction.cos - by.px * path.direction.sin),
        tan_lambda: prong.pt * (by.pz + share * path.tan_lambda),
        curvature: -by_pt * prong.pt / curvature,
    }
}

/// A daughter's point, momentum and energy before any shift.
#[inline(always)]
pub fn kinematics_of(prong: Prong) -> Kinematics {
    let path = prong.state.path;
    Kinematics {
        x: path.x,
        y: path.y,
        z: path.z,
        px: prong.pt * path.direction.cos,
        py: prong.pt * path.direction.sin,
        pz: prong.pt * path.tan_lambda,
        energy: prong.energy,
    }
}

/// A covariance as a square.
#[derive(Clone, Copy)]
struct SquareCovariance {
    rows: [[f32; 5]; 5],
}

#[inline(always)]
fn squared_up(c: Covariance) -> SquareCovariance {
    SquareCovariance {
        rows: [
            [c.yy, c.zy, c.py, c.ty, c.ky],
            [c.zy, c.zz, c.pz, c.tz, c.kz],
            [c.py, c.pz, c.pp, c.tp, c.kp],
            [c.ty, c.tz, c.tp, c.tt, c.kt],
            [c.ky, c.kz, c.kp, c.kt, c.kk],
        ],
    }
}

/// The fit in which two daughters meet. Those of a conversion are also parallel there.
#[inline(always)]
pub fn fit_meeting(prongs: Prongs, is_conversion: bool) -> JointFit {
    let a = prongs.positive.state.path;
    let b = prongs.negative.state.path;
    let cos = opening_cos(a, b);
    // The measured opening of a conversion is mere error, and must not tell where its tracks cross.
    let sin = if is_conversion { 0.0 } else { opening_sin(a, b) };
    let climb = if is_conversion { 0.0 } else { a.tan_lambda - b.tan_lambda * cos };
    let first = squared_up(made_positive(prongs.positive.state.covariance));
    let second = squared_up(made_positive(prongs.negative.state.covariance));
    let variance_y = first.rows[0][0] + second.rows[0][0];
    let variance_z = first.rows[1][1] + second.rows[1][1];
    let kick = square(CONVERSION_KICK / prongs.positive.pt) + square(CONVERSION_KICK / prongs.negative.pt);
    let bending = max(abs(a.curvature - b.curvature), 1e-6);
    let opening_variance = first.rows[2][2] + second.rows[2][2] + kick;
    // Even parallel tracks tell the distance, as they bend apart. For a conversion, their angle will measure that.
    let by_bending = if is_conversion {
        FLIGHT_PRIOR * square(bending) / opening_variance
    } else {
        0.25 * bending / sqrt(variance_y)
    };
    let information = FLIGHT_PRIOR * (square(sin) / variance_y + square(climb) / variance_z) + by_bending;

    let mut fit = JointFit { log_determinant: ln(information), ..no_joint_fit() };
    for row in 0..5_usize {
        for column in 0..5_usize {
            fit.covariance[row][column] = first.rows[row][column];
            fit.covariance[row + 5][column + 5] = second.rows[row][column];
        }
    }
    fit.covariance[FLIGHT][FLIGHT] = 1.0 / information;

    let offset = offset_of(b, a.x, a.y, a.z);
    for number in 0..if is_conversion { 4_u32 } else { 2_u32 } {
        let mut value = offset.across;
        let mut row = JointRow { values: [cos, 0.0, 0.0, 0.0, 0.0, -1.0, 0.0, 0.0, 0.0, 0.0, sin] };
        // Within the error of the distance, the electrons have moved apart by this much.
        let mut variance = if is_conversion { 0.5 * square(opening_variance / bending) } else { 0.0 };
        if number == 1 {
            value = offset.z;
            row = JointRow {
                values: [b.tan_lambda * sin, 1.0, 0.0, 0.0, 0.0, 0.0, -1.0, 0.0, 0.0, 0.0, climb],
            };
        } else if number == 2 {
            value = opening_sin(a, b) - b.curvature * offset.along;
            row = JointRow {
                values: [0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0, -1.0, 0.0, 0.0, a.curvature - b.curvature],
            };
            variance = kick;
        } else if number == 3 {
            value = a.tan_lambda - b.tan_lambda;
            row = JointRow { values: [0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0, -1.0, 0.0, 0.0] };
            variance = kick * (1.0 + square(a.tan_lambda));
        }
        fit = take_constraint(fit, value, row, variance);
    }
    fit
}

/// How far the positive daughter goes on to the decay point (cm).
#[inline(always)]
pub fn flight_shift(fit: JointFit) -> f32 {
    fit.shift.values[FLIGHT]
}

/// The distance at which two daughters pass each other (cm).
#[inline(always)]
pub fn distance_between(prongs: Prongs) -> f32 {
    let a = prongs.positive.state.path;
    let b = prongs.negative.state.path;
    let offset = offset_of(b, a.x, a.y, a.z);
    let cos_lambda = 1.0 / sqrt(1.0 + square(b.tan_lambda));
    let sin = opening_sin(a, b);
    let climb = (a.tan_lambda - b.tan_lambda * opening_cos(a, b)) * cos_lambda;
    // Tracks that are parallel within a hundredth of a radian come no nearer before they have bent apart.
    let nearer =
        square(offset.across * sin + offset.z * cos_lambda * climb) / (square(sin) + square(climb) + 1e-4);
    sqrt(max(square(offset.across) + square(offset.z * cos_lambda) - nearer, 0.0))
}
