//! Hole recovery: completes a road on the layers that its seeding skips or stops short of.

use crate::data::{MAX_HITS, NONE, is_empty};
use crate::finding::{Doublet, Tracklet, layer_step_between, search_window};
use crate::index::{EventView, density_at, first_in, next_in, occupancy_of, rofs_during, time_with};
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

/// What the search on one layer comes to.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Addition {
    /// The best cluster, or `NONE` if a hole is likelier.
    pub cluster: u32,
    /// What the search cost.
    pub work: u32,
}

/// Searches layer `target` for the cluster that a road lacks there.
#[inline(always)]
fn missing_cluster(view: EventView, road: Road, target: u32) -> Addition {
    // Extrapolate from the two nearest clusters inside it, or else outside it, or else from one on either side.
    let mut near = outermost(inside(road.layers, target));
    let mut far = outermost(inside(road.layers, near));
    if inside(road.layers, near) == 0 {
        far = near;
        near = innermost(outside(road.layers, target));
        if outside(road.layers, near) != 0 {
            far = innermost(outside(road.layers, near));
        }
    }
    let rofs = rofs_during(view, road.tracklet.time);
    let doublet = Doublet {
        far: view.clusters[road.clusters[far as usize] as usize],
        near: view.clusters[road.clusters[near as usize] as usize],
        estimate: road.tracklet.estimate,
        rofs,
        occupancy: occupancy_of(view, rofs, target),
    };
    let layer_step = layer_step_between(view, road.tracklet.config, far, near, target);
    let window = search_window(layer_step, doublet);

    let mut best = NONE;
    let mut nearest: f32 = 1.0;
    let mut cursor = first_in(view, window.area);
    while cursor.cluster != NONE {
        let cluster = view.clusters[cursor.cluster as usize];
        let offset = offset_of(window.path, cluster.x, cluster.y, cluster.z);
        let distance = square(offset.across / window.across) + square(offset.z / window.along_z);
        let is_better = distance < nearest || (best != NONE && distance == nearest && cursor.cluster < best);
        if is_better && !is_empty(time_with(view, road.tracklet.time, cursor.cluster)) {
            nearest = distance;
            best = cursor.cluster;
        }
        cursor = next_in(view, cursor);
    }
    let max_chi2 = square(window.sigmas);
    let determinant = square(window.across * window.along_z / max_chi2);
    let density = density_at(doublet.occupancy, window.path.tan_lambda);
    let against = odds_against_cluster(layer_step.target, density, determinant, nearest * max_chi2);
    Addition {
        cluster: if against < odds_against_hole(layer_step.target) { best } else { NONE },
        work: cursor.work,
    }
}

/// The road with what clusters there are for the layers that it lacks, from its innermost outward.
#[inline(always)]
pub fn complete_road(view: EventView, mut road: Road) -> Road {
    let mut lacking = outside(!road.layers, innermost(road.layers)) & ((1 << view.setup.layer_count) - 1);
    while lacking != 0 {
        let target = innermost(lacking);
        lacking ^= 1 << target;
        let addition = missing_cluster(view, road, target);
        let found = addition.cluster;
        road.work += addition.work;
        if found != NONE {
            road.clusters[target as usize] = found;
            road.layers |= 1 << target;
            road.tracklet.time = time_with(view, road.tracklet.time, found);
        }
    }
    road
}
