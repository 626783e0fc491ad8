//! The [work](itstrack_core::index::work) that each readout frame of a batch has taken.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

/// A thread tells the others of its work once there is this much of it.
const MOST_PENDING: u64 = 1 << 16;

/// A sum for each readout frame, which all threads add to.
#[derive(Default)]
pub struct WorkTotals {
    spent: Vec<AtomicU64>,
    limit: u64,
    any_is_over: AtomicBool,
}

impl WorkTotals {
    pub fn new(rofs: usize, limit: u64) -> Self {
        Self { spent: (0..rofs).map(|_| AtomicU64::new(0)).collect(), limit, any_is_over: false.into() }
    }

    pub fn charge(&self, rof: u32, work: u64) {
        if self.spent[rof as usize].fetch_add(work, Relaxed).saturating_add(work) > self.limit {
            self.any_is_over.store(true, Relaxed);
        }
    }

    pub fn all_are_open(&self) -> bool {
        !self.any_is_over.load(Relaxed)
    }

    pub fn is_open(&self, rof: u32) -> bool {
        self.spent[rof as usize].load(Relaxed) <= self.limit
    }

    /// The readout frames that are past the limit.
    pub fn over_limit(&self) -> impl Iterator<Item = u32> {
        (0..self.spent.len() as u32).filter(|&rof| !self.is_open(rof))
    }

    pub fn most(&self) -> u64 {
        self.spent.iter().map(|spent| spent.load(Relaxed)).max().unwrap_or(0)
    }

    pub fn counter(&self) -> WorkCounter<'_> {
        self.weighted_counter(1)
    }

    /// A counter whose work counts `weight` times. The batch must have a readout frame.
    pub fn weighted_counter(&self, weight: u32) -> WorkCounter<'_> {
        WorkCounter { totals: self, weight: weight.into(), seed_rof: 0, pending: 0, is_open: self.is_open(0) }
    }
}

/// What one thread has done for one readout frame, and not yet charged.
pub struct WorkCounter<'a> {
    totals: &'a WorkTotals,
    weight: u64,
    seed_rof: u32,
    pending: u64,
    is_open: bool,
}

impl WorkCounter<'_> {
    /// Turns to `seed_rof`, and tells whether that may still be worked for.
    #[inline(always)]
    pub fn admits(&mut self, seed_rof: u32) -> bool {
        if seed_rof != self.seed_rof || self.pending > MOST_PENDING {
            self.turn_to(seed_rof);
        }
        self.is_open
    }

    #[inline(always)]
    pub fn add(&mut self, work: u64) {
        self.pending += work;
    }

    /// Charges what is pending.
    pub fn flush(&mut self) {
        self.turn_to(self.seed_rof);
    }

    fn turn_to(&mut self, seed_rof: u32) {
        if self.pending > 0 {
            self.totals.charge(self.seed_rof, std::mem::take(&mut self.pending) * self.weight);
        }
        (self.seed_rof, self.is_open) = (seed_rof, self.totals.is_open(seed_rof));
    }
}

impl Drop for WorkCounter<'_> {
    fn drop(&mut self) {
        self.flush();
    }
}
