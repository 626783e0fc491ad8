//! From a pair to a V0: its fit under one mother.

use crate::data::{V0, Vertex};
use crate::fitting::FitView;
use crate::math::{abs, computed, hypot, max, min, sqrt, square, unsigned_zero};
use crate::secondary::{
    DaughterFit, JointFit, JointRow, Kinematics, PHOTON, Pair, Prong, Prongs, computed_prongs, computed_row,
    daughter_mass, distance_between, fit_meeting, flight_shift, joint_dot, kinematics_of, links_of,
    mother_of, mother_row, negative_row, no_kinematics, positive_row, prong_at, take_constraint,
};

/// The fit is made linear around its last decay point at most this often, until that moves by less than this (cm).
const DECAY_ITERATIONS: u32 = 3;
const SETTLED_SHIFT: f32 = 0.1;

/// Three rows, one for each axis.
#[derive(Clone, Copy)]
struct AxisRows {
    x: JointRow,
    y: JointRow,
    z: JointRow,
}

/// The rows of the decay point.
#[inline(always)]
fn point_rows(prongs: Prongs) -> AxisRows {
    AxisRows {
        x: positive_row(prongs, Kinematics { x: 1.0, ..no_kinematics() }),
        y: positive_row(prongs, Kinematics { y: 1.0, ..no_kinematics() }),
        z: positive_row(prongs, Kinematics { z: 1.0, ..no_kinematics() }),
    }
}

/// The rows of the mother's momentum.
#[inline(always)]
fn momentum_rows(prongs: Prongs) -> AxisRows {
    AxisRows {
        x: mother_row(prongs, Kinematics { px: 1.0, ..no_kinematics() }),
        y: mother_row(prongs, Kinematics { py: 1.0, ..no_kinematics() }),
        z: mother_row(prongs, Kinematics { pz: 1.0, ..no_kinematics() }),
    }
}

/// A vector after the fit.
#[derive(Clone, Copy)]
struct FittedVector {
    values: [f32; 3],
}

#[inline(always)]
fn fitted_vector(fit: JointFit, x: f32, y: f32, z: f32, rows: AxisRows) -> FittedVector {
    FittedVector {
        values: [
            unsigned_zero(x + joint_dot(rows.x, fit.shift)),
            unsigned_zero(y + joint_dot(rows.y, fit.shift)),
            unsigned_zero(z + joint_dot(rows.z, fit.shift)),
        ],
    }
}

/// The xx, xy, yy, xz, yz and zz of a vector after the fit.
#[derive(Clone, Copy)]
struct VectorCovariance {
    values: [f32; 6],
}

/// The axes take turns, since a GPU has no registers for the products that they have in common.
#[inline(always)]
fn vector_covariance(fit: JointFit, rows: AxisRows) -> VectorCovariance {
    let z = computed_row(rows.z);
    let with_z = links_of(fit, z);
    let xz = computed(unsigned_zero(joint_dot(rows.x, with_z)));
    let yz = computed(unsigned_zero(joint_dot(rows.y, with_z)));
    let zz = computed(unsigned_zero(joint_dot(z, with_z)));
    let y = computed_row(rows.y);
    let with_y = links_of(fit, y);
    let xy = computed(unsigned_zero(joint_dot(rows.x, with_y)));
    let yy = computed(unsigned_zero(joint_dot(y, with_y)));
    let x = computed_row(rows.x);
    let xx = computed(unsigned_zero(joint_dot(x, links_of(fit, x))));
    VectorCovariance { values: [xx, xy, yy, xz, yz, zz] }
}

/// The sum of both daughters before any shift, at the positive one's point.
#[inline(always)]
pub fn mother_kinematics(prongs: Prongs) -> Kinematics {
    let a = kinematics_of(prongs.positive);
    let b = kinematics_of(prongs.negative);
    Kinematics { px: a.px + b.px, py: a.py + b.py, pz: a.pz + b.pz, energy: a.energy + b.energy, ..a }
}

/// Takes in that the mother comes from `vertex`: across its flight for `axis` 0, and in z for 1. `shift` is the
/// [`flight_shift`] from before either.
#[inline(always)]
pub fn take_pointing(prongs: Prongs, fit: JointFit, shift: f32, vertex: Vertex, axis: u32) -> JointFit {
    let sum = mother_kinematics(prongs);
    let pt = max(hypot(sum.px, sum.py), 1e-3);
    let cos = sum.px / pt;
    let sin = sum.py / pt;
    let rise = sum.pz / pt;
    let flight = (sum.x - vertex.x) * cos + (sum.y - vertex.y) * sin;
    // The momentum turns about the decay point that the fit has found.
    let lever = (flight + shift) / pt;
    let mut miss = (sum.y - vertex.y) * cos - (sum.x - vertex.x) * sin;
    let mut by = Kinematics { x: -sin, y: cos, px: lever * sin, py: -lever * cos, ..no_kinematics() };
    let mut variance = 0.5 * (vertex.covariance[0] + vertex.covariance[2]);
    if axis == 1 {
        miss = sum.z - vertex.z - flight * rise;
        by = Kinematics {
            x: -rise * cos,
            y: -rise * sin,
            z: 1.0,
            px: lever * rise * cos,
            py: lever * rise * sin,
            pz: -lever,
            energy: 0.0,
        };
        variance = vertex.covariance[5] + variance * square(rise);
    }
    take_constraint(fit, miss, computed_row(mother_row(prongs, by)), variance)
}

