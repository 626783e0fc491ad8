//! The odds that clusters are one particle's rather than a coincidence.
//!
//! A cluster multiplies a track's odds by the density of its residual over the density of clusters on its
//! layer, so every cut that rests on them follows the momentum and the occupancy by itself.

use crate::config::Setup;
use crate::detector::Layer;
use crate::math::{abs, max, sqrt, square};
use crate::propagation::{Path, has_field, unit_curvature};
use core::f32::consts::PI;

/// Residuals follow Student's distribution with this many degrees of freedom, since scattering has tails
/// and the material is uneven.
const TAIL_DEGREES: f32 = 6.0;

/// Half of all particles have a 1 / pT below about this (c/GeV).
const SOFT_INVERSE_PT: f32 = 3.6;

/// How much less likely a residual of `chi2` is than one of zero.
#[inline(always)]
pub fn tail_penalty(chi2: f32) -> f32 {
    square(square(1.0 + chi2 * (1.0 / TAIL_DEGREES)))
}

/// The χ² whose [`tail_penalty`] is `penalty`.
#[inline(always)]
pub fn chi2_of_penalty(penalty: f32) -> f32 {
    TAIL_DEGREES * (sqrt(sqrt(penalty)) - 1.0)
}

/// The odds against a cluster of `chi2`, where the residuals' covariance has `determinant` and the layer
/// has `density` clusters per cm².
#[inline(always)]
pub fn odds_against_cluster(layer: Layer, density: f32, determinant: f32, chi2: f32) -> f32 {
    2.0 * PI * sqrt(determinant) * density * tail_penalty(chi2) / layer.efficiency
}

/// The odds against a particle that crosses a layer and leaves no cluster.
#[inline(always)]
pub fn odds_against_hole(layer: Layer) -> f32 {
    1.0 / max(1.0 - layer.efficiency, 1e-3)
}

/// The density at `x` of Cauchy's distribution of half width `scale`.
#[inline(always)]
pub fn cauchy_density(x: f32, scale: f32) -> f32 {
    scale / (PI * (square(scale) + square(x)))
}

/// The density of collisions' particles in curvature (cm). There must be a field.
#[inline(always)]
pub fn curvature_density(setup: Setup, curvature: f32) -> f32 {
    let unit = abs(unit_curvature(setup)) * SOFT_INVERSE_PT;
    let softness = abs(curvature) / unit;
    0.41 / (unit * (1.0 + softness * softness * softness))
}

/// Their density in azimuth, tan λ and, if there is a field, curvature.
#[inline(always)]
pub fn spectrum(setup: Setup, path: Path) -> f32 {
    let in_angles = 0.25 / (2.0 * PI * sqrt(1.0 + square(path.tan_lambda)));
    if has_field(setup) { in_angles * curvature_density(setup, path.curvature) } else { in_angles }
}
