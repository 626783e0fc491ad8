//! A filter's walk through the layers that its path crosses, inward or outward, taking the likeliest cluster on each.

use crate::config::{POINTS_TO_NOTHING, Seeding};
use crate::data::{Cluster, HitList, MAX_HITS, NONE, RofRange, cluster_or_none, is_empty, layer_of_cluster};
use crate::detector::{FieldGrid, Layer, is_disc};
use crate::finding::{Filter, Origin, WINDOW_FACTOR, constrain_to_origin, origin_of, scattering_scale};
use crate::index::{
    Area, EventView, FIND_WORK, Occupancy, first_bin_in, is_dead_at, is_visited, occupancy_of, patch_on,
    rofs_during, rows_in, shell_of, time_of_cluster, time_with, visited_part,
};
use crate::math::{abs, afresh, clamp, ln, max, sqrt, square};
use crate::propagation::{
    FilterStart, HitVariances, MaterialEffects, Path, State, advance, carry_to_layer, chi2_of_penalty,
    chord_between, cross_steeply, curvature_through, depth_within, error_in_z, has_field, inverse_pt_of,
    material_effects, odds_against_cluster, odds_against_hole, offset_of, path_through, reaches, sheared,
    slant_in, stagger_of, start_on_layer, take_hit, transport, turn_to_layer, turn_to_point, variances_on,
};
use bytemuck::{Pod, Zeroable};

/// A layer is searched if the path misses it by less than this share of the way there, beyond its stagger.
const NEAR_MISS: f32 = 0.03;
/// A walk ends after so many holes in a row.
const MAX_HOLES_IN_A_ROW: u32 = 2;
/// The log-odds against a particle being lost in one layer, to a collision or a decay.
const LOSS_SCORE: f32 = 3.5;
/// The layers inside a layer scatter a track as this many more of the same would, seen from the beam line.
const INNER_LAYERS: f32 = 1.0;
/// A full list of hits is continued from so many of its last.
const LAST_HITS: u32 = 4;
/// The score of a track that has no end yet.
pub const NO_SCORE: f32 = -1e30;
/// What a step to a layer costs, beside its search.
const STEP_WORK: u32 = 64;

/// Clusters in the order of a walk.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Steps {
    /// Their number. If that is above `MAX_HITS`, the last ones are not kept.
    pub count: u32,
    /// The clusters, and then `NONE`.
    pub clusters: [u32; MAX_HITS],
}

/// Where a track is likeliest to end.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Ending {
    /// Its score if it does.
    pub score: f32,
    /// Its clusters up to there.
    pub length: u32,
    /// Its holes up to there.
    pub holes: u32,
}

/// A track on its way.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Walker {
    /// What its clusters say.
    pub filter: Filter,
    /// Those clusters.
    pub taken: Steps,
    /// The layers that it has surely crossed without one.
    pub holes: u32,
    /// Its [time](crate::index::time).
    pub time: RofRange,
    /// The [work](crate::index::work) that it has taken.
    pub work: u32,
    /// Its likeliest end so far.
    pub ending: Ending,
}

/// No clusters.
#[inline(always)]
pub fn no_steps() -> Steps {
    Steps { count: 0, clusters: [NONE; MAX_HITS] }
}

/// The cluster at `place`. A loop of unknown length that indexed the array itself would move it out of a GPU's registers.
#[inline(always)]
pub fn step_at(steps: Steps, place: u32) -> u32 {
    steps.clusters[place as usize]
}

/// The clusters with one more.
#[inline(always)]
pub fn with_step(mut steps: Steps, cluster: u32) -> Steps {
    if steps.count < MAX_HITS as u32 {
        steps.clusters[steps.count as usize] = cluster;
    }
    steps.count += 1;
    steps
}

/// What material does to the softest particle that a curvature and its variance allow.
#[inline(always)]
pub fn effects_within(view: EventView, seeding: Seeding, path: Path, variance: f32) -> MaterialEffects {
    let curvature = sqrt(square(path.curvature) + max(variance, 0.0));
    material_effects(inverse_pt_of(view.setup, seeding, curvature), path.tan_lambda, seeding.mass)
}

/// Clusters per cm² where a path stands on a layer, across it and in z. They are spread evenly in pseudorapidity,
/// from all along the luminous region.
#[inline(always)]
pub fn density_beside(view: EventView, layer: Layer, occupancy: Occupancy, path: Path) -> f32 {
    let radius_squared = max(square(path.x) + square(path.y), 1e-2);
    let distance_squared = radius_squared + square(path.z) + square(0.25 * view.setup.luminous_half_length);
    occupancy.density * sqrt(radius_squared / distance_squared)
        / if is_disc(layer) { radius_squared } else { 1.0 }
}

