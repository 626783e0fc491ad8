//! All the clusters of one track, where it may have several on a layer.

use crate::data::NONE;
use bytemuck::{Pod, Zeroable};

/// The most hits of a trail.
pub const MAX_TRAIL_HITS: usize = 30;

/// The most hits that a track takes on one layer: as many sensors meet at a corner.
pub const MAX_HITS_ON_LAYER: u32 = 4;

/// A track's clusters in their order along it. Its [`HitList`](crate::data::HitList) has one of them on each layer.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Trail {
    /// Their number.
    pub count: u32,
    /// Bit `n` is set if hit `n` is the first on its layer.
    pub firsts: u32,
    /// The clusters, and then `NONE`.
    pub clusters: [u32; MAX_TRAIL_HITS],
}

/// The trail of no hits.
#[inline(always)]
pub fn no_trail() -> Trail {
    Trail { count: 0, firsts: 0, clusters: [NONE; MAX_TRAIL_HITS] }
}

/// The trail with one more cluster at its end, which may be the first on its layer.
#[inline(always)]
pub fn trail_with(mut trail: Trail, cluster: u32, is_first: bool) -> Trail {
    trail.clusters[trail.count as usize] = cluster;
    trail.firsts |= (is_first as u32) << trail.count;
    trail.count += 1;
    trail
}

/// Whether hit `place` is the first on its layer. The place after the last counts as one.
#[inline(always)]
pub fn starts_layer(trail: Trail, place: u32) -> bool {
    place >= trail.count || (trail.firsts >> place) & 1 != 0
}
