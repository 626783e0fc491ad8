//! The tracks' distances from their vertices.

use super::Reconstruction;
use super::distances::{Distances, Piece, pieces};
use itstrack_core::data::Vertex;
use itstrack_core::vertexing::{Impact, centred_vertex};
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
        let vertices = self.centred_vertices();
        let dca = |Impact { xy, z, sigma_xy, sigma_z }| VertexDca { xy, z, sigma_xy, sigma_z };
        let of_piece = |piece: &Piece| {
            let mut distances = Distances::new(self.setup, &vertices, piece);
            distances.add(&self.output.tracks[piece.rows.clone()]);
            let mut found = Vec::with_capacity(piece.rows.len());
            distances.finish(|impact| found.push(impact.map(dca)));
            found
        };
        self.pieces().par_iter().flat_map_iter(of_piece).collect()
    }

    /// The vertices, measured from the beam line.
    pub(crate) fn centred_vertices(&self) -> Vec<Vertex> {
        let [x, y] = self.beam();
        self.output.vertices.iter().map(|&vertex| centred_vertex(vertex, x, y)).collect()
    }

    pub(crate) fn pieces(&self) -> Vec<Piece> {
        pieces(self.output.tracks.iter().map(|track| track.vertex), self.output.vertices.len())
    }
}
