//! Overlaps: where sensors overlap, a track has further clusters on a layer. It takes them once all passes are done.
//!
//! Every track claims its own clusters, and those of its [`trail_of`]. It then keeps the [`trail_won`].

use crate::config::{Seeding, is_packed, is_plain_barrel};
use crate::data::{
    HitList, MAX_HITS, MAX_HITS_ON_LAYER, MAX_TRAIL_HITS, NONE, RESERVED, Trail, is_used, layer_of_cluster,
    no_trail, rof_of, starts_layer, trail_with,
};
use crate::detector::is_disc;
use crate::finding::{Steps, further_steps, step_at};
use crate::index::{
    EventView, MOST_NEIGHBOURS, density_on, first_bin_in, grid_of, occupancy_of, patch_on, rofs_during,
    rows_of, shell_of, time_of_rof,
};
use crate::math::{abs, afresh, computed, count_ones, float_bits, max, sqrt, square};
use crate::propagation::{
    MaterialEffects, Path, as_met_by, chord_between, curvature_through, inverse_pt_of, material_effects,
    odds_against_cluster, offset_of, path_through, variances_on,
};

/// Sensors that overlap are at least this far apart (cm).
pub const LEAST_OVERLAP_DEPTH: f32 = 0.01;
/// The share of a layer on which sensors overlap, as odds.
const OVERLAP_ODDS: f32 = 0.1;
/// A further cluster lies within this many standard deviations of the track.
const OVERLAP_SIGMAS: f32 = 6.0;
/// The direction beside a cluster is off by the scattering in this many times its layer's material.
const OVERLAP_SCATTERING: f32 = 1.5;

/// The claim of a track on one of its own clusters, which no other beats.
pub const OWN_CLAIM: u64 = u64::MAX;

/// A track where it meets a layer.
#[derive(Clone, Copy)]
struct Passage {
    layer: u32,
    /// Its cluster there.
    own: u32,
    /// Its path, standing on that.
    path: Path,
    /// The distance to the cluster from which the path has its direction (cm).
    lever: f32,
    effects: MaterialEffects,
}

/// The clusters that a track has on one layer, in their order along it.
#[derive(Clone, Copy)]
struct LayerHits {
    count: u32,
    clusters: [u32; 4],
    /// How far along the track each lies from its own (cm).
    along: [f32; 4],
}

