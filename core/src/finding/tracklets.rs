//! Tracklets: pairs of clusters on a seeding's two outermost layers that point to its origin.

use crate::config::{POINTS_TO_NOTHING, POINTS_TO_VERTEX, Seeding, Setup, is_packed};
use crate::data::{Cluster, NONE, RofRange, is_empty, radius_of, rof_of};
use crate::detector::{Layer, as_cylinder, is_disc};
use crate::finding::{Origin, origin_of};
use crate::index::{
    Area, EventView, Occupancy, Patch, Shell, azimuth_steps, common_time, density_on, grid_of, is_dead_at,
    is_dead_within, is_timed, layer_in, occupancy_of, patch_around, rofs_during, shell_of, time_of_cluster,
    time_of_rof, time_with,
};
use crate::math::{abs, clamp, count_ones, innermost, inside, max, min, outermost, outside, sqrt, square};
use crate::propagation::{
    advance, arc_length, as_met_by, cauchy_density, chord_between, curvature_density, has_field,
    inverse_pt_of, material_effects, path_through, tail_penalty, turn_to_radius,
};
use bytemuck::{Pod, Zeroable};
use core::f32::consts::PI;

/// A track surely crosses a layer if a straight line from its vertex does so within this share of the length.
const SURE_LENGTH: f32 = 0.97;

/// A track may cross a layer this far in z from the straight line, and this share of its rise farther (cm).
const Z_MARGIN: f32 = 0.3;
const RISE_MARGIN: f32 = 0.04;

/// What a few clusters say of their particle.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct SeedEstimate {
    /// Its curvature (1/cm).
    pub curvature: f32,
    /// The variance of that; negative if nothing is known of it.
    pub variance: f32,
    /// The odds, roughly, that there is such a particle; 0 if the clusters were refused.
    pub odds: f32,
}

/// Two clusters that may be one particle's.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Tracklet {
    /// The outer cluster.
    pub outer: u32,
    /// The inner cluster; `NONE` if the pair was refused.
    pub inner: u32,
    /// Its seeding, as an index into the view's `configs`.
    pub config: u32,
    /// The vertex that it points to, or `NONE`.
    pub vertex: u32,
    /// The readout frame that is charged for its [work](crate::index::work).
    pub seed_rof: u32,
    /// Its [time](crate::index::time).
    pub time: RofRange,
    /// What it says of its particle.
    pub estimate: SeedEstimate,
}

/// A tracklet that is worth closing, by the arguments of its [`opening_at`].
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[allow(missing_docs)]
pub struct Opening {
    pub config: u32,
    pub outer: u32,
    pub vertex: u32,
}

/// What is the same for all tracklets of a seeding, by the names of its `SeedConfig`.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[allow(missing_docs)]
pub struct TrackletCuts {
    pub setup: Setup,
    pub seeding: Seeding,
    pub outer_layer: Layer,
    pub inner_layer: Layer,
    pub inner_index: u32,
    pub inner_shell: Shell,
    pub kink_thickness: f32,
    pub min_odds: f32,
    pub max_curvature: f32,
    pub max_phi_slope: f32,
    pub min_arc_ratio: f32,
}

/// The cuts of a seeding.
#[inline(always)]
pub fn tracklet_cuts_of(view: EventView, config: u32) -> TrackletCuts {
    let inner_index = view.configs[config as usize].layers[1];
    TrackletCuts {
        setup: view.setup,
        seeding: view.configs[config as usize].seeding,
        outer_layer: layer_in(view, view.configs[config as usize].layers[0]),
        inner_layer: layer_in(view, inner_index),
        inner_index,
        inner_shell: shell_of(view, inner_index),
        kink_thickness: view.configs[config as usize].kink_thickness[0],
        min_odds: view.configs[config as usize].min_odds[0],
        max_curvature: view.configs[config as usize].max_curvature,
        max_phi_slope: view.configs[config as usize].max_phi_slope,
        min_arc_ratio: view.configs[config as usize].min_arc_ratio,
    }
}

