//! Roads: chains of neighbouring cells, fitted from the outside in.

use crate::branch::{
    Branch, Crossing, Filter, Hurdle, cross_layer, crossing_of, guide, hurdle_of, inner_moment,
};
use crate::cells::Cell;
use crate::follower::complete_road;
use crate::helix::{advance, chord_between, offset_of, path_through, turn_to_point, turn_to_radius};
use crate::index::{Cluster, radius_of, rof_of};
use crate::kalman::{Seed, start_filter};
use crate::layer_sets::{innermost, inside, outermost};
use crate::material::{Response, has_field, inverse_pt_of, response_of};
use crate::math::{count_ones, ln, max, sqrt, square};
use crate::odds::{cauchy_density, odds_against_cluster, spectrum, tail_penalty};
use crate::origin::{Origin, origin_of};
use crate::scene::{Occupancy, Scene, density_at, grid_of, occupancy_of};
use crate::setup::{
    Layer, MAX_LAYERS, NONE, POINTS_TO_BEAM, POINTS_TO_NOTHING, POINTS_TO_VERTEX, Seeding, Setup,
};
use crate::tracklets::{Tracklet, Trend};
use crate::work::ROAD_WORK;
use bytemuck::{Pod, Zeroable};
use core::f32::consts::PI;

/// The clusters of a chain of cells.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Road {
    /// Its cluster on each layer, or `NONE`.
    pub clusters: [u32; MAX_LAYERS],
    /// The layers on which it has one.
    pub layers: u32,
    /// Its innermost tracklet, with the readout frames in which the whole road may go on.
    pub tracklet: Tracklet,
    /// What it costs: its fit, and the follower's searches.
    pub work: u32,
}

/// What a road's fit starts from.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct RoadHead {
    /// Its outermost cluster.
    pub first: Cluster,
    /// The next.
    pub second: Cluster,
    /// The innermost.
    pub last: Cluster,
    /// The layer of the first.
    pub layer: Layer,
    /// The index of that.
    pub top: u32,
    /// That layer's clusters over their density (cm²).
    pub area: f32,
    /// What its cells say.
    pub trend: Trend,
    /// What it means that it has no cluster farther out.
    pub beyond: Crossing,
}

/// A road's fit, some way in.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct RoadFit {
    /// What its clusters so far say.
    pub filter: Filter,
    /// Its outermost layer.
    pub top: u32,
    /// Its holes so far; `NONE` once it is refused.
    pub holes: u32,
}

/// What a road meets on one layer.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Waypoint {
    /// Its cluster; the tag is `NONE` if there is none.
    pub cluster: Cluster,
    /// The layer's occupancy.
    pub occupancy: Occupancy,
}

/// The road that ends in cell `last`.
#[inline(always)]
pub fn road_of(scene: Scene, cells: &[Cell], last: Cell) -> Road {
    let route = last.tracklet.route;
    let layers = scene.routes[route as usize].seeding.layers;
    let mut road = Road { clusters: [NONE; MAX_LAYERS], layers, tracklet: last.tracklet, work: ROAD_WORK };
    road.clusters[scene.routes[route as usize].layers[(last.level + 1) as usize] as usize] =
        last.tracklet.inner;
    road.clusters[scene.routes[route as usize].layers[last.level as usize] as usize] = last.tracklet.outer;
    let mut outer = last.outer;
    let mut neighbour = last.neighbour;
    for step in 0..last.level {
        road.clusters[scene.routes[route as usize].layers[(last.level - 1 - step) as usize] as usize] = outer;
        if neighbour != NONE {
            outer = cells[neighbour as usize].outer;
            neighbour = cells[neighbour as usize].neighbour;
        }
    }
    if scene.setup.follower != 0 { complete_road(scene, road) } else { road }
}

/// The cluster with this index, or one tagged `NONE` for none.
#[inline(always)]
pub fn cluster_or_none(scene: Scene, index: u32) -> Cluster {
    if index == NONE { Cluster { x: 0.0, y: 0.0, z: 0.0, tag: NONE } } else { scene.clusters[index as usize] }
}

