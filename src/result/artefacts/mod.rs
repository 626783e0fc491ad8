//! What the stages make on the way to the tracks, in one order whatever the back end.

mod recorder;
mod residuals;

pub use recorder::Recorder;

use itstrack_core::data::MAX_HITS;
use rayon::prelude::*;
use std::cmp::Reverse;

/// The names of the artefacts' tables, in the order of the chain.
pub const TABLES: [&str; 8] =
    ["line_tracklets", "lines", "seed_vertices", "tracklets", "cells", "roads", "candidates", "residuals"];

/// Where in the chain an item was made. What does not apply to a stage is 0.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Place {
    pub pass: u8,
    /// Among the seedings of that pass.
    pub seeding: u8,
    /// The number of cells in the chain that ends with a cell.
    pub level: u8,
    /// Whether a cell completes its chain.
    pub ends_road: bool,
    /// The layer of the outermost cluster.
    pub layer: u8,
    /// The earliest readout frame of the clusters, as an index into the frame's list.
    pub rof: u32,
}

/// One row of a table: clusters, as positions in the frame's columns or `NONE`, and numbers.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Item<const CLUSTERS: usize, const VALUES: usize> {
    pub place: Place,
    pub clusters: [u32; CLUSTERS],
    pub values: [f32; VALUES],
}

/// The items of every stage. The names of their clusters and values are in `output::artefacts`.
#[derive(Debug, Default)]
pub struct Artefacts {
    pub line_tracklets: Vec<Item<2, 2>>,
    pub lines: Vec<Item<3, 4>>,
    pub seed_vertices: Vec<Item<0, 3>>,
    pub tracklets: Vec<Item<2, 5>>,
    pub cells: Vec<Item<3, 3>>,
    pub roads: Vec<Item<MAX_HITS, 1>>,
    pub candidates: Vec<Item<MAX_HITS, 1>>,
    /// Each with the row of its track.
    pub residuals: Vec<(u32, Item<1, 4>)>,
    /// If the input was pixels, each row's cluster, or `NONE`.
    pub pixel_clusters: Option<Vec<u32>>,
}

/// Sorts by every bit of an item, so that the order in which items came leaves no trace.
fn sort<const CLUSTERS: usize, const VALUES: usize>(items: &mut [Item<CLUSTERS, VALUES>]) {
    let coarse = |Place { pass, level, layer, rof, .. }: Place| (pass, level, Reverse(layer), rof);
    items.par_sort_unstable_by(|a, b| {
        (coarse(a.place).cmp(&coarse(b.place)))
            .then_with(|| (a.clusters, a.place.seeding).cmp(&(b.clusters, b.place.seeding)))
            .then_with(|| a.values.map(f32::to_bits).cmp(&b.values.map(f32::to_bits)))
    });
}
