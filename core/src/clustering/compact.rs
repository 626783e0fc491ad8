//! Decoding O2's compact clusters.
//!
//! A pattern is a byte of rows, a byte of columns, and a bit for each place in that box, row by row and high bit
//! first. A dictionary has no pixels, so a shape that it describes is taken to fill its box when repeats are sought.

use crate::clustering::{PixelSums, is_hot, joined_sums, pixel_key, sums_of_pixel};
use crate::data::{ClusterShape, NONE, PackedCluster, UNLISTED_SHAPE};
use bytemuck::{Pod, Zeroable};

/// The box of a compact cluster on its chip.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
pub struct PixelBox {
    /// Its first row.
    pub top: u32,
    /// Its first column.
    pub left: u32,
    /// The number of its rows.
    pub rows: u32,
    /// The number of its columns.
    pub columns: u32,
    /// The byte at which its pattern starts, or `NONE`.
    pub pattern: u32,
    /// Its chip.
    pub chip: u32,
}

/// A compact cluster's chip.
#[inline(always)]
pub fn packed_chip(cluster: PackedCluster) -> u32 {
    cluster.chip_and_shape >> 16
}

/// A compact cluster's pattern id.
#[inline(always)]
pub fn packed_shape(cluster: PackedCluster) -> u32 {
    cluster.chip_and_shape & UNLISTED_SHAPE
}

#[inline(always)]
fn pattern_byte(patterns: &[u32], place: u32) -> u32 {
    (patterns[(place / 4) as usize] >> (8 * (place % 4))) & 0xff
}

/// Whether the pixel in this row and column of a box, counted from its corner, is on.
#[inline(always)]
fn box_has(within: PixelBox, patterns: &[u32], row: u32, col: u32) -> bool {
    let place = row.wrapping_mul(within.columns).wrapping_add(col);
    within.pattern == NONE
        || pattern_byte(patterns, within.pattern + 2 + place / 8) & (0x80 >> (place % 8)) != 0
}

/// The box of a compact cluster, whose dictionary entry is `shape`. A corner off the chip wraps round.
#[inline(always)]
pub fn box_of(cluster: PackedCluster, shape: ClusterShape, patterns: &[u32]) -> PixelBox {
    let has_pattern = cluster.pattern != NONE;
    let mut own = PixelBox {
        top: cluster.row_and_col >> 16,
        left: cluster.row_and_col & 0xffff,
        rows: if has_pattern { pattern_byte(patterns, cluster.pattern) } else { shape.rows },
        columns: if has_pattern { pattern_byte(patterns, cluster.pattern + 1) } else { shape.columns },
        pattern: cluster.pattern,
        chip: packed_chip(cluster),
    };
    if has_pattern && packed_shape(cluster) != UNLISTED_SHAPE {
        let mut pixels: u32 = 0;
        let mut row_sum: u32 = 0;
        let mut column_sum: u32 = 0;
        for row in 0..own.rows {
            for col in 0..own.columns {
                if box_has(own, patterns, row, col) {
                    pixels += 1;
                    row_sum += row;
                    column_sum += col;
                }
            }
        }
        own.top = own.top.wrapping_sub((2 * row_sum + pixels) / (2 * pixels.max(1)));
        own.left = own.left.wrapping_sub((2 * column_sum + pixels) / (2 * pixels.max(1)));
    }
    own
}

/// The sums of a compact cluster's pixels in readout frame `rof`, but for the hot ones, where those can be told.
#[inline(always)]
pub fn sums_of_box(
    own: PixelBox,
    shape: ClusterShape,
    rof: u32,
    patterns: &[u32],
    mask: &[u32],
) -> PixelSums {
    let corner = sums_of_pixel(pixel_key(rof, own.chip, own.top, own.left));
    if own.pattern == NONE {
        let is_masked = shape.pixels == 1 && is_hot(mask, own.chip, own.top, own.left);
        return PixelSums {
            rows: corner.rows * u64::from(shape.pixels) + u64::from(shape.row_sum),
            columns: corner.columns * u64::from(shape.pixels) + u64::from(shape.column_sum),
            pixels: if is_masked { 0 } else { shape.pixels },
            bottom: own.top.wrapping_add(own.rows).wrapping_sub(1),
            right: own.left.wrapping_add(own.columns).wrapping_sub(1),
            ..corner
        };
    }
    let mut sums =
        PixelSums { rows: 0, columns: 0, pixels: 0, top: NONE, bottom: 0, left: NONE, right: 0, ..corner };
    for row in 0..own.rows {
        for col in 0..own.columns {
            if box_has(own, patterns, row, col) && !is_hot(mask, own.chip, own.top + row, own.left + col) {
                sums =
                    joined_sums(sums, sums_of_pixel(pixel_key(rof, own.chip, own.top + row, own.left + col)));
            }
        }
    }
    sums
}

/// How many pixels that are not hot two boxes of one chip both have.
#[inline(always)]
pub fn shared_pixels(a: PixelBox, b: PixelBox, patterns: &[u32], mask: &[u32]) -> u32 {
    let mut shared: u32 = 0;
    for row in a.top.max(b.top)..a.top.wrapping_add(a.rows).min(b.top.wrapping_add(b.rows)) {
        for col in a.left.max(b.left)..a.left.wrapping_add(a.columns).min(b.left.wrapping_add(b.columns)) {
            let is_in_both = box_has(a, patterns, row - a.top, col - a.left)
                && box_has(b, patterns, row - b.top, col - b.left);
            shared += u32::from(is_in_both && !is_hot(mask, a.chip, row, col));
        }
    }
    shared
}
