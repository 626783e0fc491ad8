//! The step that gives tracks their further clusters.

use crate::execution::job::{Accepted, Job};
use crate::index::Index;
use itstrack_core::data::{Stage, Track, Trail, reserved_tag};
use itstrack_core::finding::{Candidate, OWN_CLAIM, overlap_claim, overlaps_of, trail_of, trail_won};
use itstrack_core::fitting::{FitView, fit_start_of, hits_of, is_longer, track_with_trail, trail_in_rows};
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
            if is_longer(won, hits) || job.leaves_fit_to_trails() {
                *track =
                    track_with_trail(view, *track, hits, won, fit_start_of(view.setup, seeding_of(found)));
            }
            *trail = trail_in_rows(view, won);
        }
    });
    trails
}

/// Marks as used the further clusters that the candidates which `pass` has accepted have where sensors overlap.
pub fn reserve_overlaps(job: Job, index: &mut Index, pass: u32, accepted: &[Candidate]) {
    let view = index.view(job, &[]);
    let trail =
        |found: &Candidate| overlaps_of(view, job.configs[found.config as usize].seeding, hits_of(*found));
    let trails: Vec<Trail> = accepted.par_iter().with_min_len(PIECE).map(trail).collect();
    for &place in trails.iter().flat_map(Trail::as_slice) {
        let cluster = &mut index.clusters[place as usize];
        cluster.tag = reserved_tag(*cluster, pass);
    }
}
