//! From where a sensor was thought to be to where it is.

use bytemuck::{Pod, Zeroable};

/// A sensor's small rotation about a point, and its shift, along the global axes.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
pub struct Movement {
    /// The point that it turns about (cm).
    pub pivot: [f32; 3],
    /// How far that point moves (cm).
    pub shift: [f32; 3],
    /// The rotation vector (rad).
    pub turn: [f32; 3],
}

/// A global position on a sensor, and the azimuth of that sensor's normal.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[allow(missing_docs)]
pub struct SensorPoint {
    pub x: f32,
    pub y: f32,
    pub z: f32,
    pub alpha: f32,
}

/// Where a point goes as its sensor moves. The rotation is good to the second order, which is 0.02 µm for 5 mrad
/// at a metre. No movement leaves the point as it is, to the bit.
#[inline(always)]
pub fn moved_point(movement: Movement, point: SensorPoint) -> SensorPoint {
    let arm_x = point.x - movement.pivot[0];
    let arm_y = point.y - movement.pivot[1];
    let arm_z = point.z - movement.pivot[2];
    // The velocity is taken half-way along the arc.
    let half_x = arm_x + 0.5 * (movement.turn[1] * arm_z - movement.turn[2] * arm_y);
    let half_y = arm_y + 0.5 * (movement.turn[2] * arm_x - movement.turn[0] * arm_z);
    let half_z = arm_z + 0.5 * (movement.turn[0] * arm_y - movement.turn[1] * arm_x);
    SensorPoint {
        x: point.x + (movement.shift[0] + (movement.turn[1] * half_z - movement.turn[2] * half_y)),
        y: point.y + (movement.shift[1] + (movement.turn[2] * half_x - movement.turn[0] * half_z)),
        z: point.z + (movement.shift[2] + (movement.turn[0] * half_y - movement.turn[1] * half_x)),
        alpha: point.alpha + movement.turn[2],
    }
}
