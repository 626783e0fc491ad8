//! The CPU pipeline. Internal to `itstrack`: nothing here is a stable API.
//!
//! Readout frames that no track can join are reconstructed apart, each from start to end while it is in
//! the cache. The work within a dense one is shared between threads too.

#![deny(unsafe_code)]

mod batch;
mod clustering;
mod execution;
mod finding;
mod fitting;
mod index;
mod overlaps;
mod prescan;
mod secondary;
mod vertexing;

use batch::Retry;
pub use clustering::{after_clustering, clusters_of_items, make_clusters, merged_rofs};
use execution::job::Job;
use execution::memory;
pub use execution::memory::Shortage;
use execution::schedule::Schedule;
use execution::timer::StageTimer;
pub use execution::vectors::Vectors;
use finding::{candidates, finder::Finder};
use index::moved::MovedColumns;
use itstrack_core::data::{Frame, Truncation};
use itstrack_core::index::may_spill;
use itstrack_core::observer::Observer;
use itstrack_core::plan::Plan;
use itstrack_core::vertexing::Beam;
use itstrack_output::Output;
use prescan::{Stretches, prescan_bytes};
use std::ops::Range;
use vertexing::beam;

/// Threads that reconstruct time frames.
#[derive(Debug)]
pub struct Pipeline {
    pool: rayon::ThreadPool,
    vectors: Vectors,
}

impl Pipeline {
    /// Starts `threads` threads, or one for each core if that is 0.
    pub fn new(threads: usize) -> Result<Self, rayon::ThreadPoolBuildError> {
        Ok(Self {
            pool: rayon::ThreadPoolBuilder::new().num_threads(threads).build()?,
            vectors: Vectors::widest(),
        })
    }

    /// The same threads, with other vector instructions than the widest.
    pub fn with_vectors(self, vectors: Vectors) -> Self {
        Self { vectors, ..self }
    }

    /// Finds and fits the vertices and tracks of a time frame, within `max_bytes` of working memory.
    pub fn reconstruct(&self, plan: &Plan, frame: Frame, max_bytes: u64) -> Result<Output, Shortage> {
        self.reconstruct_observed(plan, frame, max_bytes, None)
    }

    /// The same, showing `observer` the items of each stage.
    pub fn reconstruct_observed(
        &self,
        plan: &Plan,
        frame: Frame,
        max_bytes: u64,
        observer: Option<&dyn Observer>,
    ) -> Result<Output, Shortage> {
        if frame.readout.is_some() {
            let rest = |frame: Frame| self.reconstruct_observed(plan, frame, max_bytes, observer);
            return after_clustering(&self.pool, plan, frame, rest);
        }
        if !frame.movements.is_empty() {
            let bytes = MovedColumns::bytes(frame);
            // With too little for them, it goes on to find what the rest needs.
            let (moved, rest) =
                (self.pool.install(|| MovedColumns::of(frame)), max_bytes.saturating_sub(bytes));
            let outcome = self.reconstruct_observed(plan, moved.in_place_of(frame), rest, observer);
            return outcome.map_err(|shortage| Shortage { needed: shortage.needed + bytes });
        }
        let (timer, configs) = (StageTimer::start(), plan.configs().collect::<Vec<_>>());
        let (beam, vectors) = (plan.beam.unwrap_or_default(), self.vectors);
        let job =
            Job { plan, configs: &configs, frame, observer, beam, prescan: None, timer: &timer, vectors };
        let is_apart = (0..frame.rof_numbers.len()).map(|rof| frame.is_apart(rof, plan.setup.delta_rof));
        let output = match self.in_batches(job, is_apart.collect(), None, max_bytes) {
            Err(as_one) if may_spill(plan.setup) => self
                .after_prescan(job, max_bytes)
                .map_err(|shortage| Shortage { needed: shortage.needed.min(as_one.needed) })?,
            outcome => outcome?,
        };
        Ok(Output { costs: timer.finish(), ..output })
    }

