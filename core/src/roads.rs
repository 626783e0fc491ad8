//! Roads: chains of neighbouring cells, completed on the layers that they skip and fitted from the outside in.

use crate::cells::{Cell, Sighting, aim_from, distance_from_aim};
use crate::following::{Branch, crossing_of, guide, pass_layer};
use crate::helix::{advance, chord_between, offset_of, path_through, turn_to_point, turn_to_radius};
use crate::index::{radius_of, rof_of};
use crate::kalman::{Seed, cross_material, start_filter, take_cluster};
use crate::layer_sets::{innermost, inside, outermost, outside};
use crate::material::{has_field, inverse_pt_of, response_of};
use crate::math::{ln, max, sqrt, square};
use crate::odds::{cauchy_density, log_spectrum, odds_against_cluster, odds_against_hole, tail_penalty};
use crate::scene::{RofRange, Scene, density_of, grid_of, narrow};
use crate::search::{first_in, next_in};
use crate::setup::{MAX_LAYERS, NONE, POINTS_TO_BEAM, POINTS_TO_NOTHING, POINTS_TO_VERTEX};
use crate::tracklets::{Tracklet, origin_of};
use bytemuck::{Pod, Zeroable};
use core::f32::consts::PI;

/// The clusters of a chain of cells.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Road {
    /// Its cluster on each layer, or `NONE`.
    pub clusters: [u32; MAX_LAYERS],
    /// Bit `n` is set if it has one on layer `n`.
    pub layers: u32,
    /// The readout frames in which it may go on.
    pub rofs: RofRange,
}

/// Walks outward from the cell that ends a road.
#[inline(always)]
fn walk_road(scene: Scene, cells: &[Cell], last: Cell) -> Road {
    let route = last.tracklet.route;
    let mut road = Road {
        clusters: [NONE; MAX_LAYERS],
        layers: scene.routes[route as usize].seeding.layers,
        rofs: last.tracklet.rofs,
    };
    road.clusters[scene.routes[route as usize].layers[(last.level + 1) as usize] as usize] =
        last.tracklet.inner;
    road.clusters[scene.routes[route as usize].layers[last.level as usize] as usize] = last.tracklet.outer;
    let mut cell = last;
    for _ in 0..last.level {
        road.clusters[scene.routes[route as usize].layers[(cell.level - 1) as usize] as usize] = cell.outer;
        if cell.neighbour != NONE {
            cell = cells[cell.neighbour as usize];
        }
    }
    road
}

/// The two clusters of a road from which to aim at a layer that it lacks: the nearest inside, or else
/// outside, or else one on either side.
#[inline(always)]
fn sighting_for(scene: Scene, road: Road, target: u32) -> Sighting {
    let mut near = outermost(inside(road.layers, target));
    let mut far = outermost(inside(road.layers, near));
    if inside(road.layers, near) == 0 {
        let above = innermost(outside(road.layers, target));
        far = near;
        near = above;
        if outside(road.layers, above) != 0 {
            far = innermost(outside(road.layers, above));
        }
    }
    Sighting {
        far: scene.clusters[road.clusters[far as usize] as usize],
        near: scene.clusters[road.clusters[near as usize] as usize],
        far_layer: far,
        near_layer: near,
        target,
        thickness: scene.layers[near as usize].thickness,
    }
}

/// The follower: gives a road the best cluster on each layer that it skips or stops short of, if that is
/// likelier than a hole.
#[inline(always)]
fn complete_road(scene: Scene, tracklet: Tracklet, mut road: Road) -> Road {
    let window = square(scene.routes[tracklet.route as usize].seeding.window);
    for target in innermost(road.layers) + 1..scene.setup.layer_count {
        if road.layers & (1 << target) != 0 {
            continue;
        }
        let aim =
            aim_from(scene, Tracklet { rofs: road.rofs, ..tracklet }, sighting_for(scene, road, target));
        let mut best = NONE;
        let mut nearest: f32 = 1.0;
        let mut cursor = first_in(scene, aim.area);
        while cursor.cluster != NONE {
            let distance = distance_from_aim(aim, scene.clusters[cursor.cluster as usize]);
            if distance < nearest || (best != NONE && distance == nearest && cursor.cluster < best) {
                nearest = distance;
                best = cursor.cluster;
            }
            cursor = next_in(scene, cursor);
        }
        let layer = scene.layers[target as usize];
        let determinant = square(aim.across * aim.along_z / window);
        let against = odds_against_cluster(
            layer,
            density_of(scene, road.rofs, target, aim.path.tan_lambda),
            determinant,
            nearest * window,
        );
        if best != NONE && against < odds_against_hole(layer) {
            road.clusters[target as usize] = best;
            road.layers |= 1 << target;
            road.rofs = narrow(scene, road.rofs, rof_of(scene.clusters[best as usize]));
        }
    }
    road
}

