//! What a back end is handed, and what it reports beside tracks and vertices.

use crate::outline::Sensors;
use crate::plan::MAX_PASSES;
use crate::results::Vertex;
use crate::scene::RofRange;
use crate::setup::{Errors, NONE};
use crate::witness::Witness;
use core::ops::Range;

/// A time frame's columns, grouped by readout frame and otherwise unsorted.
///
/// Whoever makes one has checked that every value is finite and every layer exists.
#[derive(Clone, Copy, Debug)]
pub struct Frame<'a> {
    /// The number of each readout frame, strictly ascending.
    pub rof_numbers: &'a [u64],
    /// Where each readout frame starts in the columns, and then their length.
    pub rof_starts: &'a [u32],
    /// Each cluster's layer.
    pub layer: &'a [u8],
    /// Global x (cm).
    pub x: &'a [f32],
    /// Global y (cm).
    pub y: &'a [f32],
    /// Global z (cm).
    pub z: &'a [f32],
    /// Azimuth of each sensor's outward normal; empty if sensors are taken to face the axis.
    pub alpha: &'a [f32],
    /// Each cluster's own errors, all above zero; empty if those of the layers hold.
    pub errors: &'a [Errors],
    /// For `Vertexing::Given`: vertices in global coordinates, in order of their readout frames.
    pub vertices: &'a [Vertex],
    /// The readout frames that are cut short, in order.
    pub cuts: &'a [Cut],
    /// Who is to be shown the items of each stage, if anyone.
    pub witness: Option<&'a dyn Witness>,
}

/// A readout frame that meets the [work limit](crate::work).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Cut {
    /// Its place in the frame's list.
    pub rof: u32,
    /// The step in which it does. It starts nothing in that step, or in any later one.
    pub step: u32,
}

impl<'a> Frame<'a> {
    /// The step from which readout frame `rof` starts nothing; `NONE` if it is not cut short.
    pub fn stop_of(&self, rof: u32) -> u32 {
        self.cuts.binary_search_by_key(&rof, |cut| cut.rof).map_or(NONE, |place| self.cuts[place].step)
    }

    /// The positions in the columns of the clusters of some readout frames.
    pub fn rows_of(&self, rofs: Range<usize>) -> Range<usize> {
        self.rof_starts[rofs.start] as usize..self.rof_starts[rofs.end] as usize
    }

    /// Whether no track joins readout frame `rof`, which is not the first, with those before it.
    pub fn is_apart(&self, rof: usize, delta_rof: u32) -> bool {
        self.rof_numbers[rof] - self.rof_numbers[rof - 1] > delta_rof.into()
    }

    /// `rofs` in runs that share no track with each other. All but the last have `least` clusters or more.
    pub fn runs(
        self,
        rofs: Range<usize>,
        delta_rof: u32,
        least: usize,
    ) -> impl Iterator<Item = Range<usize>> {
        let mut start = rofs.start;
        (start + 1..=rofs.end).filter_map(move |end| {
            let is_full = self.rows_of(start..end).len() >= least;
            let ends = end == rofs.end || (is_full && self.is_apart(end, delta_rof));
            ends.then(|| core::mem::replace(&mut start, end)..end)
        })
    }

    /// The columns that the fit reads, for clusters whose positions here are `rows`.
    pub fn sensors(&self, rows: &'a [u32]) -> Sensors<'a> {
        let Frame { alpha, errors, .. } = *self;
        let [has_alpha, has_errors] = [alpha.len(), errors.len()].map(|len| u32::from(len > 0));
        Sensors { rows, alpha, has_alpha, errors, has_errors }
    }

    /// The readout frames whose numbers are within `delta_rof` of that of readout frame `rof`.
    pub fn reach(&self, rof: usize, delta_rof: u32) -> RofRange {
        let (numbers, delta) = (self.rof_numbers, u64::from(delta_rof));
        let first = numbers.partition_point(|&number| number < numbers[rof].saturating_sub(delta));
        let end = numbers.partition_point(|&number| number <= numbers[rof].saturating_add(delta));
        RofRange { first: first as u32, end: end as u32 }
    }
}

/// A step of the chain. It has the same name in `core`, the kernels, both pipelines and the timing table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// Copies to and from a device.
    Transfer,
    /// Estimating the beam position.
    Beam,
    /// Sorting clusters into grids.
    Index,
    /// Matching tracklets of the inner layers into lines.
    Lines,
    /// Finding and fitting vertices.
    Vertices,
    /// Pairing clusters.
    Tracklets,
    /// Joining tracklets into cells.
    Cells,
    /// Continuing cells with their neighbours.
    Neighbours,
    /// Fitting chains of cells.
    Roads,
    /// Following roads into the other layers.
    Following,
    /// Accepting candidates, best first.
    Selection,
    /// The final fit.
    Fit,
}

