//! Where tracks are taken to come from.

use crate::config::{POINTS_TO_VERTEX, Seeding};
use crate::index::EventView;
use crate::math::square;
use bytemuck::{Pod, Zeroable};

/// A vertex, or a stretch of the beam line.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Origin {
    /// x (cm).
    pub x: f32,
    /// y (cm).
    pub y: f32,
    /// z (cm).
    pub z: f32,
    /// The variance across the track (cm²).
    pub variance_xy: f32,
    /// The variance in z (cm²).
    pub variance_z: f32,
    /// Any z this near is as good as `z` (cm).
    pub z_range: f32,
}

/// The origin of a seeding's tracks; `vertex` counts only if it points to one.
#[inline(always)]
pub fn origin_of(view: EventView, seeding: Seeding, vertex: u32) -> Origin {
    if seeding.pointing == POINTS_TO_VERTEX {
        let point = view.vertices[vertex as usize];
        return Origin {
            x: point.x,
            y: point.y,
            z: point.z,
            variance_xy: 0.5 * (point.covariance[0] + point.covariance[2]) + square(seeding.impact_xy),
            variance_z: point.covariance[5] + square(seeding.impact_z),
            z_range: 0.0,
        };
    }
    Origin {
        x: 0.0,
        y: 0.0,
        z: 0.0,
        variance_xy: square(view.setup.beam_width) + square(seeding.impact_xy),
        variance_z: 0.0,
        z_range: view.setup.luminous_half_length + seeding.impact_z,
    }
}
