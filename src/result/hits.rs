//! The list of all hits, and what their sizes say of a track.

use super::Reconstruction;
use itstrack_core::data::Track;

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

    /// For each track, the mean size of its clusters in pixels, times cos λ. That takes out the longer way of a slanting
    /// track through a sensor, and leaves what grows with its ionisation. It is NaN for a track with no known size.
    /// There is none if the clusters have no sizes.
    pub fn mean_sizes(&self) -> Option<Vec<f32>> {
        let (made, given) = (self.output.clusters.as_ref(), &self.info.sizes);
        let size = |&position: &u32| {
            made.map_or_else(|| given[position as usize], |made| made.sources[position as usize].size as f32)
        };
        let mean = |(place, track): (usize, &Track)| {
            let known =
                self.positions_of(place).iter().map(size).filter(|size| size.is_finite() && *size > 0.0);
            let (sum, count) = known.fold((0.0_f32, 0.0_f32), |(sum, count), size| (sum + size, count + 1.0));
            sum / (count * (1.0 + track.inner.tan_lambda * track.inner.tan_lambda).sqrt())
        };
        (made.is_some() || !given.is_empty())
            .then(|| self.output.tracks.iter().enumerate().map(mean).collect())
    }

    /// The positions in the frame's columns of all clusters of the track with this place.
    pub(crate) fn positions_of(&self, track: usize) -> &[u32] {
        match self.output.trails.get(track) {
            Some(trail) => trail.as_slice(),
            None => self.output.tracks[track].hits.as_slice(),
        }
    }
}
