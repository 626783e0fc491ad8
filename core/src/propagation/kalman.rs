//! A five-parameter Kalman filter.
//!
//! Its parameters are ALICE's, in a frame that turns with the track so that the local azimuth is zero:
//! `y` to the left, `z`, the azimuth `p`, tan λ as `t`, and the curvature `k`. No direction is singular there.

use crate::data::Cluster;
use crate::detector::Layer;
use crate::math::{clamp, max, rotate, square};
use crate::propagation::{
    MaterialEffects, Path, Turn, advance, chord_between, curvature_growth, offset_of, path_through,
    slant_thickness, turn_to_point, turn_to_radius,
};
use bytemuck::{Pod, Zeroable};

/// A filter starts with variances this many times what two clusters give: enough to forget the seed, and
/// little enough for single precision.
const STARTING_INFLATION: f32 = 400.0;

/// The least share of a parameter's variance that the parameters before it leave unexplained. Rounding alone
/// accounts for a tenth of it.
const LEAST_OWN_VARIANCE: f32 = 3e-5;

/// If that share is further below 0 than this, the variance is lost in the rounding of far larger ones, as with
/// errors under a micron. Its size then tells how large that rounding is.
const LOST_VARIANCE: f32 = 0.01;

/// One number for each parameter.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[allow(missing_docs)]
pub struct Vector {
    pub y: f32,
    pub z: f32,
    pub p: f32,
    pub t: f32,
    pub k: f32,
}

/// The lower triangle of the parameters' covariance.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[allow(missing_docs)]
pub struct Covariance {
    pub yy: f32,
    pub zy: f32,
    pub zz: f32,
    pub py: f32,
    pub pz: f32,
    pub pp: f32,
    pub ty: f32,
    pub tz: f32,
    pub tp: f32,
    pub tt: f32,
    pub ky: f32,
    pub kz: f32,
    pub kp: f32,
    pub kt: f32,
    pub kk: f32,
}

/// What is known of a track at one point.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct State {
    /// The best estimate.
    pub path: Path,
    /// Its covariance.
    pub covariance: Covariance,
}

/// A state that has taken in a measurement.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Update {
    /// The new state.
    pub state: State,
    /// χ² of the measurement against the old state.
    pub chi2: f32,
    /// The determinant of the residuals' covariance.
    pub determinant: f32,
}

/// How `y` after a turn depends on the parameters before it.
#[inline(always)]
pub fn y_row(turn: Turn) -> Vector {
    Vector { y: turn.cos, z: 0.0, p: turn.ahead, t: 0.0, k: turn.bow }
}

/// The same for `z`: a parallel on the inside of the bend is shorter, and so climbs less.
#[inline(always)]
pub fn z_row(path: Path, turn: Turn) -> Vector {
    let shortfall = -path.tan_lambda * path.curvature;
    Vector {
        y: shortfall * turn.ahead,
        z: 1.0,
        p: shortfall * turn.bow,
        t: turn.arc,
        k: shortfall * turn.bow * turn.arc * (1.0 / 3.0),
    }
}

/// The same for the azimuth.
#[inline(always)]
pub fn p_row(path: Path, turn: Turn) -> Vector {
    Vector { y: -path.curvature * turn.sin, z: 0.0, p: turn.cos, t: 0.0, k: turn.ahead }
}

/// The covariance times a row that has no `z` or `t`.
#[inline(always)]
fn times_bending(c: Covariance, row: Vector) -> Vector {
    Vector {
        y: c.yy * row.y + c.py * row.p + c.ky * row.k,
        z: c.zy * row.y + c.pz * row.p + c.kz * row.k,
        p: c.py * row.y + c.pp * row.p + c.kp * row.k,
        t: c.ty * row.y + c.tp * row.p + c.kt * row.k,
        k: c.ky * row.y + c.kp * row.p + c.kk * row.k,
    }
}

#[inline(always)]
fn times_row(c: Covariance, row: Vector) -> Vector {
    let bending = times_bending(c, row);
    Vector {
        y: bending.y + (c.zy * row.z + c.ty * row.t),
        z: bending.z + (c.zz * row.z + c.tz * row.t),
        p: bending.p + (c.pz * row.z + c.tp * row.t),
        t: bending.t + (c.tz * row.z + c.tt * row.t),
        k: bending.k + (c.kz * row.z + c.kt * row.t),
    }
}

