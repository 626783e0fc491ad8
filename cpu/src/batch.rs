//! The whole chain for a run of readout frames that shares no track with the rest.

use crate::candidates::{Finder, add_counts};
use crate::index::{Index, SKIPPED};
use crate::meter::Meter;
use crate::selection::{Accepted, select};
use crate::vertices::{Vertices, lines_of};
use itstrack_core::fit::{Sensors, fit_track};
use itstrack_core::frame::{Frame, PassCounts, Stage, Summary};
use itstrack_core::lines::{LINE_SAMPLE, Line, line_of_track};
use itstrack_core::plan::{Plan, Vertexing};
use itstrack_core::results::{Track, Vertex};
use itstrack_core::scene::{grid_of, vertices_veto_rof};
use itstrack_core::selection::Candidate;
use itstrack_core::setup::Route;
use itstrack_core::vertices::{diamond_in, global_vertex};
use rayon::prelude::*;
use std::ops::Range;

/// The clusters or tracks in one piece of work: few enough that its buffers stay in the cache.
const PIECE: usize = 512;

/// What is the same for every batch of a time frame.
#[derive(Clone, Copy)]
pub struct Job<'a> {
    pub plan: &'a Plan,
    pub routes: &'a [Route],
    pub frame: Frame<'a>,
    pub beam: [f32; 2],
    pub meter: &'a Meter,
}

/// A batch's results, with its readout frames and vertices numbered from 0.
pub struct Batch {
    pub first_rof: u32,
    pub tracks: Vec<Track>,
    pub vertices: Vec<Vertex>,
    pub summary: Summary,
}

pub fn reconstruct(job: Job, rofs: Range<usize>) -> Batch {
    let Job { plan, meter, beam: [beam_x, beam_y], .. } = job;
    let rof_count = rofs.len() as u32;
    let mut index = meter.time(Stage::Index, || Index::new(job, rofs.clone()));
    meter.holds(Stage::Index, &index.clusters);
    let mut summary = Summary { impossible_z: index.impossible_z, ..Summary::default() };
    let mut vertices = match plan.diamond() {
        Some(diamond) => {
            Vertices::one_each((0..rof_count).map(|rof| diamond_in(diamond, rof, beam_x, beam_y)).collect())
        }
        None if plan.vertexing == Vertexing::Seeded => seed_vertices(job, &mut index, &mut summary),
        None => Vertices::default(),
    };
    summary.skipped_rofs = index.reach.iter().filter(|reach| **reach == SKIPPED).count() as u64;

    // Each track with its anchor.
    let mut tracks: Vec<(u32, Track)> = Vec::new();
    for ((number, pass), counts) in (0..).zip(&plan.passes).zip(&mut summary.passes) {
        if pass.refresh_vertices && plan.vertexing == Vertexing::Seeded {
            let mut lines: Vec<Line> = tracks.iter().map(|(_, track)| line_of_track(*track)).collect();
            lines.sort_by_key(|line| line.rof);
            vertices = vertices_of(job, rof_count, &lines, |_, _| ());
        }
        let candidates = find_candidates(job, &index, &vertices, number, counts);
        meter.holds(Stage::Following, &candidates);
        let accepted = meter.time(Stage::Selection, || select(plan.setup, &mut index.clusters, &candidates));
        meter.holds(Stage::Selection, &accepted);
        counts.tracks = accepted.len() as u64;
        tracks.extend(fit_tracks(job, &index, &accepted).into_iter().flatten());
    }

    let mut tracks = meter.time(Stage::Fit, || in_order_of_anchors(&tracks));
    meter.holds(Stage::Fit, &tracks);
    let mut vertices = Vec::new();
    if plan.vertexing != Vertexing::Off {
        let lines: Vec<Line> = tracks.iter().map(|track| line_of_track(*track)).collect();
        let found = vertices_of(job, rof_count, &lines, |track, vertex| tracks[track].vertex = vertex);
        vertices.extend(found.all.iter().map(|vertex| global_vertex(*vertex, beam_x, beam_y)));
    }
    Batch { first_rof: rofs.start as u32, tracks, vertices, summary }
}

