//! Which batches are worked on when.

use crate::memory::{Budget, Lease, likely_bytes};
use itstrack_core::frame::Frame;
use itstrack_core::plan::Plan;
use rayon::Yield;
use std::cmp::Reverse;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

/// Sparse readout frames are put together until they have this many clusters, to fill the vector lanes.
const LEAST_BATCH: usize = 8192;
/// How long a thread with nothing to help with sleeps, before it asks for memory again.
const PAUSE: Duration = Duration::from_micros(50);

/// The batches of a time frame.
pub struct Schedule {
    /// Each with the bytes that it begins with. The densest come first, so that no thread is left with one at the end.
    queue: Vec<(Range<usize>, u64)>,
    budget: Budget,
}

impl Schedule {
    pub fn new(plan: &Plan, frame: Frame) -> Self {
        let batches = frame.runs(plan.delta_rof, LEAST_BATCH);
        let mut queue: Vec<_> = batches.map(|rofs| (rofs.clone(), likely_bytes(plan, frame, rofs))).collect();
        queue.sort_by_key(|(rofs, _)| Reverse(frame.rows_of(rofs.clone()).len()));
        Self { queue, budget: Budget::new(0) }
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
    pub fn work_through<R: Send>(&self, work: impl Fn(Range<usize>, &Lease) -> R + Sync) -> Vec<R> {
        let next = AtomicUsize::new(0);
        let help = || while rayon::yield_now() == Some(Yield::Executed) {};
        let work_on_next = || {
            help();
            let (rofs, bytes) = self.queue.get(next.fetch_add(1, Relaxed))?;
            loop {
                if let Some(lease) = self.budget.lease(*bytes) {
                    return Some(work(rofs.clone(), &lease));
                }
                std::thread::sleep(PAUSE);
                help();
            }
        };
        rayon::broadcast(|_| std::iter::from_fn(work_on_next).collect::<Vec<R>>())
            .into_iter()
            .flatten()
            .collect()
    }
}