/// A branch that stands on a road's outermost cluster, with the layers beyond that accounted for.
#[inline(always)]
fn start_branch(scene: Scene, tracklet: Tracklet, road: Road) -> Branch {
    let seeding = scene.routes[tracklet.route as usize].seeding;
    let top = outermost(road.layers);
    let layer = scene.layers[top as usize];
    let first = scene.clusters[road.clusters[top as usize] as usize];
    let second = scene.clusters[road.clusters[outermost(inside(road.layers, top)) as usize] as usize];
    let last = scene.clusters[road.clusters[innermost(road.layers) as usize] as usize];
    let reach =
        if seeding.pointing == POINTS_TO_NOTHING { chord_between(first, last) } else { radius_of(first) };
    let lever = if has_field(scene.setup) { reach } else { 0.0 };
    let path = path_through(first, second, tracklet.curvature, 1.0);
    let curvature = sqrt(square(tracklet.curvature) + tracklet.curvature_variance);
    let response = response_of(inverse_pt_of(scene.setup, seeding, curvature), path.tan_lambda, seeding.mass);
    let state = start_filter(
        Seed { first, second, curvature: tracklet.curvature, lever, travel: -1.0 },
        layer,
        response,
    );

    // The filter's wide start stands in for the true spectrum, so its height is divided out here.
    let mut widths = 2.0 * PI * sqrt(state.covariance.pp * state.covariance.tt);
    if has_field(scene.setup) {
        widths *= sqrt(2.0 * PI * state.covariance.kk);
    }
    let grid = grid_of(scene, rof_of(first), top);
    let mut odds = widths * seeding.abundance * (grid.count + 1) as f32 * sqrt(1.0 + square(path.tan_lambda))
        / grid.density;

    // A particle that is lost on one layer is lost to those beyond, so they make one hole together.
    let mut worst: f32 = 1.0;
    let mut holes: u32 = 0;
    for beyond in top + 1..scene.setup.layer_count {
        let there = advance(path, turn_to_radius(path, scene.layers[beyond as usize].radius));
        let spread = response.tan_lambda_variance
            * layer.thickness
            * (square(there.x - path.x) + square(there.y - path.y));
        let crossing = crossing_of(scene, road.rofs, beyond, there, spread);
        worst = max(worst, crossing.against_hole);
        holes = holes.max(crossing.holes);
    }
    odds /= worst;

    Branch {
        state,
        response,
        clusters: road.clusters,
        route: tracklet.route,
        vertex: tracklet.vertex,
        rofs: road.rofs,
        layers_left: top,
        length: 1,
        holes,
        chi2: 0.0,
        score: ln(odds),
    }
}

/// Adds to a fitted road's score how well it suits its origin, and how common its kind of particle is.
#[inline(always)]
fn weigh_origin(scene: Scene, mut branch: Branch) -> Branch {
    let seeding = scene.routes[branch.route as usize].seeding;
    let origin = origin_of(scene, seeding, branch.vertex);
    let guided = guide(scene, branch);
    let path = guided.state.path;
    let miss = offset_of(advance(path, turn_to_point(path, 0.0, 0.0)), 0.0, 0.0, 0.0);
    let mut density = cauchy_density(miss.z, 0.25 * origin.z_range);
    if seeding.pointing == POINTS_TO_VERTEX {
        density = 1.0 / (2.0 * PI * sqrt(guided.determinant) * tail_penalty(guided.chi2));
    } else if seeding.pointing == POINTS_TO_BEAM {
        density /= sqrt(2.0 * PI * guided.determinant) * tail_penalty(guided.chi2);
    } else if seeding.pointing == POINTS_TO_NOTHING {
        density *= cauchy_density(miss.across, 0.25 * seeding.impact_xy);
    }
    branch.chi2 += guided.chi2;
    branch.score += ln(density) + log_spectrum(scene.setup, path);
    if guided.chi2 > 2.0 * square(seeding.window) {
        branch.length = 0;
    }
    branch
}

/// The fitted road that ends in cell `last`, ready to be followed inward. Its length is 0 if it was refused.
#[inline]
pub fn fit_road(scene: Scene, cells: &[Cell], last: Cell) -> Branch {
    let seeding = scene.routes[last.tracklet.route as usize].seeding;
    let mut road = walk_road(scene, cells, last);
    if scene.setup.follower != 0 {
        road = complete_road(scene, last.tracklet, road);
    }
    let mut branch = start_branch(scene, last.tracklet, road);
    let bottom = innermost(road.layers);
    let tan_lambda = branch.state.path.tan_lambda;
    while branch.layers_left > bottom {
        let index = branch.layers_left - 1;
        let cluster = road.clusters[index as usize];
        if cluster == NONE {
            branch = pass_layer(scene, branch);
            let crossing =
                crossing_of(scene, road.rofs, index, branch.state.path, branch.response.tan_lambda_variance);
            branch.holes += crossing.holes;
            branch.score -= ln(crossing.against_hole);
        } else {
            let layer = scene.layers[index as usize];
            let update = take_cluster(
                branch.state,
                scene.clusters[cluster as usize],
                layer.variance_rphi,
                layer.variance_z,
            );
            let density = density_of(scene, road.rofs, index, tan_lambda);
            branch.state = cross_material(update.state, branch.response, layer.thickness, -1.0);
            branch.layers_left = index;
            branch.length += 1;
            branch.chi2 += update.chi2;
            branch.score -= ln(odds_against_cluster(layer, density, update.determinant, update.chi2));
        }
    }
    branch = weigh_origin(scene, branch);
    let accepted = branch.holes <= seeding.max_holes
        && branch.length + branch.layers_left >= seeding.min_length
        && branch.chi2 < 1e6
        && branch.score >= seeding.min_road_score;
    if !accepted {
        branch.length = 0;
    }
    branch
}