/// The cuts of a seeding whose layers are known to be cylinders.
#[inline(always)]
pub fn cuts_on_cylinders(cuts: TrackletCuts) -> TrackletCuts {
    TrackletCuts {
        outer_layer: as_cylinder(cuts.outer_layer),
        inner_layer: as_cylinder(cuts.inner_layer),
        ..cuts
    }
}

/// The cuts as they are for a track of `tan_lambda`.
#[inline(always)]
fn cuts_met_by(cuts: TrackletCuts, tan_lambda: f32) -> TrackletCuts {
    let inner_layer = as_met_by(cuts.inner_layer, tan_lambda);
    let mut met = TrackletCuts { outer_layer: as_met_by(cuts.outer_layer, tan_lambda), inner_layer, ..cuts };
    if is_disc(inner_layer) {
        met.kink_thickness += inner_layer.thickness;
    }
    met
}

/// The layers, outside its innermost, that a seeding skips although they have clusters in `rofs`.
#[inline(always)]
pub fn skipped_layers(view: EventView, rofs: RofRange, config: u32) -> u32 {
    if is_packed(view.setup) {
        return 0;
    }
    let layers = view.configs[config as usize].seeding.layers;
    let mut left = outside(!layers & !view.configs[config as usize].dead_layers, innermost(layers))
        & ((1 << view.setup.layer_count) - 1);
    let mut skipped: u32 = 0;
    while left != 0 {
        let index = outermost(left);
        left ^= 1 << index;
        skipped |= ((occupancy_of(view, rofs, index).clusters != 0) as u32) << index;
    }
    skipped
}

/// 1 if a track from `origin_z` that has `z` at `radius` surely crosses a layer, else 0.
#[inline(always)]
pub fn surely_crossed(layer: Layer, radius: f32, origin_z: f32, z: f32) -> u32 {
    let scaled_z = origin_z * radius + (z - origin_z) * layer.radius;
    (abs(scaled_z) < SURE_LENGTH * layer.half_length * radius) as u32
}

/// The holes of a track that lacks these `layers`. Those beyond its cluster on layer `top` count as one.
#[inline(always)]
pub fn holes_among(layers: u32, top: u32) -> u32 {
    count_ones(inside(layers, top)) + (outside(layers, top) != 0) as u32
}

/// The holes that its seeding leaves in an open tracklet from a vertex, by skipping layers that it surely crosses.
#[inline(always)]
fn sure_holes(view: EventView, open: Tracklet) -> u32 {
    let top = view.configs[open.config as usize].layers[0];
    let mut skipped = skipped_layers(view, rofs_during(view, open.time), open.config);
    let mut crossed: u32 = 0;
    while skipped != 0 {
        let index = outermost(skipped);
        skipped ^= 1 << index;
        let radius = view.layers[top as usize].radius;
        let origin_z = view.vertices[open.vertex as usize].z;
        let z = view.clusters[open.outer as usize].z;
        crossed |= surely_crossed(view.layers[index as usize], radius, origin_z, z) << index;
    }
    if crossed == 0 { 0 } else { holes_among(crossed, top) }
}

/// Whether a track from a vertex through cluster `outer` may meet a dead area on each layer that a seeding steps over.
/// Only then is its tracklet opened. `azimuth` is the cluster's, as an integer.
#[inline(always)]
pub fn may_meet_dead_areas(view: EventView, config: u32, outer: u32, azimuth: u32, vertex: u32) -> bool {
    let mut layers = view.configs[config as usize].dead_layers;
    while layers != 0 {
        let index = outermost(layers);
        layers ^= 1 << index;
        let cluster = view.clusters[outer as usize];
        let own = view.layers[view.configs[config as usize].layers[0] as usize].radius;
        let share = view.layers[index as usize].radius / own - 1.0;
        let rise = (cluster.z - view.vertices[vertex as usize].z) * share;
        let margin = Z_MARGIN + RISE_MARGIN * abs(rise);
        let half_phi = view.configs[config as usize].max_phi_slope * abs(share) * own;
        let patch = patch_around(azimuth, half_phi, cluster.z + rise - margin, cluster.z + rise + margin);
        if !is_dead_within(view, index, patch) {
            return false;
        }
    }
    true
}

