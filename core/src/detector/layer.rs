//! The surfaces that carry sensors.

use crate::math::abs;
use bytemuck::{Pod, Zeroable};

/// How far beyond the end of its layer a cluster may lie before its z counts as impossible (cm).
const LENGTH_TOLERANCE: f32 = 0.5;

/// One cylinder of sensors.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Layer {
    /// Mean distance of its clusters from the detector's axis (cm).
    pub radius: f32,
    /// How far a cluster may lie from that radius (cm).
    pub radial_spread: f32,
    /// Half of its length in z (cm).
    pub half_length: f32,
    /// Material at normal incidence, in radiation lengths.
    pub thickness: f32,
    /// A cluster's variance across the beam, in the sensor plane, systematic error included (cm²).
    pub variance_rphi: f32,
    /// A cluster's variance along the beam, systematic error included (cm²).
    pub variance_z: f32,
    /// The systematic part of `variance_rphi`, which also adds to a cluster's own error (cm²).
    pub systematic_rphi: f32,
    /// The same of `variance_z` (cm²).
    pub systematic_z: f32,
    /// The probability that a particle which crosses it leaves a cluster.
    pub efficiency: f32,
}

/// Whether `z` lies beyond the ends of a layer.
#[inline(always)]
pub fn z_is_impossible(layer: Layer, z: f32) -> bool {
    abs(z) > layer.half_length + LENGTH_TOLERANCE
}
