//! The vertices stage.

use crate::execution::job::Job;
use itstrack_core::config::Setup;
use itstrack_core::data::{NONE, Stage, Track, Vertex};
use itstrack_core::vertexing::{
    Line, PeakCuts, PeakFit, SPLIT_ITERATIONS, VERTEX_ITERATIONS, Votes, Z_BINS, add_sums, are_two,
    continue_split, contributes, cuts_for_tracks, either_takes, is_peak, is_piled_up, is_voter, line_sums,
    may_be_two, no_sums, prefers, solve_vertex, stands_out, start_split, unsplit, usual_cuts, vertex_at,
    vertex_of_line, vote, votes_of, whole_region,
};
use std::ops::Range;

/// A line that still has its votes in the histogram.
struct Voter {
    place: usize,
    line: Line,
    bins: Votes,
}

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
        let _watch = job.timer.stopwatch(Stage::Vertices);
        let (mut vertices, mut first) = (Vertices::default(), 0);
        for rof in 0..rofs as u32 {
            let end = lines.partition_point(|line| line.rof <= rof);
            let tracks = tracks.as_deref_mut().map(|tracks| &mut tracks[first..end]);
            vertices.find_next(job.plan.setup, &lines[first..end], tracks);
            first = end;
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

    /// Adds the vertices of the next readout frame.
    fn find_next(&mut self, setup: Setup, lines: &[Line], mut tracks: Option<&mut [Track]>) {
        let (rof, first) = (self.ends.len() as u32, self.all.len() as u32);
        let mut voters: Vec<Voter> = Vec::with_capacity(lines.len());
        let mut histogram = [0; Z_BINS as usize];
        // The bins that are not empty: few, unless the readout frame is dense.
        let mut raised = Vec::with_capacity(4 * lines.len().min(256));
        for (place, &line) in lines.iter().enumerate().filter(|(_, line)| is_voter(setup, **line)) {
            let bins = votes_of(setup, line);
            for bin in bins.first..bins.end {
                let height = &mut histogram[bin as usize];
                if *height == 0 {
                    raised.push(bin);
                }
                *height += vote(bins, bin);
            }
            voters.push(Voter { place, line, bins });
        }
        let mut known_cuts = tracks.is_none().then(usual_cuts);
        while !voters.is_empty() {
            let keys = raised.iter().map(|&bin| u64::from(histogram[bin as usize]) << 32 | u64::from(!bin));
            let peak = keys.max().map_or(0, |key| !key as u32);
            let (height, next) = (histogram[peak as usize], self.all.len() as u32);
            if tracks.is_none() && next == first && is_piled_up(setup, height, voters.len() as u32) {
                self.all.push(whole_region(setup, rof));
                break;
            }
            let cuts = *known_cuts.get_or_insert_with(|| cuts_for_tracks(height, voters.len() as u32));
            if !is_peak(cuts, height, voters.len() as u32) {
                break;
            }
            let mut vertex = vertex_at(setup, rof, peak);
            let mut previous = vertex;
            for _ in 0..VERTEX_ITERATIONS {
                previous = vertex;
                vertex = iterate(setup, cuts, &voters, vertex, |line| contributes(cuts, line, vertex));
            }
            let kept = stands_out(cuts, vertex, &self.all, first, next);
            let pair =
                (kept && tracks.is_some() && may_be_two(cuts, vertex)).then(|| split(setup, &voters, vertex));
            let fit = pair.filter(|&pair| are_two(pair, vertex)).unwrap_or(unsplit(vertex, previous));
            voters.retain(|&Voter { place, line, bins }| {
                let own = vertex_of_line(cuts, fit, line);
                if let Some(tracks) = tracks.as_deref_mut().filter(|_| kept && own != NONE) {
                    tracks[place].vertex = next + own;
                }
                let spent = own != NONE || either_takes(cuts, fit, peak, line, bins);
                if spent {
                    (bins.first..bins.end).for_each(|bin| histogram[bin as usize] -= vote(bins, bin));
                }
                !spent
            });
            if kept {
                self.all.extend(&[fit.lower, fit.upper][..fit.count as usize]);
            }
        }
        self.ends.push(self.all.len() as u32);
    }
}

/// A vertex after one iteration with the voters that are `its_own`.
#[inline(always)]
fn iterate(
    setup: Setup,
    cuts: PeakCuts,
    voters: &[Voter],
    vertex: Vertex,
    its_own: impl Fn(Line) -> bool,
) -> Vertex {
    let lines = voters.iter().map(|voter| voter.line).filter(|&line| its_own(line));
    solve_vertex(
        setup,
        vertex,
        lines.fold(no_sums(), |sums, line| add_sums(sums, line_sums(cuts, line, vertex))),
    )
}

/// The two vertices that might replace one.
fn split(setup: Setup, voters: &[Voter], vertex: Vertex) -> PeakFit {
    let against = |own, other| iterate(setup, usual_cuts(), voters, own, |line| prefers(line, own, other));
    (0..SPLIT_ITERATIONS).fold(start_split(vertex), |fit, _| {
        continue_split(fit, against(fit.lower, fit.upper), against(fit.upper, fit.lower))
    })
}