/// A road takes the scattering of the softest particle that its cells allow.
#[inline(always)]
fn response_to(setup: Setup, seeding: Seeding, trend: Trend, tan_lambda: f32) -> Response {
    let curvature = sqrt(square(trend.curvature) + trend.variance);
    response_of(inverse_pt_of(setup, seeding, curvature), tan_lambda, seeding.mass)
}

/// The head of a road.
#[inline(always)]
pub fn head_of(scene: Scene, road: Road) -> RoadHead {
    let top = outermost(road.layers);
    let layer = scene.layers[top as usize];
    let first = scene.clusters[road.clusters[top as usize] as usize];
    let second = scene.clusters[road.clusters[outermost(inside(road.layers, top)) as usize] as usize];
    let trend = road.tracklet.trend;

    // A particle that is lost on one layer is lost to those beyond, so they make one hole together.
    let mut beyond = Crossing { against_hole: 1.0, holes: 0 };
    for index in top + 1..scene.setup.layer_count {
        let hurdle = hurdle_of(scene, road.tracklet.route, index);
        let path = path_through(first, second, trend.curvature, 1.0);
        let turn = turn_to_radius(path, hurdle.layer.radius);
        let kink = response_to(scene.setup, hurdle.seeding, trend, path.tan_lambda).tan_lambda_variance
            * layer.thickness;
        let occupancy = occupancy_of(scene, road.tracklet.rofs, index);
        let crossing = crossing_of(hurdle, occupancy, advance(path, turn), kink * square(turn.arc));
        beyond = Crossing {
            against_hole: max(beyond.against_hole, crossing.against_hole),
            holes: beyond.holes | crossing.holes,
        };
    }
    let grid = grid_of(scene, rof_of(first), top);
    let last = scene.clusters[road.tracklet.inner as usize];
    RoadHead { first, second, last, layer, top, area: (grid.count + 1) as f32 / grid.density, trend, beyond }
}

/// The fit that stands on a road's outermost cluster.
#[inline(always)]
pub fn start_road(setup: Setup, seeding: Seeding, head: RoadHead) -> RoadFit {
    let points = seeding.pointing != POINTS_TO_NOTHING;
    let span = if points { radius_of(head.first) } else { chord_between(head.first, head.last) };
    let curvature = head.trend.curvature;
    let tan_lambda = path_through(head.first, head.second, curvature, 1.0).tan_lambda;
    let response = response_to(setup, seeding, head.trend, tan_lambda);
    let lever = if has_field(setup) { span } else { 0.0 };
    let state = start_filter(
        Seed { first: head.first, second: head.second, curvature, lever, travel: -1.0 },
        head.layer,
        response,
    );

    // The filter's wide start stands in for the true spectrum, so its height is divided out here.
    let in_curvature = if has_field(setup) { sqrt(2.0 * PI * state.covariance.kk) } else { 1.0 };
    let widths = 2.0 * PI * sqrt(state.covariance.pp * state.covariance.tt) * in_curvature;
    let odds =
        widths * seeding.abundance * head.area * sqrt(1.0 + square(tan_lambda)) / head.beyond.against_hole;
    RoadFit {
        filter: Filter { state, response, chi2: 0.0, score: ln(odds) },
        top: head.top,
        holes: head.beyond.holes,
    }
}

/// What a road meets on layer `index`.
#[inline(always)]
pub fn waypoint_of(scene: Scene, road: Road, index: u32) -> Waypoint {
    let cluster = cluster_or_none(scene, road.clusters[index as usize]);
    Waypoint { cluster, occupancy: occupancy_of(scene, road.tracklet.rofs, index) }
}

