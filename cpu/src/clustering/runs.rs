//! Labelling pixels by their runs, which lie side by side in a row and are about half as many.
//!
//! Where a run ends and what it touches cannot be foreseen, so no branch depends on either in the usual case.

use super::labels::{Labels, Piece};
use itstrack_core::clustering::*;
use itstrack_core::data::{NONE, PIXEL_PARTS};
use std::hint::select_unpredictable as select;

/// The keys of a run's first and last pixel, without their readout frame; its first item; and its label.
#[derive(Clone, Copy)]
pub struct Run {
    first: u64,
    last: u64,
    item: u32,
    label: u32,
}

/// The runs that a search passes in one step.
const STEP: usize = 4;
/// Every list of runs ends with these, which come after any pixel and stop each search.
pub const ENDS: [Run; STEP + 1] = [Run { first: NEXT_ROF, last: NEXT_ROF, item: 0, label: NONE }; STEP + 1];

#[inline(always)]
fn key_of(&[chip, row, col]: &[u16; 3]) -> u64 {
    pixel_key(0, chip.into(), row.into(), col.into())
}

impl Run {
    #[inline(always)]
    fn piece(self, rof: u32, repeats: u32) -> Piece {
        let (row, left, length) =
            (pixel_row(self.first), pixel_col(self.first), (self.last - self.first) as u32 + 1);
        let right = left + length - 1;
        Piece {
            sums: [row * length * PIXEL_PARTS, (left + right) * length * (PIXEL_PARTS / 2)].map(u64::from),
            counts: [length, repeats],
            edges: Piece::edges(row, row, left, right),
            first: self.item,
            last_rof: rof,
        }
    }

    /// Whether a run that does not end before its first neighbour touches it from the row above.
    #[inline(always)]
    fn touches(self, above: &Run) -> bool {
        above.first + NEXT_ROW <= self.last + 1
    }

    /// Whether a run of the readout frame before, which does not end before it, has any of its pixels.
    #[inline(always)]
    fn repeats(self, earlier: &Run) -> bool {
        earlier.first <= self.last
    }

    /// How many it has, if any.
    #[inline(always)]
    fn shared_with(self, earlier: &Run) -> u32 {
        (self.last.min(earlier.last) + 1).wrapping_sub(self.first.max(earlier.first)) as u32
    }
}

/// Fills `runs` with those of the pixels that are not hot, unlabelled. `starts` is room to work in.
pub fn find_runs(
    first_item: usize,
    pixels: &[[u16; 3]],
    mask: &[u32],
    starts: &mut Vec<u32>,
    runs: &mut Vec<Run>,
) {
    starts.resize(starts.len().max(pixels.len() + 1), 0);
    let (mut count, mut next) = (0, u64::MAX);
    for (place, key) in (0..).zip(pixels.iter().map(key_of)) {
        starts[count] = place;
        (count, next) = (count + usize::from(key != next), key + 1);
    }
    starts[count] = pixels.len() as u32;

    let run = |start: u32, length: u32| {
        let first = key_of(&pixels[start as usize]);
        Run { first, last: first + u64::from(length) - 1, item: first_item as u32 + start, label: NONE }
    };
    runs.clear();
    runs.extend(starts[..=count].windows(2).map(|ends| run(ends[0], ends[1] - ends[0])));
    leave_out_hot_pixels(runs, mask);
    runs.extend(ENDS);
}

fn leave_out_hot_pixels(runs: &mut Vec<Run>, mask: &[u32]) {
    let is_masked = |key: u64| is_hot(mask, pixel_chip(key), pixel_row(key), pixel_col(key));
    let has_hot = |run: &Run| {
        let chip = pixel_chip(run.first) as usize;
        mask[chip] < mask[chip + 1] && (run.first..=run.last).any(is_masked)
    };
    let Some(first) = runs.iter().position(has_hot) else { return };
    for part in runs.split_off(first).split_inclusive(has_hot) {
        let Some((run, clean)) = part.split_last() else { continue };
        runs.extend_from_slice(clean);
        for (item, key) in (run.item..).zip(run.first..=run.last).filter(|&(_, key)| !is_masked(key)) {
            match runs.last_mut().filter(|before| before.last + 1 == key) {
                Some(before) => before.last = key,
                None => runs.push(Run { first: key, last: key, item, label: NONE }),
            }
        }
    }
}

/// The first two runs from `place` on that are not `passed`, and their place. No later one is passed.
#[inline(always)]
fn first_not(runs: &[Run], mut place: usize, passed: impl Fn(&Run) -> bool) -> (usize, &Run, &Run) {
    loop {
        let near: &[Run; STEP + 1] = runs[place..].first_chunk().expect("the ends stop the search");
        let more: usize = near[..STEP].iter().map(|run| usize::from(passed(run))).sum();
        place += more;
        if more < STEP {
            return (place, &near[more], &near[more + 1]);
        }
    }
}

impl Labels {
    /// Labels the runs of one readout frame, given those of the one that it continues.
    pub fn add_runs(&mut self, rof: u32, before: &[Run], now: &mut [Run]) {
        let runs = now.len() - ENDS.len();
        let (mut unused, mut from_above, mut from_earlier) = (self.open(runs), 0, 0);
        for nth in 0..runs {
            let own = now[nth];
            let (above, next_above, earlier, next_earlier);
            (from_above, above, next_above) =
                first_not(now, from_above, |other| other.last < first_neighbour(own.first));
            (from_earlier, earlier, next_earlier) =
                first_not(before, from_earlier, |other| other.last < own.first);
            let mut repeats = select(own.repeats(earlier), own.shared_with(earlier), 0);
            let of_above = select(own.touches(above), above.label, NONE);
            let of_earlier = select(own.repeats(earlier), earlier.label, NONE);
            let mut label = of_above.min(of_earlier);
            let joins_two = (of_above != of_earlier) & (of_above.max(of_earlier) != NONE);
            if joins_two | own.touches(next_above) | own.repeats(next_earlier) {
                (label, repeats) = self.unite_all(own, &now[from_above..], &before[from_earlier..]);
            }
            let own_label = label.min(unused);
            unused += u32::from(label == NONE);
            now[nth].label = own_label;
            self.add(own_label, own.piece(rof, repeats));
        }
        self.close(
            unused,
            now[..runs].iter().map(|run| (run.item..run.item + (run.last - run.first) as u32 + 1, run.label)),
        );
    }

    /// The label and the repeats of a run that joins several of those from `above` and from `earlier` on.
    #[cold]
    fn unite_all(&mut self, own: Run, above: &[Run], earlier: &[Run]) -> (u32, u32) {
        let earlier = || earlier.iter().take_while(|other| own.repeats(other));
        let touched = above.iter().take_while(|other| own.touches(other)).chain(earlier());
        (
            touched.fold(NONE, |label, other| self.unite(label, other.label)),
            earlier().map(|other| own.shared_with(other)).sum(),
        )
    }
}
