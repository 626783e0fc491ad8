//! The stages of a pass, from tracklets to the selection.

use super::{
    capacities::{Kind, Passes},
    chain::Chain,
    counters::Report,
    workspace::SearchLists,
};
use crate::{
    Grid::{Blocks, Threads},
    Result,
};
use itstrack_core::config::{SeedConfig, is_plain_barrel};
use itstrack_core::data::Stage;
use itstrack_core::finding::{Candidate, Opening, Tracklet};
use itstrack_core::index::FIRST_PASS_STEP;
use itstrack_core::observer::StageOutput;
use itstrack_hip_kernels::{Absent, List, finding::*};

/// The rounds of the selection that the whole device runs. They leave little for the one block that finishes.
/// A claim has stamps for up to six.
pub const SELECTION_ROUNDS: u32 = 3;

impl<'a> Chain<'a> {
    /// Lends the first clusters of the tracks so far to the next pass, or takes them back.
    pub fn lend_clusters(&mut self, reclaims: bool) -> Result<()> {
        let (sources, clusters) = (self.sources(), &self.space.clusters);
        self.enter(Stage::Selection)?;
        self.queue
            .launch(Threads(sources.limit), LendClusters { reclaims: reclaims.into(), sources, clusters })
    }

    pub fn lists_of(&self, pass: u32) -> (Passes, &'a SearchLists) {
        (Passes::with(pass), &self.lists[Passes::with(pass) as usize])
    }

    /// Makes the candidates of one pass.
    pub fn search(&mut self, pass: u32) -> Result<()> {
        let first_config = self.configs.partition_point(|config| config.pass < pass);
        let end_config = self.configs.partition_point(|config| config.pass <= pass);
        let (configs, numbers) =
            (&self.configs[first_config..end_config], first_config as u32..end_config as u32);
        self.enter(Stage::Tracklets)?;
        let ((passes, lists), space, step) = (self.lists_of(pass), self.space, FIRST_PASS_STEP + pass);
        let first = self.begin_step(step, numbers.clone())?;
        let items = &lists.candidates;
        let candidates =
            self.list(items, Kind::Candidates(passes), Report::Pass(pass, |counts| &mut counts.candidates));
        let first_over_dead =
            numbers.start + configs.partition_point(|config| config.dead_layers == 0) as u32;
        for slice in 0..self.sizes.slices {
            self.enter(Stage::Tracklets)?;
            let open = OpenTracklets {
                view: self.view,
                work: self.work,
                stops: &space.stops,
                step,
                first,
                slice,
                slices: self.sizes.slices,
                cluster_count: self.cluster_count(),
                first_config: numbers.start,
                end_config: first_over_dead,
                vertex_starts: &space.vertex_starts,
                openings: self.list(&lists.openings, Kind::Openings(passes), Report::Nowhere),
            };
            let threads = Threads(self.sizes.clusters.div_ceil(open.slices).div_ceil(OPENING_SPAN));
            self.queue.launch_for(self.plan.setup, threads, open)?;
            if first_over_dead < numbers.end {
                let OpenTracklets {
                    view, work, stops, slices, cluster_count, vertex_starts, openings, ..
                } = open;
                let (first_config, end_config) = (first_over_dead, numbers.end);
                self.queue.launch(
                    threads,
                    OpenOverDeadAreas {
                        view,
                        work,
                        stops,
                        step,
                        first,
                        slice,
                        slices,
                        cluster_count,
                        first_config,
                        end_config,
                        vertex_starts,
                        openings,
                    },
                )?;
            }
            let tracklets = self.find_tracklets(pass, open.openings)?;
            let road_ends = self.find_cells(pass, configs, tracklets)?;
            self.follow_roads(pass, configs, road_ends, candidates)?;
        }
        self.candidates = Some(candidates);
        self.show(candidates, (items, 0), |all| StageOutput::Candidates(all))
    }

