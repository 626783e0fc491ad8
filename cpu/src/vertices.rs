//! The lines and vertices stages.

use itstrack_core::lines::{Line, find_line, sampled};
use itstrack_core::results::Vertex;
use itstrack_core::scene::{Scene, grid_of};
use itstrack_core::setup::{NONE, Setup};
use itstrack_core::vertices::{
    VERTEX_ITERATIONS, Z_BINS, add_sums, ballot, contributes, is_peak, is_voter, line_sums, no_sums,
    solve_vertex, stands_out, takes, vertex_at, vote,
};
use std::cmp::Reverse;
use std::ops::Range;

const SPARSE_VOTERS: usize = 64;

/// The vertices of a batch, by readout frame.
#[derive(Default)]
pub struct Vertices {
    pub all: Vec<Vertex>,
    /// Where each readout frame's vertices end.
    ends: Vec<u32>,
}

impl Vertices {
    /// One vertex for each readout frame.
    pub fn one_each(all: Vec<Vertex>) -> Self {
        Self { ends: (1..=all.len() as u32).collect(), all }
    }

    /// The indices of the vertices in some readout frames.
    pub fn within(&self, rofs: Range<u32>) -> Range<u32> {
        let start_of =
            |rof: u32| rof.checked_sub(1).and_then(|last| self.ends.get(last as usize)).map_or(0, |end| *end);
        start_of(rofs.start)..start_of(rofs.end)
    }

    /// Adds the vertices of the next readout frame, and calls `link` with each contributing line and its vertex.
    pub fn find_next(&mut self, setup: Setup, lines: &[Line], mut link: impl FnMut(usize, u32)) {
        let (rof, first) = (self.ends.len() as u32, self.all.len() as u32);
        let mut voters: Vec<(usize, Line)> = lines.iter().copied().enumerate().collect();
        voters.retain(|(_, line)| is_voter(setup, *line));
        let mut histogram = [0; Z_BINS as usize];
        for (_, line) in &voters {
            for bin in bins_of(setup, *line) {
                histogram[bin as usize] += vote(setup, *line, bin);
            }
        }
        while !voters.is_empty() {
            // Few voters are quicker to go through than every bin.
            let peak = if voters.len() < SPARSE_VOTERS {
                let bins = voters.iter().flat_map(|(_, line)| bins_of(setup, *line));
                bins.max_by_key(|&bin| (histogram[bin as usize], Reverse(bin))).unwrap_or(0)
            } else {
                highest_bin(&histogram)
            };
            if !is_peak(histogram[peak as usize], voters.len() as u32) {
                break;
            }
            let mut vertex = vertex_at(setup, rof, peak);
            let mut previous = vertex;
            for _ in 0..VERTEX_ITERATIONS {
                previous = vertex;
                let sums =
                    voters.iter().fold(no_sums(), |sums, (_, line)| add_sums(sums, line_sums(*line, vertex)));
                vertex = solve_vertex(setup, vertex, sums);
            }
            let kept = stands_out(vertex, &self.all, first, self.all.len() as u32);
            voters.retain(|&(place, line)| {
                let contributed = contributes(line, previous);
                if kept && contributed {
                    link(place, self.all.len() as u32);
                }
                let spent = contributed || takes(setup, vertex, peak, line);
                if spent {
                    bins_of(setup, line).for_each(|bin| histogram[bin as usize] -= vote(setup, line, bin));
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

fn bins_of(setup: Setup, line: Line) -> Range<u32> {
    let bins = ballot(setup, line);
    bins.first..bins.end
}

/// The first of the highest bins.
pub fn highest_bin(histogram: &[u32]) -> u32 {
    let highest = histogram.iter().copied().max().unwrap_or(0);
    histogram.iter().position(|&height| height == highest).unwrap_or(0) as u32
}

/// The lines of a sample of at most `sample` clusters of one readout frame.
pub fn lines_of(scene: Scene<'_>, rof: u32, sample: u32, beam_doubt: f32) -> impl Iterator<Item = Line> {
    let grid = grid_of(scene, rof, 1);
    let size = grid.count.min(sample);
    (0..size)
        .map(move |nth| find_line(scene, grid.first_cluster + sampled(grid.count, size, nth), beam_doubt))
        .filter(|line| line.rof != NONE)
}