/// Whether a path comes to a layer, or nearly; `travel` is 1 going outward, -1 inward.
#[inline(always)]
fn comes_to(path: Path, layer: Layer, travel: f32) -> bool {
    let beyond = if is_disc(layer) {
        (layer.z - path.z) * path.tan_lambda
    } else {
        square(layer.radius) - square(path.x) - square(path.y)
    };
    if !(beyond * travel > 0.0 && reaches(path, layer)) {
        return false;
    }
    let turn = turn_to_layer(path, layer);
    let there = advance(path, turn);
    let slack = stagger_of(layer, path.tan_lambda) + NEAR_MISS * (abs(turn.arc) + abs(there.z - path.z));
    let moves_away = there.x * there.direction.cos + there.y * there.direction.sin > 0.0;
    turn.arc * travel > 0.0 && moves_away && depth_within(layer, there) > -slack
}

/// What a search on one layer comes to.
#[derive(Clone, Copy)]
struct Likeliest {
    /// `NONE` if a hole is likelier.
    cluster: u32,
    work: u32,
}

/// What a track asks of a cluster on a layer.
#[derive(Clone, Copy)]
struct Expectation {
    /// The track there, with all that is known of it.
    state: State,
    variances: HitVariances,
    /// How much larger than assumed its variances have been.
    scale: f32,
    density: f32,
    /// The half width of the window, in standard deviations.
    sigmas: f32,
}

#[inline(always)]
fn likeliest_on(view: EventView, index: u32, expected: Expectation, time: RofRange) -> Likeliest {
    let layer = view.layers[index as usize];
    let path = expected.state.path;
    let shear = expected.variances.shear;
    let c = sheared(expected.state.covariance, shear);
    let yy = expected.scale * (max(c.yy, 0.0) + expected.variances.across);
    let zz = expected.scale * (max(c.zz, 0.0) + expected.variances.z);
    let zy = expected.scale * c.zy;
    let determinant = max(yy * zz - zy * zy, 1e-4 * yy * zz);
    // A cluster that is less likely than a hole is never taken. On a crowded layer that narrows the window.
    let at_centre = odds_against_cluster(layer, expected.density, determinant, 0.0);
    let max_chi2 = clamp(chi2_of_penalty(odds_against_hole(layer) / at_centre), 0.0, square(expected.sigmas));
    let across = sqrt(max_chi2 * max(yy + shear * (2.0 * zy + shear * zz), 0.0));
    let patch = patch_on(layer, shell_of(view, index), path, across, sqrt(max_chi2 * zz));

    let mut best = NONE;
    let mut least = max_chi2 * determinant;
    let mut work: u32 = 0;
    // These loops visit what a cursor would, in fewer of a GPU's registers.
    let limits = visited_part(view, index, patch);
    let rofs = rofs_during(view, time);
    for rof in rofs.first..rofs.end {
        let rows = rows_in(view, Area { layer: index, rofs, patch }, rof);
        for row in rows.first..rows.first + rows.count {
            let bin = first_bin_in(rows, row);
            let first = view.bins[bin as usize];
            let end = view.bins[(bin + rows.width) as usize];
            work += 1 + end - first;
            for found in first..end {
                let cluster = view.clusters[found as usize];
                if !is_visited(limits, cluster) {
                    continue;
                }
                let offset = offset_of(path, cluster.x, cluster.y, cluster.z);
                let y = offset.across - shear * offset.z;
                let distance = y * y * zz - 2.0 * y * offset.z * zy + offset.z * offset.z * yy;
                if distance < least && !is_empty(time_with(view, time, found)) {
                    least = distance;
                    best = found;
                    work += FIND_WORK;
                }
            }
        }
    }
    Likeliest { cluster: best, work }
}

/// The state of a filter on a layer, given that it comes from its origin.
#[inline(always)]
pub fn state_from_origin(
    view: EventView,
    pointing: u32,
    filter: Filter,
    slant: f32,
    origin: Origin,
) -> State {
    let path = filter.state.path;
    let first = view.layers[view.setup.innermost_layer as usize];
    let moment = view.setup.pipe_thickness * square(view.setup.pipe_radius)
        + if is_disc(first) { 0.0 } else { 0.5 * first.thickness * square(first.radius) }
        + INNER_LAYERS * slant * (square(path.x) + square(path.y));
    constrain_to_origin(pointing, moment, filter, origin).state
}

