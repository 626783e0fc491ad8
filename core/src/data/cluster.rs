//! Clusters, and the readout frames that they lie in.

use crate::data::NONE;
use crate::math::{hypot, unsigned_zero};
use bytemuck::{Pod, Zeroable};

/// The bit of a cluster's tag that says it belongs to a track.
pub const USED: u32 = 0x8000_0000;

/// Below that bit, a used cluster's tag has the pass that used it.
pub const PASS_SHIFT: u32 = 27;

/// Below those bits a tag has the cluster's layer.
pub const LAYER_SHIFT: u32 = 21;

/// The bit which says that a cluster is only kept for a track, beside its own, or in a plain barrel that it is
/// [shared](crate::finding::sharing). Below it is the readout frame.
pub const RESERVED: u32 = 1 << 20;

/// A measured point, relative to the beam line.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Cluster {
    /// x (cm).
    pub x: f32,
    /// y (cm).
    pub y: f32,
    /// z (cm).
    pub z: f32,
    /// Its [`tag_of`], and the bits of [`used_by`].
    pub tag: u32,
}

/// A cluster's own standard deviations, which the final fit takes in place of its layer's.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Errors {
    /// Across the beam, in the sensor plane (cm).
    pub rphi: f32,
    /// Along the beam (cm).
    pub z: f32,
}

/// The readout frames `first..end`, as indices.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct RofRange {
    /// The first of them.
    pub first: u32,
    /// One past the last.
    pub end: u32,
}

/// The tag of an unused cluster.
#[inline(always)]
pub fn tag_of(rof: u32, layer: u32) -> u32 {
    rof | (layer << LAYER_SHIFT)
}

/// A cluster at a global position, made relative to the beam line.
#[inline(always)]
pub fn centred_cluster(x: f32, y: f32, z: f32, beam_x: f32, beam_y: f32, tag: u32) -> Cluster {
    Cluster { x: unsigned_zero(x - beam_x), y: unsigned_zero(y - beam_y), z: unsigned_zero(z), tag }
}

/// The index of a cluster's readout frame.
#[inline(always)]
pub fn rof_of(cluster: Cluster) -> u32 {
    cluster.tag & (RESERVED - 1)
}

/// A cluster's layer.
#[inline(always)]
pub fn layer_of_cluster(cluster: Cluster) -> u32 {
    (cluster.tag & ((1 << PASS_SHIFT) - 1)) >> LAYER_SHIFT
}

/// The bits that a cluster's tag gains when `pass` gives it to a track.
#[inline(always)]
pub fn used_by(pass: u32) -> u32 {
    USED | (pass << PASS_SHIFT)
}

/// The pass that gave a used cluster to a track.
#[inline(always)]
pub fn pass_of_cluster(cluster: Cluster) -> u32 {
    (cluster.tag & !USED) >> PASS_SHIFT
}

/// A cluster's tag without the bits of [`used_by`].
#[inline(always)]
pub fn unused_tag(cluster: Cluster) -> u32 {
    cluster.tag & ((1 << PASS_SHIFT) - 1)
}

/// A cluster's tag once `pass` has reserved it.
#[inline(always)]
pub fn reserved_tag(cluster: Cluster, pass: u32) -> u32 {
    if is_used(cluster) { cluster.tag } else { cluster.tag | used_by(pass) | RESERVED }
}

/// Whether a range has no readout frame.
#[inline(always)]
pub fn is_empty(rofs: RofRange) -> bool {
    rofs.first >= rofs.end
}

/// Whether a cluster belongs to a track, or repeats another.
#[inline(always)]
pub fn is_used(cluster: Cluster) -> bool {
    cluster.tag & USED != 0
}

/// A cluster's distance from the beam line (cm).
#[inline(always)]
pub fn radius_of(cluster: Cluster) -> f32 {
    hypot(cluster.x, cluster.y)
}

/// The cluster with this index, or one tagged `NONE` for none.
#[inline(always)]
pub fn cluster_or_none(clusters: &[Cluster], index: u32) -> Cluster {
    if index == NONE { Cluster { x: 0.0, y: 0.0, z: 0.0, tag: NONE } } else { clusters[index as usize] }
}
