//! The stages of a pass, from tracklets to the fit.

use super::{capacities::Kind, chain::Chain, ledger::Report};
use crate::{
    Grid::{Blocks, Threads},
    Result,
};
use itstrack_core::{
    frame::Stage, results::Track, selection::Candidate, setup::Route, tracklets::Tracklet, witness::Made,
    work::FIRST_PASS_STEP,
};
use itstrack_hip_kernels::{Absent, List, tracks::*};

/// The rounds of the selection that the whole device runs. They leave little for the one block that finishes.
pub const SELECTION_ROUNDS: u32 = 6;

impl<'a> Chain<'a> {
    /// Adds the tracks of one pass to `tracks`.
    pub fn run_pass(&mut self, pass: u32, tracks: List<Track>) -> Result<()> {
        let first_route = self.routes.partition_point(|route| route.pass < pass);
        let end_route = self.routes.partition_point(|route| route.pass <= pass);
        let (routes, numbers) = (&self.routes[first_route..end_route], first_route as u32..end_route as u32);
        self.enter(Stage::Tracklets)?;
        let (space, step) = (self.space, FIRST_PASS_STEP + pass);
        let first = self.begin_step(step, numbers.clone())?;
        let items = if self.sizes.slices > 1 { &space.sliced_candidates } else { &space.candidates };
        let candidates =
            self.list(items, Kind::Candidates, Report::Pass(pass, |counts| &mut counts.candidates));
        for slice in 0..self.sizes.slices {
            self.enter(Stage::Tracklets)?;
            let open = OpenTracklets {
                scene: self.scene,
                work: self.work,
                stops: &space.stops,
                step,
                first,
                slice,
                slices: self.sizes.slices,
                cluster_count: self.cluster_count(),
                first_route: numbers.start,
                end_route: numbers.end,
                vertex_starts: &space.vertex_starts,
                openings: self.list(&space.openings, Kind::Openings, Report::Nowhere),
            };
            self.queue.launch(Threads(self.sizes.clusters.div_ceil(open.slices)), open)?;
            let tracklets = self.find_tracklets(pass, open.openings)?;
            let road_ends = self.find_cells(pass, routes, tracklets)?;
            self.follow_roads(pass, routes, road_ends, candidates)?;
        }
        self.show(candidates, (items, 0), |all| Made::Candidates(all))?;
        let accepted = self.select(pass, candidates)?;

        self.enter(Stage::Fit)?;
        let fit = FitTracks {
            scene: self.scene,
            rows: &self.space.rows,
            alpha: if self.sizes.has_alpha { &self.space.alpha } else { &Absent },
            errors: if self.sizes.has_errors { &self.space.errors } else { &Absent },
            candidates: candidates.items,
            accepted,
            tracks,
            track_of_anchor: &self.space.track_of_anchor,
        };
        self.queue.launch(Threads(accepted.limit), fit)
    }

