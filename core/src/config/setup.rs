//! The field, the beam and the cuts that hold for every pass.

use crate::data::MAX_HITS;
use crate::detector::{FieldGrid, is_mapped};
use bytemuck::{Pod, Zeroable};

/// What holds for every pass.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Setup {
    /// The number of layers.
    pub layer_count: u32,
    /// How many of them are discs.
    pub disc_count: u32,
    /// The layer that comes first in the order in which tracks cross them.
    pub innermost_layer: u32,
    /// The field along z at the origin (T), signed. Zero means straight tracks.
    pub bz: f32,
    /// The grid of the field's map.
    pub field: FieldGrid,
    /// Radius of the beam pipe (cm).
    pub pipe_radius: f32,
    /// Material of the beam pipe, in radiation lengths.
    pub pipe_thickness: f32,
    /// Standard deviation of the collisions around the beam line, in x and in y (cm).
    pub beam_width: f32,
    /// Collisions lie within this distance of z = 0 (cm).
    pub luminous_half_length: f32,
    /// A collision farther than this from z = 0 lies beyond the end of the innermost layer (cm).
    pub inner_half_length: f32,
    /// The mass that the final fit assumes (GeV/c²).
    pub fit_mass: f32,
    /// The size of the charge that it assumes, in elementary charges.
    pub fit_charge: u32,
    /// How many of its clusters a track may share with better tracks of its pass.
    pub shared_clusters: u32,
    /// Readout frames with fewer clusters are skipped.
    pub min_rof_clusters: u32,
    /// Readout frames with more clusters are skipped.
    pub max_rof_clusters: u32,
    /// No track is seeded from a vertex with fewer contributors.
    pub min_vertex_contributors: u32,
    /// No track is seeded from a vertex with more contributors.
    pub max_vertex_contributors: u32,
    /// 1 for hole recovery, which looks for clusters on the layers that a road skips or stops short of, else 0.
    pub follower: u32,
    /// By how many readout frames a hit may be late. Above 0, repeats are merged too.
    pub delta_rof: u32,
    /// The most readout frames from that of a collision to the last in which a hit of it is seen, both included.
    pub pulse_rofs: u32,
    /// 1 if clusters come with intervals of time, which may cover several readout frames, else 0.
    pub has_intervals: u32,
    /// The layers that have dead areas, as bits.
    pub dead_layers: u32,
}

/// Whether a track's clusters fill the first slots of its list, in their order along it. If not, slot `n` is layer `n`.
#[inline(always)]
pub fn is_packed(setup: Setup) -> bool {
    setup.disc_count != 0 || setup.layer_count > MAX_HITS as u32
}

/// The slots that a list of hits may use.
#[inline(always)]
pub fn slot_count(setup: Setup) -> u32 {
    setup.layer_count.min(MAX_HITS as u32)
}

/// Whether every track may be taken through the same few cylinders, on one helix from each to the next.
#[inline(always)]
pub fn is_plain_barrel(setup: Setup) -> bool {
    !is_packed(setup) && !is_mapped(setup.field)
}

/// The setup of what is known to be a plain barrel, so that the compiler leaves out what only others need.
#[inline(always)]
pub fn as_plain_barrel(setup: Setup) -> Setup {
    let field = FieldGrid { radii: 0, ..setup.field };
    Setup { layer_count: slot_count(setup), disc_count: 0, field, ..setup }
}

/// Whether a frame has no discs, no dead areas and no tracks across readout frames.
#[inline(always)]
pub fn is_simple(setup: Setup) -> bool {
    setup.disc_count | setup.dead_layers | setup.delta_rof | setup.has_intervals == 0
}

/// The setup of a frame that is known to be simple, so that the compiler leaves out what only others need.
#[inline(always)]
pub fn as_simple(setup: Setup) -> Setup {
    Setup { disc_count: 0, dead_layers: 0, delta_rof: 0, has_intervals: 0, ..setup }
}
