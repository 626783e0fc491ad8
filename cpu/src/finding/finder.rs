//! One thread's way from a seeding's outermost clusters to candidates, depth first and in bounded memory.

use super::cells::{CellSearch, find_cells};
use super::extension::extend_chains;
use super::openings::Openings;
use super::tracklets::find_tracklets;
use crate::finding::following::{Follower, MOST_PARENTS};
use crate::finding::roads::RoadFitter;
use crate::index::search::{Find, FindBuffer, MOST_FINDS, SearchContext};
use crate::vertexing::vertices::Vertices;
use itstrack_core::config::is_plain_barrel;
use itstrack_core::data::{MAX_BRANCHES, MAX_HITS, PassCounts, Stage};
use itstrack_core::finding::{Branch, Candidate, Cell, Doublet, Tracklet, origin_cell};
use itstrack_core::observer::StageOutput;

/// One thread's buffers, which are kept from one piece of work to the next.
#[derive(Default)]
pub struct Finder {
    openings: Openings,
    slots: FindBuffer,
    tracklets: Vec<Tracklet>,
    /// For each level of cells.
    levels: Vec<Level>,
    /// The cells on the way down to those at hand.
    cells: Vec<Cell>,
    ends: Ends,
}

/// The finds of one search, and the tracklets that the next starts from.
#[derive(Default)]
struct Level {
    search: CellSearch,
    tracklets: Vec<Tracklet>,
}

/// The buffers from roads on.
#[derive(Default)]
struct Ends {
    road_fitter: RoadFitter,
    follower: Follower,
    roads: Vec<Branch>,
}

/// Where the items of a piece of work go.
pub struct Sinks<'a> {
    pub show: &'a dyn Fn(StageOutput),
    pub offer: &'a dyn Fn(&[Candidate]),
    pub counts: &'a mut PassCounts,
}

/// One seeding, as it is walked.
struct Walk<'a, 'sinks> {
    context: SearchContext<'a>,
    config: u32,
    last_level: u32,
    ends: &'a mut Ends,
    sinks: Sinks<'sinks>,
}

impl Finder {
    /// The most that it holds, for a detector of this many layers.
    pub fn bytes(layers: usize) -> usize {
        let find = size_of::<Find>() + size_of::<Tracklet>() + size_of::<Doublet>() + size_of::<Cell>();
        let level = MOST_FINDS * find + MOST_PARENTS * MAX_BRANCHES * size_of::<Branch>();
        Openings::BYTES + layers.min(MAX_HITS) * level
    }

    /// Offers the candidates of `config` that start from `clusters`.
    pub fn search(
        &mut self,
        context: SearchContext,
        vertices: &Vertices,
        config: u32,
        clusters: &[u32],
        sinks: Sinks,
    ) {
        let Self { openings, slots, tracklets, levels, cells, ends } = self;
        let last_level = context.view.configs[config as usize].length - 2;
        while levels.len() < last_level as usize {
            levels.push(Level { tracklets: Vec::with_capacity(MOST_FINDS), ..Level::default() });
        }
        cells.reserve_exact((last_level as usize + 1) * MOST_FINDS);
        let mut walk = Walk { context, config, last_level, ends, sinks };
        openings.open(context, vertices, config, clusters, &mut |openings| {
            let mut go_on = |found: &[Tracklet]| walk.after_tracklets(found, levels, cells);
            find_tracklets(context, openings, slots, tracklets, &mut go_on);
        });
    }
}

impl Walk<'_, '_> {
    fn after_tracklets(&mut self, tracklets: &[Tracklet], levels: &mut [Level], cells: &mut Vec<Cell>) {
        self.context.watch.holds(Stage::Tracklets, tracklets);
        (self.sinks.show)(StageOutput::Tracklets(tracklets));
        self.sinks.counts.tracklets += tracklets.len() as u64;
        if self.last_level > 0 {
            return self.grow(1, tracklets, levels, cells);
        }
        cells.extend(tracklets.iter().map(|tracklet| origin_cell(*tracklet)));
        self.note(0, cells);
        self.end_roads(cells, 0);
        cells.clear();
    }

    /// Continues `tracklets` with cells of `level`, and those to the end.
    fn grow(&mut self, level: u32, tracklets: &[Tracklet], levels: &mut [Level], cells: &mut Vec<Cell>) {
        let context = self.context;
        let (Level { search, tracklets: inner }, deeper) =
            levels.split_first_mut().expect("each has its buffers");
        let mut go_on = |cells: &mut Vec<Cell>, first: usize| {
            self.note(level, &cells[first..]);
            if level == self.last_level {
                return self.end_roads(cells, first);
            }
            inner.clear();
            inner.extend(cells[first..].iter().map(|cell| cell.tracklet));
            self.grow(level + 1, inner, deeper, cells);
        };
        context
            .watch
            .during(stage_of(level), || find_cells(context, level, tracklets, search, cells, &mut go_on));
    }

    fn note(&mut self, level: u32, cells: &[Cell]) {
        self.context.watch.holds(stage_of(level), cells);
        (self.sinks.show)(StageOutput::Cells(cells));
        let PassCounts { cells: first, neighbours: later, .. } = self.sinks.counts;
        *(if level > 1 { later } else { first }) += cells.len() as u64;
    }

    /// Fits and follows the roads that end in the cells from `first` on.
    fn end_roads(&mut self, cells: &[Cell], first: usize) {
        let (context, Ends { road_fitter, follower, roads }) = (self.context, &mut *self.ends);
        for ends in cells[first..].chunks(MOST_PARENTS) {
            if !is_plain_barrel(context.view.setup) {
                let Sinks { offer, counts, .. } = &mut self.sinks;
                context
                    .watch
                    .during(Stage::Following, || counts.roads += extend_chains(context, cells, ends, *offer));
                continue;
            }
            roads.clear();
            context.watch.during(Stage::Roads, || road_fitter.fit(context, self.config, cells, ends, roads));
            context.watch.holds(Stage::Roads, roads);
            (self.sinks.show)(StageOutput::Roads(roads));
            self.sinks.counts.roads += roads.len() as u64;
            context.watch.during(Stage::Following, || follower.follow(context, roads, self.sinks.offer));
        }
    }
}

fn stage_of(level: u32) -> Stage {
    if level > 1 { Stage::Neighbours } else { Stage::Cells }
}