#[inline(always)]
fn dot_bending(row: Vector, v: Vector) -> f32 {
    row.y * v.y + row.p * v.p + row.k * v.k
}

/// The product of a row and a change of the parameters.
#[inline(always)]
pub fn dot_row(row: Vector, v: Vector) -> f32 {
    dot_bending(row, v) + (row.z * v.z + row.t * v.t)
}

#[inline(always)]
fn scaled(v: Vector, factor: f32) -> Vector {
    Vector { y: v.y * factor, z: v.z * factor, p: v.p * factor, t: v.t * factor, k: v.k * factor }
}

#[inline(always)]
fn plus_scaled(a: Vector, b: Vector, factor: f32) -> Vector {
    let step = scaled(b, factor);
    Vector { y: a.y + step.y, z: a.z + step.z, p: a.p + step.p, t: a.t + step.t, k: a.k + step.k }
}

/// The covariance less `gain` times `link`, transposed.
#[inline(always)]
fn reduced(c: Covariance, gain: Vector, link: Vector) -> Covariance {
    Covariance {
        yy: c.yy - gain.y * link.y,
        zy: c.zy - gain.z * link.y,
        zz: c.zz - gain.z * link.z,
        py: c.py - gain.p * link.y,
        pz: c.pz - gain.p * link.z,
        pp: c.pp - gain.p * link.p,
        ty: c.ty - gain.t * link.y,
        tz: c.tz - gain.t * link.z,
        tp: c.tp - gain.t * link.p,
        tt: c.tt - gain.t * link.t,
        ky: c.ky - gain.k * link.y,
        kz: c.kz - gain.k * link.z,
        kp: c.kp - gain.k * link.p,
        kt: c.kt - gain.k * link.t,
        kk: c.kk - gain.k * link.k,
    }
}

/// What must be added to a `variance`, of which `own` is left unexplained, for that to be positive.
#[inline(always)]
fn shortfall_of(own: f32, variance: f32) -> f32 {
    if -own > LOST_VARIANCE * variance { -2.0 * own } else { max(LEAST_OWN_VARIANCE * variance - own, 0.0) }
}

/// The covariance once a parameter is known, whose column is `link` and whose variance is `own`.
#[inline(always)]
fn given(c: Covariance, link: Vector, own: f32) -> Covariance {
    reduced(c, scaled(link, 1.0 / own), link)
}

/// The covariance with its variances raised as far as it takes to be positive definite, which is mostly not at
/// all. Where the last step alone measures the curvature, that and the azimuth are as good as one parameter, and
/// rounding can take their correlation beyond 1.
#[inline(always)]
pub fn made_positive(c: Covariance) -> Covariance {
    let d = given(c, Vector { y: 0.0, z: c.zy, p: c.py, t: c.ty, k: c.ky }, c.yy);
    let z = shortfall_of(d.zz, c.zz);
    let e = given(d, Vector { y: 0.0, z: 0.0, p: d.pz, t: d.tz, k: d.kz }, d.zz + z);
    let p = shortfall_of(e.pp, c.pp);
    let f = given(e, Vector { y: 0.0, z: 0.0, p: 0.0, t: e.tp, k: e.kp }, e.pp + p);
    let t = shortfall_of(f.tt, c.tt);
    let k = shortfall_of(f.kk - f.kt * f.kt / (f.tt + t), c.kk);
    Covariance { zz: c.zz + z, pp: c.pp + p, tt: c.tt + t, kk: c.kk + k, ..c }
}

/// The path with its parameters changed a little.
#[inline(always)]
pub fn shifted(path: Path, shift: Vector) -> Path {
    // A rotation by twice the arc tangent of half the angle keeps the direction's length without a root.
    let half = clamp(0.5 * shift.p, -1.0, 1.0);
    let scale = 1.0 / (1.0 + half * half);
    Path {
        x: path.x - shift.y * path.direction.sin,
        y: path.y + shift.y * path.direction.cos,
        z: path.z + shift.z,
        direction: rotate(path.direction, (1.0 - half * half) * scale, 2.0 * half * scale),
        tan_lambda: path.tan_lambda + shift.t,
        curvature: path.curvature + shift.k,
    }
}

