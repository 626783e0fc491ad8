//! The vertices stage.

use crate::execution::job::Job;
use itstrack_core::config::Setup;
use itstrack_core::data::{Stage, Vertex};
use itstrack_core::vertexing::{
    Line, VERTEX_ITERATIONS, Votes, Z_BINS, add_sums, contributes, is_peak, is_voter, line_sums, no_sums,
    solve_vertex, stands_out, takes, vertex_at, vote, votes_of,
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
    /// The vertices of `lines`, which are in order of their readout frames. `link` is told each line's vertex.
    pub fn of_lines(job: Job, rofs: usize, lines: &[Line], mut link: impl FnMut(usize, u32)) -> Vertices {
        let _watch = job.timer.stopwatch(Stage::Vertices);
        let (mut vertices, mut first) = (Vertices::default(), 0);
        for rof in 0..rofs as u32 {
            let end = lines.partition_point(|line| line.rof <= rof);
            vertices.find_next(job.plan.setup, &lines[first..end], |line, vertex| link(first + line, vertex));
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

    /// Adds the vertices of the next readout frame, and calls `link` with each contributing line and its vertex.
    fn find_next(&mut self, setup: Setup, lines: &[Line], mut link: impl FnMut(usize, u32)) {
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
        while !voters.is_empty() {
            let keys = raised.iter().map(|&bin| u64::from(histogram[bin as usize]) << 32 | u64::from(!bin));
            let peak = keys.max().map_or(0, |key| !key as u32);
            if !is_peak(histogram[peak as usize], voters.len() as u32) {
                break;
            }
            let mut vertex = vertex_at(setup, rof, peak);
            let mut previous = vertex;
            for _ in 0..VERTEX_ITERATIONS {
                previous = vertex;
                let sums = voters
                    .iter()
                    .filter(|voter| contributes(voter.line, vertex))
                    .fold(no_sums(), |sums, voter| add_sums(sums, line_sums(voter.line, vertex)));
                vertex = solve_vertex(setup, vertex, sums);
            }
            let kept = stands_out(vertex, &self.all, first, self.all.len() as u32);
            voters.retain(|&Voter { place, line, bins }| {
                let contributed = contributes(line, previous);
                if kept && contributed {
                    link(place, self.all.len() as u32);
                }
                let spent = contributed || takes(vertex, peak, line, bins);
                if spent {
                    (bins.first..bins.end).for_each(|bin| histogram[bin as usize] -= vote(bins, bin));
                }
                !spent
            });
            if kept {
                self.all.push(vertex);
            }
        }
        self.ends.push(self.all.len() as u32);
    }
}
