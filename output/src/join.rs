//! Putting together the outputs of readout frames that were reconstructed apart.

use crate::{Array, Output};
use bytemuck::Pod;
use itstrack_core::data::{HitList, NONE, StageCosts, Track, Trail, V0, Vertex};
use rayon::prelude::*;

/// The rows that one thread copies at a time.
const PIECE: usize = 1024;

/// The output of some readout frames, and where its indices count from.
pub struct Placed {
    /// The place in the time frame of its readout frame 0.
    pub first_rof: u32,
    /// The place in the time frame's columns of its cluster 0.
    pub first_row: u32,
    /// The output.
    pub output: Output,
}

impl Output {
    /// One output from `parts`, which are in order. Times add up, and the memory is that of the largest.
    pub fn join(mut parts: Vec<Placed>) -> Output {
        if let [Placed { first_rof: 0, first_row: 0, output }] = parts.as_mut_slice() {
            return std::mem::take(output);
        }
        let shift = |index: u32, by: u32| if index == NONE { NONE } else { index + by };
        let firsts = |count: fn(&Output) -> usize| -> Vec<u32> {
            let counts = parts.iter().map(|part| count(&part.output) as u32);
            counts.scan(0, |sum, count| Some(std::mem::replace(sum, *sum + count))).collect()
        };
        let first_vertices = firsts(|output| output.vertices.len());
        let first_tracks = firsts(|output| output.tracks.len());
        let renumber = |part: usize, track: &Track| Track {
            rof: track.rof + parts[part].first_rof,
            hits: HitList {
                clusters: track.hits.clusters.map(|row| shift(row, parts[part].first_row)),
                ..track.hits
            },
            vertex: shift(track.vertex, first_vertices[part]),
            ..*track
        };
        let mut all = Output {
            tracks: concatenate(&parts, |output| &output.tracks, renumber),
            trails: concatenate(
                &parts,
                |output| &output.trails,
                |part, trail| Trail {
                    clusters: trail.clusters.map(|row| shift(row, parts[part].first_row)),
                    ..*trail
                },
            ),
            v0s: concatenate(
                &parts,
                |output| &output.v0s,
                |part, v0| V0 {
                    vertex: v0.vertex + first_vertices[part],
                    positive: v0.positive + first_tracks[part],
                    negative: v0.negative + first_tracks[part],
                    ..*v0
                },
            ),
            vertices: concatenate(
                &parts,
                |output| &output.vertices,
                |part, vertex| Vertex { rof: vertex.rof + parts[part].first_rof, ..*vertex },
            ),
            ..Output::default()
        };
        parts.into_iter().for_each(|part| all.add_counts(part.output));
        all
    }

    fn add_counts(&mut self, part: Output) {
        let bytes = |costs: &StageCosts| costs.iter().map(|cost| cost.bytes).sum::<u64>();
        let is_larger = bytes(&part.costs) > bytes(&self.costs);
        for (total, cost) in self.costs.iter_mut().zip(part.costs) {
            total.milliseconds += cost.milliseconds;
            total.bytes = if is_larger { cost.bytes } else { total.bytes };
        }
        self.summary.add(&part.summary);
        self.summary.beam = part.summary.beam;
        self.redone += part.redone;
        self.kernel_times.extend(part.kernel_times);
    }
}

/// One table of all parts. `renumber` is given each row with the number of its part.
fn concatenate<T: Pod + Send + Sync>(
    parts: &[Placed],
    table: fn(&Output) -> &[T],
    renumber: impl Fn(usize, &T) -> T + Sync,
) -> Array<T> {
    let mut all = bytemuck::zeroed_vec(parts.iter().map(|part| table(&part.output).len()).sum());
    let (mut rest, mut copies) = (all.as_mut_slice(), Vec::new());
    for (number, part) in parts.iter().enumerate() {
        for piece in table(&part.output).chunks(PIECE) {
            copies.push((number, piece, rest.split_off_mut(..piece.len()).expect("they were counted")));
        }
    }
    copies.into_par_iter().for_each(|(part, from, to)| {
        to.iter_mut().zip(from).for_each(|(copy, row)| *copy = renumber(part, row));
    });
    Array::new(all)
}
