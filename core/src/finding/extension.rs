//! Extension: what takes the place of a road's fit and of following, where tracks differ in the layers that they cross.
//!
//! A chain of cells is [walked](super::walk) inward to the beam line, and then from there outward as far as it goes.
//! The second walk gives the score, so that depends on a track's clusters and hardly on the seeding that found them.

use crate::config::{POINTS_TO_NOTHING, POINTS_TO_VERTEX, Seeding, is_packed};
use crate::data::{MAX_HITS, NONE, layer_of_cluster, radius_of};
use crate::finding::{
    Candidate, Cell, Ending, Filter, Given, NO_SCORE, Origin, Steps, Walk, density_beside, effects_within,
    given_to, is_left_to_overlap, no_steps, origin_of, state_from_origin, step_at, walk_from, walk_on,
    walked_track, walker_on, with_step,
};
use crate::index::{EventView, ROAD_WORK, occupancy_of, rofs_during};
use crate::math::{afresh, ln, max, sqrt, square};
use crate::propagation::{
    Covariance, Path, State, cauchy_density, chord_between, curvature_density, has_field, offset_of,
    transport, turn_to_point,
};
use bytemuck::{Pod, Zeroable};
use core::f32::consts::PI;

/// The outward walk starts with this many times the variances that the inward one ends with.
const OUTWARD_INFLATION: f32 = 100.0;

/// What becomes of a chain of cells.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Extension {
    /// Its clusters and score.
    pub candidate: Candidate,
    /// 1 if it was worth walking outward, else 0.
    pub is_road: u32,
    /// 1 if it may be a whole track, else 0.
    pub is_whole: u32,
    /// The [work](crate::index::work) that it took.
    pub work: u32,
}

/// The clusters of the chain that ends in cell `last`, outermost first.
#[inline(always)]
pub fn steps_of_chain(cells: &[Cell], last: Cell) -> Steps {
    let mut steps = Steps { count: last.level + 2, ..no_steps() };
    steps.clusters[(last.level + 1) as usize] = last.tracklet.inner;
    steps.clusters[last.level as usize] = last.tracklet.outer;
    let mut outer = last.outer;
    let mut neighbour = last.neighbour;
    for step in 0..last.level {
        steps.clusters[(last.level - 1 - step) as usize] = outer;
        if neighbour != NONE {
            outer = cells[neighbour as usize].outer;
            neighbour = cells[neighbour as usize].neighbour;
        }
    }
    steps
}

/// The filter with which a track that has come inward sets out from the beam line. There are so many `particles` of
/// its kind for each unit of azimuth and of tan λ.
#[inline(always)]
fn filter_at_origin(
    view: EventView,
    seeding: Seeding,
    origin: Origin,
    inward: Filter,
    particles: f32,
) -> Filter {
    let setup = view.setup;
    let constrained = state_from_origin(view, seeding.pointing, inward, 0.0, origin);
    let there = transport(constrained, turn_to_point(constrained.path, origin.x, origin.y));
    let effects = effects_within(view, seeding, there.path, there.covariance.kk);
    let miss = offset_of(there.path, origin.x, origin.y, origin.z);
    let pipe = setup.pipe_thickness * square(setup.pipe_radius);
    let c = there.covariance;
    let mut path = there.path;
    let mut covariance = Covariance {
        yy: OUTWARD_INFLATION * max(c.yy, 1e-8),
        zy: 0.0,
        zz: OUTWARD_INFLATION * max(c.zz, 1e-8),
        py: 0.0,
        pz: 0.0,
        pp: OUTWARD_INFLATION * max(c.pp, 1e-10),
        ty: 0.0,
        tz: 0.0,
        tp: 0.0,
        tt: OUTWARD_INFLATION * max(c.tt, 1e-10),
        ky: 0.0,
        kz: 0.0,
        kp: 0.0,
        kt: 0.0,
        kk: if has_field(setup) { OUTWARD_INFLATION * max(c.kk, 1e-16) } else { 0.0 },
    };
    // Each wide variance stands in for the true distribution of its parameter, so its height is divided out.
    let mut odds = particles * 2.0 * PI * sqrt(covariance.pp * covariance.tt);
    if has_field(setup) {
        odds *= sqrt(2.0 * PI * covariance.kk) * curvature_density(setup, path.curvature);
    }
    if seeding.pointing == POINTS_TO_NOTHING {
        odds *= sqrt(2.0 * PI * covariance.yy) * cauchy_density(miss.across, 0.25 * seeding.impact_xy);
    } else {
        path = Path { x: origin.x, y: origin.y, ..path };
        covariance.yy = origin.variance_xy + effects.phi_variance * pipe;
    }
    if seeding.pointing == POINTS_TO_VERTEX {
        path.z = origin.z;
        covariance.zz = origin.variance_z + effects.tan_lambda_variance * pipe;
    } else {
        odds *= sqrt(2.0 * PI * covariance.zz) * cauchy_density(miss.z, 0.25 * origin.z_range);
    }
    Filter { state: State { path, covariance }, effects, chi2: 0.0, score: ln(odds) }
}

/// The candidate that has the first `length` of some clusters, which are in their order along it.
#[inline(always)]
fn candidate_along(view: EventView, config: u32, steps: Steps, ending: Ending) -> Candidate {
    let mut candidate = Candidate { score: ending.score, config, clusters: [NONE; MAX_HITS] };
    for place in 0..ending.length.min(MAX_HITS as u32) {
        let cluster = step_at(steps, place);
        let slot =
            if is_packed(view.setup) { place } else { layer_of_cluster(view.clusters[cluster as usize]) };
        candidate.clusters[slot as usize] = cluster;
    }
    candidate
}

