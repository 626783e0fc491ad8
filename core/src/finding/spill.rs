//! Spill: whether the collisions of a readout frame have hits in a neighbour.
//!
//! Searching two readout frames together costs time and, if they are dense, purity, while only a collision in the
//! last few hundred nanoseconds of one has late hits. So a sample of each dense readout frame's tracks is begun
//! within it, and their fourth cluster is looked for on both sides. Sparse ones have too few tracks to tell, and
//! lose nothing by being searched together.

use crate::config::POINTS_TO_VERTEX;
use crate::data::{NONE, RofRange, is_empty, is_used};
use crate::finding::{
    SearchWindow, Tracklet, cell_window, close_tracklet, is_in_window, make_cell, open_tracklet,
    tracklet_area,
};
use crate::index::{Area, EventView, density_at, effective_area, first_in, grid_of, next_in, occupancy_of};
use crate::math::{abs, afresh, min, sqrt, to_i32};
use crate::vertexing::sampled;
use bytemuck::{Pod, Zeroable};

/// The clusters of a dense readout frame that are tried.
pub const SPILL_SAMPLE: u32 = 512;
/// A readout frame is dense if its outermost layer has this many clusters, repeats apart.
pub const DENSE_CLUSTERS: f32 = 1000.0;
/// Tracks are begun from no more than its largest few vertices.
const MOST_VERTICES: u32 = 4;
/// One cluster's searches end after this much [work](crate::index::work).
const MOST_WORK: u32 = 2048;
/// Fewer whole tracks than this do not show that a readout frame's collisions are its own.
const LEAST_IN_TIME: u32 = 8;
/// Fixed-point steps for one track that is expected by chance.
const CHANCE_STEPS: f32 = 1024.0;

/// The tracks that go on only on one side of a readout frame.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Strays {
    /// Their number.
    pub found: u32,
    /// How many would by chance, in fixed point.
    pub chance: u32,
}

/// Where the tracks that were begun in a readout frame go on. Those of a sample are added up, word by word.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Spill {
    /// Those that go on within it.
    pub in_time: u32,
    /// Those that go on only before it.
    pub early: Strays,
    /// Those that go on only after it.
    pub late: Strays,
}

/// Whether a readout frame is dense.
#[inline(always)]
pub fn is_dense(view: EventView, rof: u32) -> bool {
    let top = view.setup.layer_count - 1;
    grid_of(view, rof, top).density * effective_area(view.layers[top as usize]) > DENSE_CLUSTERS
}

/// A tracklet whose cuts and outer cluster are looked up [`afresh`], and not kept through the loops around.
#[inline(always)]
fn tracklet_afresh(tracklet: Tracklet) -> Tracklet {
    Tracklet { config: afresh(tracklet.config), outer: afresh(tracklet.outer), ..tracklet }
}

/// The inner tracklet of the likeliest cell that the first seeding makes from cluster `outer` within its own readout
/// frame, or `best` if that is likelier. Only the stiffer tracks are tried, as their windows are small.
#[inline(always)]
fn likeliest_cell(view: EventView, outer: u32, vertex: u32, mut best: Tracklet) -> Tracklet {
    let open = open_tracklet(view, 0, afresh(outer), vertex);
    let mut work: u32 = 0;
    let mut second = first_in(view, tracklet_area(view, open));
    while second.cluster != NONE && work + second.work < MOST_WORK {
        let tracklet = close_tracklet(view, tracklet_afresh(open), second.cluster);
        if tracklet.inner != NONE && abs(tracklet.estimate.curvature) <= 0.6 * view.configs[0].max_curvature {
            let window = cell_window(view, tracklet_afresh(tracklet), 1);
            let mut third = first_in(view, window.area);
            while third.cluster != NONE && third.work < MOST_WORK {
                if is_in_window(window, view.clusters[third.cluster as usize]) {
                    let found = make_cell(view, tracklet_afresh(tracklet), 1, NONE, third.cluster).tracklet;
                    if found.inner != NONE && found.estimate.odds > best.estimate.odds {
                        best = found;
                    }
                }
                third = next_in(view, third);
            }
            work += third.work;
        }
        second = next_in(view, second);
    }
    best
}

