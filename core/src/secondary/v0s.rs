//! From a pair to a V0: its fit under each mother, its odds, and the default selection.
//!
//! The odds are those of a mother's decay against two unrelated tracks. They count how well the daughters meet, point
//! back and give its mass, against how many tracks there are like each of them, so one threshold suits any occupancy.

use crate::data::{NONE, V0, Vertex};
use crate::fitting::FitView;
use crate::math::{
    abs, computed, count_ones, float_bits, hypot, innermost, ln, max, min, sqrt, square, unsigned_zero,
};
use crate::propagation::{cauchy_density, tail_penalty};
use crate::secondary::{
    ANTILAMBDA, CHARGED_PION_MASS, DaughterFit, JointFit, JointRow, Kinematics, LAMBDA, MOTHERS, PHOTON,
    Pair, Prong, Prongs, computed_prongs, computed_row, daughter_mass, distance_between, fit_meeting,
    flight_shift, joint_dot, kinematics_of, links_of, log_decay_density, log_spectrum, mother_of, mother_row,
    negative_row, no_kinematics, positive_row, prong_at, take_constraint,
};
use bytemuck::{Pod, Zeroable};
use core::f32::consts::PI;

/// The least score of a V0 that the default selection takes.
const SELECTED_SCORE: f32 = -0.5;
/// The least score of one that is kept, if it had the very mass of its mother.
const KEPT_SCORE: f32 = -3.5;
/// A Λ is selected only if it beats every other mother by this much, as the K⁰ₛ that look like it are many.
const LAMBDA_LEAD: f32 = 1.0;
/// The fit is made linear around its last decay point at most this often, until that moves by less than this (cm).
const DECAY_ITERATIONS: u32 = 3;
const SETTLED_SHIFT: f32 = 0.1;
/// No cluster of a daughter lies before the decay point by more than this many standard deviations.
const EARLY_SIGMAS: f32 = 3.0;
/// The odds that a daughter lacks a cluster before its first one, beside the layer's inefficiency. Another track may
/// have taken it, and an electron's is often merged with its partner's.
const TAKEN_CLUSTER_ODDS: f32 = 0.05;
const MERGED_CLUSTER_ODDS: f32 = 0.27;
/// A track's scattering tells its mass as if it were known to this many degrees of freedom, and if this share of
/// its residuals were scattering. One track in six is heavy anyway, which bounds the log-odds that this can give.
const SCATTERING_DEGREES: f32 = 8.0;
const SCATTERING_SHARE: f32 = 0.7;
const MOST_MASS_EVIDENCE: f32 = 1.8;
/// A photon converts in a radiation length with this probability.
const CONVERSIONS_PER_LENGTH: f32 = 7.0 / 9.0;

/// How likely a V0 is, by the names of [`Judged`] and [`V0`].
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub struct V0Odds {
    pub pointing_chi2: f32,
    pub score: f32,
    pub peak_score: f32,
}

/// A V0 under one mother.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Judged {
    /// The V0, which is not yet selected.
    pub v0: V0,
    /// Its score if it had the very mass of that mother.
    pub peak_score: f32,
}

/// The log-odds that a daughter has the mass of its fit rather than a pion's, from the χ² of its hits on `layers`.
#[inline(always)]
fn mass_evidence(layers: u32, chi2: f32, prong: Prong) -> f32 {
    let as_pion = square(prong.pt) * (1.0 + square(prong.state.path.tan_lambda)) + square(CHARGED_PION_MASS);
    let ratio = 1.0 + SCATTERING_SHARE * (square(prong.energy) / as_pion - 1.0);
    let degrees = 2.0 * count_ones(layers) as f32 - 5.0;
    let misfit = ln((SCATTERING_DEGREES + ratio * chi2) / (SCATTERING_DEGREES + chi2));
    min(0.5 * ((SCATTERING_DEGREES + degrees) * misfit - degrees * ln(ratio)), MOST_MASS_EVIDENCE)
}

/// The probability per cm that a photon converts at `radius`, which is known to within `sigma` (cm).
#[inline(always)]
fn conversion_density(view: FitView, radius: f32, sigma: f32) -> f32 {
    let mut density =
        view.setup.pipe_thickness * cauchy_density(radius - view.setup.pipe_radius, sigma + 0.04);
    for index in 0..view.setup.layer_count {
        let layer = view.layers[index as usize];
        density += layer.thickness * cauchy_density(radius - layer.radius, sigma + 0.5 * layer.radial_spread);
    }
    CONVERSIONS_PER_LENGTH * density
}

