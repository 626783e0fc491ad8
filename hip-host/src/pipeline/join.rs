//! Putting together the outputs of a frame that was split, with their indices renumbered.

use super::{Output, Pipeline};
use crate::Result;
use itstrack_core::{
    results::{Track, Vertex},
    setup::NONE,
};

impl Pipeline {
    /// One output from those of parts, each with its first readout frame and row.
    pub(super) fn join(&self, parts: Vec<(usize, usize, Output)>) -> Result<Output> {
        let total = |count: fn(&Output) -> usize| parts.iter().map(|(.., output)| count(output)).sum();
        let mut all = Output {
            tracks: self.track_pool.take(total(|output| output.tracks.len()))?,
            vertices: self.vertex_pool.take(total(|output| output.vertices.len()))?,
            ..self.void(Vec::new())?
        };
        let (mut tracks, mut vertices) = (0, 0);
        for (first_rof, first_row, own) in parts {
            let shift = |index: u32, by: usize| if index == NONE { NONE } else { index + by as u32 };
            for (place, track) in all.tracks[tracks..].iter_mut().zip(own.tracks.iter()) {
                let clusters = track.clusters.map(|row| shift(row, first_row));
                *place = Track {
                    rof: shift(track.rof, first_rof),
                    clusters,
                    vertex: shift(track.vertex, vertices),
                    ..*track
                };
            }
            for (place, vertex) in all.vertices[vertices..].iter_mut().zip(own.vertices.iter()) {
                *place = Vertex { rof: shift(vertex.rof, first_rof), ..*vertex };
            }
            (tracks, vertices) = (tracks + own.tracks.len(), vertices + own.vertices.len());
            all.add_costs(own);
        }
        Ok(all)
    }
}

impl Output {
    /// Adds the counts and times of a part. The memory is that of the largest.
    fn add_costs(&mut self, part: Output) {
        let bytes = |output: &Output| output.costs.iter().map(|cost| cost.bytes).sum::<u64>();
        let is_larger = bytes(&part) > bytes(self);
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