/// A chain of cells while it is extended.
#[derive(Clone, Copy)]
pub struct WalkedChain {
    /// Its walk, inward or outward.
    pub walk: Walk,
    /// The clusters that this must take.
    pub given: Steps,
    /// Its seeding, as an index into the view's `configs`.
    pub config: u32,
    /// The vertex that it points to, or `NONE`.
    pub vertex: u32,
    /// There are so many particles of its kind for each unit of azimuth and of tan λ.
    pub particles: f32,
    /// Whether it has been found worth walking outward.
    pub is_road: bool,
}

/// A chain's seeding. It is looked up for each use, since a GPU has no registers to keep it through a walk.
#[inline(always)]
fn seeding_of_chain(view: EventView, chain: WalkedChain) -> Seeding {
    view.configs[afresh(chain.config) as usize].seeding
}

/// The chain of the `given` clusters, which ends in cell `last`, as it sets out inward.
#[inline(always)]
pub fn start_chain(view: EventView, given: Steps, last: Cell) -> WalkedChain {
    let config = last.tracklet.config;
    let seeding = view.configs[config as usize].seeding;
    let top = view.configs[config as usize].layers[0];
    let layer = view.layers[top as usize];
    let estimate = last.tracklet.estimate;
    let outer = view.clusters[given.clusters[0] as usize];
    let inner = view.clusters[last.tracklet.inner as usize];
    let span =
        if seeding.pointing != POINTS_TO_NOTHING { radius_of(outer) } else { chord_between(outer, inner) };
    let mut track = walker_on(view, seeding, given, estimate.curvature, estimate.variance, span, -1.0);
    track.time = last.tracklet.time;
    track.work = ROAD_WORK;
    let start = track.filter.state.path;
    let density = density_beside(view, layer, occupancy_of(view, rofs_during(view, track.time), top), start);
    WalkedChain {
        walk: walk_from(layer.inward, track),
        given,
        config,
        vertex: last.tracklet.vertex,
        particles: seeding.abundance * density * (square(start.x) + square(start.y)),
        is_road: false,
    }
}

/// The walk of a chain after one more step: inward in `turn` 0, and outward in `turn` 1.
#[inline(always)]
pub fn walk_chain_on(view: EventView, chain: WalkedChain, given: Given, turn: u32) -> Walk {
    let travel: f32 = if turn == 0 { -1.0 } else { 1.0 };
    walk_on(view, seeding_of_chain(view, chain), chain.vertex, given, travel, chain.walk)
}

/// A chain that has walked inward, as it sets out from the beam line. If it is no road, it stays where it is.
#[inline(always)]
pub fn turn_chain(view: EventView, mut chain: WalkedChain) -> WalkedChain {
    let seeding = seeding_of_chain(view, chain);
    let mut track = walked_track(chain.walk);
    // The hole that ends the walk of a track with no origin is none.
    let spare = (seeding.pointing == POINTS_TO_NOTHING) as u32;
    chain.is_road = track.holes <= seeding.max_holes + spare && track.filter.chi2 < 1e6;
    chain.given = no_steps();
    if chain.is_road {
        let origin = origin_of(view, seeding, afresh(chain.vertex));
        track.filter = filter_at_origin(view, seeding, origin, track.filter, chain.particles);
        let count = track.taken.count.min(MAX_HITS as u32);
        for place in 0..count {
            chain.given = with_step(chain.given, track.taken.clusters[(count - 1 - place) as usize]);
        }
        track.taken = no_steps();
        track.holes = 0;
        track.ending.score = NO_SCORE;
        chain.walk = walk_from(view.setup.innermost_layer, track);
    }
    chain
}

/// What has become of a chain after both turns.
#[inline(always)]
pub fn extension_of(view: EventView, chain: WalkedChain) -> Extension {
    let seeding = seeding_of_chain(view, chain);
    let track = walked_track(chain.walk);
    let ending = track.ending;
    let is_whole = chain.is_road
        && ending.score >= seeding.min_score
        && ending.length >= seeding.min_length
        && ending.holes <= seeding.max_holes;
    Extension {
        candidate: candidate_along(view, chain.config, track.taken, ending),
        is_road: chain.is_road as u32,
        is_whole: is_whole as u32,
        work: track.work,
    }
}

/// Extends the chain that ends in cell `last`.
#[inline]
pub fn extend_chain(view: EventView, cells: &[Cell], last: Cell) -> Extension {
    let config = last.tracklet.config;
    let given = steps_of_chain(cells, last);
    if is_left_to_overlap(
        view,
        view.configs[config as usize].seeding,
        given,
        last.tracklet.estimate.curvature,
    ) {
        let candidate = Candidate { score: NO_SCORE, config, clusters: given.clusters };
        return Extension { candidate, is_road: 0, is_whole: 0, work: ROAD_WORK };
    }
    let mut chain = start_chain(view, given, last);
    for turn in 0..2_u32 {
        while chain.walk.layer != NONE {
            chain.walk = walk_chain_on(view, chain, given_to(chain.walk, chain.given), turn);
        }
        if turn == 0 {
            chain = turn_chain(view, chain);
        }
    }
    extension_of(view, chain)
}