impl Stage {
    /// Every stage, in the order of the chain. `stage as usize` is its place here.
    pub const ALL: [Stage; 12] = [
        Stage::Transfer,
        Stage::Beam,
        Stage::Index,
        Stage::Lines,
        Stage::Vertices,
        Stage::Tracklets,
        Stage::Cells,
        Stage::Neighbours,
        Stage::Roads,
        Stage::Following,
        Stage::Selection,
        Stage::Fit,
    ];

    /// Its name in tables and files.
    pub fn name(self) -> &'static str {
        match self {
            Stage::Transfer => "transfer",
            Stage::Beam => "beam",
            Stage::Index => "index",
            Stage::Lines => "lines",
            Stage::Vertices => "vertices",
            Stage::Tracklets => "tracklets",
            Stage::Cells => "cells",
            Stage::Neighbours => "neighbours",
            Stage::Roads => "roads",
            Stage::Following => "following",
            Stage::Selection => "selection",
            Stage::Fit => "fit",
        }
    }
}

/// What one pass made.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PassCounts {
    /// Pairs of clusters.
    pub tracklets: u64,
    /// Cells of the first level.
    pub cells: u64,
    /// Cells of the later levels.
    pub neighbours: u64,
    /// Chains of cells that passed their fit.
    pub roads: u64,
    /// Roads that were followed to the end.
    pub candidates: u64,
    /// Candidates that were accepted.
    pub tracks: u64,
}

/// Facts about one frame's reconstruction. They are the same on every back end.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Summary {
    /// The beam position that was used (cm).
    pub beam: [f32; 2],
    /// The lines that the estimate of the beam rests on; 0 if it was given, or fell back on the axis.
    pub beam_lines: u64,
    /// Clusters whose z lies beyond the ends of their layer.
    pub impossible_z: u64,
    /// Readout frames that were skipped for their multiplicity.
    pub skipped_rofs: u64,
    /// Lines of the seeding vertexer.
    pub lines: u64,
    /// Vertices of the seeding vertexer.
    pub seed_vertices: u64,
    /// What each pass made.
    pub passes: [PassCounts; MAX_PASSES],
    /// The most [work](crate::work) that a readout frame took.
    pub most_work: u64,
}

impl PassCounts {
    /// Adds what the same pass made of other clusters.
    pub fn add(&mut self, more: PassCounts) {
        self.tracklets += more.tracklets;
        self.cells += more.cells;
        self.neighbours += more.neighbours;
        self.roads += more.roads;
        self.candidates += more.candidates;
        self.tracks += more.tracks;
    }
}

impl Summary {
    /// Adds the counts of other readout frames of the same time frame.
    pub fn add(&mut self, more: &Summary) {
        self.impossible_z += more.impossible_z;
        self.skipped_rofs += more.skipped_rofs;
        self.lines += more.lines;
        self.seed_vertices += more.seed_vertices;
        self.passes.iter_mut().zip(more.passes).for_each(|(total, counts)| total.add(counts));
        self.most_work = self.most_work.max(more.most_work);
    }
}

/// What one stage cost.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct StageCost {
    /// Its share of the frame's time.
    pub milliseconds: f64,
    /// The size of the buffers that it fills.
    pub bytes: u64,
}

/// The cost of each stage, in the order of [`Stage::ALL`].
pub type StageCosts = [StageCost; Stage::ALL.len()];