/// Whether a window has a cluster in `rofs`, and how likely that is by chance.
#[inline(always)]
fn strays_in(view: EventView, window: SearchWindow, rofs: RofRange) -> Strays {
    let density = density_at(occupancy_of(view, rofs, window.area.layer), window.path.tan_lambda);
    let chance = to_i32(CHANCE_STEPS * min(4.0 * window.across * window.along_z * density, 1.0)) as u32;
    let mut cursor = first_in(view, Area { rofs, ..window.area });
    while cursor.cluster != NONE && cursor.work < MOST_WORK {
        if is_in_window(window, view.clusters[cursor.cluster as usize]) {
            return Strays { found: 1, chance };
        }
        cursor = next_in(view, cursor);
    }
    Strays { found: 0, chance }
}

/// What the `nth` cluster of the sample of `rof` adds. The view has that readout frame apart from its neighbours,
/// `neighbours` is its reach before that, and its vertices are `first_vertex..end_vertex`.
#[inline]
pub fn spill_of(
    view: EventView,
    rof: u32,
    nth: u32,
    neighbours: RofRange,
    first_vertex: u32,
    end_vertex: u32,
) -> Spill {
    let nothing = Strays { found: 0, chance: 0 };
    let mut spill = Spill { in_time: 0, early: nothing, late: nothing };
    let grid = grid_of(view, rof, view.configs[0].layers[0]);
    let size = grid.count.min(SPILL_SAMPLE);
    if nth >= size || view.configs[0].length < 4 || !is_dense(view, rof) {
        return spill;
    }
    let outer = grid.first_cluster + sampled(grid.count, size, nth);
    if is_used(view.clusters[outer as usize]) {
        return spill;
    }
    let points = view.configs[0].seeding.pointing == POINTS_TO_VERTEX;
    let mut best = open_tracklet(view, 0, outer, NONE);
    for origin in 0..if points { end_vertex.saturating_sub(first_vertex).min(MOST_VERTICES) } else { 1 } {
        best = likeliest_cell(view, outer, if points { first_vertex + origin } else { NONE }, best);
    }
    if best.inner != NONE {
        let window = cell_window(view, best, 2);
        spill.in_time = strays_in(view, window, RofRange { first: rof, end: rof + 1 }).found;
        if spill.in_time == 0 {
            spill.early = strays_in(view, window, RofRange { first: neighbours.first, end: rof });
            spill.late = strays_in(view, window, RofRange { first: rof + 1, end: neighbours.end });
        }
    }
    spill
}

/// Whether the sample of a dense readout frame leaves it open that its collisions go on where `strays` lie.
#[inline(always)]
fn may_go_on(spill: Spill, strays: Strays) -> bool {
    let chance = strays.chance as f32 / CHANCE_STEPS;
    spill.in_time < LEAST_IN_TIME || strays.found as f32 > 1.0 + chance + 3.0 * sqrt(chance)
}

/// Whether readout frame `later` and the one before are searched together.
#[inline(always)]
pub fn are_joined(view: EventView, spills: &[Spill], has_spills: bool, later: u32) -> bool {
    let earlier_is_dense = is_dense(view, later - 1);
    let later_is_dense = is_dense(view, later);
    if !earlier_is_dense && !later_is_dense {
        return true;
    }
    has_spills
        && ((earlier_is_dense && may_go_on(spills[(later - 1) as usize], spills[(later - 1) as usize].late))
            || (later_is_dense && may_go_on(spills[later as usize], spills[later as usize].early)))
}

/// What is left of the `neighbours` of `rof` as its reach. Until there are `spills`, each dense one is apart.
#[inline(always)]
pub fn reach_by_spill(
    view: EventView,
    spills: &[Spill],
    has_spills: bool,
    rof: u32,
    neighbours: RofRange,
) -> RofRange {
    if is_empty(view.reach[rof as usize]) {
        return view.reach[rof as usize];
    }
    let mut reach = RofRange { first: rof, end: rof + 1 };
    while reach.first > neighbours.first && are_joined(view, spills, has_spills, reach.first) {
        reach.first -= 1;
    }
    while reach.end < neighbours.end && are_joined(view, spills, has_spills, reach.end) {
        reach.end += 1;
    }
    reach
}
