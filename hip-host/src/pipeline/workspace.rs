//! Every buffer on the device: its stage, how large a frame needs it, and which memory it shares.
//!
//! Buffers that are never alive together have one home. A line of the table is a moment of the chain:
//!
//! ```text
//! home       A               B              C           D       E                F               G
//! index      sorted_keys     unsorted_keys  x           y       z                grid_of_row     unsorted_rows
//! beam                       lines          x           y       z                grid_of_row
//! vertices   found_vertices  lines          links       tracks  track_of_anchor  voters          track_order
//! tracklets  openings                       tracklets   :       :
//! cells                      cells          tracklets   :       :                road_ends
//! roads      even_branches   cells          candidates  :       :                road_ends
//! following  even_branches   odd_branches   candidates  :       :
//! selection  claims          accepted       candidates  :       :                even_claimants  odd_claimants
//! the end    ordered_tracks                 links       :                                        track_order
//! ```
//!
//! Where a pass searches in slices, its candidates outlive the tracklets and have a home of their own.

use super::{
    capacities::{Capacities, Kind},
    part::Part,
    sizes::{MOST_ITEMS, Sizes},
};
use crate::{Buffer, Copies, Device, Queue, Result, primitives};
use itstrack_core::{
    beam::{BEAM_BINS, Beam},
    branch::Branch,
    cells::Cell,
    frame::{Stage, StageCosts},
    index::{Cluster, Grid},
    lines::Line,
    results::{Track, Vertex},
    scene::RofRange,
    selection::Candidate,
    setup::{Errors, Layer, MAX_LAYERS, Route},
    tracklets::Tracklet,
};
use itstrack_hip_kernels::{Count, tracks::BRANCH_GROUP};
use std::{cmp::Reverse, collections::BTreeMap, mem::take};

/// What a frame asks of one buffer.
#[derive(Clone, Copy, Debug)]
pub struct Need {
    /// The stage that fills it.
    pub stage: Stage,
    /// Its name.
    pub name: &'static str,
    /// Buffers of one home share their memory.
    pub home: &'static str,
    /// Its size.
    pub bytes: usize,
}

type Homes = BTreeMap<&'static str, Buffer<u32>>;

/// Declares the buffers. Each size is an expression in the three names that come first.
/// A buffer's home has its own name, unless another is given after `in`.
macro_rules! workspace {
    (|$queue:ident, $sizes:ident, $room:ident|
     $($stage:ident { $($name:ident $(in $home:ident)?: $T:ty = $len:expr,)* })*) => {
        pub struct Workspace {
            homes: Homes,
            /// Those of the last frame, by home and largest first.
            pub needs: Vec<Need>,
            $($(pub $name: Buffer<$T>,)*)*
        }

        impl Workspace {
            pub fn new(device: &Device) -> Result<Workspace> {
                let empty = Buffer::<u32>::new(device, 0)?;
                Ok(Workspace { homes: Homes::new(), needs: Vec::new(), $($($name: empty.alias(0),)*)* })
            }

            fn all_needs($queue: &Queue, $sizes: Sizes, $room: &Capacities) -> Vec<Need> {
                vec![$($(Need {
                    stage: Stage::$stage,
                    name: stringify!($name),
                    home: workspace!(@first $($home)? $name),
                    bytes: $len as usize * size_of::<$T>(),
                },)*)*]
            }

            /// Puts each buffer into its home, which is large enough.
            fn move_in(&mut self, $queue: &Queue, $sizes: Sizes, $room: &Capacities) {
                $($(self.$name = self.homes[workspace!(@first $($home)? $name)].alias($len as usize);)*)*
            }
        }
    };
    (@first $first:ident $($other:ident)?) => { stringify!($first) };
}

workspace! {
    |queue, sizes, room|
    Transfer {
        counts: u32 = sizes.slots(),
        work: u64 = sizes.rofs + 1,
        stops: u32 = sizes.rofs,
        layers: Layer = MAX_LAYERS,
        routes: Route = sizes.routes,
        rof_starts: u32 = sizes.rofs + 1,
        reach: RofRange = sizes.rofs,
        layer in ties: u8 = sizes.clusters,
        x in C: f32 = sizes.clusters,
        y in D: f32 = sizes.clusters,
        z in E: f32 = sizes.clusters,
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
        grid_of_row in F: u32 = sizes.clusters,
        grid_starts: u32 = sizes.grids + 1,
        grids: Grid = sizes.grids,
        bin_of_row in rows: u32 = sizes.clusters,
        arrivals in clusters: u32 = sizes.clusters,
        bins: u32 = sizes.bins + 1,
        unsorted_keys in B: u64 = sizes.clusters,
        unsorted_rows in G: u32 = sizes.clusters,
        ties: u32 = sizes.clusters,
        sorted_keys in A: u64 = sizes.clusters,
        rows: u32 = sizes.clusters,
        clusters: Cluster = sizes.clusters,
    }
    Lines {
        line_starts: u32 = sizes.rofs + 1,
        lines in B: Line = most_lines(sizes, room),
    }
    Vertices {
        voters in F: Line = most_lines(sizes, room),
        links in C: u32 = most_lines(sizes, room),
        found_vertices in A: Vertex = most_lines(sizes, room),
        vertex_starts: u32 = sizes.rofs + 1,
        vertices: Vertex = room[Kind::Vertices],
    }
    Tracklets {
        openings in A: Tracklet = room[Kind::Openings],
        tracklets in C: Tracklet = room[Kind::Tracklets],
    }
    Cells {
        cells in B: Cell = room.cells_before(sizes.levels),
    }
    Roads {
        road_ends in F: u32 = room[Kind::RoadEnds],
        even_branches in A: Branch = room[Kind::Branches].next_multiple_of(BRANCH_GROUP),
    }
    Following {
        odd_branches in B: Branch = room[Kind::Branches].next_multiple_of(BRANCH_GROUP),
        candidates in C: Candidate = if sizes.slices > 1 { 0 } else { room[Kind::Candidates] },
        sliced_candidates: Candidate = if sizes.slices > 1 { room[Kind::Candidates] } else { 0 },
    }
    Selection {
        claims in A: u64 = sizes.clusters,
        even_claimants in F: u32 = room[Kind::Candidates],
        odd_claimants in G: u32 = room[Kind::Candidates],
        accepted in B: u64 = room[Kind::Candidates],
    }
    Fit {
        tracks in D: Track = room[Kind::Tracks],
        track_of_anchor in E: u32 = sizes.clusters,
        track_order in G: u32 = room[Kind::Tracks],
        ordered_tracks in A: Track = room[Kind::Tracks],
    }
}