/// Runs the seeding vertexer, and skips the readout frames whose vertices are not wanted.
fn seed_vertices(job: Job, index: &mut Index, summary: &mut Summary) -> Vertices {
    let rof_count = index.reach.len() as u32;
    let scene = index.scene(job, &[]);
    let lines_in =
        |rof| job.meter.time(Stage::Lines, || lines_of(scene, rof, LINE_SAMPLE, 0.0).collect::<Vec<_>>());
    let lines: Vec<Line> = (0..rof_count).into_par_iter().flat_map_iter(lines_in).collect();
    job.meter.holds(Stage::Lines, &lines);
    let vertices = vertices_of(job, rof_count, &lines, |_, _| ());
    for (rof, reach) in (0..).zip(&mut index.reach) {
        let own = vertices.within(rof..rof + 1);
        if vertices_veto_rof(job.plan.setup, &vertices.all, own.start, own.end) {
            *reach = SKIPPED;
        }
    }
    summary.lines = lines.len() as u64;
    summary.seed_vertices = vertices.all.len() as u64;
    vertices
}

/// The vertices of `lines`, which are in order of their readout frames.
fn vertices_of(job: Job, rof_count: u32, lines: &[Line], mut link: impl FnMut(usize, u32)) -> Vertices {
    job.meter.time(Stage::Vertices, || {
        let mut vertices = Vertices::default();
        let mut first = 0;
        for rof in 0..rof_count {
            let end = lines.partition_point(|line| line.rof <= rof);
            vertices.find_next(job.plan.setup, &lines[first..end], |line, vertex| link(first + line, vertex));
            first = end;
        }
        job.meter.holds(Stage::Vertices, &vertices.all);
        vertices
    })
}

fn find_candidates(
    job: Job,
    index: &Index,
    vertices: &Vertices,
    pass: u32,
    counts: &mut PassCounts,
) -> Vec<Candidate> {
    let scene = index.scene(job, &vertices.all);
    let mut pieces = Vec::new();
    for (number, route) in (0..).zip(job.routes).filter(|(_, route)| route.pass == pass) {
        for rof in (0..index.reach.len()).filter(|&rof| index.reach[rof] != SKIPPED) {
            let grid = grid_of(scene, rof as u32, route.layers[0]);
            let end = grid.first_cluster + grid.count;
            pieces.extend(
                (grid.first_cluster..end)
                    .step_by(PIECE)
                    .map(|first| (number, first..end.min(first + PIECE as u32))),
            );
        }
    }
    // Sharing out a sparse readout frame costs more than it gains.
    let least_share = if index.clusters.len() < 8 * PIECE { pieces.len().max(1) } else { 1 };
    let search = |mut finder: Finder, (route, outer)| {
        finder.search(scene, vertices, route, outer, job.meter);
        finder
    };
    let found: Vec<_> = pieces
        .into_par_iter()
        .with_min_len(least_share)
        .fold(Finder::default, search)
        .map(|finder| (finder.candidates, finder.counts))
        .collect();
    let mut candidates = Vec::with_capacity(found.iter().map(|(part, _)| part.len()).sum());
    for (part, more) in found {
        candidates.extend_from_slice(&part);
        add_counts(counts, more);
    }
    candidates
}

fn fit_tracks(job: Job, index: &Index, accepted: &[Accepted]) -> Vec<Vec<(u32, Track)>> {
    let scene = index.scene(job, &[]);
    let sensors = Sensors {
        rows: &index.rows,
        alpha: job.frame.alpha,
        has_alpha: u32::from(!job.frame.alpha.is_empty()),
    };
    let fit = |&(candidate, anchor): &Accepted| (anchor, fit_track(scene, sensors, candidate, anchor));
    accepted
        .par_chunks(PIECE)
        .map(|piece| job.meter.time(Stage::Fit, || piece.iter().map(fit).collect()))
        .collect()
}

fn in_order_of_anchors(tracks: &[(u32, Track)]) -> Vec<Track> {
    let mut order: Vec<(u32, usize)> = tracks.iter().map(|(anchor, _)| *anchor).zip(0..).collect();
    order.sort_unstable();
    order.into_iter().map(|(_, place)| tracks[place].1).collect()
}
