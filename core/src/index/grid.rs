//! Binning: each layer of each readout frame has a φ-z grid with about one bin for each cluster. On a disc
//! the radius takes the place of z.
//!
//! Clusters are ordered by bin, then by the bits of z, x and y, then by their place in the input.

use crate::data::{Cluster, radius_of};
use crate::detector::{Layer, is_disc};
use crate::math::{abs, asinh, atan2, clamp, leading_zeros, max, sqrt, to_i32};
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
    /// Where a row starts (cm). It is negative on a cylinder, and not on a disc.
    pub start: f32,
    /// Clusters per cm² where they are densest, if they come from one collision. Repeats do not count.
    /// For a disc it is their density at a radius of 1 cm.
    pub density: f32,
}

/// What a GPU sorts: by `key`, then by `tie`, and then by `value`. A cluster is moved in one piece this way.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Pod, Zeroable)]
pub struct SortItem {
    /// Of a cluster, the bits of z and then those of x.
    pub key: u64,
    /// Of a cluster, the bits of y.
    pub tie: u32,
    /// Of a cluster, its place in the input.
    pub value: u32,
}

/// A layer's clusters over their density where they are densest (cm²).
#[inline(always)]
pub fn effective_area(layer: Layer) -> f32 {
    // Particles are spread evenly in pseudorapidity, not in z.
    if is_disc(layer) {
        let steepest = abs(layer.z) / max(layer.radius - layer.radial_spread, 0.02 * layer.radius);
        return 2.0 * PI * (asinh(steepest) - asinh(abs(layer.z) / (layer.radius + layer.radial_spread)));
    }
    4.0 * PI * layer.radius * layer.radius * asinh(layer.half_length / layer.radius)
}

/// The grid for `count` clusters that start at `first_cluster`, with `earlier_grids` before it.
#[inline]
pub fn make_grid(layer: Layer, earlier_grids: u32, first_cluster: u32, count: u32) -> Grid {
    let half_row = if is_disc(layer) { layer.radial_spread } else { layer.half_length };
    let square_rows = to_i32(sqrt(count as f32 * PI * layer.radius / half_row) * 1.4) as u32;
    let row_bits = 31 - leading_zeros(square_rows.min(count).min(1 << 15) | 1);
    let columns = (count >> row_bits).max(1);
    Grid {
        first_cluster,
        count,
        first_bin: first_cluster + earlier_grids,
        row_bits,
        columns,
        columns_per_cm: columns as f32 / (2.0 * half_row),
        start: if is_disc(layer) { max(layer.radius - half_row, 0.0) } else { -half_row },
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
    to_i32(clamp((z - grid.start) * grid.columns_per_cm, 0.0, (grid.columns - 1) as f32)) as u32
}

/// The bin that holds an integer azimuth and a z, counted over all grids.
#[inline(always)]
pub fn bin_at(grid: Grid, azimuth: u32, z: f32) -> u32 {
    grid.first_bin + row_of(grid, azimuth) * grid.columns + column_of(grid, z)
}

/// Where a cluster lies along the rows of its grid (cm).
#[inline(always)]
pub fn place_in_row(grid: Grid, cluster: Cluster) -> f32 {
    if grid.start < 0.0 { cluster.z } else { radius_of(cluster) }
}

/// The bin of a cluster.
#[inline(always)]
pub fn bin_of(grid: Grid, cluster: Cluster) -> u32 {
    bin_at(grid, azimuth_steps(cluster.x, cluster.y), place_in_row(grid, cluster))
}
