//! Binning: each layer of each readout frame has a φ-z grid with about one bin for each cluster.
//!
//! Clusters are ordered by bin, then by the bits of z, x and y, then by their place in the input.

use crate::data::Cluster;
use crate::detector::Layer;
use crate::math::{asinh, atan2, clamp, leading_zeros, sqrt, to_i32};
use bytemuck::{Pod, Zeroable};
use core::f32::consts::PI;

/// An integer azimuth has 2³² steps to the turn, so that it wraps round by itself.
pub const STEPS_PER_RADIAN: f32 = 2_147_483_648.0 / PI;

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
    /// Clusters per cm² where they are densest, if they come from one collision. Repeats do not count.
    pub density: f32,
}

/// A layer's clusters over their density where they are densest (cm²).
#[inline(always)]
pub fn effective_area(layer: Layer) -> f32 {
    // Particles are spread evenly in pseudorapidity, not in z.
    4.0 * PI * layer.radius * layer.radius * asinh(layer.half_length / layer.radius)
}

/// The grid for `count` clusters that start at `first_cluster`, with `earlier_grids` before it.
#[inline]
pub fn make_grid(layer: Layer, earlier_grids: u32, first_cluster: u32, count: u32) -> Grid {
    let square_rows = to_i32(sqrt(count as f32 * PI * layer.radius / layer.half_length) * 1.4) as u32;
    let row_bits = 31 - leading_zeros(square_rows.min(count).min(1 << 15) | 1);
    let columns = (count >> row_bits).max(1);
    Grid {
        first_cluster,
        count,
        first_bin: first_cluster + earlier_grids,
        row_bits,
        columns,
        columns_per_cm: columns as f32 / (2.0 * layer.half_length),
        half_length: layer.half_length,
        density: (count + 1) as f32 / effective_area(layer),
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
