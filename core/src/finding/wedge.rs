//! A quick test of a pair in the transverse plane. The rows of a grid are about as wide as a tracklet's window, so
//! half of the clusters that a search visits lie beside it.

use crate::data::Cluster;
use crate::finding::{Origin, TrackletCuts};
use crate::math::{abs, hypot};
use bytemuck::{Pod, Zeroable};

/// What rounding may move a cluster by, with much to spare (cm).
const WEDGE_MARGIN: f32 = 1e-3;

/// Where the partners of an outer cluster lie, about the ray from the origin to that cluster.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Wedge {
    /// The origin's x (cm).
    pub x: f32,
    /// Its y (cm).
    pub y: f32,
    /// The cosine of the ray's azimuth.
    pub cos: f32,
    /// Its sine.
    pub sin: f32,
    /// The ray's length (cm).
    pub length: f32,
    /// The most that a track's azimuth changes with the radius (rad/cm).
    pub slope: f32,
}

/// The wedge of cluster `outer`.
#[inline(always)]
pub fn wedge_of(cuts: TrackletCuts, origin: Origin, outer: Cluster) -> Wedge {
    let length = hypot(outer.x - origin.x, outer.y - origin.y);
    let inverse = 1.0 / length;
    Wedge {
        x: origin.x,
        y: origin.y,
        cos: (outer.x - origin.x) * inverse,
        sin: (outer.y - origin.y) * inverse,
        length,
        slope: cuts.max_phi_slope,
    }
}

/// Whether a cluster lies in a wedge. [`judge_pair`](crate::finding::judge_pair) refuses all that do not.
#[inline(always)]
pub fn is_in_wedge(wedge: Wedge, inner: Cluster) -> bool {
    let along = (inner.x - wedge.x) * wedge.cos + (inner.y - wedge.y) * wedge.sin;
    let across = abs((inner.y - wedge.y) * wedge.cos - (inner.x - wedge.x) * wedge.sin);
    // The cluster's radius lies between `along` and `along + across`.
    across < wedge.slope * (wedge.length - along) * (along + across) + WEDGE_MARGIN
}