/// The fit inside the next layer. Layers from the road's outermost on leave it as it is.
#[inline(always)]
pub fn continue_road(hurdle: Hurdle, fit: RoadFit, waypoint: Waypoint) -> RoadFit {
    if hurdle.index >= fit.top {
        return fit;
    }
    let filter = fit.filter;
    let has_cluster = waypoint.cluster.tag != NONE;
    let update = cross_layer(hurdle.layer, filter, has_cluster, waypoint.cluster);
    let path = update.state.path;
    let density = density_at(waypoint.occupancy, path.tan_lambda);
    let mut against = odds_against_cluster(hurdle.layer, density, update.determinant, update.chi2);
    let mut holes = fit.holes;
    if !has_cluster {
        let crossing = crossing_of(hurdle, waypoint.occupancy, path, filter.response.tan_lambda_variance);
        against = crossing.against_hole;
        holes += crossing.holes;
    }
    let inside = Filter {
        state: update.state,
        chi2: filter.chi2 + update.chi2,
        score: filter.score - ln(against),
        ..filter
    };
    RoadFit { filter: inside, holes, ..fit }
}

/// The fit of a whole road, with how well it suits its origin and how common its kind of particle is.
#[inline(always)]
pub fn finish_road(setup: Setup, seeding: Seeding, moment: f32, mut fit: RoadFit, origin: Origin) -> RoadFit {
    let guided = guide(seeding.pointing, moment, fit.filter, origin);
    let path = guided.state.path;
    let miss = offset_of(advance(path, turn_to_point(path, 0.0, 0.0)), 0.0, 0.0, 0.0);
    let mut density = cauchy_density(miss.z, 0.25 * origin.z_range);
    if seeding.pointing == POINTS_TO_VERTEX {
        density = 1.0 / (2.0 * PI * sqrt(guided.determinant) * tail_penalty(guided.chi2));
    } else if seeding.pointing == POINTS_TO_BEAM {
        density /= sqrt(2.0 * PI * guided.determinant) * tail_penalty(guided.chi2);
    } else {
        density *= cauchy_density(miss.across, 0.25 * seeding.impact_xy);
    }
    fit.filter.chi2 += guided.chi2;
    fit.filter.score += ln(density * spectrum(setup, path));
    // Written so that a NaN is refused.
    let accepted = guided.chi2 < 2.0 * square(seeding.window)
        && fit.filter.chi2 < 1e6
        && fit.filter.score >= seeding.min_road_score
        && fit.holes <= seeding.max_holes;
    RoadFit { holes: if accepted { fit.holes } else { NONE }, ..fit }
}

/// The branch that a fitted road makes. Its length is 0 if it was refused.
#[inline(always)]
pub fn branch_of(scene: Scene, road: Road, fit: RoadFit) -> Branch {
    let length = count_ones(road.layers);
    let layers_left = innermost(road.layers);
    let may_grow = length + layers_left >= scene.routes[road.tracklet.route as usize].seeding.min_length;
    Branch {
        filter: fit.filter,
        clusters: road.clusters,
        route: road.tracklet.route,
        vertex: road.tracklet.vertex,
        home: road.tracklet.home,
        rofs: road.tracklet.rofs,
        layers_left,
        length: if may_grow && fit.holes != NONE { length } else { 0 },
        holes: fit.holes,
    }
}

/// The fitted road, ready to be followed inward. Its length is 0 if it was refused.
#[inline]
pub fn fit_road(scene: Scene, road: Road) -> Branch {
    let route = road.tracklet.route;
    let seeding = scene.routes[route as usize].seeding;
    let mut fit = start_road(scene.setup, seeding, head_of(scene, road));
    let bottom = innermost(road.layers);
    let mut index = fit.top;
    while index > bottom {
        index -= 1;
        fit = continue_road(hurdle_of(scene, route, index), fit, waypoint_of(scene, road, index));
    }
    let origin = origin_of(scene, seeding, road.tracklet.vertex);
    branch_of(scene, road, finish_road(scene.setup, seeding, inner_moment(scene, bottom), fit, origin))
}
