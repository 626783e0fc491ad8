//! Keeping within the memory limit. A frame that is too large is halved between readout frames, again and
//! again. Where it cannot be, its passes search in slices. No bit of the result depends on either.

use super::{
    Output, Pipeline,
    attempt::{Attempt, recent_most},
    capacities::{Capacities, Kind, Passes},
    part::{Goal, Part},
    replay::Shape,
    sizes::{Extent, Sizes},
};
use crate::{Error, Result};
use itstrack_core::data::{Frame, Truncation};
use itstrack_core::observer::Observer;
use itstrack_core::plan::Plan;
use itstrack_core::vertexing::{Line, fit_beam};
use itstrack_output::Placed;

/// Finer slices than these save next to nothing.
const MOST_SLICES: u32 = 256;
/// The memory that a refusal asks for has room for this many, and for a candidate to each cluster.
const ADVISED_SLICES: u32 = 16;

/// What becomes of a part.
enum Outcome {
    Done(Box<Attempt>),
    Truncation(Vec<Truncation>),
    /// It takes at least this many bytes.
    TooLarge(u64),
}

impl Outcome {
    /// The same, after one more attempt.
    fn redone(mut self) -> Outcome {
        if let Outcome::Done(attempt) = &mut self {
            attempt.redone += 1;
        }
        self
    }
}

impl Pipeline {
    /// The frame whole if it fits, and else in parts.
    pub(super) fn run(
        &mut self,
        plan: &Plan,
        frame: Frame,
        observer: Option<&dyn Observer>,
    ) -> Result<Output> {
        let whole = Part { observer, ..Part::new(plan, frame, 0..frame.rof_numbers.len(), Goal::Tracks) };
        match self.settle(&whole)? {
            Outcome::Done(attempt) => self.complete(&whole, *attempt),
            Outcome::Truncation(truncations) => Ok(Output::truncated(truncations)),
            // Parts are parted by their clusters, so the caller has to make those first.
            Outcome::TooLarge(needed) if frame.readout.is_some() => Err(Error::TooLittleMemory { needed }),
            Outcome::TooLarge(bytes) if whole.middle().is_none() => Err(self.refusal(plan, frame, bytes)?),
            Outcome::TooLarge(_) => self.run_in_parts(plan.clone(), frame, observer),
        }
    }

    fn run_in_parts(
        &mut self,
        mut plan: Plan,
        frame: Frame,
        observer: Option<&dyn Observer>,
    ) -> Result<Output> {
        let (mut beam_lines, mut beam_work) = (0, 0);
        if plan.beam.is_none() {
            let mut lines: Vec<Line> = Vec::new();
            let truncations =
                self.for_each_part(&plan, frame, Goal::BeamLines, None, |pipeline, part, attempt| {
                    beam_work = attempt.output.summary.most_work.max(beam_work);
                    pipeline.beam_lines(part).map(|own| lines.extend(own))
                })?;
            if !truncations.is_empty() {
                return Ok(Output::truncated(truncations));
            }
            let beam = fit_beam(lines.iter().copied());
            (plan.beam, beam_lines) = (Some([beam.x, beam.y]), beam.lines);
        }
        let mut parts = Vec::new();
        let truncations =
            self.for_each_part(&plan, frame, Goal::Tracks, observer, |pipeline, part, attempt| {
                let (first_rof, first_row) = (part.rofs.start as u32, part.rows.start as u32);
                pipeline
                    .complete(part, attempt)
                    .map(|output| parts.push(Placed { first_rof, first_row, output }))
            })?;
        let mut output =
            if truncations.is_empty() { Output::join(parts) } else { Output::truncated(truncations) };
        output.summary.beam_lines = beam_lines.into();
        output.summary.most_work = output.summary.most_work.max(beam_work);
        Ok(output)
    }

    /// Hands `take` the parts of a frame that is too large, in order. Gives the truncations that they need.
    fn for_each_part(
        &mut self,
        plan: &Plan,
        frame: Frame,
        goal: Goal,
        observer: Option<&dyn Observer>,
        mut take: impl FnMut(&mut Self, &Part, Attempt) -> Result<()>,
    ) -> Result<Vec<Truncation>> {
        let (mut waiting, mut truncations) = (Vec::from_iter(Some(0..frame.rof_numbers.len())), Vec::new());
        while let Some(rofs) = waiting.pop() {
            let part = Part { observer, ..Part::new(plan, frame, rofs.clone(), goal) };
            match if part.is_whole() { Outcome::TooLarge(0) } else { self.settle(&part)? } {
                Outcome::Done(attempt) => take(self, &part, *attempt)?,
                Outcome::Truncation(own) => truncations.extend(own),
                Outcome::TooLarge(bytes) => match part.middle() {
                    Some(middle) => waiting.extend([middle..rofs.end, rofs.start..middle]),
                    None => return Err(self.refusal(plan, frame, bytes)?),
                },
            }
        }
        Ok(truncations)
    }