/// Those of `layers` that are dead where the helix of `curvature` through two clusters crosses them.
#[inline(always)]
pub fn dead_layers_met(view: EventView, layers: u32, outer: u32, inner: u32, curvature: f32) -> u32 {
    let mut left = layers & view.setup.dead_layers;
    let mut dead: u32 = 0;
    while left != 0 {
        let index = outermost(left);
        left ^= 1 << index;
        let path = path_through(view.clusters[outer as usize], view.clusters[inner as usize], curvature, 1.0);
        let there = advance(path, turn_to_radius(path, view.layers[index as usize].radius));
        dead |= (is_dead_at(view, index, there) as u32) << index;
    }
    dead
}

/// Whether cluster `outer` lies within a seeding's range of pseudorapidity.
#[inline(always)]
pub fn has_wanted_slope(view: EventView, config: u32, outer: u32) -> bool {
    if view.configs[config as usize].limits_slope == 0 {
        return true;
    }
    let cluster = view.clusters[outer as usize];
    let radius = radius_of(cluster);
    !(cluster.z < radius * view.configs[config as usize].min_slope
        || cluster.z > radius * view.configs[config as usize].max_slope)
}

/// What [`open_tracklet`] gives, as far as that follows from the cluster's readout frame and time.
#[inline(always)]
pub fn opening_at(view: EventView, config: u32, outer: u32, vertex: u32) -> Tracklet {
    let seed_rof = rof_of(view.clusters[outer as usize]);
    let mut time = time_of_cluster(view, outer);
    if vertex != NONE && is_timed(view.setup) {
        time = common_time(time, time_of_rof(view, view.vertices[vertex as usize].rof));
    }
    let most = view.configs[config as usize].seeding.max_clusters;
    if most != 0 && grid_of(view, seed_rof, view.configs[config as usize].layers[0]).count > most {
        time.end = 0;
    }
    let estimate = SeedEstimate { curvature: 0.0, variance: -1.0, odds: 0.0 };
    Tracklet { outer, inner: NONE, config, vertex, seed_rof, time, estimate }
}

/// A tracklet that has only its outer cluster, and no time if it is not worth closing.
#[inline(always)]
pub fn open_tracklet(view: EventView, config: u32, outer: u32, vertex: u32) -> Tracklet {
    let mut open = opening_at(view, config, outer, vertex);
    if is_empty(open.time)
        || !has_wanted_slope(view, config, outer)
        || (vertex != NONE && sure_holes(view, open) > view.configs[config as usize].seeding.max_holes)
    {
        open.time.end = 0;
    }
    open
}

/// Where the partner of cluster `outer` may be on a disc.
#[inline(always)]
fn partner_patch_on_disc(plain: TrackletCuts, origin: Origin, outer: Cluster) -> Patch {
    let seeding = plain.seeding;
    let disc = plain.inner_layer;
    let side: f32 = if disc.z < 0.0 { -1.0 } else { 1.0 };
    let radius = max(radius_of(outer), 0.01);
    let rise = side * (outer.z - origin.z);
    let height = side * (disc.z - origin.z);
    let reach = origin.z_range + seeding.window * sqrt(origin.variance_z);
    let near = clamp((height - disc.half_length - reach) / max(rise - reach, 0.01), 0.0, 1.0);
    let far = clamp((height + disc.half_length + reach) / max(rise + reach, 0.01), 0.0, 1.0);
    let tan_lambda = max(rise / radius, 0.01);
    let cuts = cuts_met_by(plain, tan_lambda);
    let softest = material_effects(1.0 / seeding.min_pt, tan_lambda, seeding.mass);
    let variance = softest.tan_lambda_variance * cuts.kink_thickness * square(radius * near * (1.0 - near))
        + cuts.outer_layer.variance_z
        + cuts.inner_layer.variance_z;
    let margin = seeding.window * sqrt(variance) / tan_lambda;
    let least = max(radius * near - margin, disc.radius - disc.radial_spread);
    let most = radius * min(far / cuts.min_arc_ratio, 1.0) + margin;
    patch_around(azimuth_steps(outer.x, outer.y), cuts.max_phi_slope * (radius - least), least, most)
}

