//! Every buffer on the device: its stage, how large a frame needs it, and when it is alive.

use super::{
    arenas::{ALWAYS, Lifetime, Need, Phase, Phase::*, during, only, with_passes},
    capacities::{Capacities, Kind, Passes},
    part::Part,
    sizes::Sizes,
};
use crate::{Buffer, Copies, Result, Tuning, primitives};
use itstrack_core::clustering::{PixelBox, PixelSums, covered_slot};
use itstrack_core::config::SeedConfig;
use itstrack_core::data::{ChipPlacement, ClusterShape, ClusterSource, PackedCluster};
use itstrack_core::data::{Cluster, Errors, MAX_LAYERS, Movement, RofRange, Stage, Track, Trail, V0, Vertex};
use itstrack_core::detector::{FieldPoint, Layer};
use itstrack_core::finding::{Candidate, Cell, Opening, Spill, Tracklet, branch_quads};
use itstrack_core::index::{Grid, SortItem, is_timed};
use itstrack_core::secondary::{Daughter, DaughterFit, Judged, MOTHERS, Momenta, Pair, Prongs};
use itstrack_core::vertexing::{BEAM_BINS, Beam, Line};
use itstrack_hip_kernels::{clustering::BOX_GROUP, finding::BRANCH_GROUP};

