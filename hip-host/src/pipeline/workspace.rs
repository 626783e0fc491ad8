//! Every buffer on the device: its stage, how large a frame needs it, and when it is alive.

use super::{
    arenas::{ALWAYS, Lifetime, Need, Phase::*, during, only, share_memory},
    capacities::{Capacities, Kind},
    part::Part,
    sizes::{MOST_ITEMS, Sizes},
};
use crate::{Buffer, Copies, Device, Queue, Result, Tuning, primitives};
use itstrack_core::clustering::{PixelBox, PixelSums, covered_slot};
use itstrack_core::config::SeedConfig;
use itstrack_core::data::{ChipPlacement, ClusterShape, ClusterSource, PackedCluster};
use itstrack_core::data::{
    Cluster, Errors, MAX_LAYERS, Movement, RofRange, Stage, StageCosts, Track, Trail, V0, Vertex,
};
use itstrack_core::detector::{FieldPoint, Layer};
use itstrack_core::finding::{Candidate, Cell, Opening, Spill, Tracklet, branch_quads};
use itstrack_core::index::{Grid, SortItem, is_timed};
use itstrack_core::secondary::{Daughter, DaughterFit, Judged, MOTHERS, Momenta, Pair, Prongs};
use itstrack_core::vertexing::{BEAM_BINS, Beam, Line};
use itstrack_hip_kernels::{Count, clustering::BOX_GROUP, finding::BRANCH_GROUP};
use std::mem::take;

/// Declares the buffers. Each size is an expression in the three names that come first, and so is each lifetime.
macro_rules! workspace {
    (|$tuning:ident, $sizes:ident, $room:ident|
     $($stage:ident { $($name:ident: $T:ty = $len:expr $(, alive $lifetime:expr)?;)* })*) => {
        pub struct Workspace {
            memory: Vec<Buffer<u32>>,
            /// Where the buffers point while they have no memory.
            empty: Buffer<u32>,
            /// The buffers that the last frame had in each piece of that memory, largest first.
            pub arenas: Vec<Vec<Need>>,
            $($(pub $name: Buffer<$T>,)*)*
        }

        impl Workspace {
            pub fn new(device: &Device) -> Result<Workspace> {
                let empty = Buffer::<u32>::new(device, 0)?;
                Ok(Workspace { memory: Vec::new(), arenas: Vec::new(), $($($name: empty.alias(0),)*)* empty })
            }

            /// Takes every buffer out of its memory, which is freed when the result is dropped.
            fn move_out(&mut self) -> Vec<Buffer<u32>> {
                $($(self.$name = self.empty.alias(0);)*)*
                self.arenas.clear();
                take(&mut self.memory)
            }

            fn arenas_for($tuning: Tuning, $sizes: Sizes, $room: &Capacities) -> Vec<Vec<Need>> {
                share_memory(vec![$($(Need {
                    stage: Stage::$stage,
                    name: stringify!($name),
                    lifetime: ALWAYS $(& $lifetime)?,
                    bytes: $len as usize * size_of::<$T>(),
                },)*)*])
            }

            /// Puts each buffer into its arena, whose memory is large enough.
            fn move_in(&mut self) {
                for (arena, memory) in self.arenas.iter().zip(&self.memory) {
                    for need in arena {
                        match need.name {
                            $($(stringify!($name) => self.$name = memory.alias(need.bytes / size_of::<$T>()),)*)*
                            other => unreachable!("{other} is no buffer"),
                        }
                    }
                }
            }
        }
    };
}

