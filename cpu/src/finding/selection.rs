//! The selection stage: a best-first loop for each run of readout frames that shares no track with the rest.

use crate::execution::job::{Accepted, Job};
use crate::execution::vectors::with_vectors;
use crate::index::Index;
use itstrack_core::config::slot_count;
use itstrack_core::data::{Cluster, NONE, Stage, used_by};
use itstrack_core::finding::{
    Candidate, MOST_LENT, lent_tag, outranks, rank_of, reclaimed_tag, shares_too_many,
};
use itstrack_core::fitting::hits_of;
use rayon::prelude::*;
use std::cmp::{Ordering, Reverse};

/// Fewer candidates than this are not worth sharing out by readout frame.
const LEAST_SHARED: usize = 1 << 12;
/// Fewer keys than this are sorted sooner by one thread.
const LEAST_SHARED_SORT: usize = 1 << 16;

/// Sorts on all threads, if that pays.
pub fn sort_keys(keys: &mut [u64]) {
    if keys.len() < LEAST_SHARED_SORT || rayon::current_num_threads() == 1 {
        keys.sort_unstable()
    } else {
        keys.par_sort_unstable()
    }
}

/// Some `places` of `candidates`, best first.
fn ranked(candidates: &[Candidate], places: Vec<u32>) -> impl Iterator<Item = u32> {
    let key = |place: u32| u64::from(!rank_of(candidates[place as usize].score)) << 32 | u64::from(place);
    let mut keys: Vec<u64> = places.into_iter().map(key).collect();
    sort_keys(&mut keys);
    for tied in keys.chunk_by_mut(|a, b| a >> 32 == b >> 32).filter(|tied| tied.len() > 1) {
        tied.sort_unstable_by(|&a, &b| match outranks(candidates, a as u32, b as u32) {
            true => Ordering::Less,
            false if a == b => Ordering::Equal,
            false => Ordering::Greater,
        });
    }
    keys.into_iter().map(|key| key as u32)
}

/// The place and anchor of each of `candidates` that is accepted. Their clusters are marked as used.
pub fn select(job: Job, pass: u32, index: &mut Index, candidates: &[Candidate]) -> Vec<(u32, u32)> {
    let watch = job.timer.stopwatch(Stage::Selection);
    let are_few = candidates.len() < LEAST_SHARED;
    let ends = if are_few { vec![index.clusters.len() as u32] } else { index.ends_of_runs() };
    let run_holding = |candidate: &Candidate| {
        let any = candidate.clusters.into_iter().fold(NONE, u32::min);
        ends.partition_point(|&end| end <= any) as u32
    };
    let runs: Vec<u32> = candidates.par_iter().with_min_len(LEAST_SHARED).map(run_holding).collect();
    let mut places = vec![Vec::new(); ends.len()];
    (0..).zip(runs).for_each(|(place, run)| places[run as usize].push(place));
    let (mut rest, mut start) = (&mut index.clusters[..], 0);
    let run_of = |(end, places): (u32, Vec<u32>)| {
        let first = std::mem::replace(&mut start, end);
        (first, rest.split_off_mut(..(end - first) as usize).expect("they were counted"), places)
    };
    let mut runs: Vec<_> = ends.into_iter().zip(places).map(run_of).collect();
    drop(watch);
    // The largest first, so that no thread is left with one at the end.
    runs.sort_by_key(|(.., places)| Reverse(places.len()));
    let within = |(first, clusters, places)| select_within(job, pass, first, clusters, candidates, places);
    runs.into_par_iter().with_max_len(1).flat_map_iter(within).collect()
}

/// The same for the candidates in some `places`, which lie among `clusters`. The index of the first of those is `first`.
fn select_within(
    job: Job,
    pass: u32,
    first: u32,
    clusters: &mut [Cluster],
    candidates: &[Candidate],
    places: Vec<u32>,
) -> Vec<(u32, u32)> {
    let (_watch, setup, vectors) = (job.timer.stopwatch(Stage::Selection), job.plan.setup, job.vectors);
    // Candidates are made of unused clusters, so a bit for each tells all. Unlike the tags, those stay in the cache.
    let mut taken = vec![0u64; clusters.len().div_ceil(64)];
    let (ranking, mut winners) = (ranked(candidates, places), Vec::new());
    with_vectors!(
        vectors.narrowed(),
        for place in ranking {
            let slots = &candidates[place as usize].clusters[..slot_count(setup) as usize];
            let (mut length, mut used, mut anchor) = (0, 0, NONE);
            for &cluster in slots {
                let own = (cluster - first) as usize;
                let is_taken = taken.get(own / 64).map_or(0, |word| word >> (own % 64) & 1) as u32;
                length += u32::from(cluster != NONE);
                used += is_taken;
                anchor = anchor.min(cluster | is_taken.wrapping_neg());
            }
            if !shares_too_many(setup, used, length) {
                winners.push((place, anchor));
                for own in slots.iter().filter(|&&cluster| cluster != NONE).map(|cluster| cluster - first) {
                    taken[own as usize / 64] |= 1 << (own % 64);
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