    fn find_tracklets(&mut self, pass: u32, openings: List<Tracklet>) -> Result<List<'a, Tracklet>> {
        let (space, scene, work) = (self.space, self.scene, self.work);
        let report = Report::Pass(pass, |counts| &mut counts.tracklets);
        let tracklets = self.list(&space.tracklets, Kind::Tracklets, report);
        self.queue.launch(Threads(openings.limit), FindTracklets { scene, work, openings, tracklets })?;
        self.show(tracklets, (&space.tracklets, 0), |all| Made::Tracklets(all))?;
        Ok(tracklets)
    }

    /// Makes the cells level by level, and returns the places of those that end a road.
    fn find_cells(
        &mut self,
        pass: u32,
        routes: &[Route],
        tracklets: List<Tracklet>,
    ) -> Result<List<'a, u32>> {
        let (space, scene, work) = (self.space, self.scene, self.work);
        self.enter(Stage::Cells)?;
        let road_ends = self.list(&space.road_ends, Kind::RoadEnds, Report::Nowhere);
        let mut cells =
            self.list(&space.cells, Kind::Cells(0), Report::Pass(pass, |counts| &mut counts.cells));
        self.queue
            .launch(Threads(tracklets.limit), FindCells { scene, work, tracklets, cells, road_ends })?;
        self.show(cells, (&space.cells, 0), |all| Made::Cells(all))?;

        for level in 1..routes.iter().map(|route| route.length as usize - 2).max().unwrap_or(0) {
            self.enter(Stage::Neighbours)?;
            let outer = cells.count();
            cells = self.list(
                &space.cells,
                Kind::Cells(level),
                Report::Pass(pass, |counts| &mut counts.neighbours),
            );
            let [first_outer, first_inner] =
                [level - 1, level].map(|level| self.room.cells_before(level) as u32);
            let find = FindNeighbours { scene, work, first_outer, outer, first_inner, cells, road_ends };
            self.queue.launch(Threads(outer.limit()), find)?;
            self.show(cells, (&space.cells, first_inner), |all| Made::Cells(all))?;
        }
        Ok(road_ends)
    }

    /// Fits the roads and follows them inward, a layer to a launch.
    fn follow_roads(
        &mut self,
        pass: u32,
        routes: &[Route],
        road_ends: List<u32>,
        candidates: List<Candidate>,
    ) -> Result<()> {
        let (space, scene, work) = (self.space, self.scene, self.work);
        self.enter(Stage::Roads)?;
        let roads = self.tally(Report::Pass(pass, |counts| &mut counts.roads));
        let mut branches = self.list(&space.even_branches, Kind::Branches, Report::Nowhere);
        let fit = FitRoads { scene, work, cells: &space.cells, road_ends, roads, branches, candidates };
        self.queue.launch(Threads(road_ends.limit), fit)?;
        self.show_roads(branches, &space.even_branches)?;

        let layers_inside =
            routes.iter().map(|route| route.seeding.layers.trailing_zeros()).max().unwrap_or(0);
        for items in
            [&space.odd_branches, &space.even_branches].into_iter().cycle().take(layers_inside as usize)
        {
            self.enter(Stage::Following)?;
            let parents = branches;
            branches = self.list(items, Kind::Branches, Report::Nowhere);
            self.queue.launch(
                Threads(parents.limit),
                FollowBranches { scene, work, parents, branches, candidates },
            )?;
        }
        Ok(())
    }

    fn select(&mut self, pass: u32, all: List<'a, Candidate>) -> Result<List<'a, u64>> {
        let (space, setup, candidates) = (self.space, self.plan.setup, all.items);
        let (clusters, claims) = (&space.clusters, &space.claims);
        self.enter(Stage::Selection)?;
        self.fill(claims, self.sizes.clusters, 0)?;
        let accepted =
            self.list(&space.accepted, Kind::Candidates, Report::Pass(pass, |counts| &mut counts.tracks));
        let mut undecided = List { items: &Absent, length: all.length, limit: all.limit };
        let buffers = [&space.even_claimants, &space.odd_claimants].into_iter().cycle();
        for (turn, items) in (0..self.sizes.selection_rounds).zip(buffers) {
            let claimants = self.list(items, Kind::Candidates, Report::Nowhere);
            let claim =
                ClaimClusters { setup, pass, turn, clusters, candidates, undecided, claims, claimants };
            self.queue.launch(Threads(all.limit), claim)?;
            let accept = AcceptWinners { pass, turn, candidates, claimants, claims, clusters, accepted };
            self.queue.launch(Threads(all.limit), accept)?;
            undecided = claimants;
        }
        let first_turn = self.sizes.selection_rounds;
        let finish =
            FinishSelection { setup, pass, first_turn, candidates, undecided, claims, clusters, accepted };
        self.queue.launch(Blocks(1), finish)?;
        Ok(accepted)
    }
}
