//! The CPU pipeline. Internal to `itstrack`: nothing here is a stable API.
//!
//! Readout frames that no track can join are reconstructed apart, each from start to end while it is in
//! the cache. The work within a dense one is shared between threads too.

#![deny(unsafe_code)]

mod automaton;
mod batch;
mod beam;
mod candidates;
mod finder;
mod fit;
mod following;
mod index;
mod join;
mod lanes;
mod lines;
mod memory;
mod meter;
mod roads;
mod schedule;
mod search;
mod selection;
mod vertices;
mod work;

use batch::{Job, Setback};
use finder::Finder;
use itstrack_core::frame::{Cut, Frame, StageCosts, Summary};
use itstrack_core::plan::Plan;
use itstrack_core::results::{Track, Vertex};
pub use lanes::Vectors;
pub use memory::Shortage;
use meter::Meter;
use schedule::Schedule;
use std::ops::Range;

/// A reconstructed time frame.
#[derive(Clone, Debug, Default)]
pub struct Output {
    /// The tracks, by readout frame.
    pub tracks: Vec<Track>,
    /// The vertices, by readout frame.
    pub vertices: Vec<Vertex>,
    /// Counts, and the beam position.
    pub summary: Summary,
    /// Each stage's share of the elapsed time, and its largest buffers.
    pub costs: StageCosts,
    /// Readout frames that have passed the work limit. If there are any, the rest means nothing.
    pub cuts: Vec<Cut>,
}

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
            let short = match pool.install(|| self.attempt(plan, frame, &schedule)) {
                Ok(output) => return Ok(output),
                Err(short) => short,
            };
            for (batch, shortage) in short {
                if !schedule.divide(plan, frame, batch) {
                    largest = largest.max(shortage.needed);
                }
            }
            in_turn = true;
            frame.witness.inspect(|witness| witness.forget());
        }
    }

    /// Fails with the batches that have lacked memory.
    fn attempt(
        &self,
        plan: &Plan,
        frame: Frame,
        schedule: &Schedule,
    ) -> Result<Output, Vec<(Range<usize>, Shortage)>> {
        let meter = Meter::start();
        let routes: Vec<_> = plan.routes().collect();
        let mut job =
            Job { plan, routes: &routes, frame, beam: [0.0; 2], meter: &meter, vectors: self.vectors };
        let mut summary = Summary::default();
        (summary.beam, summary.beam_lines, summary.most_work) = match plan.beam {
            Some(given) => (given, 0, 0),
            None => match beam::estimate(job, schedule) {
                Ok((beam, work)) => ([beam.x, beam.y], beam.lines.into(), work),
                Err(cuts) => return Ok(Output { cuts, ..Output::default() }),
            },
        };
        job.beam = summary.beam;

        let (mut done, mut cuts, mut short) = (Vec::new(), Vec::new(), Vec::new());
        for (rofs, outcome) in
            schedule.work_through(|rofs, lease| (rofs.clone(), batch::reconstruct(job, rofs, lease)))
        {
            match outcome {
                Ok(batch) => done.push(batch),
                Err(Setback::Work(own)) => cuts.extend(own),
                Err(Setback::Memory(shortage)) => short.push((rofs, shortage)),
            }
        }
        if !cuts.is_empty() {
            return Ok(Output { cuts, ..Output::default() });
        }
        if !short.is_empty() {
            return Err(short);
        }
        done.sort_by_key(|batch| batch.first_rof);
        done.iter().for_each(|batch| summary.add(&batch.summary));
        let (tracks, vertices) = join::join(done);
        Ok(Output { tracks, vertices, summary, costs: meter.finish(), cuts })
    }
}
