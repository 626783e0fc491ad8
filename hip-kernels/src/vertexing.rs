//! The kernels of the beam, lines and vertices stages.

use crate::arguments::kernels;
use itstrack_core::config::Setup;
use itstrack_core::data::{RofRange, Track, Vertex};
use itstrack_core::vertexing::{Beam, Line};

kernels! {
    /// Decides how many clusters of each readout frame start a line.
    SizeSamples = "vertexing/" size_samples {
        /// The indexed frame.
        view: EventView,
        /// The step from which each readout frame starts nothing.
        stops: In<u32>,
        /// This step.
        step: Value<u32>,
        /// The number of readout frames.
        rofs: Value<u32>,
        /// The most for each.
        sample: Count,
        /// The number for each.
        sizes: Out<u32>,
    }

    /// Finds the best line through each sampled cluster.
    FindLines = "vertexing/" find_lines {
        /// The indexed frame.
        view: EventView,
        /// The work so far.
        work: Work,
        /// The number of readout frames.
        rofs: Value<u32>,
        /// How far off the beam position may be (cm).
        beam_uncertainty: Value<f32>,
        /// Where each readout frame's lines start, and then their number.
        line_starts: In<u32>,
        /// One for each sampled cluster, with no readout frame if none was found.
        lines: Out<Line>,
        /// The lines that were found.
        found: Tally,
    }

    /// Makes the lines of the tracks so far.
    MakeTrackLines = "vertexing/" make_track_lines {
        /// What holds for every pass.
        setup: Value<Setup>,
        /// The number of readout frames.
        rofs: Value<u32>,
        /// The tracks, in order of their anchors.
        tracks: List<Track>,
        /// Their lines, in that order.
        lines: Out<Line>,
        /// Where each readout frame's lines start, and then their number.
        line_starts: Out<u32>,
    }

    /// Draws the lines into the transverse histogram.
    VoteForBeam = "vertexing/" vote_for_beam {
        /// The lines.
        lines: List<Line>,
        /// Each bin grows by the lines that cross it.
        votes: Out<u32>,
    }

    /// Fits the beam position, in one block.
    FitBeam = "vertexing/" fit_beam {
        /// The lines.
        lines: List<Line>,
        /// The transverse histogram.
        votes: In<u32>,
        /// The estimate.
        beam: Out<Beam>,
    }

    /// Finds and fits the vertices of each readout frame.
    FindVertices = "vertexing/" find_vertices {
        /// What holds for every pass.
        setup: Value<Setup>,
        /// The number of readout frames.
        rofs: Value<u32>,
        /// 1 if the lines are those of fitted tracks, 0 if they are seeding lines.
        of_tracks: Value<u32>,
        /// The lines, by readout frame.
        lines: In<Line>,
        /// Where each readout frame's lines start, and then their number.
        line_starts: In<u32>,
        /// Working space, one for each line.
        voters: Out<Line>,
        /// Each line's vertex, counted within its readout frame, or `NONE`.
        links: Out<u32>,
        /// Each readout frame's vertices, from half of the place where its lines start.
        found: Out<Vertex>,
        /// How many each readout frame has.
        sizes: Out<u32>,
    }

    /// Closes the gaps between the readout frames' vertices.
    GatherVertices = "vertexing/" gather_vertices {
        /// The number of readout frames.
        rofs: Value<u32>,
        /// What [`FindVertices`] found.
        found: In<Vertex>,
        /// Where each readout frame's lines start.
        line_starts: In<u32>,
        /// Where they are to start, and then their number.
        vertex_starts: In<u32>,
        /// Optional: the beam position, to make them global.
        beam: In<Beam>,
        /// The vertices, by readout frame.
        vertices: OutList<Vertex>,
    }

    /// Skips the readout frames whose seeding vertices are not wanted.
    VetoRofs = "vertexing/" veto_rofs {
        /// What holds for every pass.
        setup: Value<Setup>,
        /// The number of readout frames.
        rofs: Value<u32>,
        /// What [`FindVertices`] found.
        found: In<Vertex>,
        /// Where each readout frame's lines start.
        line_starts: In<u32>,
        /// Tells how many each has.
        vertex_starts: In<u32>,
        /// That of a skipped readout frame becomes empty.
        reach: Out<RofRange>,
        /// The readout frames that were not skipped before.
        vetoed: Tally,
    }

    /// Takes the seeding vertices from the host: the diamonds, or the user's.
    PlaceVertices = "vertexing/" place_vertices {
        /// The number of readout frames.
        rofs: Value<u32>,
        /// The number of vertices.
        count: Value<u32>,
        /// The vertices, by readout frame.
        known: In<Vertex>,
        /// Optional: the beam position, if they are in global coordinates.
        beam: In<Beam>,
        /// The same vertices, relative to the beam.
        vertices: Out<Vertex>,
        /// Where each readout frame's vertices start, and then their number.
        vertex_starts: Out<u32>,
    }
}
