//! Time and memory by stage.

use itstrack_core::data::{Stage, StageCost, StageCosts};
use std::cell::Cell;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Instant;

/// Adds up what all threads spend on each stage.
pub struct StageTimer {
    started: Instant,
    nanoseconds: [AtomicU64; Stage::ALL.len()],
    bytes: [AtomicU64; Stage::ALL.len()],
}

impl StageTimer {
    pub fn start() -> Self {
        Self { started: Instant::now(), nanoseconds: Default::default(), bytes: Default::default() }
    }

    /// Runs `work`, which must stay on this thread, at the cost of `stage`.
    #[inline(always)]
    pub fn time<T>(&self, stage: Stage, work: impl FnOnce() -> T) -> T {
        let _watch = self.stopwatch(stage);
        work()
    }

    /// A stopwatch for this thread, which starts with `stage`.
    pub fn stopwatch(&self, stage: Stage) -> Stopwatch<'_> {
        Stopwatch { timer: self, running: Cell::new((stage, Instant::now())) }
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

/// One thread's time, as it goes into stages within stages. It stops when it is dropped.
pub struct Stopwatch<'a> {
    timer: &'a StageTimer,
    running: Cell<(Stage, Instant)>,
}

impl Stopwatch<'_> {
    /// Runs `work` at the cost of `stage` alone.
    pub fn during(&self, stage: Stage, work: impl FnOnce()) {
        let outer = self.turn_to(stage);
        work();
        self.turn_to(outer);
    }

    /// As [`StageTimer::holds`].
    pub fn holds<T>(&self, stage: Stage, buffer: &[T]) {
        self.timer.holds(stage, buffer);
    }

    fn turn_to(&self, stage: Stage) -> Stage {
        let now = Instant::now();
        let (last, since) = self.running.replace((stage, now));
        self.timer.nanoseconds[last as usize].fetch_add((now - since).as_nanos() as u64, Relaxed);
        last
    }
}

impl Drop for Stopwatch<'_> {
    fn drop(&mut self) {
        self.turn_to(self.running.get().0);
    }
}
