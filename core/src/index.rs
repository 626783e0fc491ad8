//! Binning: each layer of each readout frame has a φ-z grid with about one bin for each cluster.
//!
//! Clusters are ordered by bin, then by the bits of z, x and y, then by their place in the input.

use crate::math::{abs, asinh, atan2, clamp, hypot, leading_zeros, sqrt, to_i32};
use crate::setup::Layer;
use bytemuck::{Pod, Zeroable};
use core::f32::consts::PI;

/// The bit of a cluster's tag that says it belongs to a track.
pub const USED: u32 = 0x8000_0000;

/// An integer azimuth has 2³² steps to the turn, so that it wraps round by itself.
pub const STEPS_PER_RADIAN: f32 = 2_147_483_648.0 / PI;

/// How far beyond the end of its layer a cluster may lie before its z counts as impossible (cm).
const LENGTH_TOLERANCE: f32 = 0.5;

/// A measured point, relative to the beam line.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Cluster {
    /// x (cm).
    pub x: f32,
    /// y (cm).
    pub y: f32,
    /// z (cm).
    pub z: f32,
    /// The index of its readout frame, and the bit `USED`.
    pub tag: u32,
}

/// The bins of one layer in one readout frame: rows in φ, each running along z.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Grid {
    /// Where its clusters start.
    pub first_cluster: u32,
    /// How many clusters it has.
    pub count: u32,
    /// Where its bins start. It has room for `count + 1`.
    pub first_bin: u32,
    /// It has 2 to this power rows.
    pub row_bits: u32,
    /// Bins in a row.
    pub columns: u32,
    /// Bins per cm of z.
    pub columns_per_cm: f32,
    /// Half of the layer's length (cm).
    pub half_length: f32,
    /// Clusters per cm² where they are densest, if they come from one collision.
    pub density: f32,
}

/// The grid for `count` clusters that start at `first_cluster`, with `earlier_grids` before it.
#[inline]
pub fn make_grid(layer: Layer, earlier_grids: u32, first_cluster: u32, count: u32) -> Grid {
    let square_rows = to_i32(sqrt(count as f32 * PI * layer.radius / layer.half_length) * 1.4) as u32;
    let row_bits = 31 - leading_zeros(square_rows.min(count).min(1 << 15) | 1);
    let columns = (count >> row_bits).max(1);
    // Particles are spread evenly in pseudorapidity, not in z.
    let area = 4.0 * PI * layer.radius * layer.radius * asinh(layer.half_length / layer.radius);
    Grid {
        first_cluster,
        count,
        first_bin: first_cluster + earlier_grids,
        row_bits,
        columns,
        columns_per_cm: columns as f32 / (2.0 * layer.half_length),
        half_length: layer.half_length,
        density: (count + 1) as f32 / area,
    }
}

/// The integer azimuth of (x, y).
#[inline(always)]
pub fn azimuth_steps(x: f32, y: f32) -> u32 {
    to_i32(atan2(y, x) * STEPS_PER_RADIAN) as u32
}

/// The row that holds an integer azimuth.
#[inline(always)]
pub fn row_of(grid: Grid, azimuth: u32) -> u32 {
    (azimuth >> 16) >> (16 - grid.row_bits)
}

/// The column that holds `z`; the outermost ones take in all that lies beyond.
#[inline(always)]
pub fn column_of(grid: Grid, z: f32) -> u32 {
    to_i32(clamp((z + grid.half_length) * grid.columns_per_cm, 0.0, (grid.columns - 1) as f32)) as u32
}

/// The bin that holds an integer azimuth and a z, counted over all grids.
#[inline(always)]
pub fn bin_at(grid: Grid, azimuth: u32, z: f32) -> u32 {
    grid.first_bin + row_of(grid, azimuth) * grid.columns + column_of(grid, z)
}

/// The bin of a cluster.
#[inline(always)]
pub fn bin_of(grid: Grid, cluster: Cluster) -> u32 {
    bin_at(grid, azimuth_steps(cluster.x, cluster.y), cluster.z)
}

/// A cluster at a global position, made relative to the beam line.
#[inline(always)]
pub fn centred_cluster(x: f32, y: f32, z: f32, beam_x: f32, beam_y: f32, rof: u32) -> Cluster {
    Cluster { x: x - beam_x, y: y - beam_y, z, tag: rof }
}

/// The index of a cluster's readout frame.
#[inline(always)]
pub fn rof_of(cluster: Cluster) -> u32 {
    cluster.tag & !USED
}

/// Whether a cluster belongs to a track.
#[inline(always)]
pub fn is_used(cluster: Cluster) -> bool {
    cluster.tag & USED != 0
}

/// A cluster's distance from the beam line (cm).
#[inline(always)]
pub fn radius_of(cluster: Cluster) -> f32 {
    hypot(cluster.x, cluster.y)
}

/// Whether `z` lies beyond the ends of a layer.
#[inline(always)]
pub fn z_is_impossible(layer: Layer, z: f32) -> bool {
    abs(z) > layer.half_length + LENGTH_TOLERANCE
}
