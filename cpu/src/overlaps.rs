//! The step that gives tracks their further clusters.

use crate::execution::job::{Accepted, Job};
use crate::index::Index;
use itstrack_core::data::{Stage, Track, Trail};
use itstrack_core::finding::{OWN_CLAIM, overlap_claim, trail_of, trail_won};
use itstrack_core::fitting::{FitView, fit_start_of, has_overlaps, hits_of, track_with_trail, trail_in_rows};
use rayon::prelude::*;

/// The tracks in one piece of work.
const PIECE: usize = 256;

/// The trail of each track. The tracks, which are those of `accepted`, are fitted again with them.
pub fn add_hits(job: Job, index: &Index, accepted: &[Accepted], tracks: &mut [Track]) -> Vec<Trail> {
    let view = index.view(job, &[]);
    let seeding_of = |(candidate, _): &Accepted| job.configs[candidate.config as usize].seeding;
    let mut trails: Vec<Trail> = bytemuck::zeroed_vec(accepted.len());
    trails.par_chunks_mut(PIECE).zip(accepted.par_chunks(PIECE)).for_each(|(trails, accepted)| {
        let _watch = job.timer.stopwatch(Stage::Fit);
        for (trail, found) in trails.iter_mut().zip(accepted) {
            *trail = trail_of(view, seeding_of(found), hits_of(found.0));
        }
    });

    let watch = job.timer.stopwatch(Stage::Fit);
    let mut claims = vec![0; index.clusters.len()];
    for (number, (trail, (candidate, _))) in (0..).zip(trails.iter().zip(accepted)) {
        for &cluster in trail.as_slice() {
            let is_own = candidate.clusters.contains(&cluster);
            let claim = if is_own { OWN_CLAIM } else { overlap_claim(candidate.score, number) };
            claims[cluster as usize] = claim.max(claims[cluster as usize]);
        }
    }
    drop(watch);

    let view = FitView::new(job.plan, job.frame, job.beam, &index.clusters, &index.rows);
    let pieces = trails.par_chunks_mut(PIECE).zip(tracks.par_chunks_mut(PIECE));
    pieces.enumerate().for_each(|(piece, (trails, tracks))| {
        let _watch = job.timer.stopwatch(Stage::Fit);
        for (number, (trail, track)) in (piece * PIECE..).zip(trails.iter_mut().zip(tracks)) {
            let found = &accepted[number];
            let hits = hits_of(found.0);
            let won = trail_won(hits, *trail, &claims, overlap_claim(found.0.score, number as u32));
            if has_overlaps(won) {
                *track =
                    track_with_trail(view, *track, hits, won, fit_start_of(view.setup, seeding_of(found)));
            }
            *trail = trail_in_rows(view, won);
        }
    });
    trails
}
