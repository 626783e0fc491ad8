//! Running the chain once, and reading what has come of it.

use super::{
    LARGE_FRAME, Output, Pipeline,
    capacities::{Capacities, Kind},
    chain::Chain,
    counters::Counters,
    part::{Goal, Part},
    replay::{Replay, Shape},
};
use crate::Result;
use itstrack_core::data::{Stage, StageCosts, Summary, Truncation};
use itstrack_core::index::BEAM_STEP;
use itstrack_core::observer::Observer;
use itstrack_core::plan::Step;
use itstrack_core::vertexing::{Beam, Line};
use itstrack_output::Array;
use std::sync::{Arc, atomic::Ordering::Relaxed};

/// One run of the chain, in which lists may have overflowed.
pub struct Attempt {
    /// With arrays that are not yet cut to length, and no counts.
    pub output: Output,
    pub counters: Counters,
    pub counts: Array<u32>,
    /// The work of each readout frame, and then the most that one took for the beam.
    pub work: Array<u64>,
    /// How many went before it.
    pub redone: u32,
}

/// A share that follows a rise at once, and a fall slowly, so that few frames of a run outgrow it.
pub fn recent_most(before: Option<f64>, now: f64) -> f64 {
    before.map_or(now, |before| now.max(before + (now - before) / 16.0))
}

impl Pipeline {
    /// Runs the whole chain, in no more than `limit` bytes, and waits for it.
    pub(super) fn attempt(
        &mut self,
        part: &Part,
        shape: &Shape,
        limit: u64,
        observer: Option<&dyn Observer>,
    ) -> Result<Attempt> {
        let Pipeline { replay, turns, queue, memory, clock, beam, .. } = self;
        let (sizes, room) = (shape.sizes, &shape.room);
        if memory.reserve(queue, turns, (sizes, room), limit)? {
            replay.iter_mut().for_each(Replay::forget);
        }
        let clusters = if part.frame.readout.is_some() { sizes.clusters as usize } else { part.rows.len() };
        let mut table = part.frame.readout.map(|_| self.table_pools.take(sizes)).transpose()?;
        let likely_tracks = (self.track_share.unwrap_or(1.0) * clusters as f64 * 1.03) as usize + 64;
        let wanted = |count: usize| if part.goal == Goal::Tracks { count } else { 0 };
        let mut tracks = self.track_pool.take(wanted(likely_tracks.min(room[Kind::Tracks] as usize)))?;
        let mut trails = self.trail_pool.take(if sizes.has_trails { tracks.len() } else { 0 })?;
        let mut v0s = self.v0_pool.take(wanted(if sizes.has_v0s { room[Kind::V0s] as usize } else { 0 }))?;
        let mut vertices = self.vertex_pool.take(wanted(room[Kind::Vertices] as usize))?;
        let mut counts = self.count_pool.take(sizes.slots())?;
        let mut work = self.work_pool.take(sizes.rofs as usize + 1)?;
        let padded = part.padded(sizes.rofs as usize, sizes.known_vertices as usize);

        let (stream, workspace) = (queue.stream(), &memory.space);
        let counters = stream.with_copies(|copies| {
            clock.start(stream, Stage::Transfer)?;
            workspace.upload(copies, &padded)?;
            let chain = |clock| Chain::new(queue, memory, clock, part, sizes, room);
            let may_replay = part.observer.is_none() && part.is_whole() && sizes.slices == 1;
            let replayed = match replay {
                Some(replay) if may_replay => replay.queue(shape, chain(None), turns)?,
                _ => None,
            };
            let is_replayed = replayed.is_some();
            let counters = replayed.map_or_else(|| chain(Some(&mut *clock)).run(observer, turns), Ok)?;
            clock.enter(stream, Stage::Transfer)?;
            copies.download(&workspace.counts, &mut counts)?;
            copies.download(&workspace.work, &mut work)?;
            copies.download(&workspace.beam, beam)?;
            copies.download(&workspace.vertices, &mut vertices)?;
            workspace.download_tracks(copies, sizes.has_v0s, &mut tracks, &mut trails)?;
            copies.download(&workspace.v0s, &mut v0s)?;
            table.iter_mut().try_for_each(|table| workspace.download_clusters(copies, table))?;
            clock.stop(stream)?;
            // Waking takes a while, but other large frames keep the device busy meanwhile, and need the core.
            if turns.are_taken() {
                clock.sleep_until_stop()?;
            }
            Ok((counters, is_replayed))
        });
        // Also after a failure, so that the next frame starts with no times.
        let kernel_times = queue.take_kernel_times();
        let ((counters, replayed), kernel_times) = (counters?, kernel_times?);

        let Beam { x, y, lines } = beam[0];
        let summary = Summary {
            beam: [x, y],
            beam_lines: lines.into(),
            skipped_rofs: part.reach.iter().filter(|reach| reach.end == 0).count() as u64,
            most_work: work.iter().copied().max().unwrap_or(0),
            ..Summary::default()
        };
        let mut costs = StageCosts::default();
        if !replayed {
            clock.add_times(&mut costs)?;
        }
        memory.add_bytes(&mut costs);
        if let Some((table, made)) = table.as_mut().zip(counters.made_clusters(&counts)) {
            table.truncate(made as usize);
            table.rof_starts.truncate(part.rofs.len() + 1);
        }
        let output = Output {
            clusters: table.map(Arc::new),
            tracks,
            trails,
            v0s,
            vertices,
            summary,
            costs,
            truncations: Vec::new(),
            replayed,
            redone: 0,
            kernel_times,
        };
        Ok(Attempt { output, counters, counts, work, redone: 0 })
    }

