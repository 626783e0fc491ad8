//! From an accepted candidate to a row of the result.

use crate::config::{POINTS_TO_NOTHING, SeedConfig, Seeding, Setup};
use crate::data::{HitList, MAX_HITS, NONE, Track, no_hits, rof_of, with_hit};
use crate::finding::Candidate;
use crate::fitting::{FitStart, FitView, Fitted, fit_hits};
use crate::math::count_ones;
use crate::propagation::{has_field, inverse_pt_of};

/// A candidate's clusters.
#[inline(always)]
pub fn hits_of(candidate: Candidate) -> HitList {
    let mut hits = no_hits();
    for layer in 0..MAX_HITS as u32 {
        if candidate.clusters[layer as usize] != NONE {
            hits = with_hit(hits, layer, candidate.clusters[layer as usize]);
        }
    }
    hits
}

/// What the fit assumes of a track that `seeding` has found.
#[inline(always)]
pub fn fit_start_of(setup: Setup, seeding: Seeding) -> FitStart {
    FitStart {
        is_primary: (seeding.pointing != POINTS_TO_NOTHING) as u32,
        straight_inverse_pt: inverse_pt_of(setup, seeding, 0.0),
        charge: setup.fit_charge as f32,
    }
}

/// The track that `pass` has found, filed under the readout frame of cluster `anchor`. It has no vertex yet.
#[inline(always)]
pub fn track_of(view: FitView, mut hits: HitList, anchor: u32, pass: u32, fitted: Fitted) -> Track {
    let rof = rof_of(view.clusters[anchor as usize]);
    let mut spans_rofs: u32 = 0;
    for place in 0..MAX_HITS as u32 {
        let cluster = hits.clusters[place as usize];
        if cluster != NONE {
            hits.clusters[place as usize] = view.rows[cluster as usize];
            spans_rofs |= (rof_of(view.clusters[cluster as usize]) != rof) as u32;
        }
    }
    let sign = if fitted.inner.q_over_pt < 0.0 { -1 } else { has_field(view.setup) as i32 };
    Track {
        rof,
        hits,
        pt: fitted.pt * view.setup.fit_charge as f32,
        eta: fitted.eta,
        phi: fitted.inner.alpha,
        charge: sign * view.setup.fit_charge as i32,
        dca_xy: fitted.dca_xy,

        chi2: fitted.chi2,
        ndf: 2 * count_ones(hits.layers) - 4 - has_field(view.setup) as u32,
        vertex: NONE,
        pass,
        spans_rofs,
        inner: fitted.inner,
        outer: fitted.outer,
    }
}

/// Fits an accepted candidate, whose anchor is cluster `anchor`.
#[inline]
pub fn fit_track(view: FitView, configs: &[SeedConfig], candidate: Candidate, anchor: u32) -> Track {
    let hits = hits_of(candidate);
    let start = fit_start_of(view.setup, configs[candidate.config as usize].seeding);
    let fitted = fit_hits(view, hits, start, view.setup.fit_mass);
    track_of(view, hits, anchor, configs[candidate.config as usize].pass, fitted)
}
