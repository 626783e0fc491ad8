//! What the final fit looks up of an accepted candidate: its ends, and its clusters with their errors.

use crate::index::Cluster;
use crate::layer_sets::{innermost, inside, outermost, outside};
use crate::material::inverse_pt_of;
use crate::math::{abs, count_ones, square};
use crate::roads::cluster_or_none;
use crate::scene::Scene;
use crate::selection::Candidate;
use crate::setup::{Errors, Layer, MAX_LAYERS, NONE, POINTS_TO_NOTHING};
use bytemuck::{Pod, Zeroable};

/// The columns of the time frame that only the fit reads.
#[derive(Clone, Copy)]
pub struct Sensors<'a> {
    /// Each indexed cluster's position in the frame's columns.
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
    /// The index of that.
    pub index: u32,
}

/// What a track's fit starts from.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Outline {
    /// Its inner end.
    pub inner: End,
    /// Its outer end.
    pub outer: End,
    /// The cluster farthest from both.
    pub middle: Cluster,
    /// 1 if it comes from inside the beam pipe; 0 if it is taken to begin at its innermost cluster.
    pub from_beam: u32,
    /// 1 for a primary of three clusters. Those say little of the curvature, so the beam is a fourth point.
    pub leans_on_beam: u32,
    /// The 1 / pT that it scatters with if there is no field (c/GeV).
    pub straight_inverse_pt: f32,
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
    /// Its variance along the beam (cm²).
    pub variance_z: f32,
}

/// The layers on which a candidate has a cluster.
#[inline(always)]
pub fn layers_of(candidate: Candidate) -> u32 {
    let mut layers: u32 = 0;
    for index in 0..MAX_LAYERS as u32 {
        layers |= ((candidate.clusters[index as usize] != NONE) as u32) << index;
    }
    layers
}

#[inline(always)]
fn cluster_on(scene: Scene, candidate: Candidate, layer: u32) -> Cluster {
    scene.clusters[candidate.clusters[layer as usize] as usize]
}

/// The layer, of those given as bits, whose cluster is farthest from both ends of a candidate.
#[inline(always)]
fn middle_layer(scene: Scene, layers: u32) -> u32 {
    let bottom = innermost(layers);
    let top = outermost(layers);
    let halfway = 0.5 * (scene.layers[bottom as usize].radius + scene.layers[top as usize].radius);
    let mut middle = innermost(outside(layers, bottom));
    for index in middle + 1..top {
        let nearer = abs(scene.layers[index as usize].radius - halfway)
            < abs(scene.layers[middle as usize].radius - halfway);
        if nearer && layers & (1 << index) != 0 {
            middle = index;
        }
    }
    middle
}

#[inline(always)]
fn end_of(scene: Scene, sensors: Sensors, candidate: Candidate, index: u32, next: u32) -> End {
    let hit = hit_of(scene, sensors, candidate, index);
    let layer = Layer {
        variance_rphi: hit.variance_rphi,
        variance_z: hit.variance_z,
        ..scene.layers[index as usize]
    };
    End { cluster: hit.cluster, next: cluster_on(scene, candidate, next), layer, index }
}

/// The outline of an accepted candidate.
#[inline(always)]
pub fn outline_of(scene: Scene, sensors: Sensors, candidate: Candidate) -> Outline {
    let seeding = scene.routes[candidate.route as usize].seeding;
    let layers = layers_of(candidate);
    let bottom = innermost(layers);
    let top = outermost(layers);
    let is_primary = seeding.pointing != POINTS_TO_NOTHING;
    Outline {
        inner: end_of(scene, sensors, candidate, bottom, innermost(outside(layers, bottom))),
        outer: end_of(scene, sensors, candidate, top, outermost(inside(layers, top))),
        middle: cluster_on(scene, candidate, middle_layer(scene, layers)),
        from_beam: (is_primary || bottom == 0) as u32,
        leans_on_beam: (is_primary && count_ones(layers) == 3) as u32,
        straight_inverse_pt: inverse_pt_of(scene.setup, seeding, 0.0),
    }
}

/// What a candidate meets on layer `index`.
#[inline(always)]
pub fn hit_of(scene: Scene, sensors: Sensors, candidate: Candidate, index: u32) -> Hit {
    let found = candidate.clusters[index as usize];
    let layer = scene.layers[index as usize];
    let cluster = cluster_or_none(scene, found);
    let mut hit =
        Hit { cluster, alpha: 0.0, variance_rphi: layer.variance_rphi, variance_z: layer.variance_z };
    if found != NONE && sensors.has_alpha != 0 {
        hit.alpha = sensors.alpha[sensors.rows[found as usize] as usize];
    }
    if found != NONE && sensors.has_errors != 0 {
        let errors = sensors.errors[sensors.rows[found as usize] as usize];
        hit.variance_rphi = square(errors.rphi) + layer.systematic_rphi;
        hit.variance_z = square(errors.z) + layer.systematic_z;
    }
    hit
}