/// The log-odds of the holes between a daughter's birth, at `point` and within `radius`, and its first cluster.
#[inline(always)]
fn odds_of_holes(
    view: FitView,
    layers: u32,
    point: Kinematics,
    radius: f32,
    tan_lambda: f32,
    lost: f32,
) -> f32 {
    let mut odds: f32 = 0.0;
    for index in 0..innermost(layers) {
        let layer = view.layers[index as usize];
        let z = point.z + (layer.radius - radius) * tan_lambda;
        if layer.radius - layer.radial_spread > radius && abs(z) < layer.half_length {
            odds += ln(min(1.0 - layer.efficiency + lost, 1.0));
        }
    }
    odds
}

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
fn mother_kinematics(prongs: Prongs) -> Kinematics {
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

/// The odds of that `v0`. The fits of its daughters are `fits[at]` and the next.
#[inline]
pub fn odds_as(
    view: FitView,
    number: u32,
    v0: V0,
    fits: &[DaughterFit],
    at: u32,
    prongs: Prongs,
    vertex: Vertex,
) -> V0Odds {
    let mut pointing = fit_meeting(prongs, number == PHOTON);
    let shift = flight_shift(pointing);
    for axis in 0..2_u32 {
        pointing = take_pointing(prongs, pointing, shift, vertex, axis);
    }
    odds_of_fit(view, v0, fits, at, prongs, quality_of_fit(number, prongs, pointing), vertex)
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

/// The odds of a `v0` whose `pointing` fit has this quality.
#[inline(always)]
pub fn odds_of_fit(
    view: FitView,
    v0: V0,
    fits: &[DaughterFit],
    at: u32,
    prongs: Prongs,
    pointing: FitQuality,
    vertex: Vertex,
) -> V0Odds {
    let mother = mother_of(pointing.number);
    let is_conversion = pointing.number == PHOTON;
    let pointing_chi2 = pointing.chi2 - v0.chi2;
    let mass_chi2 = pointing.mass_chi2;
    let sum = mother_kinematics(prongs);
    let pt = max(hypot(sum.px, sum.py), 1e-3);
    let positive = fits[at as usize];
    let negative = fits[(at + 1) as usize];
    let x = v0.position[0] - view.beam_x;
    let y = v0.position[1] - view.beam_y;
    let flight = ((x - vertex.x) * sum.px + (y - vertex.y) * sum.py) / pt;
    let radius = max(hypot(x, y), 1e-3);
    let radial = square(x) * v0.covariance[0] + 2.0 * x * y * v0.covariance[1] + square(y) * v0.covariance[2];
    let sigma_radius = sqrt(max(radial, 0.0)) / radius + 1e-3;
    let early = max(radius - min(positive.first_radius, negative.first_radius), 0.0) / sigma_radius;
    let latest = radius + 2.0 * sigma_radius;
    let lost = if is_conversion { MERGED_CLUSTER_ODDS } else { TAKEN_CLUSTER_ODDS };
    let holes =
        odds_of_holes(view, positive.layers, sum, latest, prongs.positive.state.path.tan_lambda, lost)
            + odds_of_holes(view, negative.layers, sum, latest, prongs.negative.state.path.tan_lambda, lost);

    // The density of such pairs of tracks, in their momenta and in where they pass, from this mother and from nothing.
    let mut score = ln(vertex.contributors as f32)
        + holes
        + mass_evidence(positive.layers, positive.pass.chi2, prongs.positive)
        + mass_evidence(negative.layers, negative.pass.chi2, prongs.negative)
        - 0.5 * pointing.log_determinant
        - 1.5 * ln(2.0 * PI)
        - ln(tail_penalty(v0.chi2 + square(early)) * tail_penalty(pointing_chi2))
        - positive.log_density
        - negative.log_density;
    if is_conversion {
        let density = mother.abundance * conversion_density(view, radius, sigma_radius);
        score += log_spectrum(pt, mother.mean_pt)
            + ln(density / (2.0 * PI * prongs.positive.pt * prongs.negative.pt));
    } else {
        score += log_decay_density(mother, pt, flight, pointing.mass_variance);
    }
    // Written so that a NaN is refused.
    let is_sound = flight > 0.0 && early < EARLY_SIGMAS && pointing.chi2 + mass_chi2 < 1e4 && score < 1e4;
    V0Odds {
        pointing_chi2,
        score: if is_sound { unsigned_zero(score - ln(tail_penalty(mass_chi2))) } else { -1e30 },
        peak_score: if is_sound { score } else { -1e30 },
    }
}

/// What a pair is taken for.
#[derive(Clone, Copy)]
pub struct Verdict {
    /// The number of its likeliest mother; `NONE` if it is not worth keeping.
    pub mother: u32,
    /// The PDG code of that if it is selected, else 0.
    pub pdg: i32,
}

/// What a pair is as each of its `mothers` stands in `judged`, at the number of that and from `first` on.
#[inline]
pub fn verdict_of(mothers: u32, judged: &[Judged], first: u32) -> Verdict {
    let mut likeliest = NONE;
    let mut score: f32 = -1e30;
    let mut runner_up = score;
    for number in 0..MOTHERS {
        if mothers & (1 << number) != 0 && judged[(first + number) as usize].peak_score > KEPT_SCORE {
            let own = judged[(first + number) as usize].v0.score;
            runner_up = max(runner_up, min(own, score));
            if own > score {
                score = own;
                likeliest = number;
            }
        }
    }
    let is_clear = (likeliest != LAMBDA && likeliest != ANTILAMBDA) || score > runner_up + LAMBDA_LEAD;
    Verdict {
        mother: likeliest,
        pdg: if is_clear && score > SELECTED_SCORE { mother_of(likeliest).pdg } else { 0 },
    }
}

/// The claim of a selected V0 on one of its daughters, whose partner is track `other`. The highest holds.
#[inline(always)]
pub fn daughter_claim(v0: V0, other: u32) -> u64 {
    ((float_bits(max(v0.score - SELECTED_SCORE, 1e-6)) as u64) << 32) | other as u64
}

/// Whether a V0 stays selected once each track has its highest claim.
#[inline(always)]
pub fn holds_daughters(v0: V0, claims: &[u64]) -> bool {
    v0.pdg != 0
        && claims[v0.positive as usize] == daughter_claim(v0, v0.negative)
        && claims[v0.negative as usize] == daughter_claim(v0, v0.positive)
}
