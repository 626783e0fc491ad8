//! Putting the batches' results together, with their readout frames and vertices renumbered.

use crate::batch::Batch;
use itstrack_core::results::{Track, Vertex};
use itstrack_core::setup::NONE;
use rayon::prelude::*;

/// The tracks and vertices of `batches`, which are in order.
pub fn join(batches: Vec<Batch>) -> (Vec<Track>, Vec<Vertex>) {
    let (mut vertices, mut pieces) = (Vec::new(), Vec::new());
    for Batch { first_rof, tracks, vertices: own, .. } in batches {
        let first_vertex = vertices.len() as u32;
        let renumber = move |track: Track| {
            let vertex = if track.vertex == NONE { NONE } else { track.vertex + first_vertex };
            Track { rof: track.rof + first_rof, vertex, ..track }
        };
        pieces.extend(tracks.into_iter().map(|piece| piece.into_iter().map(renumber)));
        vertices.extend(own.iter().map(|vertex| Vertex { rof: vertex.rof + first_rof, ..*vertex }));
    }

    let count: usize = pieces.iter().map(ExactSizeIterator::len).sum();
    let mut tracks = bytemuck::zeroed_vec(count);
    let mut room = tracks.as_mut_slice();
    let place = |piece: &_| room.split_off_mut(..ExactSizeIterator::len(piece)).expect("they were counted");
    let places: Vec<_> = pieces.iter().map(place).collect();
    places.into_par_iter().zip(pieces).for_each(|(place, piece)| {
        place.iter_mut().zip(piece).for_each(|(copy, track)| *copy = track);
    });
    (tracks, vertices)
}