/// `found` with the likeliest cluster on a further sensor, if there is one that is likelier than no overlap.
#[inline(always)]
fn with_overlap(view: EventView, passage: Passage, mut found: LayerHits) -> LayerHits {
    let path = passage.path;
    let own = variances_on(view.layers[passage.layer as usize], path);
    let layer = as_met_by(view.layers[passage.layer as usize], path.tan_lambda);
    let shell = shell_of(view, passage.layer);
    let thickness = OVERLAP_SCATTERING * layer.thickness;
    let slope_y =
        passage.effects.phi_variance * thickness + 2.0 * layer.variance_rphi / square(passage.lever);
    let slope_z =
        passage.effects.tan_lambda_variance * thickness + 2.0 * layer.variance_z / square(passage.lever);
    let depth = square(if is_disc(layer) { 2.0 * layer.radial_spread } else { shell.outer - shell.inner });
    let across = OVERLAP_SIGMAS * sqrt(2.0 * (own.across + square(own.shear) * own.z) + slope_y * depth);
    let along_z = OVERLAP_SIGMAS * sqrt(2.0 * own.z + slope_z * depth);
    let rof = rof_of(view.clusters[passage.own as usize]);
    let occupancy = occupancy_of(view, rofs_during(view, time_of_rof(view, rof)), passage.layer);
    let density = density_on(layer, occupancy, path.tan_lambda, path.x, path.y);
    // A disc's sensors are told apart by z, since a strip says little of how far along the track it lies.
    let per_z = if is_disc(layer) { 1.0 / max(abs(path.tan_lambda), 0.1) } else { 0.0 };
    let least_depth = if is_disc(layer) { LEAST_OVERLAP_DEPTH * per_z } else { LEAST_OVERLAP_DEPTH };

    let mut best = NONE;
    let mut best_along: f32 = 0.0;
    let mut least = OVERLAP_ODDS;
    let rows = rows_of(grid_of(view, rof, passage.layer), patch_on(layer, shell, path, across, along_z));
    for row in rows.first..rows.first + rows.count {
        let bin = first_bin_in(rows, row);
        let first = view.bins[bin as usize];
        for index in first..view.bins[(bin + rows.width) as usize].min(first + MOST_NEIGHBOURS) {
            let other = view.clusters[index as usize];
            let offset = offset_of(path, other.x, other.y, other.z);
            if index == passage.own || abs(offset.across) > across || abs(offset.z) > along_z {
                continue;
            }
            let along = if is_disc(layer) { (abs(other.z) - abs(path.z)) * per_z } else { offset.along };
            let variance_y = 2.0 * own.across + slope_y * square(along);
            let variance_z = 2.0 * own.z + slope_z * square(along);
            let chi2 =
                square(offset.across - own.shear * offset.z) / variance_y + square(offset.z) / variance_z;
            let against = odds_against_cluster(layer, density, variance_y * variance_z, chi2);
            // A used cluster may be that of a clone, and the claims tell. But it may also be a repeat.
            let is_reserved = other.tag & RESERVED != 0 && !is_plain_barrel(view.setup);
            let mut is_free = !is_used(other) || is_reserved || view.setup.delta_rof == 0;
            for place in 0..MAX_HITS_ON_LAYER {
                let is_apart = abs(along - found.along[place as usize]) > least_depth;
                is_free = is_free && (place >= found.count || is_apart);
            }
            if is_free && chi2 < square(OVERLAP_SIGMAS) && against < least {
                best = index;
                best_along = along;
                least = against;
            }
        }
    }
    if best == NONE {
        return found;
    }
    for place in 0..MAX_HITS_ON_LAYER {
        let held = found.clusters[place as usize];
        let held_along = found.along[place as usize];
        if place == found.count || (place < found.count && best_along < held_along) {
            found.clusters[place as usize] = best;
            found.along[place as usize] = best_along;
            best = held;
            best_along = held_along;
        }
    }
    LayerHits { count: found.count + 1, ..found }
}

/// A track of `curvature` on its cluster `own`. `side` is 1 if its cluster `next` comes before that, else -1.
#[inline(always)]
fn passage_of(view: EventView, seeding: Seeding, own: u32, next: u32, curvature: f32, side: f32) -> Passage {
    let here = view.clusters[own as usize];
    let other = view.clusters[next as usize];
    let path = path_through(here, other, curvature, side);
    let effects =
        material_effects(inverse_pt_of(view.setup, seeding, curvature), path.tan_lambda, seeding.mass);
    Passage { layer: layer_of_cluster(here), own, path, lever: chord_between(here, other), effects }
}

/// Whether a chain of `curvature`, whose clusters are given outermost first, is left to the one that has an
/// overlapping sensor's cluster in place of one of them. Of all such chains only that with the first clusters goes on.
#[inline(always)]
pub fn is_left_to_overlap(view: EventView, seeding: Seeding, chain: Steps, curvature: f32) -> bool {
    for place in 0..chain.count {
        let own = step_at(chain, place);
        let next = chain.clusters[(if place == 0 { 1 } else { place - 1 }) as usize];
        let passage = passage_of(view, seeding, own, next, curvature, if place == 0 { 1.0 } else { -1.0 });
        let found = with_overlap(view, passage, LayerHits { count: 1, clusters: [own; 4], along: [0.0; 4] });
        let first = found.clusters[0].min(found.clusters[1]);
        if first < own && !is_used(view.clusters[first as usize]) {
            return true;
        }
    }
    false
}