/// The V0 of a `pair` whose daughters meet in this fit, but for its errors, score and selection.
#[inline(always)]
fn v0_at_meeting(prongs: Prongs, meeting: JointFit, pair: Pair, vertex: Vertex) -> V0 {
    let nothing = no_kinematics();
    let sum = mother_kinematics(prongs);
    let own = kinematics_of(prongs.positive);
    let by_x = Kinematics { px: 1.0, ..nothing };
    let by_y = Kinematics { py: 1.0, ..nothing };
    let by_z = Kinematics { pz: 1.0, ..nothing };
    let point = fitted_vector(meeting, sum.x, sum.y, sum.z, point_rows(prongs));
    let momentum = fitted_vector(meeting, sum.px, sum.py, sum.pz, momentum_rows(prongs));
    let other = kinematics_of(prongs.negative);
    let dx = point.values[0] - vertex.x;
    let dy = point.values[1] - vertex.y;
    let dz = point.values[2] - vertex.z;
    let product = dx * momentum.values[0] + dy * momentum.values[1] + dz * momentum.values[2];
    let way_squared = square(dx) + square(dy) + square(dz);
    let momentum_squared =
        square(momentum.values[0]) + square(momentum.values[1]) + square(momentum.values[2]);
    V0 {
        vertex: pair.vertex,
        positive: pair.positive,
        negative: pair.negative,
        hypothesis: 0,
        pdg: 0,
        position: point.values,
        covariance: [0.0; 6],
        positive_momentum: [
            unsigned_zero(own.px + joint_dot(positive_row(prongs, by_x), meeting.shift)),
            unsigned_zero(own.py + joint_dot(positive_row(prongs, by_y), meeting.shift)),
            unsigned_zero(own.pz + joint_dot(positive_row(prongs, by_z), meeting.shift)),
        ],
        negative_momentum: [
            unsigned_zero(other.px + joint_dot(negative_row(prongs, by_x), meeting.shift)),
            unsigned_zero(other.py + joint_dot(negative_row(prongs, by_y), meeting.shift)),
            unsigned_zero(other.pz + joint_dot(negative_row(prongs, by_z), meeting.shift)),
        ],
        momentum_covariance: [0.0; 6],
        sigma_mass: 0.0,
        daughter_dca: distance_between(prongs),
        chi2: meeting.chi2,
        pointing_chi2: 0.0,
        cos_pointing: unsigned_zero(min(product / sqrt(max(way_squared * momentum_squared, 1e-20)), 1.0)),
        score: 0.0,
    }
}

/// Where the daughters of a pair are taken to meet.
#[derive(Clone, Copy)]
pub struct DecayPoint {
    /// Its x (cm).
    pub x: f32,
    /// Its y (cm).
    pub y: f32,
    /// How many more times the fit is made linear around it, at most.
    pub rounds: u32,
}

/// The point that the fit of a pair starts from.
#[inline(always)]
pub fn first_decay_point(pair: Pair) -> DecayPoint {
    DecayPoint { x: pair.x, y: pair.y, rounds: DECAY_ITERATIONS }
}

/// The daughters of mother `number` beside a point. Their fits under it are `fits[at]` and the next.
#[inline(always)]
pub fn prongs_at(view: FitView, number: u32, fits: &[DaughterFit], at: u32, point: DecayPoint) -> Prongs {
    Prongs {
        positive: prong_at(view, fits[at as usize], daughter_mass(number, 0), point.x, point.y),
        negative: prong_at(view, fits[(at + 1) as usize], daughter_mass(number, 1), point.x, point.y),
    }
}

/// The point at which the fit of their `meeting` has those `prongs` meet.
#[inline(always)]
pub fn next_decay_point(prongs: Prongs, meeting: JointFit, point: DecayPoint) -> DecayPoint {
    let shift = flight_shift(meeting);
    let path = prongs.positive.state.path;
    DecayPoint {
        x: path.x + shift * path.direction.cos,
        y: path.y + shift * path.direction.sin,
        rounds: if abs(shift) > SETTLED_SHIFT { point.rounds - 1 } else { 0 },
    }
}

