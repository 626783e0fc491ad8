//! The CPU pipeline. Internal to `itstrack`: nothing here is a stable API.
//!
//! Readout frames that no track can join are reconstructed apart, each from start to end while it is in
//! the cache. The work within a dense one is shared between threads too.

#![deny(unsafe_code)]

mod automaton;
mod batch;
mod beam;
mod candidates;
mod fit;
mod following;
mod index;
mod lanes;
mod lines;
mod meter;
mod roads;
mod search;
mod selection;
mod vertices;

use batch::{Batch, Job};
use itstrack_core::frame::{Frame, StageCosts, Summary};
use itstrack_core::plan::Plan;
use itstrack_core::results::{Track, Vertex};
use itstrack_core::setup::NONE;
pub use lanes::Vectors;
use meter::Meter;
use rayon::Yield;
use rayon::prelude::*;
use std::cmp::Reverse;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// Sparse readout frames are put together until they have this many clusters, to fill the vector lanes.
const LEAST_BATCH: u32 = 8192;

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

    /// Finds and fits the vertices and tracks of a time frame.
    pub fn reconstruct(&self, plan: &Plan, frame: Frame) -> Output {
        self.pool.install(|| {
            let meter = Meter::start();
            let routes: Vec<_> = plan.routes().collect();
            let mut job =
                Job { plan, routes: &routes, frame, beam: [0.0; 2], meter: &meter, vectors: self.vectors };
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
            let mut done: Vec<_> = work_through(&queue, |rofs| batch::reconstruct(job, rofs.clone()));
            done.sort_by_key(|batch| batch.first_rof);
            let (tracks, vertices) = join(done, &mut summary);
            Output { tracks, vertices, summary, costs: meter.finish() }
        })
    }
}

/// Does `work` on each of `queue`, on all threads. A thread helps with the items that have been begun before
/// it begins another, so that the serial steps of a dense one fall while there is other work to fill them.
fn work_through<T: Sync, R: Send>(queue: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let next = AtomicUsize::new(0);
    let take = || {
        while rayon::yield_now() == Some(Yield::Executed) {}
        queue.get(next.fetch_add(1, Relaxed))
    };
    let shares = rayon::broadcast(|_| std::iter::from_fn(take).map(&work).collect::<Vec<R>>());
    shares.into_iter().flatten().collect()
}

/// Runs of readout frames, none of which is within reach of another.
fn split_into_batches(frame: Frame, delta_rof: u32) -> Vec<Range<usize>> {
    let numbers = frame.rof_numbers;
    let mut batches = Vec::new();
    let mut start = 0;
    for end in 1..=numbers.len() {
        let is_full = frame.rof_starts[end] - frame.rof_starts[start] >= LEAST_BATCH;
        if numbers.get(end).is_none_or(|next| is_full && next - numbers[end - 1] > u64::from(delta_rof)) {
            batches.push(start..end);
            start = end;
        }
    }
    batches
}

/// Puts the batches' results together, renumbering their readout frames and vertices.
fn join(batches: Vec<Batch>, summary: &mut Summary) -> (Vec<Track>, Vec<Vertex>) {
    let mut tracks = bytemuck::zeroed_vec(batches.iter().flat_map(|batch| &batch.tracks).map(Vec::len).sum());
    let mut vertices = Vec::new();
    let mut room: &mut [Track] = &mut tracks;
    let mut copies = Vec::new();
    for batch in batches {
        let (first_rof, first_vertex) = (batch.first_rof, vertices.len() as u32);
        for piece in batch.tracks {
            let (place, rest) = std::mem::take(&mut room).split_at_mut(piece.len());
            room = rest;
            copies.push((place, piece, first_rof, first_vertex));
        }
        vertices
            .extend(batch.vertices.iter().map(|vertex| Vertex { rof: vertex.rof + first_rof, ..*vertex }));
        summary.impossible_z += batch.summary.impossible_z;
        summary.skipped_rofs += batch.summary.skipped_rofs;
        summary.lines += batch.summary.lines;
        summary.seed_vertices += batch.summary.seed_vertices;
        for (total, counts) in summary.passes.iter_mut().zip(batch.summary.passes) {
            candidates::add_counts(total, counts);
        }
    }
    copies.into_par_iter().for_each(|(place, piece, first_rof, first_vertex)| {
        for (copy, track) in place.iter_mut().zip(piece) {
            let vertex = if track.vertex == NONE { NONE } else { track.vertex + first_vertex };
            *copy = Track { rof: track.rof + first_rof, vertex, ..track };
        }
    });
    (tracks, vertices)
}
