//! The [work](itstrack_core::work) that each readout frame of a batch has taken.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// A thread tells the others of its work once there is this much of it.
const MOST_OWED: u64 = 1 << 16;

/// A sum for each readout frame, which all threads add to.
pub struct Accounts {
    spent: Vec<AtomicU64>,
    limit: u64,
}

impl Accounts {
    pub fn new(rofs: usize, limit: u64) -> Self {
        Self { spent: (0..rofs).map(|_| AtomicU64::new(0)).collect(), limit }
    }

    pub fn charge(&self, rof: u32, work: u64) {
        self.spent[rof as usize].fetch_add(work, Relaxed);
    }

    pub fn is_open(&self, rof: u32) -> bool {
        self.spent[rof as usize].load(Relaxed) <= self.limit
    }

    /// The readout frames that are past the limit.
    pub fn overdrawn(&self) -> impl Iterator<Item = u32> {
        (0..self.spent.len() as u32).filter(|&rof| !self.is_open(rof))
    }

    pub fn most(&self) -> u64 {
        self.spent.iter().map(|spent| spent.load(Relaxed)).max().unwrap_or(0)
    }

    pub fn tab(&self) -> Tab<'_> {
        self.tab_weighing(1)
    }

    /// A tab whose work counts `weight` times. The batch must have a readout frame.
    pub fn tab_weighing(&self, weight: u32) -> Tab<'_> {
        Tab { accounts: self, weight: weight.into(), home: 0, owed: 0, is_open: self.is_open(0) }
    }
}

/// What one thread has done for one readout frame, and not yet charged.
pub struct Tab<'a> {
    accounts: &'a Accounts,
    weight: u64,
    home: u32,
    owed: u64,
    is_open: bool,
}

impl Tab<'_> {
    /// Turns to `home`, and tells whether that may still be worked for.
    #[inline(always)]
    pub fn admits(&mut self, home: u32) -> bool {
        if home != self.home || self.owed > MOST_OWED {
            self.turn_to(home);
        }
        self.is_open
    }

    #[inline(always)]
    pub fn add(&mut self, work: u64) {
        self.owed += work;
    }

    /// Charges what is owed, and tells whether the same readout frame may still be worked for.
    pub fn settle(&mut self) -> bool {
        self.turn_to(self.home);
        self.is_open
    }

    fn turn_to(&mut self, home: u32) {
        if self.owed > 0 {
            self.accounts.charge(self.home, std::mem::take(&mut self.owed) * self.weight);
        }
        (self.home, self.is_open) = (home, self.accounts.is_open(home));
    }
}

impl Drop for Tab<'_> {
    fn drop(&mut self) {
        self.settle();
    }
}
