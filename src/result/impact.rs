//! The tracks' distances from their vertices.

use super::Reconstruction;
use itstrack_core::config::Setup;
use itstrack_core::data::{Track, Vertex};
use itstrack_core::vertexing::{
    Line, Sums, add_sums, centred_vertex, impact_of, line_of_track, no_sums, solve_vertex, track_sums,
};
use rayon::prelude::*;
use std::array::from_fn;
use std::ops::Range;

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

/// The fewest tracks that one thread takes at a time.
const PIECE: usize = 1 << 10;

/// All that is needed of a track.
pub(crate) struct Brief {
    line: Line,
    /// Of y and z.
    variances: [f32; 2],
    vertex: u32,
    /// What it adds to the fit of that vertex.
    sums: Sums,
}

/// Works out the distances of a result's tracks, a piece at a time, so that each is finished while it is in the cache.
pub(crate) struct Distances {
    setup: Setup,
    /// Measured from the beam line.
    vertices: Vec<Vertex>,
    /// The rows of each piece, which has all the tracks of its vertices.
    pub pieces: Vec<Range<usize>>,
}

impl Reconstruction {
    /// For each track, its distance from its vertex or, if it has none, from the nearest in z of its readout frame.
    /// It is `None` if there is no such vertex.
    pub fn vertex_dcas(&self) -> Vec<Option<VertexDca>> {
        let distances = &Distances::new(self);
        let of_piece = |rows: &Range<usize>| {
            distances
                .of(self.output.tracks[rows.clone()].iter().map(|track| distances.brief(track)).collect())
        };
        distances.pieces.par_iter().flat_map_iter(of_piece).collect()
    }
}

impl Distances {
    pub fn new(result: &Reconstruction) -> Distances {
        let ([x, y], output) = (result.beam(), &result.output);
        Distances {
            setup: result.setup,
            vertices: output.vertices.iter().map(|&vertex| centred_vertex(vertex, x, y)).collect(),
            pieces: pieces(output.tracks.iter().map(|track| track.vertex), output.vertices.len()),
        }
    }

    #[inline]
    pub fn brief(&self, track: &Track) -> Brief {
        let line = line_of_track(self.setup, *track);
        Brief {
            line,
            variances: [track.inner.covariance[0], track.inner.covariance[2]],
            vertex: track.vertex,
            sums: self.vertices.get(track.vertex as usize).map_or(no_sums(), |&own| track_sums(line, own)),
        }
    }

    /// The distances of all the tracks of one piece.
    pub fn of(&self, briefs: Vec<Brief>) -> impl Iterator<Item = Option<VertexDca>> {
        let Distances { setup, vertices, .. } = self;
        let linked = || briefs.iter().filter(|own| (own.vertex as usize) < vertices.len());
        let (first, end) = linked()
            .fold((u32::MAX, 0), |(first, end), own| (own.vertex.min(first), end.max(own.vertex + 1)));
        let mut totals = vec![no_sums(); end.saturating_sub(first) as usize];
        for own in linked() {
            let total = &mut totals[(own.vertex - first) as usize];
            *total = add_sums(*total, own.sums);
        }
        (0..briefs.len()).map(move |nth| {
            let own = &briefs[nth];
            let vertex = match vertices.get(own.vertex as usize) {
                Some(&vertex) => {
                    let total = &totals[(own.vertex - first) as usize];
                    let terms = from_fn(|term| total.terms[term].wrapping_sub(own.sums.terms[term]));
                    Some(solve_vertex(*setup, vertex, Sums { terms })).filter(|rest| rest.contributors > 0)
                }
                None => nearest(vertices, own.line),
            };
            let impact = impact_of(own.line, own.variances, vertex?);
            Some(VertexDca { xy: impact.xy, z: impact.z, sigma_xy: impact.sigma_xy, sigma_z: impact.sigma_z })
        })
    }
}

