//! What clustering takes of the chips, and what it tells of the clusters.

use crate::data::Errors;
use bytemuck::{Pod, Zeroable};

/// Centres of gravity are rounded to so many parts of a pixel.
pub const PIXEL_PARTS: u32 = 64;

/// The pattern id of a shape that is in no dictionary. It is the highest.
pub const UNLISTED_SHAPE: u32 = 2047;

/// Where a chip's pixels are, in global coordinates (cm).
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct ChipPlacement {
    /// The centre of the pixel in row 0 and column 0.
    pub origin: [f32; 3],
    /// From one row to the next.
    pub row_step: [f32; 3],
    /// From one column to the next.
    pub column_step: [f32; 3],
    /// Azimuth of the chip's outward normal.
    pub alpha: f32,
    /// Its layer.
    pub layer: u32,
}

/// One of O2's compact clusters.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct PackedCluster {
    /// Its chip in the high 16 bits, and its pattern id in the low ones.
    pub chip_and_shape: u32,
    /// Likewise the row and the column of its box's corner or, for a group, of the pixel nearest to its centre.
    pub row_and_col: u32,
    /// The byte of the patterns at which its own starts; `NONE` if the dictionary describes it.
    pub pattern: u32,
}

/// What a dictionary says of a shape.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct ClusterShape {
    /// The number of its pixels.
    pub pixels: u32,
    /// The rows that it covers.
    pub rows: u32,
    /// The columns that it covers.
    pub columns: u32,
    /// The sum of its pixels' rows, from its corner, in [`PIXEL_PARTS`].
    pub row_sum: u32,
    /// The same of their columns.
    pub column_sum: u32,
    /// The errors along local x and z; 0 where the dictionary has none.
    pub errors: Errors,
}

/// What a cluster was made of.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
pub struct ClusterSource {
    /// The position of its first pixel, or of its first compact cluster.
    pub first: u32,
    /// Its chip.
    pub chip: u32,
    /// The number of its pixels. One that stays on counts once.
    pub size: u32,
}
