//! Clones: where staves overlap a particle leaves two clusters on a layer, and with enough of those, two tracks.

use crate::config::{Setup, is_packed};
use crate::data::{HitList, NONE, is_used, layer_of_cluster, rof_of, used_by};
use crate::detector::{Layer, as_cylinder, is_disc};
use crate::finding::{LEAST_OVERLAP_DEPTH, is_shared};
use crate::index::{
    EventView, MOST_NEIGHBOURS, Patch, Shell, first_bin_in, grid_of, layer_in, patch_on, rows_of, shell_of,
};
use crate::math::{abs, count_ones, sqrt};
use crate::propagation::{Path, as_met_by, curvature_through, offset_of, path_through};
use bytemuck::{Pod, Zeroable};

/// The second cluster lies on the track within this distance, and this share of the way between the two (cm).
const OVERLAP_WINDOW: f32 = 0.008;
const OVERLAP_SLOPE: f32 = 0.04;
/// Where there may be strips, it lies this many errors of a cluster farther.
const CLONE_SIGMAS: f32 = 4.0;

/// Where a track's particle may have left a second cluster on a layer.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct CloneWindow {
    /// The track, standing on its own cluster.
    pub path: Path,
    /// The half width there, across the track (cm).
    pub least_y: f32,
    /// The same in z (cm).
    pub least_z: f32,
    /// The patch that holds the window.
    pub patch: Patch,
}

/// The window on `layer`, which has this shell. `path` stands on the track's own cluster.
#[inline(always)]
pub fn clone_window(setup: Setup, layer: Layer, shell: Shell, path: Path) -> CloneWindow {
    let mut depth = shell.outer - shell.inner;
    let mut least_y = OVERLAP_WINDOW;
    let mut least_z = OVERLAP_WINDOW;
    let mut sensors = as_cylinder(layer);
    if is_packed(setup) {
        sensors = as_met_by(layer, path.tan_lambda);
        depth = 2.0 * sensors.radial_spread;
        least_y += CLONE_SIGMAS * sqrt(sensors.variance_rphi);
        least_z += CLONE_SIGMAS * sqrt(sensors.variance_z);
    }
    let patch =
        patch_on(sensors, shell, path, least_y + OVERLAP_SLOPE * depth, least_z + OVERLAP_SLOPE * depth);
    CloneWindow { path, least_y, least_z, patch }
}

/// A used cluster in the window of cluster `own`, which its particle may have left on another sensor, or `NONE`.
#[inline(always)]
pub fn used_overlap(view: EventView, own: u32, window: CloneWindow) -> u32 {
    let layer = layer_of_cluster(view.clusters[own as usize]);
    let is_on_disc = is_disc(layer_in(view, layer));
    let path = window.path;
    let grid = grid_of(view, rof_of(view.clusters[own as usize]), layer);
    let rows = rows_of(grid, window.patch);
    for row in rows.first..rows.first + rows.count {
        let bin = first_bin_in(rows, row);
        let first = view.bins[bin as usize];
        for index in first..view.bins[(bin + rows.width) as usize].min(first + MOST_NEIGHBOURS) {
            let other = view.clusters[index as usize];
            let offset = offset_of(path, other.x, other.y, other.z);
            let widening = OVERLAP_SLOPE * abs(offset.along);
            let is_on_track =
                abs(offset.across) < window.least_y + widening && abs(offset.z) < window.least_z + widening;
            let apart = if is_on_disc { other.z - path.z } else { offset.along };
            if (is_used(other) || is_shared(other)) && is_on_track && abs(apart) > LEAST_OVERLAP_DEPTH {
                return index;
            }
        }
    }
    NONE
}

/// Whether the hits that `pass` has accepted run beside another track's on all their layers but one, and give
/// way to that. Of two from the same pass, the one whose outermost cluster comes first stays.
#[inline(always)]
pub fn is_clone(view: EventView, hits: HitList, pass: u32) -> bool {
    let last = count_ones(hits.layers) - 1;
    let outermost_hit = view.clusters[hits.clusters[last as usize] as usize];
    let middle = view.clusters[hits.clusters[(last / 2) as usize] as usize];
    let curvature = curvature_through(view.clusters[hits.clusters[0] as usize], middle, outermost_hit);
    let mut single: u32 = 0;
    for step in 0..last + 1 {
        let place = last - step;
        let own = hits.clusters[place as usize];
        let next = view.clusters[hits.clusters[(if place == 0 { 1 } else { place - 1 }) as usize] as usize];
        let path =
            path_through(view.clusters[own as usize], next, curvature, if place == 0 { -1.0 } else { 1.0 });
        let layer = layer_of_cluster(view.clusters[own as usize]);
        let window = clone_window(view.setup, view.layers[layer as usize], shell_of(view, layer), path);
        let other = used_overlap(view, own, window);
        single += (other == NONE) as u32;
        if single > 1 {
            return false;
        }
        if step == 0 && (other == NONE || (other > own && view.clusters[other as usize].tag >= used_by(pass)))
        {
            return false;
        }
    }
    true
}