    /// The readout frames that were the first to pass the work limit. What came after them means nothing.
    pub(super) fn truncations(&self, part: &Part, attempt: &Attempt) -> Result<Vec<Truncation>> {
        if attempt.output.summary.most_work <= part.plan.max_work {
            return Ok(Vec::new());
        }
        let stops = self.queue.stream().read(&self.memory.space.stops, part.rofs.len())?;
        let last = part.steps().filter_map(Step::work_number).last();
        let last_step = last.unwrap_or(BEAM_STEP);
        let rofs = part.rofs.clone().zip(stops).zip(attempt.work.iter());
        let mut truncations: Vec<Truncation> = rofs
            .filter(|(_, work)| **work > part.plan.max_work)
            .map(|((rof, stop), _)| Truncation { rof: rof as u32, step: stop.min(last_step) })
            .collect();
        let first_step = truncations.iter().map(|truncation| truncation.step).min();
        truncations.retain(|truncation| Some(truncation.step) == first_step);
        Ok(truncations)
    }

    /// The lines that the last attempt has found for the beam.
    pub(super) fn beam_lines(&self, part: &Part) -> Result<Vec<Line>> {
        let (stream, rofs) = (self.queue.stream(), part.rofs.len());
        let count = stream.read(&self.memory.space.line_starts, rofs + 1)?[rofs];
        stream.read(&self.memory.space.lines, count as usize)
    }

    /// Keeps the room of a whole frame in which everything fitted, for the frames to come.
    pub(super) fn learn_from(&mut self, shape: Shape, attempt: &Attempt) {
        let lengths = attempt.counters.lengths(&attempt.counts);
        self.last_frame = Some((shape.sizes, Capacities::trimmed_to(lengths, shape.sizes.clusters)));
        if self.replay.is_some() && !self.turns.are_taken() && shape.sizes.clusters >= LARGE_FRAME {
            self.is_outgrown.store(true, Relaxed);
        }
        self.capacities = shape.room;
    }

    /// Fills in the counts of the last attempt, in which everything fitted, and cuts its arrays to length.
    pub(super) fn complete(&mut self, part: &Part, attempt: Attempt) -> Result<Output> {
        let Attempt { mut output, counters, counts, redone, .. } = attempt;
        counters.add_to(&mut output.summary, &counts);
        output.vertices.truncate(counters.final_vertices(&counts));
        output.v0s.truncate(counters.v0s(&counts));
        output.sort_v0s();
        let tracks = output.summary.passes.iter().map(|pass| pass.tracks as usize).sum();
        if tracks > output.tracks.len() {
            output.tracks = self.track_pool.take(tracks)?;
            output.trails = self.trail_pool.take(if part.plan.hits { tracks } else { 0 })?;
            self.queue.stream().with_copies(|copies| {
                self.memory.space.download_tracks(
                    copies,
                    part.plan.v0,
                    &mut output.tracks,
                    &mut output.trails,
                )
            })?;
        }
        output.tracks.truncate(tracks);
        output.trails.truncate(tracks);
        let clusters = output.clusters.as_ref().map_or(part.rows.len(), |table| table.x.len());
        self.track_share = Some(recent_most(self.track_share, tracks as f64 / clusters.max(1) as f64));
        Ok(Output { redone, ..output })
    }
}
