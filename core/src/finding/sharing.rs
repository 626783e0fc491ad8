//! Sharing: the electrons of a conversion part so slowly that their first clusters are often one.
//!
//! For the time of a pass that shares, each earlier track that may be such an electron *lends* its first clusters: they
//! count as unused. A candidate may *borrow* them, but only as its own first.

use crate::data::{Cluster, HitList, MAX_HITS, NONE, RESERVED, USED, is_used, pass_of_cluster, unused_tag};
use crate::finding::Candidate;
use crate::math::innermost;
use crate::propagation::chord_between;

/// Within this distance of the first cluster, the electrons may still be close enough to share a second (cm).
const SHARED_LENGTH: f32 = 1.5;
/// A track that borrows has at least this many clusters of its own.
const LEAST_OWN_CLUSTERS: u32 = 3;
/// The most clusters that a track lends.
pub const MOST_LENT: u32 = 2;

/// Whether a cluster is lent, or has been borrowed.
#[inline(always)]
pub fn is_shared(cluster: Cluster) -> bool {
    cluster.tag & RESERVED != 0
}

/// The tag of cluster `nth` of a track while that lends. One that starts on the innermost layer lends nothing, as it
/// is nearly always a primary.
#[inline(always)]
pub fn lent_tag(clusters: &[Cluster], hits: HitList, nth: u32) -> u32 {
    let own = clusters[hits.clusters[nth as usize] as usize];
    let is_near = chord_between(clusters[hits.clusters[0] as usize], own) < SHARED_LENGTH;
    if innermost(hits.layers) == 0 || !is_near || is_shared(own) {
        own.tag
    } else {
        unused_tag(own) | RESERVED
    }
}

/// The tag of a track's cluster once it has ceased to lend.
#[inline(always)]
pub fn reclaimed_tag(cluster: Cluster) -> u32 {
    if is_used(cluster) { cluster.tag } else { (cluster.tag ^ RESERVED) | USED }
}

/// Whether the clusters that a candidate borrows are few, come before its own, and leave enough of those.
#[inline(always)]
pub fn may_borrow(clusters: &[Cluster], candidate: Candidate) -> bool {
    let mut own: u32 = 0;
    let mut borrowed: u32 = 0;
    let mut is_late = false;
    for layer in 0..MAX_HITS as u32 {
        let index = candidate.clusters[layer as usize];
        if index != NONE {
            let is_own = !is_shared(clusters[index as usize]);
            is_late = is_late || (own > 0 && !is_own);
            own += is_own as u32;
            borrowed += !is_own as u32;
        }
    }
    own >= LEAST_OWN_CLUSTERS && borrowed <= MOST_LENT && !is_late
}

/// The anchor of hits that may borrow. It must be their own.
#[inline(always)]
pub fn own_anchor(clusters: &[Cluster], hits: HitList) -> u32 {
    let mut anchor = NONE;
    for place in 0..MAX_HITS as u32 {
        let index = hits.clusters[place as usize];
        if index != NONE && !is_shared(clusters[index as usize]) {
            anchor = anchor.min(index);
        }
    }
    anchor
}

/// Whether a track that `pass` has found has borrowed one of its clusters.
#[inline(always)]
pub fn has_borrowed(cluster: Cluster, pass: u32) -> bool {
    is_shared(cluster) && pass_of_cluster(cluster) == pass
}
