//! Hole recovery: completes a road on the layers that its seeding skips or stops short of.

use crate::config::Setup;
use crate::data::{Cluster, MAX_HITS, NONE, RofRange, is_empty};
use crate::detector::Layer;
use crate::finding::{Doublet, SearchWindow, Tracklet, layer_step_between, search_window};
use crate::index::{
    EventView, Occupancy, density_at, first_in, next_in, occupancy_of, rofs_during, time_with,
};
use crate::math::{innermost, inside, outermost, outside, square};
use crate::propagation::{odds_against_cluster, odds_against_hole, offset_of};
use bytemuck::{Pod, Zeroable};

/// The clusters of a chain of cells.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Road {
    /// Its cluster on each layer, or `NONE`.
    pub clusters: [u32; MAX_HITS],
    /// The layers on which it has one.
    pub layers: u32,
    /// Those on which it has none, and that are dead where it crosses them.
    pub dead_layers: u32,
    /// Its innermost tracklet, with the time of the whole road.
    pub tracklet: Tracklet,
    /// What it costs: its fit, and the searches of hole recovery.
    pub work: u32,
}

/// Two layers to extrapolate from.
#[derive(Clone, Copy)]
pub struct LayerPair {
    /// The one farther from the target.
    pub far: u32,
    /// The nearer one.
    pub near: u32,
}

/// The cluster that lies nearest to the middle of a window.
#[derive(Clone, Copy)]
pub struct Nearest {
    /// Its index, or `NONE`.
    pub cluster: u32,
    /// Its [`distance_in`] that window.
    pub distance: f32,
}

/// The layers that a road with these `layers` lacks, from its innermost outward.
#[inline(always)]
pub fn lacking_layers(setup: Setup, layers: u32) -> u32 {
    outside(!layers, innermost(layers)) & ((1 << setup.layer_count) - 1)
}

/// The two of `layers` that are nearest inside `target`, or else outside it, or else one on either side.
#[inline(always)]
pub fn nearest_layers(layers: u32, target: u32) -> LayerPair {
    let mut near = outermost(inside(layers, target));
    let mut far = outermost(inside(layers, near));
    if inside(layers, near) == 0 {
        far = near;
        near = innermost(outside(layers, target));
        if outside(layers, near) != 0 {
            far = innermost(outside(layers, near));
        }
    }
    LayerPair { far, near }
}

/// A road's clusters on two layers, which are to be extrapolated to layer `target`.
#[inline(always)]
pub fn road_doublet(view: EventView, road: Road, from: LayerPair, target: u32) -> Doublet {
    let rofs = rofs_during(view, road.tracklet.time);
    Doublet {
        far: view.clusters[road.clusters[from.far as usize] as usize],
        near: view.clusters[road.clusters[from.near as usize] as usize],
        estimate: road.tracklet.estimate,
        rofs,
        occupancy: occupancy_of(view, rofs, target),
    }
}

/// A cluster's distance from the middle of a window, squared. It is 1 on the ellipse that touches the edges.
#[inline(always)]
pub fn distance_in(window: SearchWindow, cluster: Cluster) -> f32 {
    let offset = offset_of(window.path, cluster.x, cluster.y, cluster.z);
    square(offset.across / window.across) + square(offset.z / window.along_z)
}

/// No cluster yet.
#[inline(always)]
pub fn no_nearest() -> Nearest {
    Nearest { cluster: NONE, distance: 1.0 }
}

/// The nearer of `best` and the cluster with this index, which counts only if it has something of `time`.
#[inline(always)]
pub fn nearer_of(
    view: EventView,
    window: SearchWindow,
    time: RofRange,
    best: Nearest,
    index: u32,
) -> Nearest {
    let distance = distance_in(window, view.clusters[index as usize]);
    let is_better = distance < best.distance
        || (best.cluster != NONE && distance == best.distance && index < best.cluster);
    if is_better && !is_empty(time_with(view, time, index)) {
        Nearest { cluster: index, distance }
    } else {
        best
    }
}

/// Whether the nearest cluster in a window on `layer` is likelier than a hole.
#[inline(always)]
pub fn beats_hole(layer: Layer, window: SearchWindow, occupancy: Occupancy, nearest: Nearest) -> bool {
    let max_chi2 = square(window.sigmas);
    let determinant = square(window.across * window.along_z / max_chi2);
    let density = density_at(occupancy, window.path.tan_lambda);
    odds_against_cluster(layer, density, determinant, nearest.distance * max_chi2) < odds_against_hole(layer)
}

/// The road with this cluster on layer `target`.
#[inline(always)]
pub fn road_with(view: EventView, mut road: Road, target: u32, cluster: u32) -> Road {
    road.clusters[target as usize] = cluster;
    road.layers |= 1 << target;
    road.tracklet.time = time_with(view, road.tracklet.time, cluster);
    road
}

/// The road with what clusters there are for the layers that it lacks, from its innermost outward.
#[inline(always)]
pub fn complete_road(view: EventView, mut road: Road) -> Road {
    let mut lacking = lacking_layers(view.setup, road.layers);
    while lacking != 0 {
        let target = innermost(lacking);
        lacking ^= 1 << target;
        let from = nearest_layers(road.layers, target);
        let doublet = road_doublet(view, road, from, target);
        let layer_step = layer_step_between(view, road.tracklet.config, from.far, from.near, target);
        let window = search_window(layer_step, doublet);
        let mut nearest = no_nearest();
        let mut cursor = first_in(view, window.area);
        while cursor.cluster != NONE {
            nearest = nearer_of(view, window, road.tracklet.time, nearest, cursor.cluster);
            cursor = next_in(view, cursor);
        }
        road.work += cursor.work;
        if nearest.cluster != NONE && beats_hole(layer_step.target, window, doublet.occupancy, nearest) {
            road = road_with(view, road, target, nearest.cluster);
        }
    }
    road
}