fn sort_scratch_len(sizes: Sizes) -> usize {
    primitives::sort_scratch_len(sizes.clusters as usize)
}

/// Lines come from samples of the clusters, or from tracks.
fn most_lines(sizes: Sizes, room: &Capacities) -> u32 {
    sizes.sampled_lines.max(room[Kind::Tracks])
}

fn largest_in_homes(sorted: &[Need]) -> impl Iterator<Item = &Need> {
    sorted.chunk_by(|a, b| a.home == b.home).map(|home| &home[0])
}

fn is_short(homes: &Homes, need: &Need) -> bool {
    homes.get(need.home).is_none_or(|home| home.bytes() < need.bytes)
}

/// What a buffer takes of a device's memory. Drivers hand out large ones in whole pages of 2 MiB.
fn footprint(bytes: usize) -> u64 {
    bytes.next_multiple_of(if bytes > 1 << 20 { 2 << 20 } else { 512 }) as u64
}

/// The downloads reach beyond the results, and should not carry off what the memory held before.
fn cleared(queue: &Queue, words: usize) -> Result<Buffer<u32>> {
    let buffer = Buffer::new(queue.device(), words)?;
    primitives::fill(queue, &buffer, Count::Host((words as u64).min(MOST_ITEMS) as u32), 0)?;
    Ok(buffer)
}

impl Workspace {
    fn sorted_needs(queue: &Queue, sizes: Sizes, room: &Capacities) -> Vec<Need> {
        let mut needs = Workspace::all_needs(queue, sizes, room);
        needs.sort_by_key(|need| (need.home, Reverse(need.bytes)));
        needs
    }

    /// The memory that a frame takes.
    pub fn bytes_for(queue: &Queue, sizes: Sizes, room: &Capacities) -> u64 {
        largest_in_homes(&Workspace::sorted_needs(queue, sizes, room)).map(|need| footprint(need.bytes)).sum()
    }

    /// The memory that it holds.
    pub fn bytes(&self) -> u64 {
        self.homes.values().map(|home| footprint(home.bytes())).sum()
    }

    /// Whether it has room for a frame already.
    pub fn holds(&self, queue: &Queue, sizes: Sizes, room: &Capacities) -> bool {
        !Workspace::all_needs(queue, sizes, room).iter().any(|need| is_short(&self.homes, need))
    }

    /// Makes room for a frame that takes no more than `limit` bytes, and tells whether any buffer has moved.
    pub fn reserve(&mut self, queue: &Queue, sizes: Sizes, room: &Capacities, limit: u64) -> Result<bool> {
        let needs = Workspace::sorted_needs(queue, sizes, room);
        let held = |need: &Need| self.homes.get(need.home).map_or(0, Buffer::bytes);
        if largest_in_homes(&needs).map(|need| footprint(need.bytes.max(held(need)))).sum::<u64>() > limit {
            *self = Workspace::new(queue.device())?;
        }
        let grows = needs.iter().any(|need| is_short(&self.homes, need));
        if grows {
            // The old memory goes first, so that the two need not fit together.
            let mut homes = take(&mut self.homes);
            *self = Workspace::new(queue.device())?;
            for need in largest_in_homes(&needs) {
                if is_short(&homes, need) {
                    homes.remove(need.home);
                    homes.insert(need.home, cleared(queue, need.bytes.div_ceil(size_of::<u32>()))?);
                }
            }
            self.homes = homes;
        }
        self.needs = needs;
        self.move_in(queue, sizes, room);
        Ok(grows)
    }

    /// Charges each home to the stage of its largest buffer, so that the stages add up to what is held.
    pub fn add_bytes(&self, costs: &mut StageCosts) {
        for need in largest_in_homes(&self.needs) {
            costs[need.stage as usize].bytes += self.homes[need.home].bytes() as u64;
        }
    }

    pub fn upload<'host>(&self, copies: &Copies<'_, 'host>, part: &'host Part) -> Result<()> {
        // The small ones go first: they are not pinned, so the host waits for each of them.
        copies.upload(&part.plan.layers, &self.layers)?;
        copies.upload(&part.routes, &self.routes)?;
        copies.upload(&part.reach, &self.reach)?;
        copies.upload(&part.stops, &self.stops)?;
        copies.upload(&part.beam, &self.beam)?;
        copies.upload(&part.known_vertices, &self.known_vertices)?;
        copies.upload(part.column(part.frame.errors), &self.errors)?;
        copies.upload(&part.rof_starts, &self.rof_starts)?;
        copies.upload(part.column(part.frame.layer), &self.layer)?;
        copies.upload(part.column(part.frame.x), &self.x)?;
        copies.upload(part.column(part.frame.y), &self.y)?;
        copies.upload(part.column(part.frame.z), &self.z)?;
        copies.upload(part.column(part.frame.alpha), &self.alpha)
    }
}
