//! What the searches read: the indexed clusters of some readout frames, their vertices and the plan.

use crate::config::{SeedConfig, Setup};
use crate::data::{Cluster, RofRange, Vertex};
use crate::detector::{FieldPoint, Layer, as_cylinder, is_disc};
use crate::index::Grid;
use crate::math::{max, sqrt, square};
use bytemuck::{Pod, Zeroable};

/// How crowded a layer is.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Occupancy {
    /// Its clusters. With none it is dead, and a track that misses it has no hole.
    pub clusters: u32,
    /// Clusters per cm² where they are densest.
    pub density: f32,
}

/// Read-only tables. Positions in them are relative to the beam line.
#[derive(Clone, Copy)]
pub struct EventView<'a> {
    /// What holds for every pass.
    pub setup: Setup,
    /// The beam's global x (cm).
    pub beam_x: f32,
    /// The beam's global y (cm).
    pub beam_y: f32,
    /// The detector.
    pub layers: &'a [Layer],
    /// The seedings of every pass.
    pub configs: &'a [SeedConfig],
    /// One grid for each layer of each readout frame.
    pub grids: &'a [Grid],
    /// Where each bin starts among the clusters, and then their number.
    pub bins: &'a [u32],
    /// The clusters, in order of their bins.
    pub clusters: &'a [Cluster],
    /// For each readout frame, those that may share a track with it; none if it is skipped.
    pub reach: &'a [RofRange],
    /// If the frame [is timed](super::is_timed), the last readout frame of each cluster.
    pub last_rofs: &'a [u32],
    /// The map of dead areas, for the setup's `dead_layers`.
    pub dead_areas: &'a [u32],
    /// The map of the field, for the setup's `field`.
    pub field: &'a [FieldPoint],
    /// The vertices that tracks may point to.
    pub vertices: &'a [Vertex],
}

/// Layer `index`. Where the compiler knows that there are no discs, it then knows that this is none.
#[inline(always)]
pub fn layer_in(view: EventView, index: u32) -> Layer {
    let layer = view.layers[index as usize];
    if view.setup.disc_count == 0 { as_cylinder(layer) } else { layer }
}

/// The grid of one layer in one readout frame.
#[inline(always)]
pub fn grid_of(view: EventView, rof: u32, layer: u32) -> Grid {
    view.grids[(rof * view.setup.layer_count + layer) as usize]
}

/// The readout frames that are left to a line of `rofs` once it has a cluster in `rof`.
#[inline(always)]
pub fn narrow(view: EventView, rofs: RofRange, rof: u32) -> RofRange {
    let reach = view.reach[rof as usize];
    RofRange { first: rofs.first.max(reach.first), end: rofs.end.min(reach.end) }
}

/// How crowded a layer is in these readout frames together.
#[inline(always)]
pub fn occupancy_of(view: EventView, rofs: RofRange, layer: u32) -> Occupancy {
    if rofs.first >= rofs.end {
        return Occupancy { clusters: 0, density: 0.0 };
    }
    // Mostly there is one, and no loop need be begun.
    let first = grid_of(view, rofs.first, layer);
    let mut occupancy = Occupancy { clusters: first.count, density: first.density };
    for rof in rofs.first + 1..rofs.end {
        let grid = grid_of(view, rof, layer);
        occupancy.clusters += grid.count;
        occupancy.density += grid.density;
    }
    occupancy
}

/// Clusters per cm² where a track of `tan_lambda` crosses a layer.
#[inline(always)]
pub fn density_at(occupancy: Occupancy, tan_lambda: f32) -> f32 {
    occupancy.density / sqrt(1.0 + square(tan_lambda))
}

/// The same on either kind of layer, at (x, y). It is counted across the track and in z.
#[inline(always)]
pub fn density_on(layer: Layer, occupancy: Occupancy, tan_lambda: f32, x: f32, y: f32) -> f32 {
    let density = density_at(occupancy, tan_lambda);
    if is_disc(layer) { density / max(square(x) + square(y), 1e-2) } else { density }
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
