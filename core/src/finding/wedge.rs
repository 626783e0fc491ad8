//! A quick test of a pair. The rows of a grid are about as wide as a tracklet's window, so half of the clusters that a
//! search visits lie beside it. Half of the rest are too far off in z for the momentum that they imply.

use crate::config::POINTS_TO_NOTHING;
use crate::data::{Cluster, radius_of};
use crate::detector::is_disc;
use crate::finding::{Origin, TrackletCuts, partner_margins};
use crate::math::{abs, hypot, max, square};
use crate::propagation::{has_field, inverse_pt_of};
use bytemuck::{Pod, Zeroable};

/// What rounding may move a cluster by, with much to spare (cm).
const WEDGE_MARGIN: f32 = 1e-3;

/// The margin in z grows by this much more than it should, for what its estimate leaves out. A wedge that
/// turns far is wider than its tracks need, and gets more.
const FLARE_FACTOR: f32 = 1.25;
/// For the same reason, even a stiff track has this share of the margin of the softest.
const SPARE_MARGIN: f32 = 0.05;
/// A margin that refuses nothing (cm).
const NO_MARGIN: f32 = 1e9;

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
    /// The origin's z (cm).
    pub z: f32,
    /// The ray's tan λ.
    pub tan_lambda: f32,
    /// How far in z a partner may lie from the ray if it is right in its plane, as a stiff track's is (cm).
    pub margin: f32,
    /// How much farther it may lie at the wedge's side (cm). The margin is convex, so it stays under that line.
    pub flare: f32,
}

/// The wedge of cluster `outer`.
#[inline(always)]
pub fn wedge_of(cuts: TrackletCuts, origin: Origin, outer: Cluster) -> Wedge {
    let length = hypot(outer.x - origin.x, outer.y - origin.y);
    let inverse = 1.0 / length;
    let radius = max(radius_of(outer), cuts.inner_shell.inner);
    let rise = outer.z - origin.z;
    // In a weak field the side stands for a far lower pT than the seeding's least, as errors widen the wedge.
    let at_side = inverse_pt_of(cuts.setup, cuts.seeding, cuts.max_curvature);
    let margins = partner_margins(cuts, origin, radius, rise, at_side);
    // A bent track climbs less than the ray does, and a partner beside the ray is farther out than along it.
    let turn = cuts.max_phi_slope * (radius - cuts.inner_shell.inner);
    let bending = abs(rise) * max(1.0 - cuts.min_arc_ratio, square(turn));
    let least = margins.stiffest;
    let is_free = !has_field(cuts.setup)
        || cuts.seeding.pointing == POINTS_TO_NOTHING
        || is_disc(cuts.inner_layer)
        || is_disc(cuts.outer_layer);
    Wedge {
        x: origin.x,
        y: origin.y,
        cos: (outer.x - origin.x) * inverse,
        sin: (outer.y - origin.y) * inverse,
        length,
        slope: cuts.max_phi_slope,
        z: origin.z,
        tan_lambda: rise * inverse,
        margin: if is_free { NO_MARGIN } else { least + WEDGE_MARGIN + SPARE_MARGIN * margins.softest },
        flare: (FLARE_FACTOR + 2.0 * turn) * (margins.softest - least + bending),
    }
}

/// Whether a cluster lies in a wedge. Only those are offered to [`judge_pair`](crate::finding::judge_pair), which would
/// refuse the others.
#[inline(always)]
pub fn is_in_wedge(wedge: Wedge, inner: Cluster) -> bool {
    let along = (inner.x - wedge.x) * wedge.cos + (inner.y - wedge.y) * wedge.sin;
    let across = abs((inner.y - wedge.y) * wedge.cos - (inner.x - wedge.x) * wedge.sin);
    // The cluster's radius lies between `along` and `along + across`.
    let side = wedge.slope * (wedge.length - along) * (along + across) + WEDGE_MARGIN;
    let beyond = abs(inner.z - wedge.z - wedge.tan_lambda * along) - wedge.margin;
    (across < side) as u32 & (beyond * side <= wedge.flare * (across + WEDGE_MARGIN)) as u32 != 0
}