/// A track between two steps of a walk.
#[derive(Clone, Copy)]
pub struct Walk {
    /// The track.
    pub track: Walker,
    /// The layer that it tries next; `NONE` once the walk is over.
    pub layer: u32,
    /// The place of the first given cluster that it does not have yet.
    pub next_given: u32,
    /// Its holes since its last cluster.
    pub holes_in_a_row: u32,
    /// Its end, if that cluster were its last.
    pub last: Ending,
    /// The cluster that it has taken in its last step, or `NONE`.
    pub chosen: u32,
}

/// What a step needs of the clusters that a walk is given.
#[derive(Clone, Copy)]
pub struct Given {
    /// Their number.
    pub count: u32,
    /// The first that it does not have yet; anything if it has all.
    pub next: u32,
}

/// What the next step of a walk needs of these clusters.
#[inline(always)]
pub fn given_to(walk: Walk, steps: Steps) -> Given {
    Given { count: steps.count, next: step_at(steps, walk.next_given.min(MAX_HITS as u32 - 1)) }
}

/// The walk of a track from layer `first` on.
#[inline(always)]
pub fn walk_from(first: u32, track: Walker) -> Walk {
    let last = Ending { score: track.filter.score, length: track.taken.count, holes: 0 };
    Walk { track, layer: first, next_given: track.taken.count, holes_in_a_row: 0, last, chosen: NONE }
}

/// The walk beyond the next layer that it crosses; `travel` is 1 going outward, -1 inward. There it takes the next
/// `given` cluster, or else looks for one. `vertex` counts only if the seeding points to one.
#[inline(always)]
pub fn walk_on(
    view: EventView,
    seeding: Seeding,
    vertex: u32,
    given: Given,
    travel: f32,
    walk: Walk,
) -> Walk {
    let points = seeding.pointing != POINTS_TO_NOTHING;
    let is_outward = travel > 0.0;
    let mut track = walk.track;
    let mut index = walk.layer;
    let mut next_given = walk.next_given;
    let mut holes_in_a_row = walk.holes_in_a_row;
    let mut last = walk.last;
    let mut chosen = if next_given < given.count { given.next } else { NONE };
    let mut cluster: Cluster = cluster_or_none(view.clusters, chosen);
    let given_layer = if chosen == NONE { NONE } else { layer_of_cluster(cluster) };
    // A track that points to nothing may have been born on its first layer.
    let is_born = points || track.taken.count > 0;
    while index != NONE
        && index != given_layer
        && !(is_born && comes_to(track.filter.state.path, view.layers[index as usize], travel))
    {
        index =
            if is_outward { view.layers[index as usize].outward } else { view.layers[index as usize].inward };
    }
    if index == NONE {
        return Walk { layer: NONE, chosen: NONE, ..walk };
    }
    let mut layer = view.layers[index as usize];
    let is_given = index == given_layer;
    let before = track.filter.state;
    // What a step takes afresh would otherwise hold a GPU's registers throughout the walk or its search.
    let field = view.setup.field;
    let grid = FieldGrid { radii: afresh(field.radii), planes: afresh(field.planes), ..field };
    let mut state = carry_to_layer(grid, view.field, before, layer, is_given, cluster);
    let occupancy = occupancy_of(view, rofs_during(view, track.time), index);
    let slant = slant_in(layer, state.path);
    let mut expected = Expectation {
        state,
        variances: variances_on(layer, state.path),
        scale: scattering_scale(track.filter.chi2, track.taken.count, seeding.pointing),
        density: density_beside(view, layer, occupancy, state.path),
        sigmas: WINDOW_FACTOR * seeding.window,
    };
    track.work += STEP_WORK;

    // Until it has three points, a filter knows too little to look for a cluster.
    let is_informed = track.taken.count + points as u32 >= 3;
    if is_given {
        next_given += 1;
    } else if is_informed {
        if !is_outward {
            let filter = Filter { state, ..track.filter };
            let origin = origin_of(view, seeding, afresh(vertex));
            expected.state = state_from_origin(view, seeding.pointing, filter, 2.0 * slant, origin);
        }
        let found = likeliest_on(view, index, expected, track.time);
        track.work += found.work;
        chosen = found.cluster;
        cluster = cluster_or_none(view.clusters, chosen);
        if chosen != NONE {
            state = transport(state, turn_to_point(state.path, cluster.x, cluster.y));
        }
    } else {
        chosen = NONE;
    }

    layer = view.layers[afresh(index) as usize];
    let mut is_crossed = true;
    if chosen != NONE {
        let update = take_hit(state, cluster, expected.variances);
        let determinant = update.determinant * square(expected.scale);
        let against =
            odds_against_cluster(layer, expected.density, determinant, update.chi2 / expected.scale);
        state = update.state;
        track.filter.score -= ln(against);
        track.filter.chi2 += update.chi2;
        track.taken = with_step(track.taken, chosen);
        track.time = time_with(view, track.time, chosen);
        holes_in_a_row = 0;
        last = Ending { score: track.filter.score, length: track.taken.count, holes: track.holes };
        if next_given >= given.count && is_outward {
            track.filter.effects = effects_within(view, seeding, state.path, state.covariance.kk);
            if last.score - LOSS_SCORE > track.ending.score {
                track.ending = Ending { score: last.score - LOSS_SCORE, ..last };
            }
        }
    } else {
        let depth = depth_within(layer, expected.state.path);
        let error = if is_informed { error_in_z(expected.state) } else { 0.0 };
        let blur = 2.0 * error + stagger_of(layer, state.path.tan_lambda);
        let is_alive = occupancy.clusters != 0 && !is_dead_at(view, index, expected.state.path);
        is_crossed = depth > 0.0;
        if is_alive && depth > blur {
            track.filter.score -= ln(odds_against_hole(layer));
            track.holes += 1;
            holes_in_a_row += 1;
        } else if is_alive && depth > -blur {
            track.filter.score -= ln(2.0);
        }
    }
    track.filter.state =
        cross_steeply(state, track.filter.effects, if is_crossed { slant } else { 0.0 }, travel);

    let most_holes = if points || is_outward { MAX_HOLES_IN_A_ROW } else { 1 };
    let is_lost = next_given >= given.count && holes_in_a_row >= most_holes;
    let next = if is_outward { layer.outward } else { layer.inward };
    Walk { track, layer: if is_lost { NONE } else { next }, next_given, holes_in_a_row, last, chosen }
}