/// `hits`, and then the clusters of `further` layers, each with those beside it where sensors overlap.
#[inline(always)]
fn trail_through(view: EventView, seeding: Seeding, hits: HitList, further: Steps) -> Trail {
    let listed = count_ones(hits.layers);
    let length = listed + further.count;
    let curvature = curvature_through(
        view.clusters[hits.clusters[0] as usize],
        view.clusters[hits.clusters[(listed / 2) as usize] as usize],
        view.clusters[hits.clusters[(listed - 1) as usize] as usize],
    );
    // The track's own clusters wait at the trail's end, in the room that is kept for them, which saves registers.
    let mut trail = no_trail();
    let waiting = MAX_TRAIL_HITS as u32 - length;
    for place in 0..length {
        trail.clusters[(waiting + place) as usize] = if place < listed {
            step_at(Steps { count: listed, clusters: hits.clusters }, place)
        } else {
            step_at(further, place - listed)
        };
    }
    let mut next = hits.clusters[1];
    for place in 0..length {
        let own = trail.clusters[(waiting + place) as usize];
        let mut passage =
            passage_of(view, seeding, own, next, curvature, if place == 0 { -1.0 } else { 1.0 });
        next = own;
        let room = MAX_HITS_ON_LAYER.min(waiting + place + 1 - trail.count);
        let mut found = LayerHits { count: 1, clusters: [own; 4], along: [0.0; 4] };
        let mut sought: u32 = 1;
        while found.count == sought && sought < room {
            // There is seldom a second search, so nothing is kept for it.
            passage.layer = afresh(passage.layer);
            passage.path.tan_lambda = computed(passage.path.tan_lambda);
            passage.path.x = computed(passage.path.x);
            found = with_overlap(view, passage, found);
            sought += 1;
        }
        let mut nth: u32 = 0;
        while nth < found.count {
            trail = trail_with(trail, found.clusters[nth as usize], nth == 0);
            nth += 1;
        }
    }
    for place in 0..MAX_TRAIL_HITS as u32 {
        if place >= trail.count {
            trail.clusters[place as usize] = NONE;
        }
    }
    trail
}

/// The three hits or more that `seeding` has found, with the further clusters that they would take on their layers.
#[inline]
pub fn overlaps_of(view: EventView, seeding: Seeding, hits: HitList) -> Trail {
    trail_through(view, seeding, hits, Steps { count: 0, clusters: [NONE; MAX_HITS] })
}

/// The same, and with those on the layers for which the list had no room.
#[inline]
pub fn trail_of(view: EventView, seeding: Seeding, hits: HitList) -> Trail {
    let mut further = Steps { count: 0, clusters: [NONE; MAX_HITS] };
    if is_packed(view.setup) && count_ones(hits.layers) == MAX_HITS as u32 {
        further = further_steps(view, seeding, hits);
    }
    trail_through(view, seeding, hits, further)
}

/// The claim of track `number`, which was found with this score, on a further cluster. The highest holds.
#[inline(always)]
pub fn overlap_claim(score: f32, number: u32) -> u64 {
    ((float_bits(max(score, 1e-6)) as u64) << 32) | number as u64
}

/// What is left of the trail of `hits` once each cluster has its highest claim. The track's was `claim`.
#[inline(always)]
pub fn trail_won(hits: HitList, wanted: Trail, claims: &[u64], claim: u64) -> Trail {
    let mut trail = no_trail();
    let mut layers: u32 = 0;
    let mut is_first = true;
    let mut place: u32 = 0;
    while place < wanted.count {
        if starts_layer(wanted, place) {
            layers += 1;
            is_first = true;
        }
        let cluster = wanted.clusters[place as usize];
        if cluster == hits.clusters[(layers.min(MAX_HITS as u32) - 1) as usize]
            || claims[cluster as usize] == claim
        {
            trail = trail_with(trail, cluster, is_first);
            is_first = false;
        }
        place += 1;
    }
    trail
}
