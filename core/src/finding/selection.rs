//! Selection: the candidates of a pass are accepted best first, each if its clusters are still free.
//!
//! A back end may also work in rounds. A candidate that outranks every undecided one on each of its unused
//! clusters is accepted, and one that [`is_blocked`] is dropped; that gives the same tracks.
//!
//! A track's *anchor* is the first of its clusters that no earlier track has. No other has the same anchor,
//! so tracks are ordered by it; it also names the track's readout frame.

use crate::config::Setup;
use crate::data::{Cluster, MAX_HITS, NONE, is_used};
use crate::math::{float_bits, unsigned_zero};
use bytemuck::{Pod, Zeroable};

/// Clusters that ask to be a track.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Candidate {
    /// The log-odds that they are one particle's.
    pub score: f32,
    /// The seeding that found them.
    pub config: u32,
    /// The cluster on each layer, or `NONE`.
    pub clusters: [u32; MAX_HITS],
}

/// Whether candidate `a` outranks `b`. Their places decide only between two that are the same in every field.
#[inline(always)]
pub fn outranks(candidates: &[Candidate], a: u32, b: u32) -> bool {
    if candidates[a as usize].score != candidates[b as usize].score {
        return candidates[a as usize].score > candidates[b as usize].score;
    }
    for layer in 0..MAX_HITS as u32 {
        let ours = candidates[a as usize].clusters[layer as usize];
        let theirs = candidates[b as usize].clusters[layer as usize];
        if ours != theirs {
            return ours < theirs;
        }
    }
    if candidates[a as usize].config != candidates[b as usize].config {
        return candidates[a as usize].config < candidates[b as usize].config;
    }
    a < b
}

/// A number that rises with the score.
#[inline(always)]
pub fn rank_of(score: f32) -> u32 {
    let bits = float_bits(unsigned_zero(score));
    if bits >> 31 != 0 { !bits } else { bits | 0x8000_0000 }
}

/// Whether a candidate of `length` clusters is refused if so many of them are `used`.
#[inline(always)]
pub fn shares_too_many(setup: Setup, used: u32, length: u32) -> bool {
    used > setup.shared_clusters || used == length
}

/// Whether more of a candidate's clusters are used than it may share.
#[inline(always)]
pub fn is_blocked(setup: Setup, clusters: &[Cluster], candidate: Candidate) -> bool {
    let mut used: u32 = 0;
    let mut length: u32 = 0;
    for layer in 0..MAX_HITS as u32 {
        let cluster = candidate.clusters[layer as usize];
        if cluster != NONE {
            length += 1;
            used += is_used(clusters[cluster as usize]) as u32;
        }
    }
    shares_too_many(setup, used, length)
}
