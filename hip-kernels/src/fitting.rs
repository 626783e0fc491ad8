//! The kernels of the fit stage.

use crate::arguments::kernels;
use itstrack_core::data::{Errors, Track, Trail};
use itstrack_core::finding::Candidate;

kernels! {
    /// Fits the accepted candidates of a plain barrel.
    FitTracks = "fitting/" fit_tracks {
        /// The indexed frame.
        view: EventView,
        /// Each cluster's row in the frame's columns.
        rows: In<u32>,
        /// Optional: the azimuth of the sensor's normal, by row.
        alpha: In<f32>,
        /// Optional: each cluster's own errors, by row.
        errors: In<Errors>,
        /// The candidate of each track.
        sources: In<Candidate>,
        /// Their anchors.
        anchors: In<u32>,
        /// The tracks' places in both, in order of their anchors.
        order: List<u32>,
        /// The tracks, in that order.
        tracks: Out<Track>,
    }

    /// The same in any detector and field.
    FitAnyTracks = "fitting/" fit_any_tracks {
        /// The indexed frame.
        view: EventView,
        /// Each cluster's row in the frame's columns.
        rows: In<u32>,
        /// Optional: the azimuth of the sensor's normal, by row.
        alpha: In<f32>,
        /// Optional: each cluster's own errors, by row.
        errors: In<Errors>,
        /// The candidate of each track.
        sources: In<Candidate>,
        /// Their anchors.
        anchors: In<u32>,
        /// The tracks' places in both, in order of their anchors.
        order: List<u32>,
        /// The tracks, in that order.
        tracks: Out<Track>,
    }

    /// Finds the further clusters that each track would take, and claims them.
    ClaimOverlaps = "fitting/" claim_overlaps {
        /// The indexed frame.
        view: EventView,
        /// The candidate of each track.
        sources: In<Candidate>,
        /// The tracks' places there, in order of their anchors.
        order: List<u32>,
        /// The trails, in that order.
        trails: Out<Trail>,
        /// The highest claim on each cluster.
        claims: Out<u64>,
    }

    /// Leaves each trail the clusters that it has won, and fits its track with them.
    FitTrails = "fitting/" fit_trails {
        /// The indexed frame.
        view: EventView,
        /// Each cluster's row in the frame's columns.
        rows: In<u32>,
        /// Optional: the azimuth of the sensor's normal, by row.
        alpha: In<f32>,
        /// Optional: each cluster's own errors, by row.
        errors: In<Errors>,
        /// The candidate of each track.
        sources: In<Candidate>,
        /// The tracks' places, in order of their anchors.
        order: List<u32>,
        /// The highest claim on each cluster.
        claims: In<u64>,
        /// The trails, in that order. They end with rows in place of clusters.
        trails: Out<Trail>,
        /// The tracks.
        tracks: Out<Track>,
    }

    /// Gives the tracks their vertices.
    LinkTracks = "fitting/" link_tracks {
        /// The tracks, in order of their anchors.
        tracks: OutList<Track>,
        /// Each one's vertex, counted within its readout frame, in that order.
        links: In<u32>,
        /// Where each readout frame's vertices start.
        vertex_starts: In<u32>,
    }

    /// Gathers the tracks that are kept.
    GatherTracks = "fitting/" gather_tracks {
        /// The tracks, in order of their anchors.
        tracks: List<Track>,
        /// How many tracks are kept before each, and then in all.
        kept_before: In<u32>,
        /// The count of those of pass 0 that are not kept. The counts of the other passes follow it.
        dropped: Tally,
        /// Optional: the tracks' trails, in order of their anchors.
        trails: In<Trail>,
        /// The tracks that are kept, in order.
        kept: Out<Track>,
        /// Their trails.
        kept_trails: Out<Trail>,
    }
}
