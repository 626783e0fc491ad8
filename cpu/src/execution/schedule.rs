//! Which batches are worked on when.

use crate::execution::memory::{Budget, Reservation, likely_bytes};
use itstrack_core::data::Frame;
use itstrack_core::plan::Plan;
use rayon::Yield;
use std::cmp::Reverse;
use std::ops::Range;
use std::sync::Barrier;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

/// Sparse readout frames are put together until they have this many clusters, to fill the vector lanes.
const LEAST_BATCH: usize = 16384;
/// How long a thread with nothing to help with sleeps, before it asks for memory again.
const PAUSE: Duration = Duration::from_micros(50);

/// The batches of a time frame.
pub struct Schedule {
    /// Each with the bytes that it begins with. The densest come first, so that no thread is left with one at the end.
    queue: Vec<(Range<usize>, u64)>,
    /// For each readout frame, whether it shares no track with those before it.
    is_apart: Vec<bool>,
    budget: Budget,
}

impl Schedule {
    pub fn new(plan: &Plan, frame: Frame, is_apart: Vec<bool>) -> Self {
        let batches = frame.runs(0..is_apart.len(), LEAST_BATCH, |rof| is_apart[rof]);
        let mut queue: Vec<_> = batches.map(|rofs| (rofs.clone(), likely_bytes(plan, frame, rofs))).collect();
        queue.sort_by_key(|(rofs, _)| Reverse(frame.rows_of(rofs.clone()).len()));
        Self { queue, is_apart, budget: Budget::new(0) }
    }

    /// Replaces a batch by its runs of readout frames, and tells whether there are several.
    pub fn divide(&mut self, plan: &Plan, frame: Frame, batch: Range<usize>) -> bool {
        let runs: Vec<_> = frame.runs(batch.clone(), 0, |rof| self.is_apart[rof]).collect();
        let has_several = runs.len() > 1;
        if has_several {
            self.queue.retain(|(rofs, _)| *rofs != batch);
            self.queue.extend(runs.into_iter().map(|rofs| (rofs.clone(), likely_bytes(plan, frame, rofs))));
        }
        has_several
    }

    /// The most bytes that a batch begins with.
    pub fn largest(&self) -> u64 {
        self.queue.iter().map(|(_, bytes)| *bytes).max().unwrap_or(0)
    }

    /// Gives the batches `bytes` to share, which are no fewer than the largest's. Or gives each all of them in turn.
    pub fn allow(&mut self, bytes: u64, in_turn: bool) {
        self.budget = Budget::new(bytes);
        if in_turn {
            self.queue.iter_mut().for_each(|(_, own)| *own = bytes);
        }
    }

    /// Does `work` on each batch, on all threads. A thread helps with the batches that have been begun before
    /// it begins another, so that the serial steps of a dense one fall while there is other work to fill them.
    pub fn work_through<R: Send>(&self, work: impl Fn(Range<usize>, &Reservation) -> R + Sync) -> Vec<R> {
        let next = AtomicUsize::new(0);
        let help = || while rayon::yield_now() == Some(Yield::Executed) {};
        let work_on_next = || {
            help();
            let (rofs, bytes) = self.queue.get(next.fetch_add(1, Relaxed))?;
            loop {
                if let Some(reservation) = self.budget.reservation(*bytes) {
                    return Some(work(rofs.clone(), &reservation));
                }
                std::thread::sleep(PAUSE);
                help();
            }
        };
        // A thread that came here from within a piece of another's batch would wait for that batch's memory,
        // and the batch for its piece. So no batch begins before all threads are here.
        let start = Barrier::new(rayon::current_num_threads());
        let work_to_the_end = |_: rayon::BroadcastContext| {
            start.wait();
            std::iter::from_fn(work_on_next).collect::<Vec<R>>()
        };
        rayon::broadcast(work_to_the_end).into_iter().flatten().collect()
    }
}
