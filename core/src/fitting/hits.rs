//! What the fit looks up of a list of hits: its ends, and its clusters with their errors.

use crate::config::{Setup, is_packed};
use crate::data::{Cluster, Errors, HitList, NONE, cluster_on, cluster_or_none, layer_of_cluster};
use crate::detector::{FieldPoint, Layer, is_mapped};
use crate::math::{abs, count_ones, innermost, inside, max, outermost, outside, square};
use crate::propagation::{chord_between, force_on, path_through};
use bytemuck::{Pod, Zeroable};

/// Where a map has the field bend a track by less than this share, a fit starts as if it did by this.
const LEAST_MEAN_BENDING: f32 = 0.2;

/// The tables that a fit reads. Nothing here comes from the search, so stored tracks can be fitted too.
#[derive(Clone, Copy)]
pub struct FitView<'a> {
    /// The field, the beam pipe and the beam's width.
    pub setup: Setup,
    /// The beam's global x (cm).
    pub beam_x: f32,
    /// The beam's global y (cm).
    pub beam_y: f32,
    /// The detector.
    pub layers: &'a [Layer],
    /// The map of the field, for the setup's `field`.
    pub field: &'a [FieldPoint],
    /// The clusters that hits name, relative to the beam line.
    pub clusters: &'a [Cluster],
    /// Each one's position in the frame's columns.
    pub rows: &'a [u32],
    /// The azimuth of the sensor's normal, by that position.
    pub alpha: &'a [f32],
    /// 1 if there is such a column; 0 if sensors are taken to face the beam.
    pub has_alpha: u32,
    /// The cluster's own errors, by that position.
    pub errors: &'a [Errors],
    /// 1 if there is such a column; 0 if those of the layers hold.
    pub has_errors: u32,
}

/// What is assumed of a track beside its hits.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct FitStart {
    /// 1 if it comes from a collision; 0 if it may have begun at its innermost hit.
    pub is_primary: u32,
    /// The 1 / pT that it scatters with if there is no field (c/GeV).
    pub straight_inverse_pt: f32,
    /// The size of its charge.
    pub charge: f32,
}

/// One end of a track.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct End {
    /// The cluster at the end.
    pub cluster: Cluster,
    /// The one next to it.
    pub next: Cluster,
    /// The former's layer, with that cluster's own variances.
    pub layer: Layer,
    /// How much the field bends the track between the two, over what that at the origin would.
    pub bending: f32,
    /// Its slot in the list of hits.
    pub index: u32,
}

/// What a track's fit starts from.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct FitSeed {
    /// Its inner end.
    pub inner: End,
    /// Its outer end.
    pub outer: End,
    /// The cluster farthest from both.
    pub middle: Cluster,
    /// How much the field bends it there, over what that at the origin would.
    pub bending: f32,
    /// 1 if it comes from inside the beam pipe; 0 if it is taken to begin at its innermost cluster.
    pub from_beam: u32,
    /// 1 for a primary of three clusters. Those say little of the curvature, so the beam is a fourth point.
    pub leans_on_beam: u32,
    /// The 1 / pT that it scatters with if there is no field (c/GeV).
    pub straight_inverse_pt: f32,
    /// Its mass over its charge (GeV/c²). It scatters as a particle of that mass and unit charge would.
    pub mass: f32,
    /// The size of its charge, by which it loses more energy than that particle.
    pub charge: f32,
}

/// What a track meets on one layer.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Hit {
    /// Its cluster; the tag is `NONE` if there is none.
    pub cluster: Cluster,
    /// The azimuth of the sensor's normal, if the time frame has that.
    pub alpha: f32,
    /// Its variance across the beam, in the sensor plane (cm²).
    pub variance_rphi: f32,
    /// Its variance along the beam, or on a disc along the radius (cm²).
    pub variance_z: f32,
}

/// The layer of slot `index` of some hits.
#[inline(always)]
pub fn layer_in_slot(view: FitView, hits: HitList, index: u32) -> u32 {
    let cluster = cluster_on(hits, index);
    if is_packed(view.setup) && cluster != NONE {
        layer_of_cluster(view.clusters[cluster as usize])
    } else {
        index
    }
}

