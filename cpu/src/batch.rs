//! The plan's steps for a run of readout frames that shares no track with the rest.

use crate::execution::job::{Accepted, Job};
use crate::execution::memory::{Budget, Reservation, Shortage, fixed_bytes, found_bytes};
use crate::finding::candidates::find_candidates;
use crate::finding::clones::drop_clones;
use crate::finding::selection::{lend_clusters, reclaim_clusters, select, sort_keys};
use crate::finding::spill::find_spills;
use crate::fitting::fit_tracks;
use crate::index::Index;
use crate::overlaps::{add_hits, reserve_overlaps};
use crate::secondary::{Decays, find_v0s};
use crate::vertexing::lines::find_lines;
use crate::vertexing::vertices::Vertices;
use itstrack_core::config::is_plain_barrel;
use itstrack_core::data::{Stage, Track, Trail, Truncation};
use itstrack_core::finding::{Candidate, Spill};
use itstrack_core::index::{FIRST_PASS_STEP, LINES_STEP, vertices_veto_rof};
use itstrack_core::observer::StageOutput;
use itstrack_core::plan::{SKIPPED, Step};
use itstrack_core::vertexing::{Line, centred_vertex, global_vertex, line_of_track, line_sample};
use itstrack_output::{Array, Output, Placed};
use rayon::prelude::*;
use std::mem::take;
use std::ops::Range;

/// The fewest tracks that are worth another thread.
const PIECE: usize = 4096;

/// Why a batch has to be done again.
pub enum Retry {
    /// These readout frames have passed the work limit.
    Work(Vec<Truncation>),
    Memory(Shortage),
}

/// What the steps so far have made. Readout frames and vertices are numbered from 0.
struct Batch<'a> {
    job: Job<'a>,
    rofs: Range<usize>,
    /// Those of them that it answers for. The others are there only as their neighbours.
    own: Range<usize>,
    reservation: &'a Reservation<'a>,
    fixed_bytes: u64,
    index: Index,
    vertices: Vertices,
    candidates: Vec<Candidate>,
    accepted: Vec<Accepted>,
    tracks: Vec<Track>,
    trails: Vec<Trail>,
    output: Output,
}

pub fn reconstruct(job: Job, rofs: Range<usize>, reservation: &Reservation) -> Result<Placed, Retry> {
    let mut batch = Batch::new(job, rofs.clone(), reservation);
    job.plan.steps().try_for_each(|step| batch.run(step))?;
    Ok(Placed { first_rof: rofs.start as u32, first_row: 0, output: batch.output })
}

/// The index of `rofs` after the step `FindSpill`, and their spills. Only their `own` ones are held to the work limit.
pub fn until_spills(job: Job, rofs: Range<usize>, own: Range<usize>) -> Result<(Index, Vec<Spill>), Retry> {
    // These steps take no more than the fixed bytes.
    let budget = Budget::new(0);
    let nothing = budget.reservation(0).expect("it takes nothing");
    let mut batch = Batch { own, ..Batch::new(job, rofs, &nothing) };
    job.plan.steps().take_while(|&step| step != Step::FindSpill).try_for_each(|step| batch.run(step))?;
    let spills = batch.find_spill();
    Ok((batch.index, spills))
}

impl<'a> Batch<'a> {
    fn new(job: Job<'a>, rofs: Range<usize>, reservation: &'a Reservation) -> Self {
        Batch {
            job,
            rofs: rofs.clone(),
            own: rofs.clone(),
            reservation,
            fixed_bytes: fixed_bytes(job.plan, job.frame, rofs),
            index: Index::default(),
            vertices: Vertices::default(),
            candidates: Vec::new(),
            accepted: Vec::new(),
            tracks: Vec::new(),
            trails: Vec::new(),
            output: Output::default(),
        }
    }