/// The state after a turn through empty space.
#[inline(always)]
pub fn transport(state: State, turn: Turn) -> State {
    let c = state.covariance;
    let y = y_row(turn);
    let z = z_row(state.path, turn);
    let p = p_row(state.path, turn);
    let with_y = times_bending(c, y);
    let with_z = times_row(c, z);
    let with_p = times_bending(c, p);
    let covariance = Covariance {
        yy: dot_bending(y, with_y),
        zy: dot_row(z, with_y),
        zz: dot_row(z, with_z),
        py: dot_bending(p, with_y),
        pz: dot_bending(p, with_z),
        pp: dot_bending(p, with_p),
        ty: with_y.t,
        tz: with_z.t,
        tp: with_p.t,
        ky: with_y.k,
        kz: with_z.k,
        kp: with_p.k,
        ..c
    };
    State { path: advance(state.path, turn), covariance }
}

/// The state beyond the cylinder of `thickness` in which it stands; `travel` is 1 going outward, -1 inward.
#[inline(always)]
pub fn cross_material(state: State, effects: MaterialEffects, thickness: f32, travel: f32) -> State {
    cross_slant(state, effects, slant_thickness(state.path, thickness), travel)
}

/// The state beyond material of which it sees `slant` radiation lengths, times the secant of its dip.
#[inline(always)]
pub fn cross_slant(mut state: State, effects: MaterialEffects, slant: f32, travel: f32) -> State {
    let growth = curvature_growth(effects, slant, travel);
    state.covariance.pp += effects.phi_variance * slant;
    state.covariance.tt += effects.tan_lambda_variance * slant;
    // The loss is known to about a third of itself, as the material is uneven and the mass a guess.
    state.covariance.kk += square(0.3 * (growth - 1.0) * state.path.curvature);
    state.path.curvature *= growth;
    state
}

/// The state on a layer of `radius`: beside `cluster` if it has one there, else where it crosses.
#[inline(always)]
pub fn move_to_layer(state: State, radius: f32, has_cluster: bool, cluster: Cluster) -> State {
    let turn = if has_cluster {
        turn_to_point(state.path, cluster.x, cluster.y)
    } else {
        turn_to_radius(state.path, radius)
    };
    transport(state, turn)
}

/// What a measurement does to a state.
#[derive(Clone, Copy)]
pub struct Correction {
    /// The change of its parameters.
    pub shift: Vector,
    /// Their new covariance.
    pub covariance: Covariance,
    /// χ² of the measurement.
    pub chi2: f32,
    /// The determinant of the residuals' covariance.
    pub determinant: f32,
}

/// The correction by independent residuals `across` the track and in `z`, which have these variances (cm²).
#[inline(always)]
pub fn correction_by(c: Covariance, across: f32, z: f32, variance_y: f32, variance_z: f32) -> Correction {
    let spread_y = max(c.yy, 0.0) + variance_y;
    let weight_y = 1.0 / spread_y;
    let link_y = Vector { y: c.yy, z: c.zy, p: c.py, t: c.ty, k: c.ky };
    let gain_y = scaled(link_y, weight_y);
    // The measured row is the gain times the variance; subtracting would lose it to rounding.
    let row_y = scaled(gain_y, variance_y);
    let d = Covariance {
        yy: row_y.y,
        zy: row_y.z,
        py: row_y.p,
        ty: row_y.t,
        ky: row_y.k,
        ..reduced(c, gain_y, link_y)
    };
    let shift = scaled(gain_y, across);

    let residual_z = z - shift.z;
    let spread_z = max(d.zz, 0.0) + variance_z;
    let weight_z = 1.0 / spread_z;
    let link_z = Vector { y: d.zy, z: d.zz, p: d.pz, t: d.tz, k: d.kz };
    let gain_z = scaled(link_z, weight_z);
    let row_z = scaled(gain_z, variance_z);
    let covariance = Covariance {
        zy: row_z.y,
        zz: row_z.z,
        pz: row_z.p,
        tz: row_z.t,
        kz: row_z.k,
        ..reduced(d, gain_z, link_z)
    };

    Correction {
        shift: plus_scaled(shift, gain_z, residual_z),
        covariance,
        chi2: square(across) * weight_y + square(residual_z) * weight_z,
        determinant: spread_y * spread_z,
    }
}

