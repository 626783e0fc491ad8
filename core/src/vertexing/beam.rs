//! The beam position, from the lines of a whole time frame that was indexed around the detector's axis.
//!
//! Each line adds 1 to its [`beam_bin`] at each of `BEAM_STEPS` steps. The fit starts from [`beam_at`] the
//! highest bin (the first, if several), and `BEAM_ITERATIONS` times takes [`solve_beam`] of all lines' [`beam_sums`].

use crate::data::NONE;
use crate::math::{abs, max, square, to_i32};
use crate::vertexing::{Line, Sums, from_fixed, miss_across, no_sums, to_fixed};
use bytemuck::{Pod, Zeroable};

/// The beam is looked for within this distance of the axis, in x and in y (cm).
pub const BEAM_RANGE: f32 = 0.45;
/// Bins along each side of the histogram.
pub const BEAM_STEPS: u32 = 48;
/// Bins of the histogram.
pub const BEAM_BINS: u32 = BEAM_STEPS * BEAM_STEPS;
/// Iterations of the fit.
pub const BEAM_ITERATIONS: u32 = 8;

/// About this many clusters of a time frame start a line.
const BEAM_SAMPLE: u32 = 16384;
/// With fewer lines than this the axis is the better guess.
const MIN_BEAM_LINES: u32 = 8;
/// A line's weight falls to nothing at this χ².
const BEAM_OUTLIER_CHI2: f32 = 12.0;
const BEAM_BIN_WIDTH: f32 = 2.0 * BEAM_RANGE / BEAM_STEPS as f32;

/// An estimate of the beam position.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Beam {
    /// Global x (cm).
    pub x: f32,
    /// Global y (cm).
    pub y: f32,
    /// The lines that it rests on.
    pub lines: u32,
}

/// The most clusters that start a line in each of `rofs` readout frames, so that no few of them decide.
#[inline(always)]
pub fn beam_share(rofs: u32) -> u32 {
    BEAM_SAMPLE / rofs.max(8) + 16
}

/// The most that the shares of up to so many readout frames add up to.
pub fn most_beam_lines(rofs: u32) -> u64 {
    u64::from(BEAM_SAMPLE) + 16 * u64::from(rofs)
}

/// The bin in which a line crosses a column or, if it is steep, a row of the histogram; `NONE` outside it.
#[inline(always)]
pub fn beam_bin(line: Line, step: u32) -> u32 {
    let given = (step as f32 + 0.5) * BEAM_BIN_WIDTH - BEAM_RANGE;
    let steep = abs(line.direction.sin) > abs(line.direction.cos);
    let other = if steep {
        (given * line.direction.cos - line.dca) / line.direction.sin
    } else {
        (given * line.direction.sin + line.dca) / line.direction.cos
    };
    let is_inside = line.rof != NONE && abs(other) < BEAM_RANGE;
    if !is_inside {
        return NONE;
    }
    let crossed = (to_i32((other + BEAM_RANGE) / BEAM_BIN_WIDTH) as u32).min(BEAM_STEPS - 1);
    if steep { step * BEAM_STEPS + crossed } else { crossed * BEAM_STEPS + step }
}

/// The middle of a bin.
#[inline(always)]
pub fn beam_at(bin: u32) -> Beam {
    Beam {
        x: ((bin % BEAM_STEPS) as f32 + 0.5) * BEAM_BIN_WIDTH - BEAM_RANGE,
        y: ((bin / BEAM_STEPS) as f32 + 0.5) * BEAM_BIN_WIDTH - BEAM_RANGE,
        lines: 0,
    }
}

/// What a line adds to the iteration that starts from `beam`, with Tukey's weight.
#[inline(always)]
pub fn beam_sums(line: Line, beam: Beam) -> Sums {
    let miss = miss_across(line, beam.x, beam.y);
    let chi2 = square(miss) / (line.variance_dca + square(0.5 * BEAM_BIN_WIDTH));
    let mut sums = no_sums();
    if line.rof != NONE && chi2 < BEAM_OUTLIER_CHI2 {
        let weight = square(1.0 - chi2 / BEAM_OUTLIER_CHI2) / line.variance_dca;
        sums.terms[0] = to_fixed(weight * square(line.direction.sin));
        sums.terms[1] = to_fixed(-weight * line.direction.sin * line.direction.cos);
        sums.terms[2] = to_fixed(weight * square(line.direction.cos));
        sums.terms[6] = to_fixed(-weight * miss * line.direction.sin);
        sums.terms[7] = to_fixed(weight * miss * line.direction.cos);
        sums.terms[10] = 1;
    }
    sums
}

/// The estimate after one iteration; the axis, resting on no lines, if there are too few.
#[inline(always)]
pub fn solve_beam(beam: Beam, sums: Sums) -> Beam {
    let xx = from_fixed(sums.terms[0]);
    let xy = from_fixed(sums.terms[1]);
    let yy = from_fixed(sums.terms[2]);
    let pull_x = from_fixed(sums.terms[6]);
    let pull_y = from_fixed(sums.terms[7]);
    let lines = sums.terms[10] as u32;
    let determinant = xx * yy - xy * xy;
    if lines < MIN_BEAM_LINES || determinant < max(0.01 * xx * yy, 1.0) {
        return Beam { x: 0.0, y: 0.0, lines: 0 };
    }
    Beam {
        x: beam.x + (yy * pull_x - xy * pull_y) / determinant,
        y: beam.y + (xx * pull_y - xy * pull_x) / determinant,
        lines,
    }
}
