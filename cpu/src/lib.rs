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
use itstrack_core::data::Frame;
use itstrack_core::observer::Observer;
use itstrack_core::plan::{Plan, Step};
use itstrack_output::Output;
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
        let mut schedule = Schedule::new(plan, frame);
        let (mut largest, mut in_turn) = (schedule.largest(), false);
        let thread_bytes = Finder::bytes(plan.layers.len()) as u64;
        let beam_bytes = if plan.beam.is_none() { memory::beam_bytes(frame) } else { 0 };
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
            let short = match pool.install(|| self.attempt(plan, frame, observer, &schedule)) {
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

    /// Fails with the batches that have lacked memory.
    fn attempt(
        &self,
        plan: &Plan,
        frame: Frame,
        observer: Option<&dyn Observer>,
        schedule: &Schedule,
    ) -> Result<Output, Vec<(Range<usize>, Shortage)>> {
        let timer = StageTimer::start();
        let configs: Vec<_> = plan.configs().collect();
        let mut job = Job {
            plan,
            configs: &configs,
            frame,
            observer,
            beam: plan.beam.unwrap_or_default(),
            timer: &timer,
            vectors: self.vectors,
        };
        let (mut beam_lines, mut beam_work) = (0, 0);
        if plan.steps().any(|step| step == Step::Beam) {
            match beam::estimate(job, schedule) {
                Ok((beam, work)) => (job.beam, beam_lines, beam_work) = ([beam.x, beam.y], beam.lines, work),
                Err(truncations) => return Ok(Output::truncated(truncations)),
            }
        }

        let (mut done, mut truncations, mut short) = (Vec::new(), Vec::new(), Vec::new());
        for (rofs, outcome) in schedule
            .work_through(|rofs, reservation| (rofs.clone(), batch::reconstruct(job, rofs, reservation)))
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
        (summary.beam, summary.beam_lines) = (job.beam, beam_lines.into());
        summary.most_work = summary.most_work.max(beam_work);
        Ok(Output { costs: timer.finish(), ..output })
    }
}
