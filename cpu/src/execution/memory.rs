//! The bound on working memory, and what a batch takes of it.
//!
//! A batch begins once there is room for what it is likely to need, and asks for more before it takes more.

use crate::execution::job::Accepted;
use crate::execution::job::Job;
use itstrack_core::data::{Frame, Track, Vertex};
use itstrack_core::finding::Candidate;
use itstrack_core::index::Grid;
use itstrack_core::plan::Plan;
use itstrack_core::secondary::{Daughter, Momenta};
use itstrack_core::vertexing::{Line, beam_share, line_sample};
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// A cluster in the index, its bin and its row, and the room to sort it, which later holds its position for the
/// searches and the claims on it.
const CLUSTER_BYTES: u64 = 48;
/// A list that grows holds its items, and room for twice as many, while it moves.
const GROWING: usize = 3;
/// A line, as a voter too, and with a vertex to itself.
const LINE_BYTES: u64 = (GROWING * (size_of::<Line>() + size_of::<Vertex>()) + 48) as u64;
/// The ranking of the candidates takes less than their list did while it grew.
const CANDIDATE_BYTES: u64 = (GROWING * size_of::<Candidate>()) as u64;
/// A daughter, its momenta in lanes, its places and the claim on it.
const DAUGHTER_BYTES: usize = size_of::<Daughter>() + size_of::<Momenta>() + 32;
/// Collisions leave a candidate for every few clusters, and a track for every ten.
const LIKELY_BYTES_PER_CLUSTER: u64 = 80;

/// Too little memory for a batch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shortage {
    /// What it would take, in bytes.
    pub needed: u64,
}

/// The clusters of a readout frame that may start a line.
fn middles_in(frame: Frame, rof: usize) -> usize {
    frame.layer[frame.rows_of(rof..rof + 1)].iter().map(|&layer| u32::from(layer == 1)).sum::<u32>() as usize
}

/// The bytes of the beam's lines, which are kept from all batches and then copied together.
pub fn beam_bytes(plan: &Plan, frame: Frame) -> u64 {
    let rofs = if plan.beam.is_none() { frame.rof_numbers.len() } else { 0 };
    let lines: usize =
        (0..rofs).map(|rof| middles_in(frame, rof).min(beam_share(rofs as u32) as usize)).sum();
    (2 * size_of::<Line>() * lines) as u64
}

/// The bytes that a batch holds whatever is found in it.
pub fn fixed_bytes(plan: &Plan, frame: Frame, rofs: Range<usize>) -> u64 {
    let sample = line_sample(plan.setup).max(beam_share(frame.rof_numbers.len() as u32)) as usize;
    let of_rof = |rof: usize| {
        let clusters = frame.rows_of(rof..rof + 1).len();
        let tables = plan.layers.len() * (size_of::<Grid>() + 4) + 128;
        let known = GROWING * size_of::<Vertex>() * plan.known_vertices(frame, rof as u32).count();
        (tables + known) as u64
            + clusters as u64 * CLUSTER_BYTES
            + middles_in(frame, rof).min(sample) as u64 * LINE_BYTES
    };
    rofs.map(of_rof).sum()
}

/// The bytes that a batch of collisions stays within.
pub fn likely_bytes(plan: &Plan, frame: Frame, rofs: Range<usize>) -> u64 {
    frame.rows_of(rofs.clone()).len() as u64 * LIKELY_BYTES_PER_CLUSTER + fixed_bytes(plan, frame, rofs)
}

/// The bytes of a pass's candidates, and of the tracks before it. The final tracks are results, and not counted.
pub fn found_bytes(job: Job, candidates: u64, tracks: usize) -> u64 {
    let are_refitted = job.plan.passes.iter().any(|pass| pass.refresh_vertices);
    let track = GROWING * size_of::<Accepted>() + if are_refitted { size_of::<Track>() } else { 0 };
    let track = track + if job.plan.v0 { DAUGHTER_BYTES } else { 0 };
    candidates * CANDIDATE_BYTES + tracks as u64 * (track as u64 + LINE_BYTES)
}

/// The bytes that the batches at hand may still take.
pub struct Budget(AtomicU64);

/// One batch's share of a budget.
pub struct Reservation<'a> {
    budget: &'a Budget,
    held: AtomicU64,
}

impl Budget {
    pub fn new(bytes: u64) -> Self {
        Self(AtomicU64::new(bytes))
    }

    pub fn reservation(&self, bytes: u64) -> Option<Reservation<'_>> {
        self.take(bytes).then(|| Reservation { budget: self, held: AtomicU64::new(bytes) })
    }

    fn take(&self, bytes: u64) -> bool {
        self.0.fetch_update(Relaxed, Relaxed, |free| free.checked_sub(bytes)).is_ok()
    }
}

impl Reservation<'_> {
    /// Grows to `bytes`, if it is smaller. One thread at a time may call it.
    pub fn cover(&self, bytes: u64) -> Result<(), Shortage> {
        let held = self.held.load(Relaxed);
        if bytes > held {
            self.budget.take(bytes - held).then_some(()).ok_or(Shortage { needed: bytes })?;
            self.held.store(bytes, Relaxed);
        }
        Ok(())
    }
}

impl Drop for Reservation<'_> {
    fn drop(&mut self) {
        self.budget.0.fetch_add(*self.held.get_mut(), Relaxed);
    }
}
