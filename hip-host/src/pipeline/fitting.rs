//! The fit stage, and the order of the tracks.

use super::{capacities::Kind, chain::Chain, counters::Report, workspace::Workspace};
use crate::Grid::{Threads, Waves};
use crate::primitives::{self, Selected};
use crate::{Copies, Result};
use itstrack_core::config::is_plain_barrel;
use itstrack_core::data::{Errors, NONE, Stage, Track, Trail};
use itstrack_core::finding::Candidate;
use itstrack_core::plan::Vertexing;
use itstrack_hip_kernels::{Absent, Count, In, List, finding::*, fitting::*};

impl<'a> Chain<'a> {
    /// The candidates of the tracks so far.
    pub fn sources(&mut self) -> List<'a, Candidate> {
        let list =
            self.sources.unwrap_or_else(|| self.list(&self.space.sources, Kind::Tracks, Report::Nowhere));
        *self.sources.insert(list)
    }

    /// Adds the candidates that a pass has accepted.
    pub fn keep_tracks(&mut self, pass: u32, accepted: List<u64>) -> Result<()> {
        let (space, view, threads) = (self.space, self.view, Threads(accepted.limit));
        let (candidates, clusters) = (&self.lists_of(pass).1.candidates, &space.clusters);
        let keep = KeepTracks {
            view,
            candidates,
            accepted,
            clones: self.tally(Report::Dropped(pass)),
            sources: self.sources(),
            anchors: &space.anchors,
        };
        self.queue.launch(threads, keep)?;
        if is_plain_barrel(self.plan.setup) {
            return Ok(());
        }
        self.queue.launch(threads, ReserveOverlaps { view, pass, candidates, accepted, clusters })
    }

    /// Fits the tracks so far, in order of their anchors.
    pub fn fit_tracks(&mut self) -> Result<()> {
        let (space, view, alpha, errors) = (self.space, self.view, self.alpha(), self.errors());
        self.enter(Stage::Fit)?;
        let (List { length, limit, .. }, track_of_anchor) = (self.sources(), &space.track_of_anchor);
        self.fill(track_of_anchor, self.sizes.clusters, NONE)?;
        let anchors = List { items: &space.anchors, length, limit };
        self.queue.launch(Threads(limit), MarkAnchors { anchors, track_of_anchor })?;
        let order = self.list(&space.track_order, Kind::Tracks, Report::Nowhere);
        self.track_order = Some(order);
        let kept = Selected { values: order.items, counts: order.length.counts, slot: order.length.slot };
        let clusters = Count::Host(self.sizes.clusters);
        primitives::select(self.queue, &space.scratch, track_of_anchor, clusters, kept)?;

        let (rows, sources, anchors, tracks) = (&space.rows, &space.sources, &space.anchors, &space.tracks);
        let threads = Threads(order.limit);
        if is_plain_barrel(self.plan.setup) {
            self.queue
                .launch(threads, FitTracks { view, rows, alpha, errors, sources, anchors, order, tracks })
        } else {
            self.queue
                .launch(threads, FitAnyTracks { view, rows, alpha, errors, sources, anchors, order, tracks })
        }
    }

    /// The tracks that were fitted last.
    pub fn tracks(&self) -> List<'a, Track> {
        let List { length, limit, .. } = self.track_order.expect("the tracks are fitted first");
        List { items: &self.space.tracks, length, limit }
    }

    /// Gives the tracks their further clusters, and fits those that have any again.
    pub fn add_hits(&mut self) -> Result<()> {
        let (space, order) = (self.space, self.track_order.expect("the tracks are put in order first"));
        let (view, sources, trails, claims) =
            (self.view, &space.sources, &space.trails, &space.overlap_claims);
        self.enter(Stage::Fit)?;
        self.fill(claims, self.sizes.clusters, 0)?;
        self.queue.launch(Threads(order.limit), ClaimOverlaps { view, sources, order, trails, claims })?;
        let (rows, alpha, errors, tracks) = (&space.rows, self.alpha(), self.errors(), &space.tracks);
        let fit = FitTrails { view, rows, alpha, errors, sources, order, claims, trails, tracks };
        self.queue.launch(Threads(order.limit), fit)
    }

    /// The frame's column of the sensors' azimuths, if it has one.
    pub fn alpha(&self) -> In<'a, f32> {
        if self.sizes.has_alpha { &self.space.alpha } else { &Absent }
    }

    /// Its column of the clusters' errors, if it has one.
    pub fn errors(&self) -> In<'a, Errors> {
        if self.sizes.has_errors { &self.space.errors } else { &Absent }
    }

    /// Gives the tracks their vertices and, if the V0s have dropped any, copies those that are kept.
    pub fn collect_tracks(&mut self) -> Result<()> {
        let (space, tracks) = (self.space, self.tracks());
        self.enter(Stage::Fit)?;
        if self.plan.vertexing != Vertexing::Off {
            let link = LinkTracks { tracks, links: &space.links, vertex_starts: &space.vertex_starts };
            self.queue.launch(Threads(tracks.limit), link)?;
        }
        if !self.sizes.has_v0s {
            return Ok(());
        }
        let dropped: Vec<_> =
            (0..self.sizes.passes.max(1) as u32).map(|pass| self.tally(Report::Dropped(pass))).collect();
        let gather = GatherTracks {
            tracks,
            kept_before: &space.kept_before,
            dropped: dropped[0],
            trails: if self.sizes.has_trails { &space.trails } else { &Absent },
            kept: &space.kept_tracks,
            kept_trails: &space.kept_trails,
        };
        self.queue.launch(Waves(tracks.limit), gather)
    }
}

impl Workspace {
    /// Queues the copies of what [`Chain::collect_tracks`] has left, in a frame that `has_v0s` or not.
    pub fn download_tracks<'host>(
        &self,
        copies: &Copies<'_, 'host>,
        has_v0s: bool,
        tracks: &'host mut [Track],
        trails: &'host mut [Trail],
    ) -> Result<()> {
        copies.download(if has_v0s { &self.kept_tracks } else { &self.tracks }, tracks)?;
        copies.download(if has_v0s { &self.kept_trails } else { &self.trails }, trails)
    }
}
