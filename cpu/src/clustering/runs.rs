//! Labelling pixels by their runs, which lie side by side in a row and are about half as many.
//!
//! Where a run ends and what it touches cannot be foreseen, so no branch depends on either in the usual case.

use super::labels::Labels;
use itstrack_core::clustering::*;
use itstrack_core::data::NONE;
use std::hint::select_unpredictable as select;

/// The keys of a run's first and last pixel, the item after it, and its label.
#[derive(Clone, Copy)]
pub struct Run {
    first: u64,
    last: u64,
    end: u32,
    label: u32,
}

/// The runs that a search passes in one step.
const STEP: usize = 4;
/// Every list of runs ends with these, which come after any pixel and stop each search.
pub const ENDS: [Run; STEP] =
    [Run { first: u64::MAX - NEXT_ROF, last: u64::MAX - NEXT_ROF, end: 0, label: NONE }; STEP];

impl Run {
    /// Those of its two ends, scaled to its length.
    #[inline(always)]
    fn sums(self) -> PixelSums {
        let (first, length) = (sums_of_pixel(self.first), self.last - self.first + 1);
        let last = sums_of_pixel(self.last);
        PixelSums {
            rows: first.rows * length,
            columns: (first.columns + last.columns) / 2 * length,
            pixels: length as u32,
            right: last.right,
            ..first
        }
    }

    /// Whether a run that does not end before its first neighbour touches it from the row above.
    #[inline(always)]
    fn touches(self, above: &Run) -> bool {
        above.first + NEXT_ROW <= self.last + 1
    }

    /// How many of its pixels a run of the readout frame before has too.
    #[inline(always)]
    fn repeats(self, earlier: &Run) -> u32 {
        (self.last.min(earlier.last + NEXT_ROF) + 1).saturating_sub(self.first.max(earlier.first + NEXT_ROF))
            as u32
    }
}

/// Fills `runs` with those of the pixels that are not hot, unlabelled.
pub fn find_runs(rof: u32, first_item: usize, pixels: &[[u16; 3]], mask: &[u32], runs: &mut Vec<Run>) {
    runs.resize(pixels.len(), ENDS[0]);
    let (mut count, mut first, mut next) = (0, 0, u64::MAX);
    for (end, pixel) in (first_item as u32 + 1..).zip(pixels) {
        let [chip, row, col] = pixel.map(u32::from);
        if !is_hot(mask, chip, row, col) {
            let last = pixel_key(rof, chip, row, col);
            count += usize::from(last != next);
            first = select(last != next, last, first);
            (runs[count - 1], next) = (Run { first, last, end, label: NONE }, last + 1);
        }
    }
    runs.truncate(count);
    runs.extend(ENDS);
}

/// The first run from `place` on that is not `passed`; no later one is.
#[inline(always)]
fn first_not(runs: &[Run], mut place: usize, passed: impl Fn(&Run) -> bool) -> usize {
    loop {
        let more: usize = runs[place..place + STEP].iter().map(|run| usize::from(passed(run))).sum();
        place += more;
        if more < STEP {
            return place;
        }
    }
}

impl Labels {
    /// Labels the runs of one readout frame, given those of the one that it continues.
    pub fn add_runs(&mut self, before: &[Run], now: &mut [Run]) {
        let runs = now.len() - ENDS.len();
        let (mut unused, mut above, mut earlier) = (self.open(runs), 0, 0);
        for nth in 0..runs {
            let own = now[nth];
            above = first_not(now, above, |other| other.last < first_neighbour(own.first));
            earlier = first_not(before, earlier, |other| other.last + NEXT_ROF < own.first);
            let mut repeats = own.repeats(&before[earlier]);
            let of_above = select(own.touches(&now[above]), now[above].label, NONE);
            let of_earlier = select(repeats > 0, before[earlier].label, NONE);
            let mut label = of_above.min(of_earlier);
            let joins_two = (of_above != of_earlier) & (of_above.max(of_earlier) != NONE);
            if joins_two | own.touches(&now[above + 1]) | (own.repeats(&before[earlier + 1]) > 0) {
                let earlier = || before[earlier..].iter().take_while(|other| own.repeats(other) > 0);
                repeats = earlier().map(|other| own.repeats(other)).sum();
                let touched = now[above..].iter().take_while(|other| own.touches(other)).chain(earlier());
                label = touched.fold(NONE, |label, other| self.unite(label, other.label));
            }
            now[nth].label = label.min(unused);
            unused += u32::from(label == NONE);
            let sums = PixelSums { repeats, ..own.sums() };
            self.add(now[nth].label, sums, own.end - sums.pixels..own.end);
        }
        self.close(unused);
    }
}
