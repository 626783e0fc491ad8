//! Branches: tracks in the making, on their way inward through the layers.

use crate::config::{POINTS_TO_NOTHING, POINTS_TO_VERTEX, Seeding};
use crate::data::{Cluster, MAX_HITS, RofRange};
use crate::detector::Layer;
use crate::finding::Origin;
use crate::index::{EventView, Occupancy, Shell, shell_of};
use crate::math::{abs, max, sqrt, square};
use crate::propagation::{
    MaterialEffects, Path, State, Update, arm_at_radius, cross_material, move_to_layer, odds_against_hole,
    take_cluster, take_distant_point,
};
use bytemuck::{Pod, Zeroable};

/// What the clusters so far say of a track.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Filter {
    /// Its state inside the last layer that it crossed. That knows nothing of the origin.
    pub state: State,
    /// What material does to it.
    pub effects: MaterialEffects,
    /// χ² of its clusters and origin.
    pub chi2: f32,
    /// The log-odds that it is a particle and no coincidence.
    pub score: f32,
}

/// A road that has been followed some way.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Branch {
    /// What its clusters say.
    pub filter: Filter,
    /// Its cluster on each layer, or `NONE`.
    pub clusters: [u32; MAX_HITS],
    /// Its seeding, as an index into the view's `configs`.
    pub config: u32,
    /// The vertex that it points to, or `NONE`.
    pub vertex: u32,
    /// The readout frame that is charged for its [work](crate::index::work).
    pub seed_rof: u32,
    /// Its [time](crate::index::time).
    pub time: RofRange,
    /// The number of layers inside it.
    pub layers_left: u32,
    /// Its number of clusters.
    pub length: u32,
    /// The layers that it surely crossed without one.
    pub holes: u32,
}

/// A layer, as it is for all branches of one seeding that come to it.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct TargetLayer {
    /// What its seeding asks for.
    pub seeding: Seeding,
    /// The layer.
    pub layer: Layer,
    /// Its index.
    pub index: u32,
    /// Its shell.
    pub shell: Shell,
}

/// What it means to have no cluster where a path meets a layer.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Crossing {
    /// The odds against that.
    pub against_hole: f32,
    /// 1 if it counts as a hole; 0 if the path may have missed the layer.
    pub holes: u32,
}

/// Layer `index` as a seeding meets it.
#[inline(always)]
pub fn target_layer_of(view: EventView, config: u32, index: u32) -> TargetLayer {
    let seeding = view.configs[config as usize].seeding;
    TargetLayer { seeding, layer: view.layers[index as usize], index, shell: shell_of(view, index) }
}

/// Judges the lack of a cluster where `path` stands on a layer, with this variance in z (cm²).
#[inline(always)]
pub fn crossing_of(target: TargetLayer, occupancy: Occupancy, path: Path, variance_z: f32) -> Crossing {
    let layer = target.layer;
    let blur = 2.0 * sqrt(max(variance_z, 0.0)) + layer.radial_spread * abs(path.tan_lambda);
    let depth = layer.half_length - abs(path.z);
    let arm = abs(arm_at_radius(path, layer.radius));
    let is_alive = occupancy.clusters != 0;
    if depth > blur && arm < target.shell.inner && is_alive {
        return Crossing { against_hole: odds_against_hole(layer), holes: 1 };
    }
    let misses = depth < -blur || arm > target.shell.outer || !is_alive;
    Crossing { against_hole: if misses { 1.0 } else { 2.0 }, holes: 0 }
}

/// The thickness times the radius squared of the beam pipe and the innermost `count` layers (cm²): what
/// their scattering does to a track's distance from the beam line.
#[inline(always)]
pub fn inner_moment(view: EventView, count: u32) -> f32 {
    let mut moment = view.setup.pipe_thickness * square(view.setup.pipe_radius);
    for index in 0..count {
        moment += view.layers[index as usize].thickness * square(view.layers[index as usize].radius);
    }
    moment
}

/// A filter's state, given that it comes from its origin through material of this [`inner_moment`].
///
/// The filter itself stays ignorant of the origin. Asking again on each layer gives each cluster's exact
/// likelihood given the others and the origin, and counts no scattering twice.
#[inline(always)]
pub fn constrain_to_origin(pointing: u32, moment: f32, filter: Filter, origin: Origin) -> Update {
    if pointing == POINTS_TO_NOTHING {
        return Update { state: filter.state, chi2: 0.0, determinant: 1.0 };
    }
    let variance_xy = origin.variance_xy + filter.effects.phi_variance * moment;
    let variance_z = origin.variance_z + filter.effects.tan_lambda_variance * moment;
    let measured_z = if pointing == POINTS_TO_VERTEX { variance_z } else { -1.0 };
    take_distant_point(filter.state, origin.x, origin.y, origin.z, variance_xy, measured_z)
}

/// A filter's state inside a layer, with `cluster` taken in if it has one there.
#[inline(always)]
pub fn cross_layer(layer: Layer, filter: Filter, has_cluster: bool, cluster: Cluster) -> Update {
    let there = move_to_layer(filter.state, layer.radius, has_cluster, cluster);
    let mut update = Update { state: there, chi2: 0.0, determinant: 1.0 };
    if has_cluster {
        update = take_cluster(there, cluster, layer.variance_rphi, layer.variance_z);
    }
    Update { state: cross_material(update.state, filter.effects, layer.thickness, -1.0), ..update }
}