/// The track at the end of a walk.
#[inline(always)]
pub fn walked_track(walk: Walk) -> Walker {
    let mut track = walk.track;
    if walk.holes_in_a_row == 0 && walk.last.score > track.ending.score {
        track.ending = Ending { length: track.taken.count, ..walk.last };
    }
    track
}

/// The track that stands on the first of some clusters, with a rough `curvature` that is measured over `span` (cm).
#[inline(always)]
pub fn walker_on(
    view: EventView,
    seeding: Seeding,
    given: Steps,
    curvature: f32,
    variance: f32,
    span: f32,
    travel: f32,
) -> Walker {
    let first = view.clusters[given.clusters[0] as usize];
    let second = view.clusters[given.clusters[1] as usize];
    let effects = effects_within(view, seeding, path_through(first, second, curvature, -travel), variance);
    let lever = if has_field(view.setup) { span } else { 0.0 };
    let layer = view.layers[layer_of_cluster(first) as usize];
    let state = start_on_layer(FilterStart { first, second, curvature, lever, travel }, layer, effects);
    Walker {
        filter: Filter { state, effects, chi2: 0.0, score: 0.0 },
        taken: with_step(no_steps(), given.clusters[0]),
        holes: 0,
        time: time_of_cluster(view, given.clusters[0]),
        work: 0,
        ending: Ending { score: NO_SCORE, length: 0, holes: 0 },
    }
}

/// The unused clusters with which a track goes on beyond its `hits`, whose list is full.
#[inline(always)]
pub fn further_steps(view: EventView, seeding: Seeding, hits: HitList) -> Steps {
    let mut given = no_steps();
    for place in MAX_HITS as u32 - LAST_HITS..MAX_HITS as u32 {
        given = with_step(given, hits.clusters[place as usize]);
    }
    let first = view.clusters[given.clusters[0] as usize];
    let last = view.clusters[given.clusters[(LAST_HITS - 1) as usize] as usize];
    let bent = curvature_through(view.clusters[hits.clusters[0] as usize], first, last);
    let curvature = if has_field(view.setup) { bent } else { 0.0 };
    let start = walker_on(view, seeding, given, curvature, 0.0, chord_between(first, last), 1.0);
    let anywhere = Seeding { pointing: POINTS_TO_NOTHING, ..seeding };
    let next = view.layers[layer_of_cluster(first) as usize].outward;
    let mut walk = walk_from(next, start);
    while walk.layer != NONE {
        walk = walk_on(view, anywhere, NONE, given_to(walk, given), 1.0, walk);
    }
    let track = walked_track(walk);
    let mut further = no_steps();
    for place in LAST_HITS..track.ending.length.min(MAX_HITS as u32) {
        further = with_step(further, step_at(track.taken, place));
    }
    further
}
