//! Quick tests that nearly every row of a sound frame passes. They word no error: what they leave in doubt goes
//! through the full checks.

use super::Columns;
use super::checks::{check, sound_area};
use super::readout::{first_pattern, packed, reaches_off_chip};
use crate::geometry::chips::Chips;
use crate::geometry::detector::{Detector, RESOLUTIONS};
use crate::geometry::dictionary::Dictionary;
use crate::geometry::matrix::Matrix;
use bytemuck::cast_slice;
use itstrack_core::data::{NONE, PackedCluster};
use rayon::prelude::*;
use std::f32::consts::{FRAC_PI_2, PI, TAU};

/// The rows of a column that one thread takes at a time.
pub const PIECE: usize = 1 << 16;
/// The rows that go through the vectorised loops together.
const BLOCK: usize = 512;
/// Far more than rounding to 32 bits can move a limit, as a share of it.
const MARGIN: f64 = 1e-5;
/// A rough cosine above this is, for all its error, well above the least that a sensor's normal may have.
const SURE_FACING: f32 = 0.35;

/// The columns that say where clusters are. `alpha` may be empty.
#[derive(Clone, Copy)]
pub struct Positions<'a> {
    pub layer: &'a [u8],
    pub x: &'a [f32],
    pub y: &'a [f32],
    pub z: &'a [f32],
    pub alpha: &'a [f32],
}

impl Positions<'_> {
    /// Whether the full checks would have nothing to say of them.
    pub fn are_sound(self, detector: &Detector) -> bool {
        fn picked<T: Copy>(values: &[T], rows: &[u32]) -> Vec<T> {
            rows.iter().filter_map(|&row| values.get(row as usize)).copied().collect()
        }
        let rows = self.doubtful_rows(&detector.layers().iter().map(sound_area).collect::<Vec<_>>());
        // More might be enough strays for a warning.
        100 * rows.len() <= self.x.len() && {
            let [x, y, z, alpha] = [self.x, self.y, self.z, self.alpha].map(|column| picked(column, &rows));
            let columns = Columns { layer: picked(self.layer, &rows), x, y, z, alpha, ..Columns::default() };
            check(&columns, detector, &|_| String::new()).is_ok()
        }
    }

    /// The rows, in order, that do not plainly lie in their layer's `areas` and face outward.
    pub(super) fn doubtful_rows(self, areas: &[[f64; 4]]) -> Vec<u32> {
        let mut limits = [[f32::NAN; 4]; 1 << u8::BITS];
        for (limits, &[inner, outer, back, front]) in limits.iter_mut().zip(areas) {
            let squares = [inner.max(0.0).powi(2) * (1.0 + MARGIN), outer.powi(2) * (1.0 - MARGIN)];
            let ends = [back + MARGIN * back.abs(), front - MARGIN * front.abs()];
            *limits = [squares[0], squares[1], ends[0], ends[1]].map(|limit| limit as f32);
        }
        let of_block = |first: usize| {
            let rows = first..self.x.len().min(first + BLOCK);
            let (x, y) = (&self.x[rows.clone()], &self.y[rows.clone()]);
            let mut squares = [0.0; BLOCK];
            for (square, (x, y)) in squares.iter_mut().zip(x.iter().zip(y)) {
                *square = x * x + y * y;
            }
            let alpha = self.alpha.get(rows.clone()).unwrap_or_default();
            for ((square, &alpha), (x, y)) in squares.iter_mut().zip(alpha).zip(x.iter().zip(y)) {
                let turned = if alpha > PI { alpha - TAU } else { alpha };
                let outward = x * rough_sine(FRAC_PI_2 - turned.abs()) + y * rough_sine(turned);
                let faces = outward * outward.abs() > SURE_FACING * SURE_FACING * *square;
                *square = if faces & (turned.abs() <= PI) { *square } else { f32::NAN };
            }
            let places = squares.iter().zip(self.layer[rows.clone()].iter().zip(&self.z[rows.clone()]));
            let is_doubtful = places.map(|(&square, (&layer, &z))| {
                let [inner, outer, back, front] = limits[usize::from(layer)];
                !((square >= inner) & (square <= outer) & (z >= back) & (z <= front))
            });
            let has_any = is_doubtful.clone().fold(false, |any, is_doubtful| any | is_doubtful);
            let suspects = rows.zip(is_doubtful).take(if has_any { BLOCK } else { 0 });
            suspects.filter(|&(_, is_doubtful)| is_doubtful).map(|(row, _)| row as u32).collect::<Vec<_>>()
        };
        let blocks = (0..self.x.len()).into_par_iter().step_by(BLOCK).with_min_len(PIECE / BLOCK);
        blocks.flat_map_iter(of_block).collect()
    }
}

/// Within 0.06 of the sine, from -π to π.
fn rough_sine(angle: f32) -> f32 {
    4.0 / PI * angle * (1.0 - angle.abs() / PI)
}

/// Whether every value `passes`. Within a piece there is no branch, so the loop is vectorised.
pub fn all_pass<T: Copy + Sync>(values: &[T], passes: impl Fn(T) -> bool + Sync) -> bool {
    values.par_chunks(PIECE).all(|piece| piece.iter().fold(true, |all, &value| all & passes(value)))
}

