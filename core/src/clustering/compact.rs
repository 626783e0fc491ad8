//! Decoding O2's compact clusters.
//!
//! A pattern is a byte of rows, a byte of columns, and a bit for each place in that box, row by row and high bit
//! first. A dictionary has no pixels, so a shape that it describes is taken to fill its box when repeats are sought.

use crate::clustering::{PixelSums, is_hot, joined_sums, pixel_key, sums_of_pixel};
use crate::data::{ClusterShape, NONE, PIXEL_PARTS, PackedCluster, UNLISTED_SHAPE};
use crate::math::{count_ones, innermost, outermost};
use bytemuck::{Pod, Zeroable};

/// The pixels of a row that are taken together.
const STRETCH: u32 = 16;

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

/// Which of `count` pixels of a box are on, from this row and column, counted from its corner. The last is bit 0.
#[inline(always)]
fn stretch_of(within: PixelBox, patterns: &[u32], row: u32, col: u32, count: u32) -> u32 {
    let all = (1 << count) - 1;
    if within.pattern == NONE {
        return all;
    }
    let first = row.wrapping_mul(within.columns).wrapping_add(col);
    let last = first + count - 1;
    let mut bits: u32 = 0;
    for byte in first / 8..last / 8 + 1 {
        bits = (bits << 8) | pattern_byte(patterns, within.pattern + 2 + byte);
    }
    (bits >> (7 - last % 8)) & all
}

/// A stretch that ends in column `last` of a chip's `row`, without its hot pixels.
#[inline(always)]
fn unmasked(stretch: u32, mask: &[u32], chip: u32, row: u32, last: u32) -> u32 {
    let mut kept = stretch;
    let mut left = if mask[chip as usize] == mask[chip as usize + 1] { 0 } else { stretch };
    while left != 0 {
        let bit = innermost(left);
        left ^= 1 << bit;
        kept ^= u32::from(is_hot(mask, chip, row, last.wrapping_sub(bit))) << bit;
    }
    kept
}

/// The sum of the columns of a stretch that ends in column `last`.
#[inline(always)]
fn column_sum_of(stretch: u32, last: u32) -> u32 {
    let low = count_ones(stretch & 0xaaaa) + 2 * count_ones(stretch & 0xcccc);
    let high = 4 * count_ones(stretch & 0xf0f0) + 8 * count_ones(stretch & 0xff00);
    count_ones(stretch).wrapping_mul(last).wrapping_sub(low + high)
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
            let mut col: u32 = 0;
            while col < own.columns {
                let count = STRETCH.min(own.columns - col);
                let stretch = stretch_of(own, patterns, row, col, count);
                col += count;
                pixels += count_ones(stretch);
                row_sum += row * count_ones(stretch);
                column_sum += column_sum_of(stretch, col - 1);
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
        let mut col: u32 = 0;
        while col < own.columns {
            let count = STRETCH.min(own.columns - col);
            let last = own.left + col + count - 1;
            let stretch =
                unmasked(stretch_of(own, patterns, row, col, count), mask, own.chip, own.top + row, last);
            col += count;
            if stretch != 0 {
                let first = sums_of_pixel(pixel_key(rof, own.chip, own.top + row, last - outermost(stretch)));
                let all = PixelSums {
                    rows: first.rows * u64::from(count_ones(stretch)),
                    columns: u64::from(column_sum_of(stretch, last)) * u64::from(PIXEL_PARTS),
                    pixels: count_ones(stretch),
                    right: last - innermost(stretch),
                    ..first
                };
                sums = joined_sums(sums, all);
            }
        }
    }
    sums
}

/// Whether two boxes of one chip overlap. Only then may they have [`shared_pixels`].
#[inline(always)]
pub fn boxes_overlap(a: PixelBox, b: PixelBox) -> bool {
    let in_rows = a.top.max(b.top) < a.top.wrapping_add(a.rows).min(b.top.wrapping_add(b.rows));
    let in_columns = a.left.max(b.left) < a.left.wrapping_add(a.columns).min(b.left.wrapping_add(b.columns));
    in_rows as u32 & in_columns as u32 != 0
}

/// A box that overlaps all that either of two does.
#[inline(always)]
pub fn box_around(a: PixelBox, b: PixelBox) -> PixelBox {
    let top = a.top.min(b.top);
    let left = a.left.min(b.left);
    let rows = a.top.wrapping_add(a.rows).max(b.top.wrapping_add(b.rows)).wrapping_sub(top);
    let columns = a.left.wrapping_add(a.columns).max(b.left.wrapping_add(b.columns)).wrapping_sub(left);
    PixelBox { top, left, rows, columns, ..a }
}

/// How many pixels that are not hot two boxes of one chip both have.
#[inline(always)]
pub fn shared_pixels(a: PixelBox, b: PixelBox, patterns: &[u32], mask: &[u32]) -> u32 {
    let mut shared: u32 = 0;
    let end = a.left.wrapping_add(a.columns).min(b.left.wrapping_add(b.columns));
    for row in a.top.max(b.top)..a.top.wrapping_add(a.rows).min(b.top.wrapping_add(b.rows)) {
        let mut col = a.left.max(b.left);
        while col < end {
            let count = STRETCH.min(end - col);
            let in_both = stretch_of(a, patterns, row - a.top, col - a.left, count)
                & stretch_of(b, patterns, row - b.top, col - b.left, count);
            col += count;
            shared += count_ones(unmasked(in_both, mask, a.chip, row, col - 1));
        }
    }
    shared
}
