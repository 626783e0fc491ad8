//! Hot pixels: those that fire more often than the particles on their chip can explain.

use crate::geometry::calibration::HotPixel;
use crate::geometry::chips::Chips;
use rayon::prelude::*;

/// A pixel is not called hot for fewer separate pulses, however quiet its chip is.
pub const MIN_PULSES: u64 = 3;
/// The number of sound pixels that may be expected to be called hot.
const FALSE_PIXELS: f64 = 0.01;
/// A chip's own occupancy counts up to this many times its layer's, so that one that is all on does not pass.
const MAX_OCCUPANCY_RATIO: f64 = 10.0;
/// Beyond this many different pixels, the half that has fired least is forgotten.
const MAX_KEPT: usize = 1 << 23;

/// In how many readout frames each pixel has fired, by rising pixel.
#[derive(Default)]
pub struct Firings(Vec<(HotPixel, u64)>);

impl Firings {
    /// Adds one input's pixels, each with its readout frame, in any order.
    pub fn add(&mut self, mut fired: Vec<(HotPixel, i64)>) {
        let key = |pixel: &HotPixel| {
            u64::from(pixel.chip) << 32 | u64::from(pixel.row) << 16 | u64::from(pixel.col)
        };
        fired.par_sort_unstable_by_key(|(pixel, rof)| (key(pixel), *rof));
        fired.dedup();
        self.0.extend(fired.chunk_by(|a, b| a.0 == b.0).map(|same| (same[0].0, same.len() as u64)));
        self.0.par_sort_by_key(|(pixel, _)| key(pixel));
        self.0.dedup_by(|later, first| {
            let is_same = later.0 == first.0;
            first.1 += if is_same { later.1 } else { 0 };
            is_same
        });
        self.forget_beyond(MAX_KEPT);
    }

    /// Counts can only come out too low, so this never makes a pixel hot.
    fn forget_beyond(&mut self, most: usize) {
        if self.0.len() > most {
            let mut counts: Vec<u64> = self.0.iter().map(|&(_, count)| count).collect();
            let median = *counts.select_nth_unstable(self.0.len() / 2).1;
            self.0.retain(|&(_, count)| count > median);
        }
    }

    /// The hot ones, with their counts. `occupancies` are the times that a pixel of each chip has fired on average,
    /// `pulse_rofs` the most readout frames in which one hit is seen, and `of_chip` a chip's pixels.
    pub fn hot(
        &self,
        chips: &Chips,
        occupancies: &[f64],
        pulse_rofs: u64,
        of_chip: f64,
    ) -> Vec<(HotPixel, u64)> {
        let mut layers = [(0.0, 0.0); 1 << u8::BITS];
        for (chip, occupancy) in chips.all().iter().zip(occupancies) {
            let (sum, count) = &mut layers[usize::from(chip.layer)];
            (*sum, *count) = (*sum + occupancy, *count + 1.0);
        }
        let least = (FALSE_PIXELS / (of_chip * chips.len() as f64)).ln();
        let is_hot = |&&(pixel, count): &&(HotPixel, u64)| {
            let pulses = count.div_ceil(pulse_rofs);
            let chip = chips.index_of(pixel.chip.into()).filter(|_| pulses >= MIN_PULSES);
            chip.is_some_and(|chip| {
                let (sum, count) = layers[usize::from(chips.all()[chip].layer)];
                log_poisson_tail(pulses as f64, occupancies[chip].min(MAX_OCCUPANCY_RATIO * sum / count))
                    < least
            })
        };
        self.0.iter().filter(is_hot).copied().collect()
    }
}

/// Chernoff's upper bound on the logarithm of the probability of `count` or more.
fn log_poisson_tail(count: f64, mean: f64) -> f64 {
    if count <= mean { 0.0 } else { count - mean - count * (count / mean).ln() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pixel_counts_once_in_a_readout_frame_and_the_busiest_outlast_the_forgetting() {
        let pixel = |col| HotPixel { chip: 3, row: 7, col };
        let mut firings = Firings::default();
        for input in 0..3 {
            let once = (1..40).map(|col| (pixel(100 * input + col), 0));
            firings.add(once.chain([0, 1, 1].map(|rof| (pixel(0), rof))).collect());
            firings.forget_beyond(50);
        }
        assert_eq!((firings.0[0], firings.0.len()), ((pixel(0), 6), 40));
    }
}
