//! Clones: where staves overlap a particle leaves two clusters on a layer, and with enough of those, two tracks.

use crate::config::is_packed;
use crate::data::{HitList, NONE, is_used, layer_of_cluster, rof_of, used_by};
use crate::detector::{as_cylinder, is_disc};
use crate::finding::{LEAST_OVERLAP_DEPTH, is_shared};
use crate::index::{EventView, MOST_NEIGHBOURS, first_bin_in, grid_of, patch_on, rows_of, shell_of};
use crate::math::{abs, count_ones, sqrt};
use crate::propagation::{Path, as_met_by, curvature_through, offset_of, path_through};

/// The second cluster lies on the track within this distance, and this share of the way between the two (cm).
const OVERLAP_WINDOW: f32 = 0.008;
const OVERLAP_SLOPE: f32 = 0.04;
/// Where there may be strips, it lies this many errors of a cluster farther.
const CLONE_SIGMAS: f32 = 4.0;

/// A used cluster that the particle of cluster `own` may have left on another sensor of `layer`, or `NONE`.
/// `path` stands on `own`.
#[inline(always)]
fn used_overlap(view: EventView, layer: u32, own: u32, path: Path) -> u32 {
    let shell = shell_of(view, layer);
    let mut depth = shell.outer - shell.inner;
    let mut least_y = OVERLAP_WINDOW;
    let mut least_z = OVERLAP_WINDOW;
    let mut sensors = as_cylinder(view.layers[layer as usize]);
    if is_packed(view.setup) {
        sensors = as_met_by(view.layers[layer as usize], path.tan_lambda);
        depth = 2.0 * sensors.radial_spread;
        least_y += CLONE_SIGMAS * sqrt(sensors.variance_rphi);
        least_z += CLONE_SIGMAS * sqrt(sensors.variance_z);
    }
    let patch =
        patch_on(sensors, shell, path, least_y + OVERLAP_SLOPE * depth, least_z + OVERLAP_SLOPE * depth);
    let grid = grid_of(view, rof_of(view.clusters[own as usize]), layer);
    let rows = rows_of(grid, patch);
    for row in rows.first..rows.first + rows.count {
        let bin = first_bin_in(rows, row);
        let first = view.bins[bin as usize];
        for index in first..view.bins[(bin + rows.width) as usize].min(first + MOST_NEIGHBOURS) {
            let other = view.clusters[index as usize];
            let offset = offset_of(path, other.x, other.y, other.z);
            let widening = OVERLAP_SLOPE * abs(offset.along);
            let is_on_track = abs(offset.across) < least_y + widening && abs(offset.z) < least_z + widening;
            let apart = if is_disc(sensors) { other.z - path.z } else { offset.along };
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
        let other = used_overlap(view, layer_of_cluster(view.clusters[own as usize]), own, path);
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
