//! The fit stage, and the order of the tracks.

use super::{capacities::Kind, chain::Chain, counters::Report};
use crate::Grid::{Threads, Waves};
use crate::Result;
use crate::primitives::{self, Selected};
use itstrack_core::config::is_plain_barrel;
use itstrack_core::data::{Errors, NONE, Stage};
use itstrack_core::plan::Vertexing;
use itstrack_hip_kernels::{Absent, Count, In, List, finding::ReserveOverlaps, fitting::*};

impl<'a> Chain<'a> {
    /// Begins the list of tracks. The index must be finished, as it takes over that one's memory.
    pub fn begin_tracks(&mut self) -> Result<()> {
        self.tracks = Some(self.list(&self.space.tracks, Kind::Tracks, Report::Nowhere));
        self.fill(&self.space.track_of_anchor, self.sizes.clusters, NONE)
    }

    /// Adds the tracks of the candidates that a pass has accepted.
    pub fn fit_tracks(&mut self, pass: u32, accepted: List<u64>) -> Result<()> {
        let space = self.space;
        self.enter(Stage::Fit)?;
        let tracks = self.tracks.expect("the list has been begun");
        let fit = FitTracks {
            view: self.view,
            rows: &space.rows,
            alpha: self.alpha(),
            errors: self.errors(),
            candidates: &space.candidates,
            accepted,
            clones: self.tally(Report::Dropped(pass)),
            tracks,
            track_of_anchor: &space.track_of_anchor,
            sources: if self.sizes.keeps_sources() { &space.sources } else { &Absent },
        };
        let threads = Threads(accepted.limit);
        if is_plain_barrel(self.plan.setup) {
            return self.queue.launch(threads, fit);
        }
        let FitTracks { view, rows, alpha, errors, candidates, clones, track_of_anchor, sources, .. } = fit;
        let fit = FitAnyTracks {
            view,
            rows,
            alpha,
            errors,
            candidates,
            accepted,
            clones,
            tracks,
            track_of_anchor,
            sources,
        };
        self.queue.launch(threads, fit)?;
        self.queue
            .launch(threads, ReserveOverlaps { view, pass, candidates, accepted, clusters: &space.clusters })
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

    /// Lists the places of the tracks so far, in order of their anchors.
    pub fn order_tracks(&mut self) -> Result<()> {
        let space = self.space;
        self.enter(Stage::Fit)?;
        let order = self.list(&space.track_order, Kind::Tracks, Report::Nowhere);
        self.track_order = Some(order);
        let kept = Selected { values: order.items, counts: order.length.counts, slot: order.length.slot };
        let clusters = Count::Host(self.sizes.clusters);
        primitives::select(self.queue, &space.scratch, &space.track_of_anchor, clusters, kept)
    }

    /// Copies the tracks into that order, each with its vertex.
    pub fn gather_tracks(&mut self) -> Result<()> {
        let (space, order) = (self.space, self.track_order.expect("the tracks are put in order first"));
        self.enter(Stage::Fit)?;
        let dropped: Vec<_> =
            (0..self.sizes.passes.max(1) as u32).map(|pass| self.tally(Report::Dropped(pass))).collect();
        let gather = GatherTracks {
            tracks: &space.tracks,
            order,
            links: if self.plan.vertexing == Vertexing::Off { &Absent } else { &space.links },
            vertex_starts: &space.vertex_starts,
            kept_before: if self.sizes.has_v0s { &space.kept_before } else { &Absent },
            dropped: dropped[0],
            trails: if self.sizes.has_trails { &space.trails } else { &Absent },
            ordered: &space.ordered_tracks,
            ordered_trails: &space.ordered_trails,
        };
        self.queue.launch(Waves(order.limit), gather)
    }
}
