//! The fit stage.

use crate::execution::job::{Accepted, Job, list_hits};
use crate::execution::lanes::{LANES, Lanes, compute};
use crate::execution::vectors::with_vectors;
use crate::index::Index;
use itstrack_core::config::{as_plain_barrel, is_plain_barrel};
use itstrack_core::data::{MAX_HITS, NONE, Stage, Track, no_hits};
use itstrack_core::fitting::{
    FitPass, FitSeed, FitView, Fitted, Hit, continue_pass, fit_seed_of, fit_start_of, fit_track, fitted_by,
    hit_on, hits_of, reach_beam, start_inward, start_outward, track_of,
};
use rayon::prelude::*;

/// The tracks that are fitted in one piece of work.
const PIECE: usize = 256;

/// The track of each accepted candidate.
pub fn fit_tracks(job: Job, index: &Index, accepted: &[Accepted]) -> Vec<Track> {
    let view = FitView::new(job.plan, job.frame, job.beam, &index.clusters, &index.rows);
    job.timer
        .time(Stage::Fit, || bring_into_cache(job.frame.alpha.get(index.span.clone()).unwrap_or_default()));
    let mut tracks = bytemuck::zeroed_vec(accepted.len());
    let pieces = accepted.par_chunks(PIECE).zip(tracks.par_chunks_mut(PIECE));
    pieces
        .for_each(|(accepted, tracks)| job.timer.time(Stage::Fit, || fit_piece(job, view, accepted, tracks)));
    job.timer.holds(Stage::Fit, &tracks);
    tracks
}

/// The fit reads a column in no order, which is slow unless it has been read in order before.
fn bring_into_cache(column: &[f32]) {
    const CACHED_VALUES: usize = 1 << 18;
    if column.len() <= CACHED_VALUES {
        std::hint::black_box(column.iter().step_by(16).fold(0, |all, value| all | value.to_bits()));
    }
}

/// `core`'s `fit_track`, with its arithmetic in vector lanes.
fn fit_piece(job: Job, view: FitView, accepted: &[Accepted], tracks: &mut [Track]) {
    let (Job { vectors, configs, .. }, FitView { setup, beam_x, beam_y, layers, has_alpha, .. }) =
        (job, view);
    if !is_plain_barrel(setup) {
        // Each lane would look up its own layer and field.
        let fit = |&(candidate, anchor): &Accepted| match job.leaves_fit_to_trails() {
            true => {
                let pass = configs[candidate.config as usize].pass;
                track_of(view, hits_of(candidate), anchor, pass, bytemuck::Zeroable::zeroed())
            }
            false => fit_track(view, configs, candidate, anchor),
        };
        return tracks.iter_mut().zip(accepted).for_each(|(track, found)| *track = fit(found));
    }
    let mut seeds = Lanes::<FitSeed>::default();
    let mut hits: [Lanes<Hit>; MAX_HITS] = Default::default();
    let (mut inward, mut outward) = <(Lanes<FitPass>, Lanes<FitPass>)>::default();
    let mut fitted = Lanes::<Fitted>::default();
    let cross = |passes: &mut Lanes<FitPass>, hits: &[Lanes<Hit>], index: u32, travel: f32| {
        if passes.passing(LANES, |pass| pass.layers >> index & 1 == 1).is_empty() {
            return;
        }
        let (layer, hits) = (layers[index as usize], &hits[index as usize]);
        compute!(vectors, *passes, |lane, pass| continue_pass(
            layer,
            index,
            travel,
            has_alpha,
            pass,
            hits.get(lane)
        ));
    };

    let barrel = FitView { setup: as_plain_barrel(setup), ..view };
    let (mut found, mut any) = <(Lanes<u32>, Lanes<Hit>)>::default();
    let last_cluster = view.clusters.len() as u32 - 1;
    let mut lists = [no_hits(); LANES];
    with_vectors!(
        vectors.narrowed(),
        for (block, tracks) in accepted.chunks(LANES).zip(tracks.chunks_mut(LANES)) {
            block.iter().zip(&mut lists).for_each(|((candidate, _), hits)| list_hits(candidate, hits));
            // These look-ups miss the cache. They come first, and side by side, so that their waits overlap.
            for (index, hits) in (0..setup.layer_count).zip(&mut hits) {
                // A hole looks up any cluster, since a wrong guess at a branch would end that overlap.
                found.fill(block, |(candidate, _)| candidate.clusters[index as usize]);
                for lane in 0..block.len() {
                    any.set(lane, hit_on(view, index, found.get(lane).min(last_cluster)));
                }
                let hole = hit_on(view, index, NONE);
                let (found, any) = (&found, &any);
                compute!(vectors, *hits, move |lane, _| if found.get(lane) == NONE {
                    hole
                } else {
                    any.get(lane)
                });
            }
            for (lane, (candidate, _)) in block.iter().enumerate() {
                let start = fit_start_of(setup, configs[candidate.config as usize].seeding);
                seeds.set(lane, fit_seed_of(barrel, lists[lane], start, setup.fit_mass));
            }
            compute!(vectors, inward, |lane, _| start_inward(as_plain_barrel(setup), seeds.get(lane)));
            (0..setup.layer_count - 1).rev().for_each(|index| cross(&mut inward, &hits, index, -1.0));
            compute!(vectors, inward, |lane, pass| reach_beam(setup, seeds.get(lane).leans_on_beam, pass));
            compute!(vectors, outward, |lane, _| start_outward(
                as_plain_barrel(setup),
                seeds.get(lane),
                inward.get(lane)
            ));
            (1..setup.layer_count).for_each(|index| cross(&mut outward, &hits, index, 1.0));
            compute!(vectors, fitted, |lane, _| fitted_by(
                setup,
                beam_x,
                beam_y,
                inward.get(lane),
                outward.get(lane)
            ));
            for (lane, (track, &(candidate, anchor))) in tracks.iter_mut().zip(block).enumerate() {
                *track = track_of(
                    view,
                    lists[lane],
                    anchor,
                    configs[candidate.config as usize].pass,
                    fitted.get(lane),
                );
            }
        }
    );
}