/// The daughters of a pair where they meet as those of mother `number`. Their fits under it are `fits[at]` and the next.
#[inline]
pub fn meet_as(view: FitView, number: u32, pair: Pair, fits: &[DaughterFit], at: u32) -> Prongs {
    let unplaced = Prong { state: fits[at as usize].pass.state, pt: 0.0, energy: 0.0 };
    let mut prongs = Prongs { positive: unplaced, negative: unplaced };
    let mut point = first_decay_point(pair);
    while point.rounds > 0 {
        prongs = prongs_at(view, number, fits, at, point);
        point = next_decay_point(prongs, fit_meeting(prongs, number == PHOTON), point);
    }
    prongs
}

/// The mass of two daughters before any shift, and its derivatives.
#[derive(Clone, Copy)]
struct Mass {
    value: f32,
    row: JointRow,
}

#[inline(always)]
fn mass_of_prongs(prongs: Prongs) -> Mass {
    let sum = mother_kinematics(prongs);
    let value = sqrt(max(square(sum.energy) - square(sum.px) - square(sum.py) - square(sum.pz), 1e-6));
    let by = Kinematics {
        px: -sum.px / value,
        py: -sum.py / value,
        pz: -sum.pz / value,
        energy: sum.energy / value,
        ..no_kinematics()
    };
    Mass { value, row: mother_row(prongs, by) }
}

/// The V0 that mother `number` would be, with no score. `prongs` are what [`meet_as`]
/// makes of the pair, and `vertex` is the pair's.
#[inline]
pub fn v0_as(view: FitView, number: u32, pair: Pair, prongs: Prongs, vertex: Vertex) -> V0 {
    let meeting = fit_meeting(prongs, number == PHOTON);
    let errors = errors_of_fit(number, prongs, meeting);
    V0 {
        covariance: errors.covariance,
        momentum_covariance: errors.momentum_covariance,
        sigma_mass: errors.sigma_mass,
        ..v0_of_fit(view, number, pair, prongs, meeting, vertex)
    }
}

/// The same with no errors either, from the fit of their `meeting`.
#[inline(always)]
pub fn v0_of_fit(
    view: FitView,
    number: u32,
    pair: Pair,
    prongs: Prongs,
    meeting: JointFit,
    vertex: Vertex,
) -> V0 {
    let v0 = v0_at_meeting(prongs, meeting, pair, vertex);
    V0 {
        position: [v0.position[0] + view.beam_x, v0.position[1] + view.beam_y, v0.position[2]],
        hypothesis: mother_of(number).pdg,
        ..v0
    }
}

/// The errors of a V0, by the names of [`V0`].
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub struct V0Errors {
    pub covariance: [f32; 6],
    pub momentum_covariance: [f32; 6],
    pub sigma_mass: f32,
}

/// The errors of mother `number`, from the fit of its daughters' `meeting`.
#[inline(always)]
pub fn errors_of_fit(number: u32, mut prongs: Prongs, meeting: JointFit) -> V0Errors {
    let mut sigma_mass: f32 = 0.0;
    if number != PHOTON {
        let row = computed_row(mass_of_prongs(prongs).row);
        sigma_mass = sqrt(max(joint_dot(row, links_of(meeting, row)), 0.0));
    }
    prongs = computed_prongs(prongs);
    let covariance = vector_covariance(meeting, point_rows(prongs)).values;
    let momentum_covariance = vector_covariance(meeting, momentum_rows(computed_prongs(prongs))).values;
    V0Errors { covariance, momentum_covariance, sigma_mass }
}

/// How well the fit of a mother that points to its vertex turns out.
#[derive(Clone, Copy)]
pub struct FitQuality {
    /// The number of the mother.
    pub number: u32,
    /// As in the [`JointFit`].
    pub chi2: f32,
    /// As there too.
    pub log_determinant: f32,
    /// The variance of the mass ((GeV/c²)²); 1 for a conversion.
    pub mass_variance: f32,
    /// χ² of that mass against the mother's; 0 for a conversion.
    pub mass_chi2: f32,
}

/// The quality of the fit of mother `number` that has [taken its pointing](take_pointing).
#[inline(always)]
pub fn quality_of_fit(number: u32, prongs: Prongs, pointing: JointFit) -> FitQuality {
    let is_conversion = number == PHOTON;
    let mass = mass_of_prongs(prongs);
    let variance =
        if is_conversion { 1.0 } else { max(joint_dot(mass.row, links_of(pointing, mass.row)), 1e-10) };
    let miss = mass.value + joint_dot(mass.row, pointing.shift) - mother_of(number).mass;
    FitQuality {
        number,
        chi2: pointing.chi2,
        log_determinant: pointing.log_determinant,
        mass_variance: computed(variance),
        mass_chi2: computed(if is_conversion { 0.0 } else { square(miss) / variance }),
    }
}
