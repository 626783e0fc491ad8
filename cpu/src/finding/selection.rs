//! The selection stage: a serial best-first loop.

use crate::execution::job::{Accepted, Job};
use crate::execution::vectors::with_vectors;
use itstrack_core::config::slot_count;
use itstrack_core::data::{Cluster, NONE, Stage, used_by};
use itstrack_core::finding::{
    Candidate, MOST_LENT, is_clone, lent_tag, outranks, own_anchor, rank_of, reclaimed_tag, shares_too_many,
};
use itstrack_core::fitting::hits_of;
use itstrack_core::index::EventView;
use rayon::prelude::*;
use std::cmp::Ordering;

/// The winners that are tested for clones in one piece of work.
const PIECE: usize = 1024;
/// Fewer candidates than this are sorted sooner by one thread.
const LEAST_SHARED_SORT: usize = 1 << 16;

/// The places of `candidates`, best first.
fn ranked(candidates: &[Candidate]) -> impl Iterator<Item = u32> {
    let key = |(place, candidate): (u64, &Candidate)| u64::from(!rank_of(candidate.score)) << 32 | place;
    let mut keys: Vec<u64> = (0..).zip(candidates).map(key).collect();
    if keys.len() < LEAST_SHARED_SORT || rayon::current_num_threads() == 1 {
        keys.sort_unstable()
    } else {
        keys.par_sort_unstable()
    }
    for tied in keys.chunk_by_mut(|a, b| a >> 32 == b >> 32).filter(|tied| tied.len() > 1) {
        tied.sort_unstable_by(|&a, &b| match outranks(candidates, a as u32, b as u32) {
            true => Ordering::Less,
            false if a == b => Ordering::Equal,
            false => Ordering::Greater,
        });
    }
    keys.into_iter().map(|key| key as u32)
}

/// The place and anchor of each of `candidates` that is accepted, in order. Their clusters are marked as used.
pub fn select(job: Job, pass: u32, clusters: &mut [Cluster], candidates: &[Candidate]) -> Vec<(u32, u32)> {
    let (_watch, setup, vectors) = (job.timer.stopwatch(Stage::Selection), job.plan.setup, job.vectors);
    // Candidates are made of unused clusters, so a bit for each tells all. Unlike the tags, those stay in the cache.
    let mut taken = vec![0u64; clusters.len().div_ceil(64)];
    let (ranking, mut winners) = (ranked(candidates), Vec::new());
    with_vectors!(
        vectors,
        for place in ranking {
            let slots = &candidates[place as usize].clusters[..slot_count(setup) as usize];
            let (mut length, mut used, mut anchor) = (0, 0, NONE);
            for &cluster in slots {
                let is_taken =
                    taken.get(cluster as usize / 64).map_or(0, |word| word >> (cluster % 64) & 1) as u32;
                length += u32::from(cluster != NONE);
                used += is_taken;
                anchor = anchor.min(cluster | is_taken.wrapping_neg());
            }
            if !shares_too_many(setup, used, length) {
                winners.push((place, anchor));
                for &cluster in slots.iter().filter(|&&cluster| cluster != NONE) {
                    taken[cluster as usize / 64] |= 1 << (cluster % 64);
                }
            }
        }
    );
    for (word, clusters) in taken.into_iter().zip(clusters.chunks_mut(64)).filter(|(word, _)| *word != 0) {
        let mut left = word;
        while left != 0 {
            clusters[left.trailing_zeros() as usize].tag |= used_by(pass);
            left &= left - 1;
        }
    }
    // The candidates of one piece of work lie close together, and so do their clusters.
    winners.sort_unstable_by_key(|(place, _)| *place);
    winners
}

/// Drops the `winners` that are clones, and sees to it that no anchor is a borrowed cluster.
pub fn drop_clones(
    job: Job,
    view: EventView,
    pass: u32,
    candidates: &[Candidate],
    winners: &mut Vec<(u32, u32)>,
) {
    winners.par_chunks_mut(PIECE).for_each(|winners| {
        let _watch = job.timer.stopwatch(Stage::Selection);
        with_vectors!(
            job.vectors,
            for (place, anchor) in winners {
                let candidate = candidates[*place as usize];
                if is_clone(view, hits_of(candidate), pass) {
                    *anchor = NONE;
                } else if view.configs[candidate.config as usize].borrows != 0 {
                    *anchor = own_anchor(view.clusters, hits_of(candidate));
                }
            }
        );
    });
    winners.retain(|(_, anchor)| *anchor != NONE);
}

/// Lets the next pass share the first clusters of the tracks so far.
pub fn lend_clusters(clusters: &mut [Cluster], accepted: &[Accepted]) {
    for hits in accepted.iter().map(|(candidate, _)| hits_of(*candidate)) {
        (0..MOST_LENT).for_each(|nth| {
            clusters[hits.clusters[nth as usize] as usize].tag = lent_tag(clusters, hits, nth)
        });
    }
}

/// Ends that.
pub fn reclaim_clusters(clusters: &mut [Cluster], accepted: &[Accepted]) {
    for hits in accepted.iter().map(|(candidate, _)| hits_of(*candidate)) {
        for &index in &hits.clusters[..MOST_LENT as usize] {
            clusters[index as usize].tag = reclaimed_tag(clusters[index as usize]);
        }
    }
}
