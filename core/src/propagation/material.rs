//! Momentum from curvature, and what material does to a particle.

use crate::config::{Seeding, Setup};
use crate::math::{abs, max, min, sqrt, square};
use crate::propagation::{Path, angular_arm};
use bytemuck::{Pod, Zeroable};

/// The curvature (1/cm) of a positive particle of 1 GeV/c in 1 T: it turns right.
pub const CURVATURE_PER_TESLA: f32 = -0.002_997_924_6;

/// Highland's 13.6 MeV times his logarithmic factor, which is within 5% of this from 0.3% to 3% of a
/// radiation length (GeV/c).
const SCATTERING_MOMENTUM: f32 = 0.0136 * 0.82;

/// The radiation length of a typical mixture of silicon, carbon, cable and water (g/cm²).
const RADIATION_LENGTH: f32 = 28.0;

/// Bethe's stopping power of light elements is close to `STOPPING_FLOOR + STOPPING_RISE / β²` from
/// βγ = 0.3 to 10 (GeV cm²/g).
const STOPPING_FLOOR: f32 = 0.72e-3;
const STOPPING_RISE: f32 = 1.0e-3;

/// The largest share of its momentum that a particle is taken to lose in one layer.
const MAX_LOSS: f32 = 0.25;

/// Without a field, a track is taken to have this multiple of its seeding's least momentum.
const STRAIGHT_MOMENTUM_FACTOR: f32 = 1.5;

/// What one radiation length, crossed at right angles in the transverse plane, does to a particle.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct MaterialEffects {
    /// The variance added to its azimuth (rad²).
    pub phi_variance: f32,
    /// The variance added to its tan λ.
    pub tan_lambda_variance: f32,
    /// The share of its momentum that it loses.
    pub loss: f32,
}

/// The curvature of a positive particle of 1 GeV/c in this field (1/cm).
#[inline(always)]
pub fn unit_curvature(setup: Setup) -> f32 {
    CURVATURE_PER_TESLA * setup.bz
}

/// Whether tracks bend, so that their curvature is a free parameter.
#[inline(always)]
pub fn has_field(setup: Setup) -> bool {
    setup.bz != 0.0
}

/// 1 / pT of a track that this seeding found with `curvature` (c/GeV).
#[inline(always)]
pub fn inverse_pt_of(setup: Setup, seeding: Seeding, curvature: f32) -> f32 {
    if has_field(setup) {
        abs(curvature / unit_curvature(setup))
    } else {
        1.0 / (STRAIGHT_MOMENTUM_FACTOR * seeding.min_pt)
    }
}

/// The response of a particle of unit charge.
#[inline(always)]
pub fn material_effects(inverse_pt: f32, tan_lambda: f32, mass: f32) -> MaterialEffects {
    let secant_squared = 1.0 + tan_lambda * tan_lambda;
    let secant = sqrt(secant_squared);
    let inverse_beta_squared = 1.0 + square(mass * inverse_pt) / secant_squared;
    let phi_variance = square(SCATTERING_MOMENTUM * inverse_pt) * inverse_beta_squared * secant;
    let energy = RADIATION_LENGTH * (STOPPING_FLOOR + STOPPING_RISE * inverse_beta_squared);
    MaterialEffects {
        phi_variance,
        tan_lambda_variance: phi_variance * secant_squared,
        loss: energy * inverse_pt * sqrt(inverse_beta_squared),
    }
}

/// The radiation lengths that a path sees in the cylinder of `thickness` in which it stands.
#[inline(always)]
pub fn slant_thickness(path: Path, thickness: f32) -> f32 {
    let radius_squared = max(square(path.x) + square(path.y), 1e-6);
    thickness * sqrt(radius_squared / max(radius_squared - square(angular_arm(path)), 0.04 * radius_squared))
}

/// The factor by which the curvature changes in `thickness`; `travel` is 1 going outward, -1 going inward.
#[inline(always)]
pub fn curvature_growth(effects: MaterialEffects, thickness: f32, travel: f32) -> f32 {
    1.0 + travel * min(effects.loss * thickness, MAX_LOSS)
}
