//! The whole chain for a run of readout frames that shares no track with the rest.

use crate::candidates::find_candidates;
use crate::fit::fit_tracks;
use crate::index::Index;
use crate::lanes::Vectors;
use crate::lines::find_lines;
use crate::memory::{Lease, Shortage, fixed_bytes, found_bytes};
use crate::meter::Meter;
use crate::selection::{Accepted, select};
use crate::vertices::Vertices;
use itstrack_core::frame::{Cut, Frame, Stage, Summary};
use itstrack_core::lines::{Line, line_of_track, line_sample};
use itstrack_core::plan::{Plan, SKIPPED, Vertexing};
use itstrack_core::results::{Track, Vertex};
use itstrack_core::scene::vertices_veto_rof;
use itstrack_core::setup::Route;
use itstrack_core::vertices::{centred_vertex, global_vertex};
use itstrack_core::witness::Made;
use itstrack_core::work::{FIRST_PASS_STEP, LINES_STEP};
use rayon::prelude::*;
use std::ops::Range;

/// The tracks that are fitted in one piece of work.
const PIECE: usize = 256;

/// What is the same for every batch of a time frame.
#[derive(Clone, Copy)]
pub struct Job<'a> {
    pub plan: &'a Plan,
    pub routes: &'a [Route],
    pub frame: Frame<'a>,
    pub beam: [f32; 2],
    pub meter: &'a Meter,
    pub vectors: Vectors,
}

/// A batch's results, with its readout frames and vertices numbered from 0.
pub struct Batch {
    pub first_rof: u32,
    /// The tracks, in the pieces in which they were fitted.
    pub tracks: Vec<Vec<Track>>,
    pub vertices: Vec<Vertex>,
    pub summary: Summary,
}

/// Why a batch has to be done again.
pub enum Setback {
    /// These readout frames have passed the work limit.
    Work(Vec<Cut>),
    Memory(Shortage),
}

pub fn reconstruct(job: Job, rofs: Range<usize>, lease: &Lease) -> Result<Batch, Setback> {
    let Job { plan, meter, beam: [beam_x, beam_y], .. } = job;
    let rof_count = rofs.len() as u32;
    let mut index = meter.time(Stage::Index, || Index::new(job, rofs.clone()));
    meter.holds(Stage::Index, &index.clusters);
    let mut summary = Summary { impossible_z: index.impossible_z, ..Summary::default() };
    let mut vertices = Vertices::default();
    if plan.vertexing == Vertexing::Seeded {
        vertices = seed_vertices(job, &mut index, &mut summary)?;
    } else {
        let [x, y] = if plan.knows_global_vertices() { job.beam } else { [0.0; 2] };
        for rof in rofs.clone() {
            vertices.add_next(
                plan.known_vertices(job.frame, rof as u32).map(|vertex| centred_vertex(vertex, x, y)),
            );
        }
    }
    index.show(job, &vertices.all, Made::Seeds(&vertices.all));
    summary.skipped_rofs = index.reach.iter().filter(|reach| **reach == SKIPPED).count() as u64;

    let mut accepted: Vec<Accepted> = Vec::new();
    let fixed = fixed_bytes(plan, job.frame, rofs.clone());
    let cover = |candidates, tracks| lease.cover(fixed + found_bytes(job, candidates, tracks));
    for ((number, pass), counts) in (0..).zip(&plan.passes).zip(&mut summary.passes) {
        if pass.refresh_vertices && plan.vertexing == Vertexing::Seeded {
            let lines = lines_of_tracks(job, &fit_all(job, &index, &mut accepted));
            vertices = vertices_of(job, rof_count, &lines, |_, _| ());
        }
        let may_hold = |candidates| cover(candidates, accepted.len()).is_ok();
        let candidates;
        (candidates, *counts) = find_candidates(job, &index, &vertices, number, may_hold);
        within_work_limit(&index, FIRST_PASS_STEP + number)?;
        if (candidates.len() as u64) < counts.candidates {
            let needed = fixed + found_bytes(job, counts.candidates, accepted.len());
            return Err(Setback::Memory(Shortage { needed }));
        }
        index.show(job, &vertices.all, Made::Candidates(&candidates));
        meter.holds(Stage::Following, &candidates);
        let winners = meter.time(Stage::Selection, || select(plan.setup, &mut index.clusters, &candidates));
        cover(counts.candidates, accepted.len() + winners.len()).map_err(Setback::Memory)?;
        accepted.extend(winners.iter().map(|&(place, anchor)| (candidates[place as usize], anchor)));
        counts.tracks = winners.len() as u64;
    }
    summary.most_work = index.accounts.most();
    meter.holds(Stage::Selection, &accepted);

    let mut tracks = fit_all(job, &index, &mut accepted);
    meter.holds_bytes(Stage::Fit, accepted.len() * size_of::<Track>());
    let mut vertices = Vec::new();
    if plan.vertexing != Vertexing::Off {
        let lines = lines_of_tracks(job, &tracks);
        let link = |track: usize, vertex| tracks[track / PIECE][track % PIECE].vertex = vertex;
        let found = vertices_of(job, rof_count, &lines, link);
        vertices.extend(found.all.iter().map(|vertex| global_vertex(*vertex, beam_x, beam_y)));
    }
    Ok(Batch { first_rof: rofs.start as u32, tracks, vertices, summary })
}

fn within_work_limit(index: &Index, step: u32) -> Result<(), Setback> {
    let cuts = index.cuts(step);
    if cuts.is_empty() { Ok(()) } else { Err(Setback::Work(cuts)) }
}

/// Runs the seeding vertexer, and skips the readout frames whose vertices are not wanted.
fn seed_vertices(job: Job, index: &mut Index, summary: &mut Summary) -> Result<Vertices, Setback> {
    let rof_count = index.reach.len() as u32;
    let lines = find_lines(job, index, LINES_STEP, line_sample(job.plan.setup), 0.0);
    within_work_limit(index, LINES_STEP)?;
    index.show(job, &[], Made::Lines(&lines));
    let vertices = vertices_of(job, rof_count, &lines, |_, _| ());
    for (rof, reach) in (0..).zip(&mut index.reach) {
        let own = vertices.within(rof..rof + 1);
        if vertices_veto_rof(job.plan.setup, &vertices.all, own.start, own.end) {
            *reach = SKIPPED;
        }
    }
    summary.lines = lines.len() as u64;
    summary.seed_vertices = vertices.all.len() as u64;
    Ok(vertices)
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

/// The accepted candidates' tracks, in order of their anchors, in pieces.
fn fit_all(job: Job, index: &Index, accepted: &mut [Accepted]) -> Vec<Vec<Track>> {
    job.meter.time(Stage::Selection, || accepted.sort_unstable_by_key(|(_, anchor)| *anchor));
    let scene = index.scene(job, &[]);
    let sensors = job.frame.sensors(&index.rows);
    let fit = |piece| job.meter.time(Stage::Fit, || fit_tracks(job.vectors, scene, sensors, piece));
    accepted.par_chunks(PIECE).map(fit).collect()
}

fn lines_of_tracks(job: Job, tracks: &[Vec<Track>]) -> Vec<Line> {
    job.meter.time(Stage::Vertices, || tracks.iter().flatten().map(|track| line_of_track(*track)).collect())
}