    fn run(&mut self, step: Step) -> Result<(), Retry> {
        match step {
            // They have run already, over all batches.
            Step::Cluster | Step::Beam => {}
            Step::Index => self.make_index(),
            Step::MergeRepeats => self.merge_repeats(),
            Step::SeedVertices => self.seed_vertices()?,
            Step::KnownVertices => self.known_vertices(),
            Step::FindSpill => drop(self.find_spill()),
            Step::RefreshVertices => {
                self.fit();
                self.vertices = self.vertices_of_tracks();
                self.tracks = Vec::new();
            }
            Step::Lend => lend_clusters(&mut self.index.clusters, &self.accepted),
            Step::Reclaim => reclaim_clusters(&mut self.index.clusters, &self.accepted),
            Step::Search(pass) => self.search(pass)?,
            Step::Select(pass) => self.select(pass)?,
            Step::Fit => self.fit(),
            Step::AddHits => self.trails = add_hits(self.job, &self.index, &self.accepted, &mut self.tracks),
            Step::FinalVertices => {
                let ([x, y], found) = (self.job.beam, self.vertices_of_tracks().all);
                let global = found.into_iter().map(|vertex| global_vertex(vertex, x, y));
                self.output.vertices = Array::new(global.collect::<Vec<_>>());
            }
            Step::FindV0s(passes) => self.find_v0s(passes)?,
            Step::Collect => self.collect(),
        }
        Ok(())
    }

    fn make_index(&mut self) {
        let job = self.job;
        self.index = Index::new(job, self.rofs.clone(), Stage::Index);
        job.timer.holds(Stage::Index, &self.index.clusters);
    }

    fn merge_repeats(&mut self) {
        if self.job.has_unmerged_repeats() {
            self.output.summary.repeats = self.index.merge_repeats(self.job);
        }
        self.index.part_rofs(self.job, &[]);
    }

    /// Runs the seeding vertexer, and skips the readout frames whose vertices are not wanted.
    fn seed_vertices(&mut self) -> Result<(), Retry> {
        let (job, setup) = (self.job, self.job.plan.setup);
        job.timer.time(Stage::Index, || self.index.begin_search(job));
        let lines = find_lines(job, &self.index, LINES_STEP, line_sample(setup), 0.0);
        self.within_work_limit(Step::SeedVertices)?;
        self.index.show(job, &[], StageOutput::Lines(&lines));
        self.vertices = Vertices::of_lines(job, self.rofs.len(), &lines, None);
        for (rof, reach) in (0..).zip(&mut self.index.reach) {
            let own = self.vertices.within(rof..rof + 1);
            if vertices_veto_rof(setup, &self.vertices.all, own.start, own.end) {
                *reach = SKIPPED;
            }
        }
        self.output.summary.lines = lines.len() as u64;
        self.output.summary.seed_vertices = self.vertices.all.len() as u64;
        self.index.show(job, &self.vertices.all, StageOutput::Seeds(&self.vertices.all));
        Ok(())
    }

    fn known_vertices(&mut self) {
        let job = self.job;
        let [x, y] = if job.plan.knows_global_vertices() { job.beam } else { [0.0; 2] };
        for rof in self.rofs.clone() {
            let known = job.plan.known_vertices(job.frame, rof as u32);
            self.vertices.add_next(known.map(|vertex| centred_vertex(vertex, x, y)));
        }
        self.index.show(job, &self.vertices.all, StageOutput::Seeds(&self.vertices.all));
    }

    fn find_spill(&mut self) -> Vec<Spill> {
        let spills = match self.job.prescan {
            Some(prescan) => prescan.spills[self.rofs.clone()].to_vec(),
            None => find_spills(self.job, &self.index, &self.vertices),
        };
        self.index.part_rofs(self.job, &spills);
        spills
    }

    fn search(&mut self, pass: u32) -> Result<(), Retry> {
        self.job.timer.time(Stage::Tracklets, || self.index.begin_search(self.job));
        let may_hold = |candidates| self.reservation.cover(self.bytes_with(candidates)).is_ok();
        let (candidates, counts) = find_candidates(self.job, &self.index, &self.vertices, pass, may_hold);
        self.within_work_limit(Step::Search(pass))?;
        if (candidates.len() as u64) < counts.candidates {
            return Err(Retry::Memory(Shortage { needed: self.bytes_with(counts.candidates) }));
        }
        self.index.show(self.job, &self.vertices.all, StageOutput::Candidates(&candidates));
        self.job.timer.holds(Stage::Following, &candidates);
        (self.candidates, self.output.summary.passes[pass as usize]) = (candidates, counts);
        Ok(())
    }

