//! The clusters of one track.

use crate::data::{MAX_HITS, NONE};
use crate::math::{count_ones, inside};
use bytemuck::{Pod, Zeroable};

/// A track's clusters, innermost first.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct HitList {
    /// The slots that they fill, as bits. Slot `n` is layer `n`, unless the list [is packed](crate::config::is_packed).
    pub layers: u32,
    /// One for each of those slots, and then `NONE`.
    pub clusters: [u32; MAX_HITS],
}

/// The list of no hits.
#[inline(always)]
pub fn no_hits() -> HitList {
    HitList { layers: 0, clusters: [NONE; MAX_HITS] }
}

/// The list with one more cluster, on a layer outside all that it has.
#[inline(always)]
pub fn with_hit(mut hits: HitList, layer: u32, cluster: u32) -> HitList {
    hits.clusters[count_ones(hits.layers) as usize] = cluster;
    hits.layers |= 1 << layer;
    hits
}

/// The list's cluster on `layer`, or `NONE`.
#[inline(always)]
pub fn cluster_on(hits: HitList, layer: u32) -> u32 {
    if (hits.layers >> layer) & 1 == 0 {
        return NONE;
    }
    hits.clusters[count_ones(inside(hits.layers, layer)) as usize]
}
