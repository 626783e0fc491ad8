//! The vertices stage.

use super::voters::Voters;
use crate::execution::job::Job;
use itstrack_core::config::Setup;
use itstrack_core::data::{NONE, Stage, Track, Vertex};
use itstrack_core::vertexing::{
    Line, PeakFit, SPLIT_ITERATIONS, VERTEX_ITERATIONS, are_two, continue_split, cuts_for_tracks,
    either_takes, is_peak, is_piled_up, may_be_two, prefers, solve_vertex, stands_out, start_split, unsplit,
    usual_cuts, vertex_at, vertex_of_line, whole_region,
};
use rayon::prelude::*;
use std::ops::Range;

/// The vertices of a batch, by readout frame.
#[derive(Default)]
pub struct Vertices {
    pub all: Vec<Vertex>,
    /// Where each readout frame's vertices end.
    ends: Vec<u32>,
}

impl Vertices {
    /// The vertices of `lines`, which are in order of their readout frames.
    /// If they are those of `tracks` rather than seeding lines, each track is linked to its vertex.
    pub fn of_lines(job: Job, rofs: usize, lines: &[Line], mut tracks: Option<&mut [Track]>) -> Vertices {
        let mut own_lines = lines;
        let share_of = |rof: u32| {
            let count = own_lines.partition_point(|line| line.rof <= rof);
            let own_tracks = tracks.as_mut().and_then(|tracks| tracks.split_off_mut(..count));
            (rof, own_lines.split_off(..count).unwrap_or_default(), own_tracks)
        };
        let mut shares: Vec<_> = (0..rofs as u32).map(share_of).collect();
        let of_rof = |(rof, lines, tracks): &mut (u32, &[Line], Option<&mut [Track]>)| {
            job.timer.time(Stage::Vertices, || find_vertices(job, *rof, lines, tracks.as_deref_mut()))
        };
        let found: Vec<Vec<Vertex>> = shares.par_iter_mut().map(of_rof).collect();
        let mut vertices = Vertices::default();
        for (own, (.., tracks)) in found.into_iter().zip(shares) {
            let linked = tracks.into_iter().flatten().filter(|track| track.vertex != NONE);
            linked.for_each(|track| track.vertex += vertices.all.len() as u32);
            vertices.add_next(own.into_iter());
        }
        job.timer.holds(Stage::Vertices, &vertices.all);
        vertices
    }

    /// Gives the next readout frame these vertices.
    pub fn add_next(&mut self, known: impl Iterator<Item = Vertex>) {
        let rof = self.ends.len() as u32;
        self.all.extend(known.map(|vertex| Vertex { rof, ..vertex }));
        self.ends.push(self.all.len() as u32);
    }

    /// The indices of the vertices in some readout frames.
    pub fn within(&self, rofs: Range<u32>) -> Range<u32> {
        let start_of =
            |rof: u32| rof.checked_sub(1).and_then(|last| self.ends.get(last as usize)).map_or(0, |end| *end);
        start_of(rofs.start)..start_of(rofs.end)
    }
}

/// The vertices of one readout frame. `tracks` are linked to them by their places among these.
fn find_vertices(job: Job, rof: u32, lines: &[Line], mut tracks: Option<&mut [Track]>) -> Vec<Vertex> {
    let (vectors, setup, mut all) = (job.vectors, job.plan.setup, Vec::new());
    let mut voters = Voters::new(vectors, setup, lines);
    let mut known_cuts = tracks.is_none().then(usual_cuts);
    while voters.count > 0 {
        let ((peak, height), next) = (voters.histogram.highest(), all.len() as u32);
        if tracks.is_none() && next == 0 && is_piled_up(setup, height, voters.count) {
            all.push(whole_region(setup, rof));
            break;
        }
        let cuts = *known_cuts.get_or_insert_with(|| cuts_for_tracks(height, voters.count));
        if !is_peak(cuts, height, voters.count) {
            break;
        }
        let mut vertex = vertex_at(setup, rof, peak);
        let mut previous = vertex;
        for _ in 0..VERTEX_ITERATIONS {
            previous = vertex;
            vertex = solve_vertex(setup, vertex, voters.sums(cuts, vertex, |_| true));
        }
        let kept = stands_out(cuts, vertex, &all, 0, next);
        let pair =
            (kept && tracks.is_some() && may_be_two(cuts, vertex)).then(|| split(setup, &voters, vertex));
        let fit = pair.filter(|&pair| are_two(pair, vertex)).unwrap_or(unsplit(vertex, previous));
        let is_spent = {
            #[inline(always)]
            move |line, bins| {
                vertex_of_line(cuts, fit, line) != NONE || either_takes(cuts, fit, peak, line, bins)
            }
        };
        voters.withdraw(is_spent, |place, line| {
            if let Some(tracks) = tracks.as_deref_mut().filter(|_| kept) {
                let own = vertex_of_line(cuts, fit, line);
                tracks[place].vertex = if own == NONE { tracks[place].vertex } else { next + own };
            }
        });
        if kept {
            all.extend(&[fit.lower, fit.upper][..fit.count as usize]);
        }
    }
    all
}

/// The two vertices that might replace one.
fn split(setup: Setup, voters: &Voters, vertex: Vertex) -> PeakFit {
    let against = |own, other| {
        solve_vertex(setup, own, voters.sums(usual_cuts(), own, move |line| prefers(line, own, other)))
    };
    (0..SPLIT_ITERATIONS).fold(start_split(vertex), |fit, _| {
        continue_split(fit, against(fit.lower, fit.upper), against(fit.upper, fit.lower))
    })
}