/// The vertex of the line's readout frame that is nearest to it in z.
fn nearest(vertices: &[Vertex], line: Line) -> Option<Vertex> {
    let from_here = &vertices[vertices.partition_point(|vertex| vertex.rof < line.rof)..];
    let own = from_here.iter().take_while(|vertex| vertex.rof == line.rof);
    own.min_by(|a, b| (a.z - line.z).abs().total_cmp(&(b.z - line.z).abs())).copied()
}

/// Cuts tracks that have these `links` into runs, so that each of so many `vertices` has all its tracks in one.
fn pieces(links: impl ExactSizeIterator<Item = u32>, vertices: usize) -> Vec<Range<usize>> {
    let (count, mut spans) = (links.len(), vec![(usize::MAX, 0); vertices + 1]);
    for (row, vertex) in links.enumerate() {
        // The spare span at the end saves a branch that could not be foreseen.
        let span = &mut spans[vertices.min(vertex as usize)];
        *span = (span.0.min(row), row + 1);
    }
    spans.pop();
    spans.sort_unstable();
    let (mut spans, mut pieces, mut start) = (spans.into_iter().peekable(), Vec::new(), 0);
    while start < count {
        let mut end = count.min(start + PIECE);
        while let Some((_, beyond)) = spans.next_if(|&(first, _)| first < end) {
            end = end.max(beyond);
        }
        pieces.push(start..end);
        start = end;
    }
    pieces
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Backend, Detector, Settings, Simulation, System, Tracker};
    use itstrack_core::data::NONE;
    use itstrack_core::vertexing::vertex_without;

    #[test]
    fn each_distance_is_from_the_vertex_of_all_the_other_tracks() {
        let simulation = Simulation {
            system: System::Pbpb,
            rofs: Some(4),
            collisions: Some(2.0),
            ..Simulation::default()
        };
        let mut tracker = Tracker::new(Settings::default(), Backend::Cpu).unwrap();
        let frame = tracker.load(simulation.run(&Detector::default()).unwrap().clusters()).unwrap();
        let result = tracker.reconstruct(&frame).unwrap();
        let (setup, [x, y], tracks) = (result.setup, result.beam(), &*result.output.tracks);
        assert!(Distances::new(&result).pieces.len() > 1);
        let found = result.vertex_dcas();
        for (number, &vertex) in (0..).zip(result.output.vertices.iter()) {
            let vertex = centred_vertex(vertex, x, y);
            let own = || tracks.iter().zip(&found).filter(|(track, _)| track.vertex == number);
            let sums = own().map(|(&track, _)| track_sums(line_of_track(setup, track), vertex));
            let all = sums.fold(no_sums(), add_sums);
            for (&track, dca) in own() {
                let (line, [yy, _, zz, ..]) = (line_of_track(setup, track), track.inner.covariance);
                let expected =
                    vertex_without(setup, line, vertex, all).map(|rest| impact_of(line, [yy, zz], rest));
                assert_eq!(
                    dca.map(|own| [own.xy, own.z, own.sigma_xy, own.sigma_z]),
                    expected.map(|own| [own.xy, own.z, own.sigma_xy, own.sigma_z])
                );
            }
        }
    }

    #[test]
    fn no_piece_parts_the_tracks_of_a_vertex_even_where_vertices_interleave() {
        let mut links = vec![NONE; 6 * PIECE];
        for (vertex, rows) in [(2, [5, PIECE + 9]), (0, [PIECE + 3, 2 * PIECE]), (3, [4 * PIECE, 5 * PIECE])]
        {
            rows.into_iter().for_each(|row| links[row] = vertex);
        }
        let ends = [0, 2 * PIECE + 1, 3 * PIECE + 1, 5 * PIECE + 1, 6 * PIECE];
        let expected: Vec<_> = ends.windows(2).map(|ends| ends[0]..ends[1]).collect();
        assert_eq!(pieces(links.into_iter(), 4), expected);
    }
}