    fn find_tracklets(&mut self, pass: u32, openings: List<Opening>) -> Result<List<'a, Tracklet>> {
        let ((passes, lists), view, work) = (self.lists_of(pass), self.view, self.work);
        let report = Report::Pass(pass, |counts| &mut counts.tracklets);
        let tracklets = self.list(&lists.tracklets, Kind::Tracklets(passes), report);
        self.queue.launch_for(
            self.plan.setup,
            Threads(openings.limit),
            FindTracklets { view, work, openings, tracklets },
        )?;
        self.show(tracklets, (&lists.tracklets, 0), |all| StageOutput::Tracklets(all))?;
        Ok(tracklets)
    }

    /// Makes the cells level by level, and returns the places of those that end a road.
    fn find_cells(
        &mut self,
        pass: u32,
        configs: &[SeedConfig],
        tracklets: List<Tracklet>,
    ) -> Result<List<'a, u32>> {
        let ((passes, lists), view, work) = (self.lists_of(pass), self.view, self.work);
        self.enter(Stage::Cells)?;
        let road_ends = self.list(&lists.road_ends, Kind::RoadEnds(passes), Report::Nowhere);
        let mut cells =
            self.list(&lists.cells, Kind::Cells(passes, 0), Report::Pass(pass, |counts| &mut counts.cells));
        self.queue.launch_for(
            self.plan.setup,
            Threads(tracklets.limit),
            FindCells { view, work, tracklets, cells, road_ends },
        )?;
        self.show(cells, (&lists.cells, 0), |all| StageOutput::Cells(all))?;

        for level in 1..configs.iter().map(|config| config.length as usize - 2).max().unwrap_or(0) {
            self.enter(Stage::Neighbours)?;
            let outer = cells.count();
            cells = self.list(
                &lists.cells,
                Kind::Cells(passes, level),
                Report::Pass(pass, |counts| &mut counts.neighbours),
            );
            let [first_outer, first_inner] =
                [level - 1, level].map(|level| self.room.cells_before(passes, level) as u32);
            let find = FindNeighbours { view, work, first_outer, outer, first_inner, cells, road_ends };
            self.queue.launch_for(self.plan.setup, Threads(outer.limit()), find)?;
            self.show(cells, (&lists.cells, first_inner), |all| StageOutput::Cells(all))?;
        }
        Ok(road_ends)
    }

    /// Fits the roads and follows them inward, a layer to a launch.
    fn follow_roads(
        &mut self,
        pass: u32,
        configs: &[SeedConfig],
        road_ends: List<u32>,
        candidates: List<Candidate>,
    ) -> Result<()> {
        let ((passes, lists), view, work) = (self.lists_of(pass), self.view, self.work);
        self.enter(Stage::Roads)?;
        let roads = self.tally(Report::Pass(pass, |counts| &mut counts.roads));
        if !is_plain_barrel(self.plan.setup) {
            let extend = ExtendChains { view, work, cells: &lists.cells, road_ends, roads, candidates };
            return self.queue.launch(Threads(road_ends.limit), extend);
        }
        let mut branches = self.list(&lists.even_branches, Kind::Branches(passes), Report::Nowhere);
        let fit = FitRoads { view, work, cells: &lists.cells, road_ends, roads, branches, candidates };
        self.queue.launch_for(self.plan.setup, Threads(road_ends.limit), fit)?;
        self.show_roads(branches, &lists.even_branches)?;

        let layers_inside =
            configs.iter().map(|config| config.seeding.layers.trailing_zeros()).max().unwrap_or(0);
        for items in
            [&lists.odd_branches, &lists.even_branches].into_iter().cycle().take(layers_inside as usize)
        {
            self.enter(Stage::Following)?;
            let parents = branches;
            branches = self.list(items, Kind::Branches(passes), Report::Nowhere);
            self.queue.launch_for(
                self.plan.setup,
                Threads(parents.limit),
                FollowBranches { view, work, parents, branches, candidates },
            )?;
        }
        Ok(())
    }

    /// Gives the anchor and the place of each candidate that is accepted.
    pub fn select(&mut self, pass: u32) -> Result<List<'a, u64>> {
        let all = self.candidates.expect("a search comes first");
        let (space, setup, candidates) = (self.space, self.plan.setup, all.items);
        let (passes, clusters, claims) = (Passes::with(pass), &space.clusters, &space.claims);
        self.enter(Stage::Selection)?;
        self.fill(claims, self.sizes.clusters, 0)?;
        let accepted = self.list(
            &space.accepted,
            Kind::Candidates(passes),
            Report::Pass(pass, |counts| &mut counts.tracks),
        );
        let mut undecided = List { items: &Absent, length: all.length, limit: all.limit };
        let buffers = [&space.even_claimants, &space.odd_claimants].into_iter().cycle();
        for (turn, items) in (0..self.sizes.selection_rounds).zip(buffers) {
            let claimants = self.list(items, Kind::Candidates(passes), Report::Nowhere);
            let claim = ClaimClusters { setup, turn, clusters, candidates, undecided, claims, claimants };
            // Each round leaves a quarter of its claimants at most, as a rule. A grid that is too small only strides.
            self.queue.launch(Threads(all.limit >> (2 * turn.saturating_sub(1))), claim)?;
            let accept = AcceptWinners { pass, turn, candidates, claimants, claims, clusters, accepted };
            self.queue.launch(Threads(all.limit >> (2 * turn)), accept)?;
            undecided = claimants;
        }
        let finish = FinishSelection { setup, pass, candidates, undecided, claims, clusters, accepted };
        self.queue.launch(Blocks(1), finish)?;
        Ok(accepted)
    }
}