/// Takes in the cluster beside which a state stands, with these variances across the track and in z (cm²).
#[inline(always)]
pub fn take_cluster(state: State, cluster: Cluster, variance_y: f32, variance_z: f32) -> Update {
    let offset = offset_of(state.path, cluster.x, cluster.y, cluster.z);
    let made = correction_by(state.covariance, offset.across, offset.z, variance_y, variance_z);
    Update {
        state: State { path: shifted(state.path, made.shift), covariance: made.covariance },
        chi2: made.chi2,
        determinant: made.determinant,
    }
}

/// Takes in a distant point that the track passes, without moving there. The variances (cm²) include all
/// scattering on the way; a negative `variance_z` leaves z unmeasured.
#[inline(always)]
pub fn take_distant_point(state: State, x: f32, y: f32, z: f32, variance_y: f32, variance_z: f32) -> Update {
    let turn = turn_to_point(state.path, x, y);
    let offset = offset_of(advance(state.path, turn), x, y, z);

    let row_y = y_row(turn);
    let link_y = times_bending(state.covariance, row_y);
    let mut determinant = max(dot_bending(row_y, link_y), 0.0) + variance_y;
    let weight_y = 1.0 / determinant;
    let gain_y = scaled(link_y, weight_y);
    let mut covariance = reduced(state.covariance, gain_y, link_y);
    let mut shift = scaled(gain_y, offset.across);
    let mut chi2 = square(offset.across) * weight_y;

    if variance_z >= 0.0 {
        let row_z = z_row(state.path, turn);
        let link_z = times_row(covariance, row_z);
        let spread = max(dot_row(row_z, link_z), 0.0) + variance_z;
        let weight_z = 1.0 / spread;
        let gain_z = scaled(link_z, weight_z);
        let residual = offset.z - dot_row(row_z, shift);
        covariance = reduced(covariance, gain_z, link_z);
        shift = plus_scaled(shift, gain_z, residual);
        chi2 += square(residual) * weight_z;
        determinant *= spread;
    }
    Update { state: State { path: shifted(state.path, shift), covariance }, chi2, determinant }
}

/// What a filter starts from.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct FilterStart {
    /// The cluster that it starts on.
    pub first: Cluster,
    /// The one that it takes next.
    pub second: Cluster,
    /// The curvature there (1/cm).
    pub curvature: f32,
    /// The transverse length over which that was measured (cm); 0 if it is fixed, as without a field.
    pub lever: f32,
    /// 1 for a filter that goes outward, -1 for one that goes inward.
    pub travel: f32,
}

/// The state that knows the first cluster, on `layer`, and has only a rough idea of the rest.
#[inline(always)]
pub fn start_filter(seed: FilterStart, layer: Layer, effects: MaterialEffects) -> State {
    let step = square(chord_between(seed.first, seed.second));
    let kink = effects.phi_variance * layer.thickness;
    let mut kk: f32 = 0.0;
    if seed.lever > 0.0 {
        let lever = square(0.5 * seed.lever);
        kk = STARTING_INFLATION * (kink + 6.0 * layer.variance_rphi / lever) / lever;
    }
    let covariance = Covariance {
        yy: layer.variance_rphi,
        zy: 0.0,
        zz: layer.variance_z,
        py: 0.0,
        pz: 0.0,
        pp: STARTING_INFLATION * (kink + 2.0 * layer.variance_rphi / step),
        ty: 0.0,
        tz: 0.0,
        tp: 0.0,
        tt: STARTING_INFLATION
            * (effects.tan_lambda_variance * layer.thickness + 2.0 * layer.variance_z / step),
        ky: 0.0,
        kz: 0.0,
        kp: 0.0,
        kt: 0.0,
        kk,
    };
    State { path: path_through(seed.first, seed.second, seed.curvature, -seed.travel), covariance }
}