/// How far in z the partner of a cluster may lie from where its track leads (cm).
#[derive(Clone, Copy)]
pub struct PartnerMargins {
    /// If the track does not scatter.
    pub stiffest: f32,
    /// If it has the 1 / pT that was asked about.
    pub softest: f32,
}

/// The margins on a cylinder, for an outer cluster at `radius` that lies `rise` above the origin (cm).
#[inline(always)]
pub fn partner_margins(
    plain: TrackletCuts,
    origin: Origin,
    radius: f32,
    rise: f32,
    inverse_pt: f32,
) -> PartnerMargins {
    let seeding = plain.seeding;
    let inverse_radius = 1.0 / radius;
    let cuts = cuts_met_by(plain, rise * inverse_radius);
    let near = plain.inner_shell.inner * inverse_radius * cuts.min_arc_ratio;
    let effects = material_effects(inverse_pt, rise * inverse_radius, seeding.mass);
    let lever = radius * near * (1.0 - near);
    let scattered = effects.tan_lambda_variance * cuts.kink_thickness * square(lever);
    let of_origin = origin.variance_z * square(1.0 - near);
    let measured = cuts.outer_layer.variance_z + cuts.inner_layer.variance_z + of_origin;
    let variance = scattered + cuts.outer_layer.variance_z + cuts.inner_layer.variance_z + of_origin;
    PartnerMargins {
        stiffest: seeding.window * sqrt(measured) + origin.z_range * (1.0 - near),
        softest: seeding.window * sqrt(variance) + origin.z_range * (1.0 - near),
    }
}

/// Where the partner of cluster `outer` may be.
#[inline(always)]
pub fn partner_patch(cuts: TrackletCuts, origin: Origin, outer: Cluster) -> Patch {
    if is_disc(cuts.inner_layer) {
        return partner_patch_on_disc(cuts, origin, outer);
    }
    let shell = cuts.inner_shell;
    let radius = max(radius_of(outer), shell.inner);
    let inverse_radius = 1.0 / radius;
    let rise = outer.z - origin.z;
    let near = shell.inner * inverse_radius * cuts.min_arc_ratio;
    let far = shell.outer * inverse_radius;
    let margin = partner_margins(cuts, origin, radius, rise, 1.0 / cuts.seeding.min_pt).softest;
    patch_around(
        azimuth_steps(outer.x, outer.y),
        cuts.max_phi_slope * (radius - shell.inner),
        origin.z + min(rise * near, rise * far) - margin,
        origin.z + max(rise * near, rise * far) + margin,
    )
}

/// Where an open tracklet's inner cluster may be.
#[inline(always)]
pub fn tracklet_area(view: EventView, open: Tracklet) -> Area {
    let cuts = tracklet_cuts_of(view, open.config);
    let origin = origin_of(view, cuts.seeding, open.vertex);
    let patch = partner_patch(cuts, origin, view.clusters[open.outer as usize]);
    Area { layer: cuts.inner_index, rofs: rofs_during(view, open.time), patch }
}