/// The slot, of those given as bits, whose cluster is farthest from both ends.
#[inline(always)]
fn middle_layer(view: FitView, layers: u32) -> u32 {
    let bottom = innermost(layers);
    let top = outermost(layers);
    if is_packed(view.setup) {
        return top / 2;
    }
    let halfway = 0.5 * (view.layers[bottom as usize].radius + view.layers[top as usize].radius);
    let mut middle = innermost(outside(layers, bottom));
    for index in middle + 1..top {
        let nearer = abs(view.layers[index as usize].radius - halfway)
            < abs(view.layers[middle as usize].radius - halfway);
        if nearer && layers & (1 << index) != 0 {
            middle = index;
        }
    }
    middle
}

#[inline(always)]
fn end_of(view: FitView, hits: HitList, index: u32, next: u32) -> End {
    let hit = hit_of(view, hits, index);
    let whole = view.layers[layer_in_slot(view, hits, index) as usize];
    let layer = Layer { variance_rphi: hit.variance_rphi, variance_z: hit.variance_z, ..whole };
    let other = view.clusters[cluster_on(hits, next) as usize];
    let mut bending: f32 = 1.0;
    if is_mapped(view.setup.field) {
        let side: f32 = if next < index { 1.0 } else { -1.0 };
        let arc = -side * chord_between(hit.cluster, other) * (1.0 / 3.0);
        bending =
            force_on(view.setup.field, view.field, path_through(hit.cluster, other, 0.0, side), arc).turning;
    }
    End { cluster: hit.cluster, next: other, layer, bending, index }
}

/// What the fit of three hits or more starts from.
#[inline(always)]
pub fn fit_seed_of(view: FitView, hits: HitList, start: FitStart, mass: f32) -> FitSeed {
    let bottom = innermost(hits.layers);
    let top = outermost(hits.layers);
    let inner = end_of(view, hits, bottom, innermost(outside(hits.layers, bottom)));
    let middle = view.clusters[cluster_on(hits, middle_layer(view, hits.layers)) as usize];
    let mut bending: f32 = 1.0;
    if is_mapped(view.setup.field) {
        let path = path_through(middle, inner.cluster, 0.0, 1.0);
        bending = max(force_on(view.setup.field, view.field, path, 0.0).turning, LEAST_MEAN_BENDING);
    }
    FitSeed {
        inner,
        outer: end_of(view, hits, top, outermost(inside(hits.layers, top))),
        middle,
        bending,
        from_beam: (start.is_primary != 0 || bottom == 0) as u32,
        leans_on_beam: (start.is_primary != 0 && count_ones(hits.layers) == 3) as u32,
        straight_inverse_pt: start.straight_inverse_pt,
        mass: mass / start.charge,
        charge: start.charge,
    }
}

/// What a track meets in slot `index`.
#[inline(always)]
pub fn hit_of(view: FitView, hits: HitList, index: u32) -> Hit {
    hit_on(view, layer_in_slot(view, hits, index), cluster_on(hits, index))
}

/// What a track meets on layer `index`, where it has cluster `found` or `NONE`.
#[inline(always)]
pub fn hit_on(view: FitView, index: u32, found: u32) -> Hit {
    let layer = view.layers[index as usize];
    let cluster = cluster_or_none(view.clusters, found);
    let mut hit =
        Hit { cluster, alpha: 0.0, variance_rphi: layer.variance_rphi, variance_z: layer.variance_z };
    if found != NONE && view.has_alpha != 0 {
        hit.alpha = view.alpha[view.rows[found as usize] as usize];
    }
    if found != NONE && view.has_errors != 0 {
        let errors = view.errors[view.rows[found as usize] as usize];
        hit.variance_rphi = square(errors.rphi) + layer.systematic_rphi;
        hit.variance_z = square(errors.z) + layer.systematic_z;
    }
    hit
}
