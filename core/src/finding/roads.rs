//! Roads: chains of neighbouring cells, fitted from the outside in.

use crate::config::{POINTS_TO_BEAM, POINTS_TO_NOTHING, POINTS_TO_VERTEX, Seeding, Setup};
use crate::data::{Cluster, MAX_HITS, NONE, cluster_or_none, radius_of, rof_of};
use crate::detector::Layer;
use crate::finding::{
    Branch, Cell, Crossing, Filter, Origin, Road, SeedEstimate, TargetLayer, complete_road,
    constrain_to_origin, cross_layer, crossing_of, dead_layers_met, inner_moment, origin_of, target_layer_of,
};
use crate::index::{
    EventView, Occupancy, ROAD_WORK, density_at, effective_area, grid_of, occupancy_of, rofs_during,
};
use crate::math::{count_ones, innermost, inside, ln, max, outermost, outside, sqrt, square};
use crate::propagation::{
    FilterStart, MaterialEffects, advance, cauchy_density, chord_between, has_field, inverse_pt_of,
    material_effects, odds_against_cluster, offset_of, path_through, spectrum, start_filter, tail_penalty,
    turn_to_point, turn_to_radius,
};
use bytemuck::{Pod, Zeroable};
use core::f32::consts::PI;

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
    pub estimate: SeedEstimate,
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
pub struct LayerHit {
    /// Its cluster; the tag is `NONE` if there is none.
    pub cluster: Cluster,
    /// The layer's occupancy.
    pub occupancy: Occupancy,
}

/// The clusters of the chain that ends in cell `last`.
#[inline(always)]
pub fn chain_road(view: EventView, cells: &[Cell], last: Cell) -> Road {
    let config = last.tracklet.config;
    let layers = view.configs[config as usize].seeding.layers;
    let mut road =
        Road { clusters: [NONE; MAX_HITS], layers, dead_layers: 0, tracklet: last.tracklet, work: ROAD_WORK };
    road.clusters[view.configs[config as usize].layers[(last.level + 1) as usize] as usize] =
        last.tracklet.inner;
    road.clusters[view.configs[config as usize].layers[last.level as usize] as usize] = last.tracklet.outer;
    let mut outer = last.outer;
    let mut neighbour = last.neighbour;
    for step in 0..last.level {
        road.clusters[view.configs[config as usize].layers[(last.level - 1 - step) as usize] as usize] =
            outer;
        if neighbour != NONE {
            outer = cells[neighbour as usize].outer;
            neighbour = cells[neighbour as usize].neighbour;
        }
    }
    road
}

/// The layers that a road lacks, and that are dead where it crosses them.
#[inline(always)]
pub fn dead_layers_of(view: EventView, road: Road) -> u32 {
    let lacking = outside(!road.layers, innermost(road.layers));
    let first = road.clusters[outermost(road.layers) as usize];
    dead_layers_met(view, lacking, first, road.tracklet.inner, road.tracklet.estimate.curvature)
}

/// The road that ends in cell `last`.
#[inline(always)]
pub fn road_of(view: EventView, cells: &[Cell], last: Cell) -> Road {
    let mut road = chain_road(view, cells, last);
    if view.setup.follower != 0 {
        road = complete_road(view, road);
    }
    if view.setup.dead_layers != 0 {
        road.dead_layers = dead_layers_of(view, road);
    }
    road
}

/// How crowded layer `index` is for a road. Where it is dead, it counts as having no clusters.
#[inline(always)]
pub fn occupancy_for(view: EventView, road: Road, index: u32) -> Occupancy {
    let occupancy = occupancy_of(view, rofs_during(view, road.tracklet.time), index);
    if (road.dead_layers >> index) & 1 == 0 { occupancy } else { Occupancy { clusters: 0, ..occupancy } }
}

