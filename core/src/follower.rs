//! The follower: completes a road on the layers that its route skips or stops short of.

use crate::cells::{Sighting, stride_between, take_aim};
use crate::helix::offset_of;
use crate::index::rof_of;
use crate::layer_sets::{innermost, inside, outermost, outside};
use crate::math::square;
use crate::odds::{odds_against_cluster, odds_against_hole};
use crate::roads::Road;
use crate::scene::{Scene, density_at, narrow, occupancy_of};
use crate::search::{first_in, next_in};
use crate::setup::NONE;
use bytemuck::{Pod, Zeroable};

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
fn missing_cluster(scene: Scene, road: Road, target: u32) -> Addition {
    // It is aimed at from the two nearest clusters inside it, or else outside, or else from one on either side.
    let mut near = outermost(inside(road.layers, target));
    let mut far = outermost(inside(road.layers, near));
    if inside(road.layers, near) == 0 {
        far = near;
        near = innermost(outside(road.layers, target));
        if outside(road.layers, near) != 0 {
            far = innermost(outside(road.layers, near));
        }
    }
    let sighting = Sighting {
        far: scene.clusters[road.clusters[far as usize] as usize],
        near: scene.clusters[road.clusters[near as usize] as usize],
        trend: road.tracklet.trend,
        rofs: road.tracklet.rofs,
        occupancy: occupancy_of(scene, road.tracklet.rofs, target),
    };
    let stride = stride_between(scene, road.tracklet.route, far, near, target);
    let aim = take_aim(stride, sighting);

    let mut best = NONE;
    let mut nearest: f32 = 1.0;
    let mut cursor = first_in(scene, aim.area);
    while cursor.cluster != NONE {
        let cluster = scene.clusters[cursor.cluster as usize];
        let offset = offset_of(aim.path, cluster.x, cluster.y, cluster.z);
        let distance = square(offset.across / aim.across) + square(offset.z / aim.along_z);
        if distance < nearest || (best != NONE && distance == nearest && cursor.cluster < best) {
            nearest = distance;
            best = cursor.cluster;
        }
        cursor = next_in(scene, cursor);
    }
    let max_chi2 = square(aim.sigmas);
    let determinant = square(aim.across * aim.along_z / max_chi2);
    let density = density_at(sighting.occupancy, aim.path.tan_lambda);
    let against = odds_against_cluster(stride.target, density, determinant, nearest * max_chi2);
    Addition {
        cluster: if against < odds_against_hole(stride.target) { best } else { NONE },
        work: cursor.work,
    }
}

/// The road with what clusters there are for the layers that it lacks, from its innermost outward.
#[inline(always)]
pub fn complete_road(scene: Scene, mut road: Road) -> Road {
    let mut lacking = outside(!road.layers, innermost(road.layers)) & ((1 << scene.setup.layer_count) - 1);
    while lacking != 0 {
        let target = innermost(lacking);
        lacking ^= 1 << target;
        let addition = missing_cluster(scene, road, target);
        let found = addition.cluster;
        road.work += addition.work;
        if found != NONE {
            road.clusters[target as usize] = found;
            road.layers |= 1 << target;
            road.tracklet.rofs = narrow(scene, road.tracklet.rofs, rof_of(scene.clusters[found as usize]));
        }
    }
    road
}