/// Declares a set of buffers. Each size is an expression in the four names that come first, and so is each lifetime.
macro_rules! buffers {
    ($(#[$doc:meta])* $set:ident: |$tuning:ident, $sizes:ident, $room:ident, $passes:ident|
     $($stage:ident { $($name:ident: $T:ty = $len:expr $(, alive $lifetime:expr)?;)* })*) => {
        $(#[$doc])*
        pub struct $set {
            $($(pub $name: Buffer<$T>,)*)*
        }

        impl $set {
            /// They all point to `nothing`.
            pub fn empty(nothing: &Buffer<u32>) -> $set {
                $set { $($($name: nothing.alias(0, 0),)*)* }
            }

            /// What a frame asks of them, if they serve only some passes or all.
            pub fn needs($tuning: Tuning, $sizes: Sizes, $room: &Capacities, passes: Option<Passes>) -> Vec<Need> {
                let $passes = passes.unwrap_or(Passes::First);
                vec![$($(Need {
                    stage: Stage::$stage,
                    name: stringify!($name),
                    passes,
                    lifetime: passes.map_or(ALWAYS, with_passes) $(& $lifetime)?,
                    bytes: $len as usize * size_of::<$T>(),
                    offset: 0,
                },)*)*]
            }

            /// Puts one of them into the `memory` of its arena.
            pub fn place(&mut self, need: &Need, memory: &Buffer<u32>) {
                match need.name {
                    $($(stringify!($name) => self.$name = memory.alias(need.offset, need.bytes / size_of::<$T>()),)*)*
                    other => unreachable!("{other} is no buffer"),
                }
            }
        }
    };
}

buffers! {
    /// The lists of a pass's search. The first pass has its own.
    SearchLists: |_tuning, sizes, room, passes|
    Tracklets {
        openings: Opening = room[Kind::Openings(passes)], alive only(Tracklets);
        tracklets: Tracklet = room[Kind::Tracklets(passes)], alive during(Tracklets, Cells);
    }
    Cells {
        cells: Cell = room.cells_before(passes, sizes.levels), alive during(Cells, Roads);
    }
    Roads {
        road_ends: u32 = room[Kind::RoadEnds(passes)], alive during(Cells, Roads);
        even_branches: u32 = branch_words(sizes, room[Kind::Branches(passes)]), alive during(Roads, Following);
    }
    Following {
        odd_branches: u32 = branch_words(sizes, room[Kind::Branches(passes)]), alive only(Following);
        // Where a pass searches in slices, its candidates outlast the tracklets of the later ones.
        candidates: Candidate = room[Kind::Candidates(passes)],
            alive during(if sizes.slices > 1 { Tracklets } else { Roads }, Selection);
    }
}

buffers! {
    /// All other buffers.
    Workspace: |tuning, sizes, room, _passes|
    Transfer {
        counts: u32 = sizes.slots();
        work: u64 = sizes.rofs + 1;
        stops: u32 = sizes.rofs;
        layers: Layer = MAX_LAYERS;
        configs: SeedConfig = sizes.configs;
        rof_starts: u32 = sizes.rofs + 1;
        reach: RofRange = sizes.rofs;
        layer: u8 = sizes.clusters, alive column(sizes, only(Upload));
        x: f32 = sizes.clusters, alive column(sizes, until_indexed(sizes, Scatter));
        y: f32 = sizes.clusters, alive column(sizes, until_indexed(sizes, Scatter));
        z: f32 = sizes.clusters, alive column(sizes, until_indexed(sizes, Scatter));
        alpha: f32 = if sizes.has_alpha { sizes.clusters } else { 0 };
        errors: Errors = if sizes.has_errors { sizes.clusters } else { 0 };
        last_rof: u32 = if sizes.has_last_rof { sizes.clusters } else { 0 }, alive column(sizes, until_indexed(sizes, Gather));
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
        grid_of_row: u32 = sizes.clusters, alive until_indexed(sizes, Gather);
        grid_starts: u32 = sizes.grids + 1;
        grids: Grid = sizes.grids;
        bin_of_row: u32 = sizes.clusters, alive during(Bin, Scatter);
        arrivals: u32 = sizes.clusters, alive during(Bin, Scatter);
        bins: u32 = sizes.bins + 1;
        unsorted_clusters: SortItem = sizes.clusters, alive during(Scatter, Sort);
        sorted_clusters: SortItem = sizes.clusters, alive during(Sort, Gather);
        rows: u32 = sizes.clusters, alive during(Gather, last_fit(sizes));
        clusters: Cluster = sizes.clusters, alive during(Gather, last_fit(sizes));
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
        lines: Line = sizes.sampled_lines, alive during(BeamLines, SeedVertices);
    }
    Vertices {
        voters: Line = sizes.sampled_lines, alive only(SeedVertices);
        found_vertices: Vertex = sizes.sampled_lines / 2, alive only(SeedVertices);
        // These take the clusters' memory, as a rule.
        track_lines: Line = room[Kind::Tracks], alive only(TrackVertices);
        track_voters: Line = room[Kind::Tracks], alive only(TrackVertices);
        track_vertices: Vertex = room[Kind::Tracks] / 2, alive only(TrackVertices);
        links: u32 = sizes.sampled_lines.max(room[Kind::Tracks]), alive only(SeedVertices) | during(TrackVertices, Collect);
        vertex_starts: u32 = sizes.rofs + 1;
        vertices: Vertex = room[Kind::Vertices];
    }
    Selection {
        claims: u64 = sizes.clusters, alive only(Selection);
        even_claimants: u32 = room.most_candidates(), alive only(Selection);
        odd_claimants: u32 = room.most_candidates(), alive only(Selection);
        accepted: u64 = room.most_candidates(), alive only(Selection);
    }
    Fit {
        tracks: Track = room[Kind::Tracks], alive during(Fit, Collect);
        track_of_anchor: u32 = sizes.clusters, alive only(Order);
        track_order: u32 = room[Kind::Tracks], alive during(Order, Collect);
        kept_tracks: Track = if sizes.has_v0s { room[Kind::Tracks] } else { 0 }, alive only(Collect);
        sources: Candidate = room[Kind::Tracks], alive during(Tracklets, Collect);
        anchors: u32 = room[Kind::Tracks], alive during(Tracklets, TrackVertices);
        trails: Trail = if sizes.has_trails { room[Kind::Tracks] } else { 0 }, alive during(Fit, Collect);
        overlap_claims: u64 = if sizes.has_trails { sizes.clusters } else { 0 }, alive only(Fit);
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

/// The lifetime of what the index reads up to its `last` phase. To find the beam, it is made twice.
fn until_indexed(sizes: Sizes, last: Phase) -> Lifetime {
    during(Upload, if sizes.finds_beam { BeamLines } else { last })
}

/// The phase up to which the clusters are needed.
fn last_fit(sizes: Sizes) -> Phase {
    if sizes.has_v0s || sizes.refreshes_vertices { Collect } else { Fit }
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

impl Workspace {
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