/// A road takes the scattering of the softest particle that its cells allow.
#[inline(always)]
fn effects_on_road(
    setup: Setup,
    seeding: Seeding,
    estimate: SeedEstimate,
    tan_lambda: f32,
) -> MaterialEffects {
    let curvature = sqrt(square(estimate.curvature) + estimate.variance);
    material_effects(inverse_pt_of(setup, seeding, curvature), tan_lambda, seeding.mass)
}

/// The head of a road, before it has [looked beyond](look_beyond) its outermost layer.
#[inline(always)]
pub fn head_of(view: EventView, road: Road) -> RoadHead {
    let top = outermost(road.layers);
    let layer = view.layers[top as usize];
    let first = view.clusters[road.clusters[top as usize] as usize];
    let second = view.clusters[road.clusters[outermost(inside(road.layers, top)) as usize] as usize];
    let estimate = road.tracklet.estimate;
    let beyond = Crossing { against_hole: 1.0, holes: 0 };
    let grid = grid_of(view, rof_of(first), top);
    let last = view.clusters[road.tracklet.inner as usize];
    // The same number, but quicker, unless the density leaves out repeats.
    let area = if view.setup.delta_rof == 0 {
        (grid.count + 1) as f32 / grid.density
    } else {
        effective_area(layer)
    };
    RoadHead { first, second, last, layer, top, area, estimate, beyond }
}

/// A head's `beyond` once it takes account of `target`, if that lies farther out.
#[inline(always)]
pub fn look_beyond(setup: Setup, target: TargetLayer, head: RoadHead, occupancy: Occupancy) -> Crossing {
    if target.index <= head.top {
        return head.beyond;
    }
    let path = path_through(head.first, head.second, head.estimate.curvature, 1.0);
    let turn = turn_to_radius(path, target.layer.radius);
    let effects = effects_on_road(setup, target.seeding, head.estimate, path.tan_lambda);
    let kink = effects.tan_lambda_variance * head.layer.thickness;
    let crossing = crossing_of(target, occupancy, advance(path, turn), kink * square(turn.arc));
    // A particle that is lost on one layer is lost to those beyond, so they make one hole together.
    Crossing {
        against_hole: max(head.beyond.against_hole, crossing.against_hole),
        holes: head.beyond.holes | crossing.holes,
    }
}

/// The fit that stands on a road's outermost cluster.
#[inline(always)]
pub fn start_road(setup: Setup, seeding: Seeding, head: RoadHead) -> RoadFit {
    let points = seeding.pointing != POINTS_TO_NOTHING;
    let span = if points { radius_of(head.first) } else { chord_between(head.first, head.last) };
    let curvature = head.estimate.curvature;
    let tan_lambda = path_through(head.first, head.second, curvature, 1.0).tan_lambda;
    let effects = effects_on_road(setup, seeding, head.estimate, tan_lambda);
    let lever = if has_field(setup) { span } else { 0.0 };
    let state = start_filter(
        FilterStart { first: head.first, second: head.second, curvature, lever, travel: -1.0 },
        head.layer,
        effects,
    );

    // The filter's wide start stands in for the true spectrum, so its height is divided out here.
    let in_curvature = if has_field(setup) { sqrt(2.0 * PI * state.covariance.kk) } else { 1.0 };
    let widths = 2.0 * PI * sqrt(state.covariance.pp * state.covariance.tt) * in_curvature;
    let odds =
        widths * seeding.abundance * head.area * sqrt(1.0 + square(tan_lambda)) / head.beyond.against_hole;
    RoadFit {
        filter: Filter { state, effects, chi2: 0.0, score: ln(odds) },
        top: head.top,
        holes: head.beyond.holes,
    }
}

/// What a road meets on layer `index`.
#[inline(always)]
pub fn layer_hit_of(view: EventView, road: Road, index: u32) -> LayerHit {
    let cluster = cluster_or_none(view.clusters, road.clusters[index as usize]);
    LayerHit { cluster, occupancy: occupancy_for(view, road, index) }
}

