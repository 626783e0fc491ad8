//! The tracks' distances from their vertices.

use super::Reconstruction;
use itstrack_core::data::Track;
use itstrack_core::vertexing::{
    Line, Sums, add_sums, centred_vertex, impact_of, line_of_track, no_sums, track_sums, vertex_without,
};
use rayon::prelude::*;

/// A track's distance from a vertex that was fitted without it, at their closest approach across the beam (cm).
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct VertexDca {
    /// Across the beam; positive if the track passes to the left.
    pub xy: f32,
    /// Along the beam; positive if the track passes at a larger z.
    pub z: f32,
    /// The standard deviation of `xy`, from the errors of the track and of the vertex.
    pub sigma_xy: f32,
    /// The same for `z`.
    pub sigma_z: f32,
}

/// The tracks that one thread takes at a time.
const PIECE: usize = 1 << 11;

/// All that is needed of a track, which is six times as large.
#[derive(Clone, Copy)]
struct Brief {
    line: Line,
    /// Of y and z.
    variances: [f32; 2],
    vertex: usize,
}

impl Reconstruction {
    /// For each track, its distance from its vertex or, if it has none, from the nearest in z of its readout frame.
    /// It is `None` if there is no such vertex.
    pub fn vertex_dcas(&self) -> Vec<Option<VertexDca>> {
        let (setup, [x, y], tracks) = (self.setup, self.beam(), &*self.output.tracks);
        let vertices: Vec<_> =
            self.output.vertices.iter().map(|&vertex| centred_vertex(vertex, x, y)).collect();
        let brief = |track: &Track| Brief {
            line: line_of_track(setup, *track),
            variances: [track.inner.covariance[0], track.inner.covariance[2]],
            vertex: track.vertex as usize,
        };
        let briefs: Vec<Brief> = tracks.par_iter().with_min_len(PIECE).map(brief).collect();
        // Tracks and vertices are both in order of their readout frames, so a piece has few vertices.
        let sums_of_piece = |piece: &[Brief]| {
            let linked = || piece.iter().filter(|own| own.vertex < vertices.len());
            let (first, end) = linked()
                .fold((usize::MAX, 0), |(first, end), own| (own.vertex.min(first), end.max(own.vertex + 1)));
            let mut sums = vec![no_sums(); end.saturating_sub(first)];
            for own in linked() {
                let sum = &mut sums[own.vertex - first];
                *sum = add_sums(*sum, track_sums(own.line, vertices[own.vertex]));
            }
            (first, sums)
        };
        let mut sums = vec![no_sums(); vertices.len()];
        for (first, part) in briefs.par_chunks(PIECE).map(sums_of_piece).collect::<Vec<(usize, Vec<Sums>)>>()
        {
            sums.iter_mut().skip(first).zip(part).for_each(|(sum, part)| *sum = add_sums(*sum, part));
        }
        let nearest = |line: Line| {
            let from_here = &vertices[vertices.partition_point(|vertex| vertex.rof < line.rof)..];
            let own = from_here.iter().take_while(|vertex| vertex.rof == line.rof);
            own.min_by(|a, b| (a.z - line.z).abs().total_cmp(&(b.z - line.z).abs())).copied()
        };
        let of_track = |&Brief { line, variances, vertex: place }: &Brief| {
            let vertex = match vertices.get(place) {
                Some(&own) => vertex_without(setup, line, own, sums[place]),
                None => nearest(line),
            };
            let impact = impact_of(line, variances, vertex?);
            Some(VertexDca { xy: impact.xy, z: impact.z, sigma_xy: impact.sigma_xy, sigma_z: impact.sigma_z })
        };
        briefs.par_iter().with_min_len(PIECE).map(of_track).collect()
    }
}
