//! The beam, lines and vertices stages, and the end of a frame.

use super::{capacities::Kind, chain::Chain, ledger::Report};
use crate::{
    Grid::{Blocks, Threads, Waves},
    Result,
    primitives::{self, Selected},
};
use itstrack_core::{
    beam::{BEAM_BINS, BEAM_RANGE},
    frame::Stage,
    lines::{Line, line_sample},
    plan::Vertexing,
    witness::Made,
    work::{BEAM_STEP, LINES_STEP},
};
use itstrack_hip_kernels::{Absent, Count, List, Tally, tracks::GatherTracks, vertices::*};

impl<'a> Chain<'a> {
    /// Indexes the clusters around the detector's axis, and finds the lines that the beam is fitted to.
    pub fn find_beam_lines(&mut self) -> Result<List<'a, Line>> {
        self.enter(Stage::Beam)?;
        self.sort_clusters()?;
        self.find_lines(BEAM_STEP, self.sizes.beam_share, BEAM_RANGE, Report::Nowhere)
    }

    pub fn estimate_beam(&mut self) -> Result<()> {
        let lines = self.find_beam_lines()?;
        let votes = &self.space.beam_votes;
        self.fill(votes, BEAM_BINS, 0)?;
        self.queue.launch(Threads(lines.limit), VoteForBeam { lines, votes })?;
        self.queue.launch(Blocks(1), FitBeam { lines, votes, beam: &self.space.beam })
    }

    /// Makes the vertices that the first pass points to.
    pub fn seed_vertices(&mut self) -> Result<()> {
        let (space, rofs) = (self.space, self.sizes.rofs);
        let vertex_starts = &space.vertex_starts;
        if self.plan.vertexing != Vertexing::Seeded {
            self.enter(Stage::Vertices)?;
            let (count, known) = (self.sizes.known_vertices, &space.known_vertices);
            let place = PlaceVertices {
                rofs,
                count,
                known,
                beam: if self.plan.knows_global_vertices() { &space.beam } else { &Absent },
                vertices: &space.vertices,
                vertex_starts,
            };
            return self.queue.launch(Threads(count.max(rofs + 1)), place);
        }
        self.enter(Stage::Lines)?;
        self.find_lines(
            LINES_STEP,
            line_sample(self.plan.setup),
            0.0,
            Report::Frame(|summary| &mut summary.lines),
        )?;
        self.show_by_rof(&space.line_starts, &space.lines, |all| Made::Lines(all))?;
        self.enter(Stage::Vertices)?;
        self.find_vertices(Report::Frame(|summary| &mut summary.seed_vertices))?;
        let veto = VetoRofs {
            setup: self.plan.setup,
            rofs,
            found: &space.found_vertices,
            line_starts: &space.line_starts,
            vertex_starts,
            reach: &space.reach,
            vetoed: self.tally(Report::Frame(|summary| &mut summary.skipped_rofs)),
        };
        self.queue.launch(Threads(rofs), veto)
    }

    /// Finds the vertices again, from the tracks so far.
    pub fn refresh_vertices(&mut self) -> Result<()> {
        self.enter(Stage::Vertices)?;
        let order = self.order_tracks()?;
        self.vertices_of_tracks(order, Report::Nowhere)
    }

    /// Puts the tracks in order, and fits the final vertices to them.
    pub fn finish(&mut self) -> Result<()> {
        let (space, has_vertices) = (self.space, self.plan.vertexing != Vertexing::Off);
        self.enter(Stage::Fit)?;
        let order = self.order_tracks()?;
        if has_vertices {
            self.enter(Stage::Vertices)?;
            self.vertices_of_tracks(order, Report::FinalVertices)?;
            self.enter(Stage::Fit)?;
        }
        let gather = GatherTracks {
            tracks: &space.tracks,
            order,
            links: if has_vertices { &space.links } else { &Absent },
            vertex_starts: &space.vertex_starts,
            ordered: &space.ordered_tracks,
        };
        self.queue.launch(Waves(order.limit), gather)
    }

    /// The lines of at most `sample` clusters of each readout frame.
    fn find_lines(
        &mut self,
        step: u32,
        sample: u32,
        beam_doubt: f32,
        report: Report,
    ) -> Result<List<'a, Line>> {
        let (scene, rofs, limit) = (self.scene, self.sizes.rofs, self.sizes.sampled_lines);
        let (line_starts, lines) = (&self.space.line_starts, &self.space.lines);
        self.queue.launch(
            Threads(rofs),
            SizeSamples { scene, stops: &self.space.stops, step, rofs, sample, sizes: line_starts },
        )?;
        self.sizes_to_starts(line_starts, rofs)?;
        let found = self.tally(report);
        self.queue.launch(
            Waves(limit),
            FindLines { scene, work: self.work, rofs, beam_doubt, line_starts, lines, found },
        )?;
        Ok(List { items: lines, length: Tally { counts: line_starts, slot: rofs }, limit })
    }

    /// The places of the tracks so far, in order of their anchors.
    fn order_tracks(&mut self) -> Result<List<'a, u32>> {
        let space = self.space;
        let order = self.list(&space.track_order, Kind::Tracks, Report::Nowhere);
        let kept = Selected { values: order.items, counts: order.length.counts, slot: order.length.slot };
        let clusters = Count::Host(self.sizes.clusters);
        primitives::select(self.queue, &space.scratch, &space.track_of_anchor, clusters, kept)?;
        Ok(order)
    }

    fn vertices_of_tracks(&mut self, order: List<u32>, report: Report) -> Result<()> {
        let (space, rofs) = (self.space, self.sizes.rofs);
        let (tracks, lines, line_starts) = (&space.tracks, &space.lines, &space.line_starts);
        let make = MakeTrackLines { rofs, tracks, order, lines, line_starts };
        self.queue.launch(Threads(order.limit.max(rofs + 1)), make)?;
        self.find_vertices(report)
    }

    /// The vertices of the lines on the device. The final ones are global, and all others relative to the beam.
    fn find_vertices(&mut self, report: Report) -> Result<()> {
        let (space, rofs) = (self.space, self.sizes.rofs);
        let (found, line_starts, vertex_starts) =
            (&space.found_vertices, &space.line_starts, &space.vertex_starts);
        let find = FindVertices {
            setup: self.plan.setup,
            rofs,
            lines: &space.lines,
            line_starts,
            voters: &space.voters,
            links: &space.links,
            found,
            sizes: vertex_starts,
        };
        self.queue.launch(Blocks(rofs), find)?;
        self.sizes_to_starts(vertex_starts, rofs)?;
        let gather = GatherVertices {
            rofs,
            found,
            line_starts,
            vertex_starts,
            beam: if matches!(report, Report::FinalVertices) { &space.beam } else { &Absent },
            vertices: self.list(&space.vertices, Kind::Vertices, report),
        };
        self.queue.launch(Threads(gather.vertices.limit), gather)
    }
}