    /// Works in batches that begin where no collision spills, which takes a [scan](prescan) beforehand.
    fn after_prescan(&self, job: Job, max_bytes: u64) -> Result<Output, Shortage> {
        let Job { plan, frame, .. } = job;
        let (stretches, kept) = (Stretches::new(plan, frame), prescan_bytes(frame));
        let beside = kept + memory::beam_bytes(plan, frame);
        let needed = beside + stretches.least_bytes(frame) + Finder::bytes(plan.layers.len()) as u64;
        if needed > max_bytes {
            return Err(Shortage { needed });
        }
        self.pool.broadcast(|_| candidates::free_buffers());
        let scan = || {
            let mut schedule = Schedule::new(plan, frame, stretches.may_begin.clone());
            schedule.allow((max_bytes - beside).max(schedule.largest()), false);
            let beam = beam::find(job, &schedule)?;
            Ok((beam, stretches.scan(Job { beam: [beam.0.x, beam.0.y], ..job }, max_bytes - beside)?))
        };
        let scanned: Result<_, Vec<Truncation>> = self.pool.install(scan);
        match scanned {
            Ok((beam, (prescan, is_apart))) => self
                .in_batches(Job { prescan: Some(&prescan), ..job }, is_apart, Some(beam), max_bytes - kept)
                .map_err(|shortage| Shortage { needed: shortage.needed + kept }),
            Err(truncations) => Ok(Output::truncated(truncations)),
        }
    }

    /// Works in batches that begin where a readout frame `is_apart`. The `beam` is found unless it has been.
    fn in_batches(
        &self,
        job: Job,
        is_apart: Vec<bool>,
        beam: Option<(Beam, u64)>,
        max_bytes: u64,
    ) -> Result<Output, Shortage> {
        let Job { plan, frame, observer, .. } = job;
        let mut schedule = Schedule::new(plan, frame, is_apart);
        let (mut largest, mut in_turn) = (schedule.largest(), false);
        let (thread_bytes, beam_bytes) =
            (Finder::bytes(plan.layers.len()) as u64, memory::beam_bytes(plan, frame));
        loop {
            let needed = beam_bytes + largest + thread_bytes;
            let spare = max_bytes.checked_sub(needed).ok_or(Shortage { needed })?;
            let wanted = (1 + spare / thread_bytes).min(self.pool.current_num_threads() as u64);
            let fewer = (wanted < self.pool.current_num_threads() as u64)
                .then(|| rayon::ThreadPoolBuilder::new().num_threads(wanted as usize).build())
                .transpose()
                .map_err(|_| Shortage {
                    needed: needed + self.pool.current_num_threads() as u64 * thread_bytes,
                })?;
            if fewer.is_some() {
                // What the idle threads have kept is not in the count.
                self.pool.broadcast(|_| candidates::free_buffers());
            }
            schedule.allow(max_bytes - beam_bytes - wanted * thread_bytes, in_turn);
            let pool = fewer.as_ref().unwrap_or(&self.pool);
            let short = match pool.install(|| attempt(job, beam, &schedule)) {
                Ok(output) => return Ok(output),
                Err(short) => short,
            };
            for (batch, shortage) in short {
                if !schedule.divide(plan, frame, batch) {
                    largest = largest.max(shortage.needed);
                }
            }
            in_turn = true;
            observer.inspect(|observer| observer.forget());
        }
    }
}

/// Fails with the batches that have lacked memory.
fn attempt(
    job: Job,
    beam: Option<(Beam, u64)>,
    schedule: &Schedule,
) -> Result<Output, Vec<(Range<usize>, Shortage)>> {
    let (beam, beam_work) = match beam.map_or_else(|| beam::find(job, schedule), Ok) {
        Ok(found) => found,
        Err(truncations) => return Ok(Output::truncated(truncations)),
    };
    let job = Job { beam: [beam.x, beam.y], ..job };
    let (mut done, mut truncations, mut short) = (Vec::new(), Vec::new(), Vec::new());
    for (rofs, outcome) in
        schedule.work_through(|rofs, reservation| (rofs.clone(), batch::reconstruct(job, rofs, reservation)))
    {
        match outcome {
            Ok(batch) => done.push(batch),
            Err(Retry::Work(own)) => truncations.extend(own),
            Err(Retry::Memory(shortage)) => short.push((rofs, shortage)),
        }
    }
    if !truncations.is_empty() {
        return Ok(Output::truncated(truncations));
    }
    if !short.is_empty() {
        return Err(short);
    }
    done.sort_by_key(|batch| batch.first_rof);
    let mut output = Output::join(done);
    let summary = &mut output.summary;
    (summary.beam, summary.beam_lines) = (job.beam, beam.lines.into());
    summary.most_work = summary.most_work.max(beam_work);
    Ok(output)
}
