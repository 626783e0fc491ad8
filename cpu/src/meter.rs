//! Time and memory by stage.

use itstrack_core::frame::{Stage, StageCost, StageCosts};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Instant;

/// Adds up what all threads spend on each stage.
pub struct Meter {
    started: Instant,
    nanoseconds: [AtomicU64; Stage::ALL.len()],
    bytes: [AtomicU64; Stage::ALL.len()],
}

impl Meter {
    pub fn start() -> Self {
        Self { started: Instant::now(), nanoseconds: Default::default(), bytes: Default::default() }
    }

    /// Runs `work`, which must stay on this thread, at the cost of `stage`.
    #[inline(always)]
    pub fn time<T>(&self, stage: Stage, work: impl FnOnce() -> T) -> T {
        let started = Instant::now();
        let result = work();
        self.nanoseconds[stage as usize].fetch_add(started.elapsed().as_nanos() as u64, Relaxed);
        result
    }

    /// Notes a buffer that `stage` has filled.
    pub fn holds<T>(&self, stage: Stage, buffer: &[T]) {
        self.holds_bytes(stage, size_of_val(buffer));
    }

    /// The same, by its size.
    pub fn holds_bytes(&self, stage: Stage, bytes: usize) {
        let (largest, bytes) = (&self.bytes[stage as usize], bytes as u64);
        if bytes > largest.load(Relaxed) {
            largest.fetch_max(bytes, Relaxed);
        }
    }

    /// Stages overlap on several threads, so each gets its share of the elapsed time.
    pub fn finish(&self) -> StageCosts {
        let busy = self.nanoseconds.each_ref().map(|total| total.load(Relaxed) as f64);
        let scale = self.started.elapsed().as_secs_f64() * 1e3 / busy.iter().sum::<f64>().max(1.0);
        std::array::from_fn(|stage| StageCost {
            milliseconds: busy[stage] * scale,
            bytes: self.bytes[stage].load(Relaxed),
        })
    }
}
