//! The CPU pipeline. Internal to `itstrack`: nothing here is a stable API.
//!
//! Readout frames that no track can join are reconstructed apart, each from start to end while it is in
//! the cache. The work within a dense one is shared between threads too.

#![forbid(unsafe_code)]

mod batch;
mod beam;
mod candidates;
mod index;
mod meter;
mod selection;
mod vertices;

use batch::{Batch, Job};
use itstrack_core::frame::{Frame, StageCosts, Summary};
use itstrack_core::plan::Plan;
use itstrack_core::results::{Track, Vertex};
use itstrack_core::setup::NONE;
use meter::Meter;
use rayon::prelude::*;
use std::cmp::Reverse;
use std::ops::Range;

/// A reconstructed time frame.
#[derive(Clone, Debug)]
pub struct Output {
    /// The tracks, by readout frame.
    pub tracks: Vec<Track>,
    /// The vertices, by readout frame.
    pub vertices: Vec<Vertex>,
    /// Counts, and the beam position.
    pub summary: Summary,
    /// Each stage's share of the elapsed time, and its largest buffers.
    pub costs: StageCosts,
}

/// Threads that reconstruct time frames.
#[derive(Debug)]
pub struct Pipeline {
    pool: rayon::ThreadPool,
}

impl Pipeline {
    /// Starts `threads` threads, or one for each core if that is 0.
    pub fn new(threads: usize) -> Result<Self, rayon::ThreadPoolBuildError> {
        Ok(Self { pool: rayon::ThreadPoolBuilder::new().num_threads(threads).build()? })
    }

    /// The number of threads.
    pub fn threads(&self) -> usize {
        self.pool.current_num_threads()
    }

    /// Finds and fits the vertices and tracks of a time frame.
    pub fn reconstruct(&self, plan: &Plan, frame: Frame) -> Output {
        self.pool.install(|| {
            let meter = Meter::start();
            let routes: Vec<_> = plan.routes().collect();
            let mut job = Job { plan, routes: &routes, frame, beam: [0.0; 2], meter: &meter };
            let batches = split_into_batches(frame, plan.delta_rof);
            let mut summary = Summary::default();
            (summary.beam, summary.beam_lines) = match plan.beam {
                Some(given) => (given, 0),
                None => beam::estimate(job, &batches),
            };
            job.beam = summary.beam;

            // The densest come first, so that no thread is left with one at the end.
            let mut queue = batches;
            queue.sort_by_key(|rofs| Reverse(frame.rof_starts[rofs.end] - frame.rof_starts[rofs.start]));
            let mut done: Vec<_> =
                queue.into_iter().par_bridge().map(|rofs| batch::reconstruct(job, rofs)).collect();
            done.sort_by_key(|batch| batch.first_rof);
            let (tracks, vertices) = join(done, &mut summary);
            Output { tracks, vertices, summary, costs: meter.finish() }
        })
    }
}

/// The runs of readout frames that are each within reach of the one before.
fn split_into_batches(frame: Frame, delta_rof: u32) -> Vec<Range<usize>> {
    let mut start = 0;
    let runs = frame.rof_numbers.chunk_by(|earlier, later| later - earlier <= u64::from(delta_rof));
    runs.map(|run| {
        start += run.len();
        start - run.len()..start
    })
    .collect()
}

/// Puts the batches' results together, renumbering their readout frames and vertices.
fn join(batches: Vec<Batch>, summary: &mut Summary) -> (Vec<Track>, Vec<Vertex>) {
    let mut tracks = Vec::with_capacity(batches.iter().map(|batch| batch.tracks.len()).sum());
    let mut vertices = Vec::new();
    for batch in batches {
        let first_vertex = vertices.len() as u32;
        tracks.extend(batch.tracks.iter().map(|track| Track {
            rof: track.rof + batch.first_rof,
            vertex: if track.vertex == NONE { NONE } else { track.vertex + first_vertex },
            ..*track
        }));
        vertices.extend(
            batch.vertices.iter().map(|vertex| Vertex { rof: vertex.rof + batch.first_rof, ..*vertex }),
        );
        summary.impossible_z += batch.summary.impossible_z;
        summary.skipped_rofs += batch.summary.skipped_rofs;
        summary.lines += batch.summary.lines;
        summary.seed_vertices += batch.summary.seed_vertices;
        for (total, counts) in summary.passes.iter_mut().zip(batch.summary.passes) {
            candidates::add_counts(total, counts);
        }
    }
    (tracks, vertices)
}
