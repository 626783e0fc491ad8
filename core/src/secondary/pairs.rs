//! Pairs: two daughters of opposite charge that have about a mother's mass, meet, and point back to a vertex.

use crate::data::{NONE, RofRange, Vertex};
use crate::index::EventView;
use crate::math::{abs, clamp, hypot, ln, max, min, sqrt, square};
use crate::propagation::{advance, tail_penalty, turn_to_point, unit_curvature};
use crate::secondary::{
    ANTILAMBDA, Daughter, K0S, LAMBDA, Momenta, PHOTON, final_vertex, log_decay_density, mother_of,
};
use bytemuck::{Pod, Zeroable};
use core::f32::consts::PI;

/// The tracks' own fits are only a guide here, and may be off by this many of their standard deviations.
const PAIR_SIGMAS: f32 = 5.0;

/// The largest χ² of a pair's meeting and pointing together.
const PAIR_CHI2: f32 = 30.0;
/// The error of a daughter's share of the momentum.
const SHARE_ERROR: f32 = 0.02;
/// A track's error falls from the beam line towards its first cluster, but not below this share.
const LEAST_LEVER: f32 = 0.2;

/// A decay is fitted if the tracks' own fits give it this score, at the very mass of its mother.
const FITTED_SCORE: f32 = -4.5;
/// A conversion is fitted if its electrons part in tan λ by less than this momentum does (GeV/c).
const CONVERSION_SPREAD: f32 = 0.008;

/// What the fit of a pair costs, in the units of the [work limit](crate::index::work). Trying one costs 1.
pub const PAIR_WORK: u32 = 256;

/// Two tracks that are worth a fit.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Pair {
    /// The positive one.
    pub positive: u32,
    /// The negative one.
    pub negative: u32,
    /// The set of the mothers that they may have.
    pub mothers: u32,
    /// The vertex that they point to; `NONE` if the pair was refused.
    pub vertex: u32,
    /// Where they meet (cm).
    pub x: f32,
    /// The same in y.
    pub y: f32,
}

/// How much larger than a pion's the variances of a track are if it is a proton.
#[inline(always)]
fn proton_scale(momenta: Momenta) -> f32 {
    square(momenta.proton_energy / momenta.pion_energy)
}

/// The bit of mother `number`, if two daughters of this total `energy` and squared momentum have about its mass.
#[inline(always)]
fn mother_bit(number: u32, energy: f32, momentum_squared: f32) -> u32 {
    let mother = mother_of(number);
    let squared = square(energy) - momentum_squared;
    // Helices that miss each other can give less than nothing.
    let least = (mother.mass - mother.mass_range) * abs(mother.mass - mother.mass_range);
    ((squared > least && squared < square(mother.mass + mother.mass_range)) as u32) << number
}

/// The set of the mothers that two daughters may have, by their mass and by whether they point to the beam line.
#[inline(always)]
pub fn mothers_of(positive: Momenta, negative: Momenta) -> u32 {
    let momentum =
        square(positive.x + negative.x) + square(positive.y + negative.y) + square(positive.z + negative.z);
    let miss = square(positive.angular + negative.angular) * (1.0 / (PAIR_SIGMAS * PAIR_SIGMAS));
    let light = mother_bit(K0S, positive.pion_energy + negative.pion_energy, momentum)
        | mother_bit(PHOTON, positive.electron_energy + negative.electron_energy, momentum);
    let lambda = mother_bit(LAMBDA, positive.proton_energy + negative.pion_energy, momentum);
    let antilambda = mother_bit(ANTILAMBDA, positive.pion_energy + negative.proton_energy, momentum);
    let as_light = positive.angular_variance + negative.angular_variance;
    let as_lambda = positive.angular_variance * proton_scale(positive) + negative.angular_variance;
    let as_antilambda = positive.angular_variance + negative.angular_variance * proton_scale(negative);
    (light * (miss < as_light) as u32)
        | (lambda * (miss < as_lambda) as u32)
        | (antilambda * (miss < as_antilambda) as u32)
}

/// The readout frames that may hold both the vertex of a V0 and daughters filed under `a` and `b`.
#[inline(always)]
fn rofs_of_pair(view: EventView, a: u32, b: u32) -> RofRange {
    let first = view.reach[a as usize];
    let second = view.reach[b as usize];
    RofRange { first: first.first.max(second.first), end: first.end.min(second.end) }
}

/// Where the circles of two daughters cross, along their line of flight.
#[derive(Clone, Copy)]
struct Crossings {
    mothers: u32,
    scale_a: f32,
    scale_b: f32,
    variance_y: f32,
    angular_variance: f32,
    pointing: f32,
    pt: f32,
    cos: f32,
    sin: f32,
    arm: f32,
    slope: f32,
    root: f32,
    bending: f32,
    opening: f32,
    gap: f32,
    variance_flight: f32,
}

