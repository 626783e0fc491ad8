//! The tracks' distances from their vertices.

use super::Reconstruction;
use itstrack_core::data::Track;
use itstrack_core::vertexing::{add_sums, centred_vertex, impact_of, no_sums, track_sums, vertex_without};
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

impl Reconstruction {
    /// For each track, its distance from its vertex or, if it has none, from the nearest in z of its readout frame.
    /// It is `None` if there is no such vertex.
    pub fn vertex_dcas(&self) -> Vec<Option<VertexDca>> {
        let (setup, [x, y], tracks) = (self.setup, self.beam(), &*self.output.tracks);
        let vertices: Vec<_> =
            self.output.vertices.iter().map(|&vertex| centred_vertex(vertex, x, y)).collect();
        let mut members = vec![Vec::new(); vertices.len()];
        for track in tracks {
            members.get_mut(track.vertex as usize).into_iter().for_each(|own| own.push(track));
        }
        let sum = |(own, &vertex): (&Vec<&Track>, _)| {
            own.iter().fold(no_sums(), |sums, track| add_sums(sums, track_sums(setup, track, vertex)))
        };
        let sums: Vec<_> = members.par_iter().zip(&vertices).map(sum).collect();
        let nearest = |track: &Track| {
            let from_here = &vertices[vertices.partition_point(|vertex| vertex.rof < track.rof)..];
            let own = from_here.iter().take_while(|vertex| vertex.rof == track.rof);
            own.min_by(|a, b| (a.z - track.inner.z).abs().total_cmp(&(b.z - track.inner.z).abs())).copied()
        };
        let of_track = |track: &Track| {
            let place = track.vertex as usize;
            let vertex = match vertices.get(place) {
                Some(&own) => vertex_without(setup, track, own, sums[place]),
                None => nearest(track),
            };
            let impact = impact_of(setup, track, vertex?);
            Some(VertexDca { xy: impact.xy, z: impact.z, sigma_xy: impact.sigma_xy, sigma_z: impact.sigma_z })
        };
        tracks.par_iter().map(of_track).collect()
    }
}
