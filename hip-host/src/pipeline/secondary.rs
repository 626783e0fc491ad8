//! The V0 stage.

use super::{capacities::Kind, chain::Chain, counters::Report, sizes::checked_count};
use crate::Grid::{Threads, Waves};
use crate::Result;
use crate::primitives::{self, Selected};
use itstrack_core::data::Stage;
use itstrack_core::index::FIRST_PASS_STEP;
use itstrack_core::secondary::MOTHERS;
use itstrack_hip_kernels::{Tally, secondary::*};

impl Chain<'_> {
    /// Finds the V0s after so many passes, and tells which tracks are kept.
    pub fn find_v0s(&mut self, passes: u32) -> Result<()> {
        let (space, view, work, step) = (self.space, self.view, self.work, FIRST_PASS_STEP + passes);
        let order = self.track_order.expect("the tracks are put in order first");
        let (vertex_starts, sources, track_count) = (&space.vertex_starts, &space.sources, order.count());
        let (daughters, kept, claims) = (&space.daughters, &space.kept_before, &space.daughter_claims);
        self.enter(Stage::V0s)?;
        let make = MakeDaughters {
            view,
            vertex_starts,
            first: self.begin_step(step, 0..0)?,
            tracks: &space.tracks,
            sources,
            order,
            links: &space.links,
            daughters,
            negatives: &space.negative_marks,
            kept,
            claims,
        };
        self.queue.launch(Threads(order.limit), make)?;
        let negatives = self.list(&space.negatives, Kind::Tracks, Report::Nowhere);
        let Tally { counts, slot } = negatives.length;
        let selected = Selected { values: negatives.items, counts, slot };
        primitives::select(self.queue, &space.track_scratch, make.negatives, track_count, selected)?;
        let momenta = &space.momenta;
        self.queue.launch(Threads(negatives.limit), GatherMomenta { daughters, negatives, momenta })?;

        let pairs = self.list(&space.pairs, Kind::Pairs, Report::Frame(|summary| &mut summary.pairs));
        let stops = &space.stops;
        let find = FindPairs {
            view,
            vertex_starts,
            work,
            stops,
            step,
            track_count,
            daughters,
            negatives,
            momenta,
            pairs,
        };
        self.queue.launch(Waves(order.limit), find)?;
        let found = self.list(&space.found_v0s, Kind::V0s, Report::Nowhere);
        let (rows, alpha, errors, order) = (&space.rows, self.alpha(), self.errors(), &space.track_order);
        let (fits, prongs, judged) = (&space.daughter_fits, &space.prongs, &space.judged_pairs);
        let trials = checked_count(2 * u64::from(MOTHERS) * u64::from(pairs.limit), "fits of daughters")?;
        let fit = FitDaughters { view, rows, alpha, errors, sources, order, daughters, pairs, fits };
        self.queue.launch(Threads(trials), fit)?;
        self.queue.launch(Threads(trials / 2), MeetDaughters { view, pairs, fits, prongs, judged })?;
        self.queue.launch(Threads(trials / 2), FitV0s { pairs, prongs, judged })?;
        self.queue.launch(Threads(trials / 2), JudgeV0s { view, pairs, fits, prongs, judged })?;
        self.queue.launch(Threads(pairs.limit), SelectV0s { pairs, judged, v0s: found, claims })?;

        self.queue.launch(Threads(found.limit), KeepDaughters { v0s: found, claims, kept })?;
        primitives::exclusive_scan(self.queue, &space.track_scratch, kept, track_count, kept)?;
        let v0s = self.list(&space.v0s, Kind::V0s, Report::V0s);
        self.queue.launch(Threads(found.limit), GatherV0s { found, claims, kept_before: kept, v0s })
    }
}