/// One of those two points, as seen along the beam.
#[derive(Clone, Copy)]
struct CrossingPoint {
    flight: f32,
    lever_a: f32,
    lever_b: f32,
    nearer: f32,
    chi2: f32,
}

/// The daughters' z there, and the χ² with that.
#[derive(Clone, Copy)]
struct CrossingHeights {
    x: f32,
    y: f32,
    z_a: f32,
    z_b: f32,
    apart: f32,
    chi2: f32,
}

#[inline(always)]
fn crossings_of(a: Daughter, b: Daughter, possible: u32) -> Crossings {
    // A track that has borrowed is an electron, and its partner is the one that lent.
    let mut mothers = possible;
    if a.borrows | b.borrows != 0 {
        let second_agrees = a.borrows.max(b.borrows) < 2 || a.first_clusters[1] == b.first_clusters[1];
        mothers &= ((a.first_clusters[0] == b.first_clusters[0] && second_agrees) as u32) << PHOTON;
    }
    let scale_a = if mothers & (1 << LAMBDA) != 0 { proton_scale(a.momenta) } else { 1.0 };
    let scale_b = if mothers & (1 << ANTILAMBDA) != 0 { proton_scale(b.momenta) } else { 1.0 };
    let variance_y = a.variance_y * scale_a + b.variance_y * scale_b;
    let angular_variance = a.momenta.angular_variance * scale_a + b.momenta.angular_variance * scale_b;
    let pointing = square(a.momenta.angular + b.momenta.angular) / angular_variance;

    // The line of flight goes through both points in which the two circles cross.
    let pt = max(hypot(a.momenta.x + b.momenta.x, a.momenta.y + b.momenta.y), 1e-3);
    let cos = (a.momenta.x + b.momenta.x) / pt;
    let sin = (a.momenta.y + b.momenta.y) / pt;
    let arm = (a.momenta.angular + b.momenta.angular) / pt;
    let dx = arm * sin - a.path.x;
    let dy = -arm * cos - a.path.y;
    let k = a.path.curvature;
    let slope = k * (dx * cos + dy * sin) - (sin * a.path.direction.cos - cos * a.path.direction.sin);
    let start = 0.5 * k * (dx * dx + dy * dy) - (dy * a.path.direction.cos - dx * a.path.direction.sin);
    let discriminant = square(slope) - 2.0 * k * start;
    let root = sqrt(max(discriminant, 0.0));
    // The other circle turns away from the line too, by its share of the curvature.
    let bending = abs(k - b.path.curvature);
    let opening = root * bending / abs(k);
    let gap = 0.5 * max(-discriminant, 0.0) * bending / square(k);
    let variance_flight = variance_y / (square(opening) + 0.25 * sqrt(variance_y) * bending);
    Crossings {
        mothers,
        scale_a,
        scale_b,
        variance_y,
        angular_variance,
        pointing,
        pt,
        cos,
        sin,
        arm,
        slope,
        root,
        bending,
        opening,
        gap,
        variance_flight,
    }
}

#[inline(always)]
fn crossing_point(a: Daughter, b: Daughter, both: Crossings, side: u32) -> CrossingPoint {
    let flight = (if side == 0 { both.root } else { -both.root } - both.slope) / a.path.curvature;
    let late = flight - min(a.first_radius, b.first_radius);
    let outside = max(max(late, max(a.least_radius, b.least_radius) - flight), 0.0);
    let lever_a = square(clamp(1.0 - flight / a.first_radius, LEAST_LEVER, 1.0)) * both.scale_a;
    let lever_b = square(clamp(1.0 - flight / b.first_radius, LEAST_LEVER, 1.0)) * both.scale_b;
    let nearer = (a.variance_y * lever_a + b.variance_y * lever_b) / both.variance_y;
    let chi2 = both.pointing
        + square(both.gap) / (nearer * both.variance_y)
        + square(outside) / both.variance_flight;
    CrossingPoint { flight, lever_a, lever_b, nearer, chi2 }
}

#[inline(always)]
fn crossing_heights(a: Daughter, b: Daughter, both: Crossings, point: CrossingPoint) -> CrossingHeights {
    let x = both.arm * both.sin + point.flight * both.cos;
    let y = point.flight * both.sin - both.arm * both.cos;
    let z_a = advance(a.path, turn_to_point(a.path, x, y)).z;
    let z_b = advance(b.path, turn_to_point(b.path, x, y)).z;
    let climb = square(a.path.tan_lambda - b.path.tan_lambda);
    let apart = a.variance_z * point.lever_a
        + b.variance_z * point.lever_b
        + climb * point.nearer * both.variance_flight;
    CrossingHeights { x, y, z_a, z_b, apart, chi2: point.chi2 + square(z_a - z_b) / apart }
}