/// Whether no number of a readout frame is negative, or below the one before it.
pub fn rofs_are_sorted(rofs: &[i64]) -> bool {
    // The signs are gathered without a comparison, which not every processor has for vectors of such numbers.
    let signs = |(before, own): (&[i64], &[i64])| {
        before.iter().zip(own).fold(0, |all, (&a, &b)| all | b | b.wrapping_sub(a))
    };
    rofs.split_first().is_none_or(|(&first, later)| {
        first >= 0 && rofs.par_chunks(PIECE).zip(later.par_chunks(PIECE)).all(|pair| signs(pair) >= 0)
    })
}

pub fn errors_are_sound(errors: &[f32]) -> bool {
    let (least, most) = (*RESOLUTIONS.start() as f32, *RESOLUTIONS.end() as f32);
    all_pass(errors, |error| (error >= least) & (error <= most))
}

/// Whether each item `follows` the one before it in its readout frame.
fn are_in_order<T: Sync>(items: &[T], starts: &[u32], follows: impl Fn(&T, &T) -> bool + Sync) -> bool {
    starts.par_windows(2).all(|ends| {
        let own = &items[ends[0] as usize..ends[1] as usize];
        let pieces = own.par_chunks(PIECE).zip(own[1..].par_chunks(PIECE));
        pieces.all(|(before, after)| before.iter().zip(after).fold(true, |all, (a, b)| all & follows(a, b)))
    })
}

/// The test of whether a pixel is on one of `chips`.
fn is_on_a_chip(chips: &Chips, matrix: Matrix) -> impl Fn([u16; 3]) -> bool + Sync {
    let mut is_known = Box::new([false; 1 << u16::BITS]);
    chips.all().iter().for_each(|chip| is_known[usize::from(chip.id)] = true);
    move |[chip, row, col]| is_known[usize::from(chip)] & (row < matrix.rows) & (col < matrix.columns)
}

/// Whether pixels are on their chips, and in the order that the back ends take. No readout frame is empty.
pub fn pixels_are_sound(pixels: &[[u16; 3]], starts: &[u32], chips: &Chips, matrix: Matrix) -> bool {
    let is_sound = is_on_a_chip(chips, matrix);
    let key = |[chip, row, col]: [u16; 3]| u64::from(chip) << 32 | u64::from(row) << 16 | u64::from(col);
    let of_piece = |piece: &[[u16; 3]]| {
        let step = |(all, before): (bool, u64), &own| (all & is_sound(own) & (before < key(own)), key(own));
        piece[1..].iter().fold((is_sound(piece[0]), key(piece[0])), step).0
    };
    starts.par_windows(2).all(|ends| {
        let own = &pixels[ends[0] as usize..ends[1] as usize];
        // Each piece ends with the first pixel of the next.
        (0..own.len())
            .into_par_iter()
            .step_by(PIECE)
            .all(|first| of_piece(&own[first..own.len().min(first + PIECE + 1)]))
    })
}

/// Compact clusters as chip, row, column and pattern id, with the first `pattern_bytes` of `patterns`.
#[derive(Clone, Copy)]
pub struct Compact<'a> {
    pub clusters: &'a [[u16; 4]],
    pub patterns: &'a [u32],
    pub pattern_bytes: usize,
    pub dictionary: &'a Dictionary,
}

impl Compact<'_> {
    /// Packs them `into` the back ends' form, and tells whether they are sound and in order.
    pub fn pack(self, into: &mut [PackedCluster], starts: &[u32], chips: &Chips, matrix: Matrix) -> bool {
        let Compact { clusters, patterns, dictionary, .. } = self;
        let Some(pattern_starts) = self.pattern_starts() else { return false };
        let (is_sound, bytes) = (is_on_a_chip(chips, matrix), cast_slice(patterns));
        let pack_piece = |((into, piece), mut next): ((&mut [PackedCluster], &[[u16; 4]]), usize)| {
            into.iter_mut().zip(piece).all(|(own, &[chip, row, col, id])| {
                let Some(&Some(has_pattern)) = dictionary.has_pattern.get(usize::from(id)) else {
                    return false;
                };
                *own = packed([chip, row, col], id, if has_pattern { next as u32 } else { NONE });
                if has_pattern {
                    let Some((length, true)) = first_pattern(&bytes[next..]) else { return false };
                    next += length;
                }
                is_sound([chip, row, col]) && !reaches_off_chip(*own, &dictionary.shapes, patterns, matrix)
            })
        };
        are_in_order(clusters, starts, |before, own| before[0] <= own[0])
            && into.par_chunks_mut(PIECE).zip(clusters.par_chunks(PIECE)).zip(pattern_starts).all(pack_piece)
    }

    /// Where the patterns of each piece start, if the bytes are just enough. Only this walk cannot be shared out.
    fn pattern_starts(self) -> Option<Vec<usize>> {
        let has_pattern =
            |own: &&[u16; 4]| self.dictionary.has_pattern.get(usize::from(own[3])) == Some(&Some(true));
        let counts: Vec<usize> =
            self.clusters.par_chunks(PIECE).map(|piece| piece.iter().filter(has_pattern).count()).collect();
        let (bytes, mut next) = (&cast_slice::<u32, u8>(self.patterns)[..self.pattern_bytes], 0);
        let mut starts = Vec::new();
        for count in counts {
            starts.push(next);
            for _ in 0..count {
                let &[rows, columns] = bytes.get(next..)?.first_chunk()?;
                next += 2 + (usize::from(rows) * usize::from(columns)).div_ceil(8);
            }
        }
        (next == bytes.len()).then_some(starts)
    }
}