    fn select(&mut self, pass: u32) -> Result<(), Retry> {
        let (job, candidates) = (self.job, take(&mut self.candidates));
        let mut winners = select(job, pass, &mut self.index, &candidates);
        let with_clones: Option<Vec<Candidate>> = (!is_plain_barrel(job.plan.setup))
            .then(|| winners.iter().map(|&(place, _)| candidates[place as usize]).collect());
        drop_clones(job, self.index.view(job, &[]), pass, &candidates, &mut winners);
        if let Some(accepted) = with_clones {
            job.timer.time(Stage::Selection, || reserve_overlaps(job, &mut self.index, pass, &accepted));
        }
        let needed = self.bytes_with(candidates.len() as u64) + found_bytes(job, 0, winners.len());
        self.reservation.cover(needed).map_err(Retry::Memory)?;
        self.accepted.extend(winners.iter().map(|&(place, anchor)| (candidates[place as usize], anchor)));
        job.timer.holds(Stage::Selection, &self.accepted);
        self.output.summary.passes[pass as usize].tracks = winners.len() as u64;
        Ok(())
    }

    /// Makes the tracks of the accepted candidates, in order of their anchors.
    fn fit(&mut self) {
        let (watch, accepted) = (self.job.timer.stopwatch(Stage::Selection), &self.accepted);
        let mut keys =
            Vec::from_iter((0..).zip(accepted).map(|(place, &(_, anchor))| u64::from(anchor) << 32 | place));
        sort_keys(&mut keys);
        self.accepted =
            keys.par_iter().with_min_len(PIECE).map(|&key| accepted[key as u32 as usize]).collect();
        drop(watch);
        self.tracks = fit_tracks(self.job, &self.index, &self.accepted);
    }

    /// Finds the vertices of the tracks, and links each track to its own.
    fn vertices_of_tracks(&mut self) -> Vertices {
        let line_of = |track: &Track| line_of_track(self.job.plan.setup, *track);
        let lines = || self.tracks.par_iter().with_min_len(PIECE).map(line_of).collect();
        let lines: Vec<Line> = self.job.timer.time(Stage::Vertices, lines);
        Vertices::of_lines(self.job, self.rofs.len(), &lines, Some(&mut self.tracks))
    }

    /// Finds the V0s, and drops the tracks that do not stand without one.
    fn find_v0s(&mut self, passes: u32) -> Result<(), Retry> {
        let found = (&self.accepted[..], &self.tracks[..]);
        let Decays { v0s, is_kept, pairs } =
            find_v0s(self.job, &self.index, FIRST_PASS_STEP + passes, found, &self.output.vertices);
        self.within_work_limit(Step::FindV0s(passes))?;
        let summary = &mut self.output.summary;
        for (track, _) in self.tracks.iter().zip(&is_kept).filter(|(_, is_kept)| !**is_kept) {
            summary.passes[track.pass as usize].tracks -= 1;
        }
        let [mut of_tracks, mut of_trails] = [is_kept.iter(), is_kept.iter()];
        self.tracks.retain(|_| of_tracks.next() == Some(&true));
        self.trails.retain(|_| of_trails.next() == Some(&true));
        (summary.pairs, self.output.v0s) = (pairs, Array::new(v0s));
        Ok(())
    }

    fn collect(&mut self) {
        let (summary, index) = (&mut self.output.summary, &self.index);
        summary.impossible_z = index.impossible_z;
        summary.skipped_rofs = index.reach.iter().filter(|reach| **reach == SKIPPED).count() as u64;
        summary.most_work = index.totals.most();
        self.output.tracks = Array::new(take(&mut self.tracks));
        self.output.trails = Array::new(take(&mut self.trails));
    }

    /// The memory that it takes with so many candidates.
    fn bytes_with(&self, candidates: u64) -> u64 {
        self.fixed_bytes + found_bytes(self.job, candidates, self.accepted.len())
    }

    fn within_work_limit(&self, step: Step) -> Result<(), Retry> {
        let mut truncations = step.work_number().map_or(Vec::new(), |number| self.index.truncations(number));
        truncations.retain(|truncation| self.own.contains(&(truncation.rof as usize)));
        if truncations.is_empty() { Ok(()) } else { Err(Retry::Work(truncations)) }
    }
}