/// The estimate of cluster `outer` and cluster `inner`, on whose layer the occupancy is given.
#[inline(always)]
pub fn judge_pair(
    cuts: TrackletCuts,
    origin: Origin,
    outer: Cluster,
    inner: Cluster,
    occupancy: Occupancy,
) -> SeedEstimate {
    let setup = cuts.setup;
    let seeding = cuts.seeding;
    // In a wide luminous region a vertex lies far enough off the beam line to bend a stiff track.
    let a = Cluster { x: outer.x - origin.x, y: outer.y - origin.y, ..outer };
    let b = Cluster { x: inner.x - origin.x, y: inner.y - origin.y, ..inner };
    let outer_radius = radius_of(a);
    let inner_radius = radius_of(b);
    let sin_phi = (b.x * a.y - b.y * a.x) / (outer_radius * inner_radius);
    let max_phi = cuts.max_phi_slope * (outer_radius - inner_radius);
    let in_reach = abs(sin_phi) < max_phi && a.x * b.x + a.y * b.y > 0.0;
    if !in_reach {
        return SeedEstimate { curvature: 0.0, variance: 0.0, odds: 0.0 };
    }

    let points = seeding.pointing != POINTS_TO_NOTHING;
    let chord = chord_between(a, b);
    let curvature = if points { 2.0 * sin_phi / chord } else { 0.0 };
    let outer_arc = arc_length(outer_radius, curvature);
    let inner_arc = arc_length(inner_radius, curvature);
    let inverse_gap = 1.0 / (outer_arc - inner_arc);
    let tan_lambda = (a.z - b.z) * inverse_gap;
    let miss = b.z - tan_lambda * inner_arc - origin.z;

    let effects = material_effects(inverse_pt_of(setup, seeding, curvature), tan_lambda, seeding.mass);
    let met = cuts_met_by(cuts, tan_lambda);
    let kink = met.kink_thickness * square(inner_arc);
    let outer_weight = square(inner_arc * inverse_gap);
    let inner_weight = square(outer_arc * inverse_gap);
    let variance_z = effects.tan_lambda_variance * kink
        + met.outer_layer.variance_z * outer_weight
        + met.inner_layer.variance_z * inner_weight
        + origin.variance_z;
    let variance_xy = effects.phi_variance * kink
        + cuts.outer_layer.variance_rphi * outer_weight
        + cuts.inner_layer.variance_rphi * inner_weight
        + origin.variance_xy;
    let chi2 = square(max(abs(miss) - origin.z_range, 0.0)) / variance_z;

    // Where particles through `a` reach the inner layer, per cm across the beam and along it.
    let across = if points && has_field(setup) {
        2.0 * curvature_density(setup, curvature) / chord
    } else {
        cauchy_density(sin_phi, 0.25 * max_phi)
    };
    let at_origin = if seeding.pointing == POINTS_TO_VERTEX {
        1.0 / (sqrt(2.0 * PI * variance_z) * tail_penalty(chi2))
    } else {
        cauchy_density(miss, 0.25 * origin.z_range)
    };
    let odds = seeding.abundance * across * at_origin * outer_arc * inverse_gap
        / (inner_radius * density_on(cuts.inner_layer, occupancy, tan_lambda, b.x, b.y));

    let points_back = !points || (chi2 < square(seeding.window) && abs(curvature) < cuts.max_curvature);
    let variance = if points { 4.0 * variance_xy / square(outer_arc * inner_arc) } else { -1.0 };
    SeedEstimate {
        curvature: if has_field(setup) { curvature } else { 0.0 },
        variance: if has_field(setup) { variance } else { 0.0 },
        odds: if points_back && odds > cuts.min_odds { odds } else { 0.0 },
    }
}

/// The tracklet that goes on from `tracklet` between two clusters with this estimate.
#[inline(always)]
pub fn tracklet_between(
    view: EventView,
    tracklet: Tracklet,
    outer: u32,
    inner: u32,
    estimate: SeedEstimate,
) -> Tracklet {
    if estimate.odds == 0.0 {
        return Tracklet { inner: NONE, ..tracklet };
    }
    let time = time_with(view, tracklet.time, inner);
    Tracklet { outer, inner: if is_empty(time) { NONE } else { inner }, time, estimate, ..tracklet }
}

/// The open tracklet closed with cluster `inner`, whose pair has this estimate. It stays open if they are refused.
#[inline(always)]
pub fn tracklet_with(view: EventView, open: Tracklet, inner: u32, mut estimate: SeedEstimate) -> Tracklet {
    if view.setup.dead_layers != 0 && estimate.odds != 0.0 {
        let layers = view.configs[open.config as usize].dead_layers;
        if dead_layers_met(view, layers, open.outer, inner, estimate.curvature) != layers {
            estimate.odds = 0.0;
        }
    }
    tracklet_between(view, open, open.outer, inner, estimate)
}

/// The same, with the estimate that its clusters give.
#[inline(always)]
pub fn close_tracklet(view: EventView, open: Tracklet, inner: u32) -> Tracklet {
    let cuts = tracklet_cuts_of(view, open.config);
    let estimate = judge_pair(
        cuts,
        origin_of(view, cuts.seeding, open.vertex),
        view.clusters[open.outer as usize],
        view.clusters[inner as usize],
        occupancy_of(view, rofs_during(view, open.time), cuts.inner_index),
    );
    tracklet_with(view, open, inner, estimate)
}
