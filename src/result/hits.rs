//! The list of all hits.

use super::Reconstruction;

/// A cluster of a track.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Hit {
    /// The track, as a place among [`Reconstruction::tracks`].
    pub track: usize,
    /// The cluster, numbered as in [`Track::clusters`](crate::Track::clusters).
    pub cluster: usize,
}

impl Reconstruction {
    /// The hits of all tracks, track by track and in order along each. With the setting `hits`, a track may have
    /// several on a layer.
    pub fn hits(&self) -> impl Iterator<Item = Hit> {
        (0..self.output.tracks.len()).flat_map(move |track| {
            let hit = move |&position| Hit { track, cluster: self.info.row(position) as usize };
            self.positions_of(track).iter().map(hit)
        })
    }

    /// The positions in the frame's columns of all clusters of the track with this place.
    pub(crate) fn positions_of(&self, track: usize) -> &[u32] {
        match self.output.trails.get(track) {
            Some(trail) => trail.as_slice(),
            None => self.output.tracks[track].hits.as_slice(),
        }
    }
}
