//! The odds of a fitted V0, and the default selection.
//!
//! The odds are those of a mother's decay against two unrelated tracks. They count how well the daughters meet, point
//! back and give its mass, against how many tracks there are like each of them, so one threshold suits any occupancy.

use crate::data::{NONE, V0, Vertex};
use crate::fitting::FitView;
use crate::math::{abs, count_ones, float_bits, hypot, innermost, ln, max, min, sqrt, square, unsigned_zero};
use crate::propagation::{cauchy_density, tail_penalty};
use crate::secondary::{
    ANTILAMBDA, CHARGED_PION_MASS, DaughterFit, FitQuality, Kinematics, LAMBDA, MOTHERS, PHOTON, Prong,
    Prongs, fit_meeting, flight_shift, log_decay_density, log_spectrum, mother_kinematics, mother_of,
    quality_of_fit, take_pointing,
};
use bytemuck::{Pod, Zeroable};
use core::f32::consts::PI;

/// The least score of a V0 that the default selection takes.
const SELECTED_SCORE: f32 = -0.5;
/// The least score of one that is kept, if it had the very mass of its mother.
const KEPT_SCORE: f32 = -3.5;
/// A Λ is selected only if it beats every other mother by this much, as the K⁰ₛ that look like it are many.
const LAMBDA_LEAD: f32 = 1.0;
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