/// Where along the beam two daughters come from, if they meet at one of those points.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct PairOrigin {
    /// The χ² of their meeting there.
    pub chi2: f32,
    /// Its z (cm).
    pub z: f32,
    /// The variance of that.
    pub variance: f32,
}

#[inline(always)]
fn origin_from(a: Daughter, b: Daughter, both: Crossings, flight: f32, there: CrossingHeights) -> PairOrigin {
    let climb = square(a.path.tan_lambda - b.path.tan_lambda);
    let tan_lambda = (a.momenta.z + b.momenta.z) / both.pt;
    // The stiffer track has the larger say, as it has in the V0's direction.
    let share = abs(b.path.curvature) / both.bending;
    PairOrigin {
        chi2: there.chi2,
        z: there.z_b + (there.z_a - there.z_b) * share - flight * tan_lambda,
        variance: square(share) * a.variance_z * both.scale_a
            + square(1.0 - share) * b.variance_z * both.scale_b
            + square(SHARE_ERROR * flight) * (climb + square(both.opening * tan_lambda)),
    }
}

/// The origin of two daughters by their point on `side` 0 or 1.
#[inline(always)]
pub fn pair_origin(a: Daughter, b: Daughter, possible: u32, side: u32) -> PairOrigin {
    let both = crossings_of(a, b, possible);
    let point = crossing_point(a, b, both, side);
    origin_from(a, b, both, point.flight, crossing_heights(a, b, both, point))
}

#[inline(always)]
fn chi2_with_vertex(origin: PairOrigin, vertex: Vertex) -> f32 {
    origin.chi2 + square(vertex.z - origin.z) / (origin.variance + vertex.covariance[5])
}

/// Whether a pair may come from a vertex. [`pair_of`] refuses those that do so from none, by either side.
#[inline(always)]
pub fn may_come_from(origin: PairOrigin, vertex: Vertex) -> bool {
    chi2_with_vertex(origin, vertex) < PAIR_CHI2
}

/// The pair of these two `daughters`, whose mothers by [`mothers_of`] are `possible`.
#[inline]
pub fn pair_of(
    view: EventView,
    vertex_starts: &[u32],
    daughters: &[Daughter],
    positive: u32,
    negative: u32,
    possible: u32,
) -> Pair {
    let a = daughters[positive as usize];
    let b = daughters[negative as usize];
    let both = crossings_of(a, b, possible);
    let mut pair = Pair { positive, negative, mothers: both.mothers, vertex: NONE, x: 0.0, y: 0.0 };
    let mut least = PAIR_CHI2;
    let mut best_flight: f32 = 0.0;
    // The product of the widths within which the tracks meet and point back, over the tracks of their vertex.
    let mut rivalry: f32 = 1.0;
    let climb = square(a.path.tan_lambda - b.path.tan_lambda);
    let tan_lambda = (a.momenta.z + b.momenta.z) / both.pt;
    let rofs = rofs_of_pair(view, a.rof, b.rof);
    for side in 0..2_u32 {
        let point = crossing_point(a, b, both, side);
        if point.chi2 >= least {
            continue;
        }
        let there = crossing_heights(a, b, both, point);
        if there.chi2 >= least {
            continue;
        }
        let origin = origin_from(a, b, both, point.flight, there);
        for index in vertex_starts[rofs.first as usize]..vertex_starts[rofs.end as usize] {
            let vertex = final_vertex(view, index);
            let total = chi2_with_vertex(origin, vertex);
            if total < least {
                least = total;
                best_flight = point.flight;
                let meeting = there.apart * both.variance_y / both.variance_flight;
                rivalry = sqrt(meeting * both.angular_variance * (origin.variance + vertex.covariance[5]))
                    / (both.pt * vertex.contributors as f32);
                pair = Pair { vertex: index, x: there.x, y: there.y, ..pair };
            }
        }
    }
    if pair.vertex == NONE {
        return pair;
    }

    let shared = -ln(rivalry * tail_penalty(least)) - 1.5 * ln(2.0 * PI) - a.log_density - b.log_density;
    for number in 0..PHOTON {
        let mother = mother_of(number);
        if both.mothers & (1 << number) != 0
            && shared + log_decay_density(mother, both.pt, max(best_flight, 0.0), square(mother.resolution))
                < FITTED_SCORE
        {
            pair.mothers ^= 1 << number;
        }
    }
    let parting = CONVERSION_SPREAD * (1.0 + square(tan_lambda)) * both.bending / unit_curvature(view.setup);
    if climb > square(parting) {
        pair.mothers &= !(1 << PHOTON);
    }
    Pair { vertex: if pair.mothers == 0 { NONE } else { pair.vertex }, ..pair }
}
