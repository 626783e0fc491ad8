//! The fit of a track that has several hits on a layer. It is the same fit, with a step for each hit.

use crate::config::is_packed;
use crate::data::{
    HitList, MAX_HITS, MAX_TRAIL_HITS, NONE, Track, Trail, no_hits, no_trail, starts_layer, with_hit,
};
use crate::detector::Layer;
use crate::fitting::{
    FitPass, FitStart, FitView, Fitted, fit_seed_of, fitted_by, hit_of, layer_in_slot, reach_beam,
    start_inward, start_outward, step_pass, track_of,
};
use crate::math::{count_ones, outermost};

/// Where a track crosses several sensors of a layer, each brings this share of the layer's mean material.
const SENSOR_SHARE: f32 = 0.7;

/// A pass that stands on one end of a trail, taken through all `layers` of that and those that it visits besides.
#[inline(always)]
fn pass_along(
    view: FitView,
    layers: u32,
    trails: &[Trail],
    at: u32,
    travel: f32,
    mut pass: FitPass,
) -> FitPass {
    // Its clusters stay in memory.
    let trail = Trail { count: trails[at as usize].count, firsts: trails[at as usize].firsts, ..no_trail() };
    let is_outward = travel > 0.0;
    let mut passed: u32 = 0;
    pass.layers |= layers;
    if is_packed(view.setup) {
        for nth in 1..trail.count {
            let place = if is_outward { nth } else { trail.count - 1 - nth };
            let alone = with_hit(no_hits(), 0, trails[at as usize].clusters[place as usize]);
            let mut layer = view.layers[layer_in_slot(view, alone, 0) as usize];
            if !starts_layer(trail, place) || !starts_layer(trail, place + 1) {
                layer.thickness *= SENSOR_SHARE;
            }
            pass = step_pass(view, layer, 0, travel, pass, hit_of(view, alone, 0));
        }
        return pass;
    }
    for step in 0..view.setup.layer_count {
        let index = if is_outward { step } else { view.setup.layer_count - 1 - step };
        let mut count = (layers >> index) & 1;
        while count > 0
            && !starts_layer(trail, if is_outward { passed + count } else { trail.count - passed - count })
        {
            count += 1;
        }
        let whole = view.layers[index as usize];
        let layer =
            Layer { thickness: whole.thickness * if count > 1 { SENSOR_SHARE } else { 1.0 }, ..whole };
        for nth in passed..passed + count.max(1) {
            let mut alone = no_hits();
            if count > 0 {
                let place = if is_outward { nth } else { trail.count - 1 - nth };
                alone = with_hit(alone, index, trails[at as usize].clusters[place as usize]);
            }
            if count == 0 || nth > 0 {
                pass = step_pass(view, layer, index, travel, pass, hit_of(view, alone, index));
            }
        }
        passed += count;
    }
    pass
}

/// Fits `trails[at]`, which is that of `hits`, as a particle of `mass` (GeV/c²). The trail is read from
/// memory as the fit goes, since a GPU has no registers for it.
#[inline(always)]
pub fn fit_trail(
    view: FitView,
    mut hits: HitList,
    trails: &[Trail],
    at: u32,
    start: FitStart,
    mass: f32,
) -> Fitted {
    let trail = trails[at as usize];
    let setup = view.setup;
    hits.clusters[0] = trail.clusters[0];
    hits.clusters[(count_ones(hits.layers) - 1) as usize] = trail.clusters[(trail.count - 1) as usize];
    if count_ones(trail.firsts) > count_ones(hits.layers) {
        // The trail goes on beyond the list, and its last direction comes from its last two layers.
        hits.clusters[MAX_HITS - 2] = trail.clusters[(outermost(trail.firsts) - 1) as usize];
    }
    let seed = fit_seed_of(view, hits, start, mass);
    let within = pass_along(view, hits.layers, trails, at, -1.0, start_inward(setup, seed));
    let inward = reach_beam(setup, seed.leans_on_beam, within);
    let outward = pass_along(view, hits.layers, trails, at, 1.0, start_outward(setup, seed, inward));
    fitted_by(setup, view.beam_x, view.beam_y, inward, outward)
}

/// `track`, whose clusters in the view are `hits`, with what has been `fitted` to its trail of `count` clusters.
#[inline(always)]
pub fn refitted_track(view: FitView, track: Track, hits: HitList, count: u32, fitted: Fitted) -> Track {
    let refitted = track_of(view, hits, hits.clusters[0], track.pass, fitted);
    Track {
        rof: track.rof,
        hits: track.hits,
        ndf: refitted.ndf + 2 * (count - count_ones(hits.layers)),
        vertex: track.vertex,
        spans_rofs: track.spans_rofs,
        ..refitted
    }
}

/// Whether a trail has more than its track's own `hits`.
#[inline(always)]
pub fn is_longer(trail: Trail, hits: HitList) -> bool {
    trail.count > count_ones(hits.layers)
}

/// The trail with its clusters as positions in the frame's columns.
#[inline(always)]
pub fn trail_in_rows(view: FitView, mut trail: Trail) -> Trail {
    for place in 0..MAX_TRAIL_HITS as u32 {
        let cluster = trail.clusters[place as usize];
        if cluster != NONE {
            trail.clusters[place as usize] = view.rows[cluster as usize];
        }
    }
    trail
}
