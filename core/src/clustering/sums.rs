//! The sums over a cluster's pixels, and the position and errors that follow from them.

use crate::clustering::{pixel_chip, pixel_col, pixel_rof, pixel_row};
use crate::data::{ChipPlacement, ClusterSource, Errors, MAX_HITS, PIXEL_PARTS};
use crate::math::{abs, sqrt, square};
use bytemuck::{Pod, Zeroable};

// A centre of gravity's errors, in pitches. Charge spreads, so which neighbours fire tells more than the 0.29
// of a flat distribution. They are measured on simulated ALPIDE chips, against the true crossings.
const LONE_PIXEL_ERROR: f32 = 0.23;
const NARROW_ERROR: f32 = 0.19;
const USUAL_ERROR: f32 = 0.17;
/// A cluster that is wider than this comes of a slanting track or of a δ-ray, and its error grows with its span.
const USUAL_SPAN: u32 = 3;
const ERROR_PER_SPAN: f32 = 0.1;

/// All that is kept of some pixels of one chip. A pixel counts in each readout frame in which it is on: the more
/// charge it has, the longer it is, so this weights the centre towards the crossing.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
pub struct PixelSums {
    /// The sum of their rows, in [`PIXEL_PARTS`].
    pub rows: u64,
    /// The same of their columns.
    pub columns: u64,
    /// Their number.
    pub pixels: u32,
    /// How many of them were on in the readout frame before.
    pub repeats: u32,
    /// Their least row.
    pub top: u32,
    /// Their greatest row.
    pub bottom: u32,
    /// Their least column.
    pub left: u32,
    /// Their greatest column.
    pub right: u32,
    /// The index of the last readout frame with any of them.
    pub last_rof: u32,
    /// Their chip.
    pub chip: u32,
}

/// A cluster, as a frame's columns have it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PlacedCluster {
    /// Global x (cm).
    pub x: f32,
    /// Global y (cm).
    pub y: f32,
    /// Global z (cm).
    pub z: f32,
    /// Its errors.
    pub errors: Errors,
}

/// The sums of one pixel.
#[inline(always)]
pub fn sums_of_pixel(key: u64) -> PixelSums {
    let row = pixel_row(key);
    let col = pixel_col(key);
    PixelSums {
        rows: u64::from(row * PIXEL_PARTS),
        columns: u64::from(col * PIXEL_PARTS),
        pixels: 1,
        repeats: 0,
        top: row,
        bottom: row,
        left: col,
        right: col,
        last_rof: pixel_rof(key),
        chip: pixel_chip(key),
    }
}

/// The sums of two sets of pixels together. The kernels do the same with atomic operations.
#[inline(always)]
pub fn joined_sums(a: PixelSums, b: PixelSums) -> PixelSums {
    PixelSums {
        rows: a.rows.wrapping_add(b.rows),
        columns: a.columns.wrapping_add(b.columns),
        pixels: a.pixels.wrapping_add(b.pixels),
        repeats: a.repeats.wrapping_add(b.repeats),
        top: a.top.min(b.top),
        bottom: a.bottom.max(b.bottom),
        left: a.left.min(b.left),
        right: a.right.max(b.right),
        last_rof: a.last_rof.max(b.last_rof),
        chip: a.chip,
    }
}

/// What a cluster with these sums was made of, from the item `first` on.
#[inline(always)]
pub fn source_of_sums(sums: PixelSums, first: u32) -> ClusterSource {
    ClusterSource { first, chip: sums.chip, size: sums.pixels.saturating_sub(sums.repeats).max(1) }
}

/// A mean row or column, rounded to [`PIXEL_PARTS`] with halves going to the even part.
#[inline(always)]
pub fn centre_of_gravity(sum: u64, pixels: u32) -> f32 {
    let count = u64::from(pixels.max(1));
    let parts = sum / count;
    let rounds_up = 2 * (sum - parts * count) + (parts & 1) > count;
    (parts as u32).wrapping_add(u32::from(rounds_up)) as f32 / PIXEL_PARTS as f32
}

/// The error (pitches) along an axis on which a cluster of `size` pixels covers `span` of them.
#[inline(always)]
pub fn error_of_span(span: u32, size: u32) -> f32 {
    if size == 1 {
        LONE_PIXEL_ERROR
    } else if span == 1 {
        NARROW_ERROR
    } else {
        USUAL_ERROR + ERROR_PER_SPAN * span.saturating_sub(USUAL_SPAN) as f32
    }
}

/// The cluster with these sums. `listed` are its errors along local x and z from a dictionary, or 0.
#[inline(always)]
pub fn place_cluster(sums: PixelSums, chip: ChipPlacement, listed: Errors) -> PlacedCluster {
    let row = centre_of_gravity(sums.rows, sums.pixels);
    let col = centre_of_gravity(sums.columns, sums.pixels);
    let size = source_of_sums(sums, 0).size;
    let row_pitch = sqrt(square(chip.row_step[0]) + square(chip.row_step[1]) + square(chip.row_step[2]));
    let column_pitch =
        sqrt(square(chip.column_step[0]) + square(chip.column_step[1]) + square(chip.column_step[2]));
    let row_span = sums.bottom.wrapping_sub(sums.top).wrapping_add(1);
    let column_span = sums.right.wrapping_sub(sums.left).wrapping_add(1);
    let of_rows = if listed.rphi > 0.0 { listed.rphi } else { row_pitch * error_of_span(row_span, size) };
    let of_columns = if listed.z > 0.0 { listed.z } else { column_pitch * error_of_span(column_span, size) };
    let columns_follow_beam = abs(chip.column_step[2]) * row_pitch >= abs(chip.row_step[2]) * column_pitch;
    PlacedCluster {
        x: chip.origin[0] + (row * chip.row_step[0] + col * chip.column_step[0]),
        y: chip.origin[1] + (row * chip.row_step[1] + col * chip.column_step[1]),
        z: chip.origin[2] + (row * chip.row_step[2] + col * chip.column_step[2]),
        errors: Errors {
            rphi: if columns_follow_beam { of_rows } else { of_columns },
            z: if columns_follow_beam { of_columns } else { of_rows },
        },
    }
}

/// The place in a readout's `covered` of the interval that a layer begins in readout frame `rof`.
#[inline(always)]
pub fn covered_slot(rof: u32, layer: u32) -> u32 {
    rof * MAX_HITS as u32 + layer
}
