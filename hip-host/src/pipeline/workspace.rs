//! Every buffer on the device: its stage, and how large a frame needs it.

use super::{
    MOST_ITEMS, Tables,
    capacities::{Capacities, Kind},
    chain::Sizes,
    ledger::SLOTS,
};
use crate::{Buffer, Copies, Device, Queue, Result, primitives};
use itstrack_core::{
    beam::{BEAM_BINS, Beam},
    branch::Branch,
    cells::Cell,
    frame::{Frame, Stage, StageCosts},
    index::{Cluster, Grid},
    lines::Line,
    plan::Plan,
    results::{Track, Vertex},
    scene::RofRange,
    selection::Candidate,
    setup::{Errors, Layer, MAX_LAYERS, Route},
    tracklets::Tracklet,
};
use itstrack_hip_kernels::{Count, DeviceArray};

/// Declares the buffers. Each size is an expression in the three names that come first.
macro_rules! workspace {
    (|$queue:ident, $sizes:ident, $room:ident| $($stage:ident { $($name:ident: $T:ty = $len:expr,)* })*) => {
        pub struct Workspace {
            $($(pub $name: Buffer<$T>,)*)*
        }

        impl Workspace {
            pub fn new(device: &Device) -> Result<Workspace> {
                Ok(Workspace { $($($name: Buffer::new(device, 0)?,)*)* })
            }

            /// Grows the buffers that are too small for a frame.
            fn grow(&mut self, $queue: &Queue, $sizes: Sizes, $room: &Capacities) -> Result<()> {
                $($(self.$name.reserve($len as usize)?;)*)*
                Ok(())
            }

            pub fn sizes(&self) -> Vec<(Stage, &'static str, usize)> {
                vec![$($((Stage::$stage, stringify!($name), self.$name.bytes()),)*)*]
            }

            pub fn add_bytes(&self, costs: &mut StageCosts) {
                $($(costs[Stage::$stage as usize].bytes += self.$name.bytes() as u64;)*)*
            }
        }
    };
}

workspace! {
    |queue, sizes, room|
    Transfer {
        counts: u32 = SLOTS,
        layers: Layer = MAX_LAYERS,
        routes: Route = sizes.routes,
        rof_starts: u32 = sizes.rofs + 1,
        reach: RofRange = sizes.rofs,
        layer: u8 = sizes.clusters,
        x: f32 = sizes.clusters,
        y: f32 = sizes.clusters,
        z: f32 = sizes.clusters,
        alpha: f32 = if sizes.has_alpha { sizes.clusters } else { 0 },
        errors: Errors = if sizes.has_errors { sizes.clusters } else { 0 },
        known_vertices: Vertex = sizes.known_vertices,
    }
    Beam {
        beam: Beam = 1,
        beam_votes: u32 = BEAM_BINS,
    }
    Index {
        scratch: u64 = primitives::scan_scratch_len(queue, sizes.bins).max(sort_scratch_len(sizes)),
        grid_of_row: u32 = sizes.clusters,
        grid_starts: u32 = sizes.grids + 1,
        grids: Grid = sizes.grids,
        bin_of_row: u32 = sizes.clusters,
        arrivals: u32 = sizes.clusters,
        bins: u32 = sizes.bins + 1,
        unsorted_keys: u64 = sizes.clusters,
        unsorted_rows: u32 = sizes.clusters,
        ties: u32 = sizes.clusters,
        sorted_keys: u64 = sizes.clusters,
        rows: u32 = sizes.clusters,
        clusters: Cluster = sizes.clusters,
    }
    Lines {
        line_starts: u32 = sizes.rofs + 1,
        lines: Line = most_lines(sizes, room),
    }
    Vertices {
        voters: u32 = most_lines(sizes, room),
        links: u32 = most_lines(sizes, room),
        found_vertices: Vertex = most_lines(sizes, room),
        vertex_starts: u32 = sizes.rofs + 1,
        vertices: Vertex = room[Kind::Vertices],
    }
    Tracklets {
        openings: Tracklet = room[Kind::Openings],
        tracklets: Tracklet = room[Kind::Tracklets],
    }
    Cells {
        cells: Cell = room.cells_before(sizes.levels),
    }
    Roads {
        road_ends: u32 = room[Kind::RoadEnds],
        even_branches: Branch = room[Kind::Branches],
    }
    Following {
        odd_branches: Branch = room[Kind::Branches],
        candidates: Candidate = room[Kind::Candidates],
    }
    Selection {
        claims: u64 = sizes.clusters,
        even_claimants: u32 = room[Kind::Candidates],
        odd_claimants: u32 = room[Kind::Candidates],
        accepted: u64 = room[Kind::Candidates],
    }
    Fit {
        tracks: Track = room[Kind::Tracks],
        track_of_anchor: u32 = sizes.clusters,
        track_order: u32 = room[Kind::Tracks],
        ordered_tracks: Track = room[Kind::Tracks],
    }
}

fn sort_scratch_len(sizes: Sizes) -> usize {
    primitives::sort_scratch_len(sizes.clusters as usize)
}

/// Lines come from samples of the clusters, or from tracks.
fn most_lines(sizes: Sizes, room: &Capacities) -> u32 {
    sizes.sampled_lines.max(room[Kind::Tracks])
}

impl Workspace {
    /// Makes room for a frame.
    pub fn reserve(&mut self, queue: &Queue, sizes: Sizes, room: &Capacities) -> Result<()> {
        let result_bytes = |space: &Workspace| [space.vertices.bytes(), space.ordered_tracks.bytes()];
        let before = result_bytes(self);
        self.grow(queue, sizes, room)?;
        // The downloads reach beyond the results, and should not carry off what the memory held before.
        if result_bytes(self) != before {
            for words in [self.vertices.words(), self.ordered_tracks.words()] {
                let count = (words.capacity() as u64).min(MOST_ITEMS) as u32;
                primitives::fill(queue, &words, Count::Host(count), 0)?;
            }
        }
        Ok(())
    }

    pub fn upload<'host>(
        &self,
        copies: &Copies<'_, 'host>,
        plan: &'host Plan,
        frame: Frame<'host>,
        tables: &'host Tables,
    ) -> Result<()> {
        // The small ones go first: they are not pinned, so the host waits for each of them.
        copies.upload(&plan.layers, &self.layers)?;
        copies.upload(&tables.routes, &self.routes)?;
        copies.upload(&tables.reach, &self.reach)?;
        copies.upload(&tables.beam, &self.beam)?;
        copies.upload(&tables.known_vertices, &self.known_vertices)?;
        copies.upload(frame.errors, &self.errors)?;
        copies.upload(frame.rof_starts, &self.rof_starts)?;
        copies.upload(frame.layer, &self.layer)?;
        copies.upload(frame.x, &self.x)?;
        copies.upload(frame.y, &self.y)?;
        copies.upload(frame.z, &self.z)?;
        copies.upload(frame.alpha, &self.alpha)
    }
}
