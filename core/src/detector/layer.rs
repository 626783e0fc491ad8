//! The surfaces that carry sensors.

use crate::math::abs;
use bytemuck::{Pod, Zeroable};

/// How far beyond the end of its layer a cluster may lie before its z counts as impossible (cm).
const LENGTH_TOLERANCE: f32 = 0.5;

/// A cylinder round the beam.
pub const CYLINDER: u32 = 0;
/// A disc across the beam.
pub const DISC: u32 = 1;

/// One surface of sensors. Its clusters lie in a rectangle in radius and z, which is narrow in one of the two.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Layer {
    /// `CYLINDER` or `DISC`.
    pub kind: u32,
    /// The mean distance of a cylinder's clusters from the axis, or the radius half-way between a disc's edges (cm).
    pub radius: f32,
    /// How far a cluster may lie from that radius (cm).
    pub radial_spread: f32,
    /// The z of its middle; 0 for a cylinder (cm).
    pub z: f32,
    /// How far a cluster may lie from that z (cm).
    pub half_length: f32,
    /// Material at normal incidence, in radiation lengths.
    pub thickness: f32,
    /// A cluster's variance across the beam, in the sensor plane, systematic error included (cm²).
    pub variance_rphi: f32,
    /// A cluster's variance along the beam, or on a disc along the radius, systematic error included (cm²).
    pub variance_z: f32,
    /// The systematic part of `variance_rphi`, which also adds to a cluster's own error (cm²).
    pub systematic_rphi: f32,
    /// The same of `variance_z` (cm²).
    pub systematic_z: f32,
    /// The probability that a particle which crosses it leaves a cluster.
    pub efficiency: f32,
    /// The next layer in the order in which tracks cross them, or `NONE`.
    pub outward: u32,
    /// The one before, or `NONE`.
    pub inward: u32,
}

/// Whether a layer is a disc.
#[inline(always)]
pub fn is_disc(layer: Layer) -> bool {
    layer.kind == DISC
}

/// A layer that is known to be a cylinder, so that the compiler leaves out what only discs need.
#[inline(always)]
pub fn as_cylinder(layer: Layer) -> Layer {
    Layer { kind: CYLINDER, ..layer }
}

/// Whether `z` lies beyond the ends of a layer.
#[inline(always)]
pub fn z_is_impossible(layer: Layer, z: f32) -> bool {
    abs(z - layer.z) > layer.half_length + LENGTH_TOLERANCE
}
