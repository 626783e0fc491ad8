//! Runs of pixels side by side in a row.

use itstrack_core::clustering::{PixelSums, is_hot, joined_sums, pixel_key, sums_of_pixel};
use itstrack_core::data::NONE;

/// The keys of a run's first and last pixel, and the item after it.
#[derive(Clone, Copy, Default)]
pub struct Run {
    pub first: u64,
    pub last: u64,
    pub end: u32,
}

impl Run {
    /// Those of its two ends, scaled to its length.
    #[inline(always)]
    pub fn sums(self) -> PixelSums {
        let ends = joined_sums(sums_of_pixel(self.first), sums_of_pixel(self.last));
        let length = self.last - self.first + 1;
        PixelSums {
            rows: ends.rows / 2 * length,
            columns: ends.columns / 2 * length,
            pixels: length as u32,
            ..ends
        }
    }
}

/// Fills `runs` with those of the pixels that are not hot, unlabelled. Where one ends cannot be foreseen, so no
/// branch depends on it.
pub fn find_runs(rof: u32, first_item: usize, pixels: &[[u16; 3]], mask: &[u32], runs: &mut Vec<(Run, u32)>) {
    runs.resize(pixels.len(), (Run::default(), NONE));
    let (mut count, mut first, mut next) = (0, 0, u64::MAX);
    for (end, pixel) in (first_item as u32 + 1..).zip(pixels) {
        let [chip, row, col] = pixel.map(u32::from);
        if !is_hot(mask, chip, row, col) {
            let last = pixel_key(rof, chip, row, col);
            count += usize::from(last != next);
            first = std::hint::select_unpredictable(last != next, last, first);
            (runs[count - 1].0, next) = (Run { first, last, end }, last + 1);
        }
    }
    runs.truncate(count);
}

/// How many runs at the start are `passed`; no later one is. Mostly they are few, and are counted without a branch.
#[inline(always)]
pub fn count_while(runs: &[(Run, u32)], passed: impl Fn(&Run) -> bool) -> usize {
    let mut count = 0;
    while let Some(four) = runs[count..].first_chunk::<4>() {
        let more: usize = four.iter().map(|(run, _)| usize::from(passed(run))).sum();
        count += more;
        if more < 4 {
            return count;
        }
    }
    count + runs[count..].iter().take_while(|(run, _)| passed(run)).count()
}
