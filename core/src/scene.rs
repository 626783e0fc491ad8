//! What the searches read: the indexed clusters of some readout frames, their vertices and the plan.

use crate::index::{Cluster, Grid};
use crate::math::{sqrt, square};
use crate::results::Vertex;
use crate::setup::{Layer, Route, Setup};
use bytemuck::{Pod, Zeroable};

/// The readout frames `first..end`, as indices.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct RofRange {
    /// The first of them.
    pub first: u32,
    /// One past the last.
    pub end: u32,
}

/// Read-only tables. Positions in them are relative to the beam line.
#[derive(Clone, Copy)]
pub struct Scene<'a> {
    /// What holds for every pass.
    pub setup: Setup,
    /// The beam's global x (cm).
    pub beam_x: f32,
    /// The beam's global y (cm).
    pub beam_y: f32,
    /// The detector.
    pub layers: &'a [Layer],
    /// The routes of every pass.
    pub routes: &'a [Route],
    /// One grid for each layer of each readout frame.
    pub grids: &'a [Grid],
    /// Where each bin starts among the clusters, and then their number.
    pub bins: &'a [u32],
    /// The clusters, in order of their bins.
    pub clusters: &'a [Cluster],
    /// For each readout frame, those that may share a track with it; none if it is skipped.
    pub reach: &'a [RofRange],
    /// The vertices that tracks may point to.
    pub vertices: &'a [Vertex],
}

/// The grid of one layer in one readout frame.
#[inline(always)]
pub fn grid_of(scene: Scene, rof: u32, layer: u32) -> Grid {
    scene.grids[(rof * scene.setup.layer_count + layer) as usize]
}

/// The readout frames that are left to a track of `rofs` once it has a cluster or vertex in `rof`.
#[inline(always)]
pub fn narrow(scene: Scene, rofs: RofRange, rof: u32) -> RofRange {
    let reach = scene.reach[rof as usize];
    RofRange { first: rofs.first.max(reach.first), end: rofs.end.min(reach.end) }
}

/// Clusters per cm² on a layer, in these readout frames together, where a track of `tan_lambda` crosses it.
#[inline(always)]
pub fn density_of(scene: Scene, rofs: RofRange, layer: u32, tan_lambda: f32) -> f32 {
    let mut density: f32 = 0.0;
    for rof in rofs.first..rofs.end {
        density += grid_of(scene, rof, layer).density;
    }
    density / sqrt(1.0 + square(tan_lambda))
}

/// Whether a layer has any cluster in these readout frames. Missing one that has none is no hole.
#[inline(always)]
pub fn layer_is_alive(scene: Scene, rofs: RofRange, layer: u32) -> bool {
    let mut clusters: u32 = 0;
    for rof in rofs.first..rofs.end {
        clusters |= grid_of(scene, rof, layer).count;
    }
    clusters != 0
}

/// Whether a readout frame of this many clusters is reconstructed.
#[inline(always)]
pub fn rof_is_wanted(setup: Setup, clusters: u32) -> bool {
    clusters >= setup.min_rof_clusters && clusters <= setup.max_rof_clusters
}

/// Whether tracks are seeded from this vertex.
#[inline(always)]
pub fn vertex_is_wanted(setup: Setup, vertex: Vertex) -> bool {
    vertex.contributors >= setup.min_vertex_contributors
        && vertex.contributors <= setup.max_vertex_contributors
}

/// Whether a readout frame is skipped for the multiplicity of its seeding vertices, `first..end`.
#[inline(always)]
pub fn vertices_veto_rof(setup: Setup, vertices: &[Vertex], first: u32, end: u32) -> bool {
    for index in first..end {
        if vertex_is_wanted(setup, vertices[index as usize]) {
            return false;
        }
    }
    first < end || setup.min_vertex_contributors > 0
}