workspace! {
    |tuning, sizes, room|
    Transfer {
        counts: u32 = sizes.slots();
        work: u64 = sizes.rofs + 1;
        stops: u32 = sizes.rofs;
        layers: Layer = MAX_LAYERS;
        configs: SeedConfig = sizes.configs;
        rof_starts: u32 = sizes.rofs + 1;
        reach: RofRange = sizes.rofs;
        layer: u8 = sizes.clusters, alive column(sizes, only(Upload));
        x: f32 = sizes.clusters, alive column(sizes, during(Upload, BeamLines));
        y: f32 = sizes.clusters, alive column(sizes, during(Upload, BeamLines));
        z: f32 = sizes.clusters, alive column(sizes, during(Upload, BeamLines));
        alpha: f32 = if sizes.has_alpha { sizes.clusters } else { 0 };
        errors: Errors = if sizes.has_errors { sizes.clusters } else { 0 };
        last_rof: u32 = if sizes.has_last_rof { sizes.clusters } else { 0 }, alive column(sizes, during(Upload, BeamLines));
        dead_areas: u32 = sizes.dead_areas;
        field: FieldPoint = sizes.field;
        movements: Movement = sizes.movements;
        sensors: u32 = if sizes.movements > 0 { sizes.clusters } else { 0 }, alive only(Upload);
        known_vertices: Vertex = sizes.known_vertices;
    }
    Clustering {
        item_starts: u32 = sizes.readout.only(sizes.rofs + 1);
        placements: ChipPlacement = sizes.readout.placements, alive only(Upload);
        mask: u32 = sizes.readout.mask, alive only(Upload);
        covered: u32 = if sizes.readout.has_intervals { covered_slot(sizes.rofs, 0) } else { 0 }, alive only(Upload);
        pixels: u16 = 3 * sizes.readout.pixels(), alive only(Upload);
        compact: PackedCluster = sizes.readout.compact(), alive only(Upload);
        patterns: u32 = sizes.readout.patterns, alive only(Upload);
        shapes: ClusterShape = sizes.readout.shapes, alive only(Upload);
        boxes: PixelBox = sizes.readout.compact(), alive only(Upload);
        box_bounds: PixelBox = sizes.readout.compact().div_ceil(BOX_GROUP), alive only(Upload);
        decoded: PixelSums = sizes.readout.compact(), alive only(Upload);
        item_keys: u64 = sizes.readout.items, alive only(Upload);
        item_parents: u32 = sizes.readout.items, alive only(Upload);
        item_repeats: u32 = sizes.readout.items, alive only(Upload);
        repeat_places: u32 = sizes.readout.repeat_places(), alive only(Upload);
        cluster_numbers: u32 = sizes.readout.only(sizes.readout.items + 1), alive only(Upload);
        cluster_sums: PixelSums = sizes.readout.only(sizes.clusters), alive only(Upload);
        cluster_sources: ClusterSource = sizes.readout.only(sizes.clusters);
    }
    Beam {
        beam: Beam = 1;
        beam_share: u32 = 1;
        beam_votes: u32 = BEAM_BINS;
    }
    Index {
        scratch: u64 = primitives::scan_scratch_len(tuning, sizes.bins.max(sizes.readout.items))
            .max(sort_scratch_len(sizes));
        grid_of_row: u32 = sizes.clusters, alive during(Upload, BeamLines);
        grid_starts: u32 = sizes.grids + 1;
        grids: Grid = sizes.grids;
        bin_of_row: u32 = sizes.clusters, alive during(Bin, Scatter);
        arrivals: u32 = sizes.clusters, alive during(Bin, Scatter);
        bins: u32 = sizes.bins + 1;
        unsorted_clusters: SortItem = sizes.clusters, alive during(Scatter, Sort);
        sorted_clusters: SortItem = sizes.clusters, alive during(Sort, Gather);
        rows: u32 = sizes.clusters, alive during(Gather, Collect);
        clusters: Cluster = sizes.clusters, alive during(Gather, Collect);
    }
    Index {
        follows: u32 = if sizes.is_timed { sizes.rofs } else { 0 };
        neighbours: RofRange = if sizes.is_timed { sizes.rofs } else { 0 };
        spills: Spill = if sizes.is_timed { sizes.rofs } else { 0 };
        repeats: u32 = if sizes.is_timed { sizes.clusters } else { 0 }, alive only(SeedVertices);
        last_rofs: u32 = if sizes.is_timed || sizes.has_last_rof { sizes.clusters } else { 0 },
            alive during(Gather, TrackVertices);
    }
    Lines {
        line_starts: u32 = sizes.rofs + 1;
        lines: Line = most_lines(sizes, room), alive during(BeamLines, SeedVertices) | only(TrackVertices);
    }
    Vertices {
        voters: Line = most_lines(sizes, room), alive only(SeedVertices) | only(TrackVertices);
        links: u32 = most_lines(sizes, room), alive only(SeedVertices) | during(TrackVertices, Collect);
        found_vertices: Vertex = most_lines(sizes, room) / 2, alive only(SeedVertices) | only(TrackVertices);
        vertex_starts: u32 = sizes.rofs + 1;
        vertices: Vertex = room[Kind::Vertices];
    }
    Tracklets {
        openings: Opening = room[Kind::Openings], alive only(Tracklets);
        tracklets: Tracklet = room[Kind::Tracklets], alive during(Tracklets, Cells);
    }
    Cells {
        cells: Cell = room.cells_before(sizes.levels), alive during(Cells, Roads);
    }
    Roads {
        road_ends: u32 = room[Kind::RoadEnds], alive during(Cells, Roads);
        even_branches: u32 = branch_words(sizes, room[Kind::Branches]), alive during(Roads, Following);
    }
    Following {
        odd_branches: u32 = branch_words(sizes, room[Kind::Branches]), alive only(Following);
        // Where a pass searches in slices, its candidates outlast the tracklets of the later ones.
        candidates: Candidate = room[Kind::Candidates],
            alive during(if sizes.slices > 1 { Tracklets } else { Roads }, Selection);
    }
    Selection {
        claims: u64 = sizes.clusters, alive only(Selection);
        even_claimants: u32 = room[Kind::Candidates], alive only(Selection);
        odd_claimants: u32 = room[Kind::Candidates], alive only(Selection);
        accepted: u64 = room[Kind::Candidates], alive only(Selection);
    }
    Fit {
        tracks: Track = room[Kind::Tracks], alive during(TrackVertices, Collect);
        track_of_anchor: u32 = sizes.clusters, alive during(Tracklets, TrackVertices);
        track_order: u32 = room[Kind::Tracks], alive during(TrackVertices, Collect);
        kept_tracks: Track = if sizes.has_v0s { room[Kind::Tracks] } else { 0 }, alive only(Collect);
        sources: Candidate = room[Kind::Tracks], alive during(Tracklets, Collect);
        anchors: u32 = room[Kind::Tracks], alive during(Tracklets, TrackVertices);
        trails: Trail = if sizes.has_trails { room[Kind::Tracks] } else { 0 }, alive during(TrackVertices, Collect);
        overlap_claims: u64 = if sizes.has_trails { sizes.clusters } else { 0 }, alive only(TrackVertices);
        kept_trails: Trail = if sizes.has_trails && sizes.has_v0s { room[Kind::Tracks] } else { 0 }, alive only(Collect);
    }
    V0s {
        daughters: Daughter = most_daughters(sizes, room), alive only(V0s);
        negative_marks: u32 = most_daughters(sizes, room), alive only(V0s);
        momenta: Momenta = most_daughters(sizes, room), alive only(V0s);
        negatives: u32 = most_daughters(sizes, room), alive only(V0s);
        daughter_claims: u64 = most_daughters(sizes, room), alive only(V0s);
        kept_before: u32 = most_daughters(sizes, room), alive during(V0s, Collect);
        track_scratch: u64 = primitives::scan_scratch_len(tuning, most_daughters(sizes, room)), alive only(V0s);
        pairs: Pair = if sizes.has_v0s { room[Kind::Pairs] } else { 0 }, alive only(V0s);
        daughter_fits: DaughterFit = 2 * most_trials(sizes, room), alive only(V0s);
        prongs: Prongs = most_trials(sizes, room), alive only(V0s);
        judged_pairs: Judged = most_trials(sizes, room), alive only(V0s);
        found_v0s: V0 = if sizes.has_v0s { room[Kind::V0s] } else { 0 }, alive only(V0s);
        v0s: V0 = if sizes.has_v0s { room[Kind::V0s] } else { 0 }, alive during(V0s, Collect);
    }
}

