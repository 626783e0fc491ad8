//! Repeats: a pixel stays on for longer than a readout frame, so one hit makes a cluster in each of several.
//!
//! The first stands for all. The others are marked as used, so that no search sees them.

use crate::data::{Cluster, NONE, layer_of_cluster, radius_of, rof_of};
use crate::detector::Layer;
use crate::index::{
    EventView, Grid, Patch, azimuth_steps, effective_area, first_bin_in, grid_of, patch_around, place_in_row,
    rows_of,
};
use crate::math::{max, square};

/// Clusters of one hit lie within this distance, as its weaker pixels come later and go earlier (cm).
pub const REPEAT_DISTANCE: f32 = 0.0075;
/// No search for a cluster right beside another looks at more than this many in a row of bins. Only a hot spot
/// has them, and it is left to the work limit.
pub const MOST_NEIGHBOURS: u32 = 1024;
/// A hit is followed through no more readout frames than this. How much longer it lasts says nothing of its time.
pub const MOST_REPEATS: u32 = 16;

/// The patch that holds the repeats of a cluster. `grid` is any of its layer.
#[inline(always)]
pub fn repeat_patch(grid: Grid, cluster: Cluster) -> Patch {
    let half_phi = REPEAT_DISTANCE / max(radius_of(cluster), 0.1);
    let place = place_in_row(grid, cluster);
    patch_around(
        azimuth_steps(cluster.x, cluster.y),
        half_phi,
        place - REPEAT_DISTANCE,
        place + REPEAT_DISTANCE,
    )
}

/// Whether two clusters lie as close as those of one hit do.
#[inline(always)]
pub fn are_one_hit(cluster: Cluster, other: Cluster) -> bool {
    square(other.x - cluster.x) + square(other.y - cluster.y) + square(other.z - cluster.z)
        < square(REPEAT_DISTANCE)
}

/// A cluster of readout frame `rof` that lies where `cluster` does on `layer`, or `NONE`.
#[inline(always)]
fn cluster_at(view: EventView, rof: u32, layer: u32, cluster: Cluster) -> u32 {
    let grid = grid_of(view, rof, layer);
    let rows = rows_of(grid, repeat_patch(grid, cluster));
    for row in rows.first..rows.first + rows.count {
        let bin = first_bin_in(rows, row);
        let first = view.bins[bin as usize];
        for index in first..view.bins[(bin + rows.width) as usize].min(first + MOST_NEIGHBOURS) {
            if are_one_hit(cluster, view.clusters[index as usize]) {
                return index;
            }
        }
    }
    NONE
}

/// The layer of the cluster with this index.
#[inline(always)]
pub fn layer_of(view: EventView, index: u32) -> u32 {
    layer_of_cluster(view.clusters[index as usize])
}

/// Whether a cluster repeats one that ends where it begins. `follows` is 1 for each readout frame whose number
/// is the next after that of the one before.
#[inline(always)]
pub fn is_repeat(view: EventView, follows: &[u32], index: u32, layer: u32) -> bool {
    let cluster = view.clusters[index as usize];
    let rof = rof_of(cluster);
    if view.setup.has_intervals == 0 {
        return follows[rof as usize] != 0 && cluster_at(view, rof - 1, layer, cluster) != NONE;
    }
    let reach = view.reach[rof as usize];
    for earlier in reach.first..rof.min(reach.end) {
        let found = cluster_at(view, earlier, layer, cluster);
        if found != NONE && view.last_rofs[found as usize] + 1 == rof {
            return true;
        }
    }
    false
}

/// The last of the `rofs` readout frames in which the hit of a cluster is seen.
#[inline(always)]
pub fn last_appearance(view: EventView, follows: &[u32], rofs: u32, index: u32, layer: u32) -> u32 {
    let cluster = view.clusters[index as usize];
    let mut last = rof_of(cluster);
    let end = rofs.min(last + MOST_REPEATS);
    while last + 1 < end
        && follows[(last + 1) as usize] != 0
        && cluster_at(view, last + 1, layer, cluster) != NONE
    {
        last += 1;
    }
    last
}

/// The density of a grid on `layer`, once so many of its clusters have turned out to be repeats.
#[inline(always)]
pub fn density_without(layer: Layer, grid: Grid, repeats: u32) -> f32 {
    (grid.count - repeats + 1) as f32 / effective_area(layer)
}
