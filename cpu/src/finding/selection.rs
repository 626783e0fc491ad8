//! The selection stage: a serial best-first loop.

use itstrack_core::config::Setup;
use itstrack_core::data::{Cluster, NONE, is_used, used_by};
use itstrack_core::finding::{Candidate, anchor_of, is_blocked, outranks};
use std::cmp::Ordering;

/// The place and anchor of each of `candidates` that is accepted. Their clusters are marked as used.
pub fn select(
    setup: Setup,
    pass: u32,
    clusters: &mut [Cluster],
    candidates: &[Candidate],
) -> Vec<(u32, u32)> {
    // The score is kept beside the index, as it nearly always settles the order.
    let mut ranking: Vec<(f32, u32)> = candidates.iter().map(|candidate| candidate.score).zip(0..).collect();
    ranking.sort_unstable_by(|a, b| {
        let ahead = if a.0 == b.0 { outranks(candidates, a.1, b.1) } else { a.0 > b.0 };
        match ahead {
            true => Ordering::Less,
            false if a.1 == b.1 => Ordering::Equal,
            false => Ordering::Greater,
        }
    });

    let mut winners = Vec::new();
    for (_, index) in ranking {
        let candidate = candidates[index as usize];
        if !is_blocked(setup, clusters, candidate) {
            winners.push((index, anchor_of(clusters, candidate)));
            for cluster in candidate.clusters.into_iter().filter(|&cluster| cluster != NONE) {
                let cluster = &mut clusters[cluster as usize];
                cluster.tag |= if is_used(*cluster) { 0 } else { used_by(pass) };
            }
        }
    }
    winners
}
