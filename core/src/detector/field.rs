//! A map of the field: a regular grid in radius and z.

use crate::math::{clamp, to_i32};
use bytemuck::{Pod, Zeroable};

/// Where the points of a map are. The radius starts at 0, and runs fastest.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
pub struct FieldGrid {
    /// The points along the radius: two or more, or 0 if the field is uniform.
    pub radii: u32,
    /// The points along z.
    pub planes: u32,
    /// The z of the first (cm).
    pub z_from: f32,
    /// Steps per cm of radius.
    pub radii_per_cm: f32,
    /// Steps per cm of z.
    pub planes_per_cm: f32,
}

/// The field at one point, over that along z at the origin.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct FieldPoint {
    /// Away from the axis.
    pub radial: f32,
    /// Along z.
    pub axial: f32,
}

/// Whether the field varies.
#[inline(always)]
pub fn is_mapped(grid: FieldGrid) -> bool {
    grid.radii != 0
}

#[inline(always)]
fn field_between(a: FieldPoint, b: FieldPoint, share: f32) -> FieldPoint {
    FieldPoint {
        radial: a.radial + (b.radial - a.radial) * share,
        axial: a.axial + (b.axial - a.axial) * share,
    }
}

/// The field of a map, interpolated linearly. Beyond its edge it is as on the edge.
#[inline(always)]
pub fn field_at(grid: FieldGrid, points: &[FieldPoint], radius: f32, z: f32) -> FieldPoint {
    let outward = clamp(radius * grid.radii_per_cm, 0.0, (grid.radii - 1) as f32);
    let along = clamp((z - grid.z_from) * grid.planes_per_cm, 0.0, (grid.planes - 1) as f32);
    let column = (to_i32(outward) as u32).min(grid.radii - 2);
    let plane = (to_i32(along) as u32).min(grid.planes - 2);
    let behind = plane * grid.radii + column;
    let ahead = behind + grid.radii;
    let share = outward - column as f32;
    field_between(
        field_between(points[behind as usize], points[(behind + 1) as usize], share),
        field_between(points[ahead as usize], points[(ahead + 1) as usize], share),
        along - plane as f32,
    )
}