    /// Redoes a part until every list has room.
    fn settle(&mut self, part: &Part) -> Result<Outcome> {
        let own = Extent::of(part, self.likely_clusters(part));
        let replay = self.replay.as_ref().filter(|_| part.is_whole() && part.observer.is_none());
        let sizes =
            Sizes::of(part, replay.map_or(own, |replay| replay.room_for(own)), self.selection_rounds)?;
        let sizes = Sizes { takes_turns: self.turns.are_taken(), ..sizes };
        let mut shape = Shape::new(part.plan, sizes, self.capacities.for_frame(sizes));
        if !part.is_whole() || self.bytes_for(&shape) > self.limit_for(&shape)? {
            // What earlier frames have needed says little of this one.
            shape.room = self.first_capacities.for_frame(sizes);
        }
        for redone in 0.. {
            let limit = self.limit_for(&shape)?;
            while self.bytes_for(&shape) > limit {
                if shape.sizes.slices == MOST_SLICES
                    || part.frame.readout.is_some()
                    || part.middle().is_some()
                {
                    return Ok(Outcome::TooLarge(self.bytes_for(&shape)));
                }
                shape.slice_finer();
            }
            let attempt = self.attempt(part, &shape, limit, None)?;
            if let Some((made, readout)) =
                attempt.counters.made_clusters(&attempt.counts).zip(part.frame.readout)
            {
                let share = f64::from(made) / readout.count().max(1) as f64;
                self.cluster_share = Some(recent_most(self.cluster_share, share));
                if made > sizes.clusters {
                    drop(attempt);
                    return self.settle(part).map(Outcome::redone);
                }
            }
            let truncations = self.truncations(part, &attempt)?;
            if !truncations.is_empty() {
                return Ok(Outcome::Truncation(truncations));
            }
            if !attempt.counters.make_room(&attempt.counts, &mut shape.room)? {
                // An observer is shown only a run that stands.
                let shown = part.observer.map(|observer| self.attempt(part, &shape, limit, Some(observer)));
                let attempt = Attempt { redone, ..shown.transpose()?.unwrap_or(attempt) };
                if part.is_whole() && shape.sizes.slices == 1 {
                    self.learn_from(shape, &attempt);
                }
                return Ok(Outcome::Done(Box::new(attempt)));
            }
        }
        unreachable!("lists cannot grow for ever")
    }

    fn bytes_for(&self, shape: &Shape) -> u64 {
        self.memory.bytes_for(&self.queue, shape.sizes, &shape.room)
    }

    /// The most bytes that the buffers may take. The device is asked only if they have to grow.
    fn limit_for(&self, shape: &Shape) -> Result<u64> {
        let (given, held) = (shape.plan.max_memory.unwrap_or(u64::MAX), self.memory.bytes());
        if held <= given && self.memory.holds(&self.queue, shape.sizes, &shape.room) {
            return Ok(held);
        }
        // OpenCL does not say what is free, and may refuse one buffer of over a quarter of the memory.
        let free =
            self.device().free_memory()?.map_or(self.device().info().memory / 2, |free| held + free / 8 * 7);
        Ok(given.min(free))
    }

    /// The error for a part that takes `bytes`. It names what would do for the frame's largest part as well.
    fn refusal(&self, plan: &Plan, frame: Frame, bytes: u64) -> Result<Error> {
        let runs = frame.runs(0..frame.rof_numbers.len(), 0, |rof| frame.is_apart(rof, plan.setup.delta_rof));
        let largest = runs.max_by_key(|rofs| frame.rows_of(rofs.clone()).len());
        let part = Part::new(plan, frame, largest.unwrap_or_default(), Goal::Tracks);
        let sizes = Sizes::of(&part, Extent::of(&part, part.rows.len() as u64), self.selection_rounds)?;
        let mut shape = Shape::new(plan, sizes, Capacities::guessing().for_frame(sizes));
        shape.room.fit(Kind::Candidates(Passes::First), sizes.clusters)?;
        while shape.sizes.slices < ADVISED_SLICES {
            shape.slice_finer();
        }
        Ok(Error::TooLittleMemory { needed: bytes.max(self.bytes_for(&shape)) })
    }
}