/// The pairs, each under each mother.
fn most_trials(sizes: Sizes, room: &Capacities) -> usize {
    if sizes.has_v0s { MOTHERS as usize * room[Kind::Pairs] as usize } else { 0 }
}

/// With one more, for the end of a scan.
fn most_daughters(sizes: Sizes, room: &Capacities) -> u32 {
    if sizes.has_v0s { room[Kind::Tracks] + 1 } else { 0 }
}

/// The lifetime of a column. One that is made on the device has to last until it is downloaded.
fn column(sizes: Sizes, uploaded: Lifetime) -> Lifetime {
    if sizes.readout.items > 0 { ALWAYS } else { uploaded }
}

/// The words that hold so many branches.
pub fn branch_words(sizes: Sizes, branches: u32) -> usize {
    4 * branch_quads(sizes.layers) as usize * branches.next_multiple_of(BRANCH_GROUP) as usize
}

fn sort_scratch_len(sizes: Sizes) -> usize {
    primitives::sort_scratch_len(sizes.clusters as usize)
}

/// Lines come from samples of the clusters, or from tracks.
fn most_lines(sizes: Sizes, room: &Capacities) -> u32 {
    sizes.sampled_lines.max(room[Kind::Tracks])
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
    /// The memory that a frame takes.
    pub fn bytes_for(queue: &Queue, sizes: Sizes, room: &Capacities) -> u64 {
        Workspace::arenas_for(queue.tuning(), sizes, room).iter().map(|arena| footprint(arena[0].bytes)).sum()
    }

    /// The memory that it holds.
    pub fn bytes(&self) -> u64 {
        self.memory.iter().map(|memory| footprint(memory.bytes())).sum()
    }

    /// Whether it has room for a frame already.
    pub fn holds(&self, queue: &Queue, sizes: Sizes, room: &Capacities) -> bool {
        self.has_room_for(&Workspace::arenas_for(queue.tuning(), sizes, room))
    }

    fn has_room_for(&self, arenas: &[Vec<Need>]) -> bool {
        let fits = |(arena, memory): (&Vec<Need>, &Buffer<u32>)| arena[0].bytes <= memory.bytes();
        arenas.len() <= self.memory.len() && arenas.iter().zip(&self.memory).all(fits)
    }

    /// Makes room for a frame that takes no more than `limit` bytes, and tells whether any memory has moved.
    pub fn reserve(&mut self, queue: &Queue, sizes: Sizes, room: &Capacities, limit: u64) -> Result<bool> {
        let arenas = Workspace::arenas_for(queue.tuning(), sizes, room);
        let held = |place: usize| self.memory.get(place).map_or(0, Buffer::bytes);
        let wanted = |place: usize| arenas.get(place).map_or(0, |arena| arena[0].bytes);
        let places = 0..arenas.len().max(self.memory.len());
        if places.map(|place| footprint(wanted(place).max(held(place)))).sum::<u64>() > limit {
            self.move_out();
        }
        let grows = !self.has_room_for(&arenas);
        if grows {
            let mut old = self.move_out().into_iter();
            for arena in &arenas {
                // The old memory goes first, so that the two need not fit together.
                let kept = old.next().filter(|memory| memory.bytes() >= arena[0].bytes);
                self.memory.push(
                    kept.map_or_else(|| cleared(queue, arena[0].bytes.div_ceil(size_of::<u32>())), Ok)?,
                );
            }
        }
        self.arenas = arenas;
        self.move_in();
        Ok(grows)
    }

    /// Charges each arena to the stage of its largest buffer, so that the stages add up to what is held.
    pub fn add_bytes(&self, costs: &mut StageCosts) {
        for (arena, memory) in self.arenas.iter().zip(&self.memory) {
            costs[arena[0].stage as usize].bytes += memory.bytes() as u64;
        }
    }

    pub fn upload<'host>(&self, copies: &Copies<'_, 'host>, part: &'host Part) -> Result<()> {
        // The small ones go first: they are not pinned, so the host waits for each of them.
        copies.upload(&part.plan.layers, &self.layers)?;
        copies.upload(&part.configs, &self.configs)?;
        copies.upload(&part.reach, &self.reach)?;
        if is_timed(part.plan.setup) {
            copies.upload(&part.reach, &self.neighbours)?;
            copies.upload(&part.follows, &self.follows)?;
        }
        copies.upload(part.frame.dead_areas, &self.dead_areas)?;
        copies.upload(bytemuck::cast_slice(part.frame.field), &self.field)?;
        copies.upload(part.column(part.frame.last_rof), &self.last_rof)?;
        copies.upload(&part.stops, &self.stops)?;
        copies.upload(&part.beam, &self.beam)?;
        if part.plan.beam.is_none() {
            copies.upload(&part.beam_share, &self.beam_share)?;
        }
        copies.upload(&part.known_vertices, &self.known_vertices)?;
        copies.upload(part.column(part.frame.errors), &self.errors)?;
        copies.upload(&part.rof_starts, &self.rof_starts)?;
        if !part.frame.movements.is_empty() {
            copies.upload(part.frame.movements, &self.movements)?;
            copies.upload(part.column(part.frame.sensors), &self.sensors)?;
        }
        self.upload_readout(copies, part)?;
        copies.upload(part.column(part.frame.layer), &self.layer)?;
        copies.upload(part.column(part.frame.x), &self.x)?;
        copies.upload(part.column(part.frame.y), &self.y)?;
        copies.upload(part.column(part.frame.z), &self.z)?;
        copies.upload(part.column(part.frame.alpha), &self.alpha)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_two_buffers_that_share_memory_are_alive_together() {
        for (clusters, slices) in [(100, 1), (100_000, 1), (3_000_000, 1), (100_000, 8)] {
            let sizes = Sizes { clusters, bins: clusters, rofs: 10, levels: 2, slices, ..Sizes::default() };
            let room = Capacities::guessing().for_frame(sizes);
            let arenas = Workspace::arenas_for(Tuning::of_architecture("gfx906"), sizes, &room);
            assert!(arenas.iter().any(|arena| arena.len() > 3), "nothing is shared");
            for arena in arenas {
                let phases = arena.iter().fold(0, |all, need| all | need.lifetime);
                let sum: u32 = arena.iter().map(|need| need.lifetime.count_ones()).sum();
                assert_eq!(phases.count_ones(), sum, "{arena:?}");
                assert!(arena.iter().all(|need| need.bytes <= arena[0].bytes), "{arena:?}");
            }
        }
    }
}
