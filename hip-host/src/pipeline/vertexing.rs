//! The beam, lines and vertices stages.

use super::{capacities::Kind, chain::Chain, counters::Report};
use crate::{
    Grid::{Blocks, SmallBlocks, Threads, Waves},
    Result,
};
use itstrack_core::data::Stage;
use itstrack_core::index::{BEAM_STEP, LINES_STEP};
use itstrack_core::observer::StageOutput;
use itstrack_core::vertexing::{BEAM_BINS, BEAM_RANGE, Line, beam_share, line_sample};
use itstrack_hip_kernels::{Absent, Count, List, Tally, vertexing::*};

/// Readout frames with fewer clusters than this, on average, have too few lines to keep a whole block busy.
const SPARSE_CLUSTERS: u32 = 3000;

impl<'a> Chain<'a> {
    /// Indexes the clusters around the detector's axis, and finds the lines that the beam is fitted to.
    pub fn find_beam_lines(&mut self) -> Result<List<'a, Line>> {
        self.enter(Stage::Beam)?;
        self.sort_clusters()?;
        self.part_rofs(&Absent)?;
        let share = Count::Device { counts: &self.space.beam_share, slot: 0, limit: beam_share(0) };
        self.find_lines(BEAM_STEP, share, BEAM_RANGE, Report::Nowhere)
    }

    pub fn estimate_beam(&mut self) -> Result<()> {
        let lines = self.find_beam_lines()?;
        let votes = &self.space.beam_votes;
        self.fill(votes, BEAM_BINS, 0)?;
        self.queue.launch(Threads(lines.limit), VoteForBeam { lines, votes })?;
        self.queue.launch(Blocks(1), FitBeam { lines, votes, beam: &self.space.beam })?;
        self.begin_step(LINES_STEP, 0..0).map(drop)
    }

    /// Takes the vertices that the first pass points to from the host.
    pub fn known_vertices(&mut self) -> Result<()> {
        let (space, rofs, count) = (self.space, self.sizes.rofs, self.sizes.known_vertices);
        self.enter(Stage::Vertices)?;
        let place = PlaceVertices {
            rofs,
            count,
            known: &space.known_vertices,
            beam: if self.plan.knows_global_vertices() { &space.beam } else { &Absent },
            vertices: &space.vertices,
            vertex_starts: &space.vertex_starts,
        };
        self.queue.launch(Threads(count.max(rofs + 1)), place)?;
        self.show_by_rof(&space.vertex_starts, &space.vertices, |all| StageOutput::Seeds(all))
    }

    /// Finds the vertices that the first pass points to.
    pub fn seed_vertices(&mut self) -> Result<()> {
        let (space, rofs, vertex_starts) = (self.space, self.sizes.rofs, &self.space.vertex_starts);
        self.enter(Stage::Lines)?;
        self.find_lines(
            LINES_STEP,
            Count::Host(line_sample(self.plan.setup)),
            0.0,
            Report::Frame(|summary| &mut summary.lines),
        )?;
        self.show_by_rof(&space.line_starts, &space.lines, |all| StageOutput::Lines(all))?;
        self.enter(Stage::Vertices)?;
        self.find_vertices(false, Report::Frame(|summary| &mut summary.seed_vertices))?;
        let veto = VetoRofs {
            setup: self.plan.setup,
            rofs,
            found: &space.found_vertices,
            line_starts: &space.line_starts,
            vertex_starts,
            reach: &space.reach,
            vetoed: self.tally(Report::Frame(|summary| &mut summary.skipped_rofs)),
        };
        self.queue.launch(Threads(rofs), veto)?;
        self.show_by_rof(vertex_starts, &space.vertices, |all| StageOutput::Seeds(all))
    }

    /// The lines of at most `sample` clusters of each readout frame.
    fn find_lines(
        &mut self,
        step: u32,
        sample: Count<'a>,
        beam_uncertainty: f32,
        report: Report,
    ) -> Result<List<'a, Line>> {
        let (view, rofs, limit) = (self.view, self.sizes.rofs, self.sizes.sampled_lines);
        let (line_starts, lines) = (&self.space.line_starts, &self.space.lines);
        self.queue.launch(
            Threads(rofs),
            SizeSamples { view, stops: &self.space.stops, step, rofs, sample, sizes: line_starts },
        )?;
        self.sizes_to_starts(line_starts, rofs)?;
        let found = self.tally(report);
        self.queue.launch(
            Waves(limit),
            FindLines { view, work: self.work, rofs, beam_uncertainty, line_starts, lines, found },
        )?;
        Ok(List { items: lines, length: Tally { counts: line_starts, slot: rofs }, limit })
    }

    /// Finds the vertices of the tracks so far.
    pub fn vertices_of_tracks(&mut self, report: Report) -> Result<()> {
        self.enter(Stage::Vertices)?;
        let (space, rofs, tracks) = (self.space, self.sizes.rofs, self.tracks());
        let (lines, line_starts) = (&space.track_lines, &space.line_starts);
        let make = MakeTrackLines { setup: self.plan.setup, rofs, tracks, lines, line_starts };
        self.queue.launch(Threads(tracks.limit.max(rofs + 1)), make)?;
        self.find_vertices(true, report)
    }

    /// The vertices of the lines on the device. The final ones are global, and all others relative to the beam.
    fn find_vertices(&mut self, of_tracks: bool, report: Report) -> Result<()> {
        let (space, rofs) = (self.space, self.sizes.rofs);
        let (line_starts, vertex_starts) = (&space.line_starts, &space.vertex_starts);
        let (lines, voters, found) = match of_tracks {
            true => (&space.track_lines, &space.track_voters, &space.track_vertices),
            false => (&space.lines, &space.voters, &space.found_vertices),
        };
        let find = FindVertices {
            setup: self.plan.setup,
            rofs,
            of_tracks: of_tracks.into(),
            lines,
            line_starts,
            voters,
            links: &space.links,
            found,
            sizes: vertex_starts,
        };
        let is_sparse = self.sizes.clusters / SPARSE_CLUSTERS < rofs;
        self.queue.launch(if is_sparse { SmallBlocks(rofs) } else { Blocks(rofs) }, find)?;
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