/// The fit inside the next layer. Layers from the road's outermost on leave it as it is.
#[inline(always)]
pub fn continue_road(target: TargetLayer, fit: RoadFit, hit: LayerHit) -> RoadFit {
    if target.index >= fit.top {
        return fit;
    }
    let filter = fit.filter;
    let has_cluster = hit.cluster.tag != NONE;
    let update = cross_layer(target.layer, filter, has_cluster, hit.cluster);
    let path = update.state.path;
    let density = density_at(hit.occupancy, path.tan_lambda);
    let mut against = odds_against_cluster(target.layer, density, update.determinant, update.chi2);
    let mut holes = fit.holes;
    if !has_cluster {
        // The filter starts wide on purpose, so until its second cluster its own variance says nothing.
        let step = square(path.x - filter.state.path.x) + square(path.y - filter.state.path.y);
        let variance_z = filter.effects.tan_lambda_variance * target.layer.thickness * step;
        let crossing = crossing_of(target, hit.occupancy, path, variance_z);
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
    let constrained = constrain_to_origin(seeding.pointing, moment, fit.filter, origin);
    let path = constrained.state.path;
    let miss = offset_of(advance(path, turn_to_point(path, 0.0, 0.0)), 0.0, 0.0, 0.0);
    let mut density = cauchy_density(miss.z, 0.25 * origin.z_range);
    if seeding.pointing == POINTS_TO_VERTEX {
        density = 1.0 / (2.0 * PI * sqrt(constrained.determinant) * tail_penalty(constrained.chi2));
    } else if seeding.pointing == POINTS_TO_BEAM {
        density /= sqrt(2.0 * PI * constrained.determinant) * tail_penalty(constrained.chi2);
    } else {
        density *= cauchy_density(miss.across, 0.25 * seeding.impact_xy);
    }
    fit.filter.chi2 += constrained.chi2;
    fit.filter.score += ln(density * spectrum(setup, path));
    // Written so that a NaN is refused.
    let accepted = constrained.chi2 < 2.0 * square(seeding.window)
        && fit.filter.chi2 < 1e6
        && fit.filter.score >= seeding.min_road_score
        && fit.holes <= seeding.max_holes;
    RoadFit { holes: if accepted { fit.holes } else { NONE }, ..fit }
}

/// The branch that a fitted road makes. Its length is 0 if it was refused.
#[inline(always)]
pub fn branch_of(view: EventView, road: Road, fit: RoadFit) -> Branch {
    let length = count_ones(road.layers);
    let layers_left = innermost(road.layers);
    let may_grow = length + layers_left >= view.configs[road.tracklet.config as usize].seeding.min_length;
    Branch {
        filter: fit.filter,
        clusters: road.clusters,
        config: road.tracklet.config,
        vertex: road.tracklet.vertex,
        seed_rof: road.tracklet.seed_rof,
        time: road.tracklet.time,
        layers_left,
        length: if may_grow && fit.holes != NONE { length } else { 0 },
        holes: fit.holes,
    }
}

/// The fitted road, ready to be followed inward. Its length is 0 if it was refused.
#[inline]
pub fn fit_road(view: EventView, road: Road) -> Branch {
    let config = road.tracklet.config;
    let seeding = view.configs[config as usize].seeding;
    let mut head = head_of(view, road);
    for beyond in head.top + 1..view.setup.layer_count {
        let target = target_layer_of(view, config, beyond);
        head.beyond = look_beyond(view.setup, target, head, occupancy_for(view, road, beyond));
    }
    let mut fit = start_road(view.setup, seeding, head);
    let bottom = innermost(road.layers);
    let mut index = fit.top;
    while index > bottom {
        index -= 1;
        fit = continue_road(target_layer_of(view, config, index), fit, layer_hit_of(view, road, index));
    }
    let origin = origin_of(view, seeding, road.tracklet.vertex);
    branch_of(view, road, finish_road(view.setup, seeding, inner_moment(view, bottom), fit, origin))
}
