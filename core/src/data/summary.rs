//! What a back end reports beside tracks and vertices: counts, and the cost of each stage.

use crate::data::MAX_PASSES;

macro_rules! stages {
    ($($(#[$doc:meta])* $stage:ident = $name:literal,)*) => {
        /// What time and memory are charged to. It has the same name in `core`, the kernels and both pipelines.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Stage {
            $($(#[$doc])* $stage,)*
        }

        impl Stage {
            /// Every stage. `stage as usize` is its place here.
            pub const ALL: [Stage; [$($name),*].len()] = [$(Stage::$stage),*];

            /// Its name in tables and files.
            pub fn name(self) -> &'static str {
                [$($name),*][self as usize]
            }
        }
    };
}

stages! {
    /// Copies to and from a device.
    Transfer = "transfer",
    /// Making clusters of pixels, or of compact clusters.
    Clustering = "clustering",
    /// Estimating the beam position.
    Beam = "beam",
    /// Sorting clusters into grids.
    Index = "index",
    /// Matching tracklets of the inner layers into lines.
    Lines = "lines",
    /// Finding and fitting vertices.
    Vertices = "vertices",
    /// Pairing clusters.
    Tracklets = "tracklets",
    /// Joining tracklets into cells.
    Cells = "cells",
    /// Continuing cells with their neighbours.
    Neighbours = "neighbours",
    /// Fitting chains of cells.
    Roads = "roads",
    /// Following roads into the other layers.
    Following = "following",
    /// Accepting candidates, best first.
    Selection = "selection",
    /// The final fit.
    Fit = "fit",
    /// Pairing tracks, and fitting their decay points.
    V0s = "v0s",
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
    /// Clusters that were merged, by their position, into one of the readout frame before.
    pub repeats: u64,
    /// Lines of the seeding vertexer.
    pub lines: u64,
    /// Vertices of the seeding vertexer.
    pub seed_vertices: u64,
    /// The pairs of tracks that were fitted as V0s.
    pub pairs: u64,
    /// What each pass made.
    pub passes: [PassCounts; MAX_PASSES],
    /// The most [work](crate::index::work) that a readout frame took.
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
        self.repeats += more.repeats;
        self.lines += more.lines;
        self.pairs += more.pairs;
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
