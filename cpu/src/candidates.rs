//! The stages from tracklets to following, shared out between threads in pieces.

use crate::automaton::Automaton;
use crate::batch::Job;
use crate::following::Follower;
use crate::index::Index;
use crate::roads::RoadFitter;
use crate::vertices::Vertices;
use itstrack_core::branch::Branch;
use itstrack_core::cells::{Cell, origin_cell};
use itstrack_core::frame::{PassCounts, Stage};
use itstrack_core::index::is_used;
use itstrack_core::scene::{Scene, grid_of};
use itstrack_core::selection::Candidate;
use itstrack_core::setup::MAX_LAYERS;
use itstrack_core::tracklets::Tracklet;
use itstrack_core::witness::Made;
use rayon::prelude::*;
use std::cell::RefCell;

/// The outermost clusters in one piece of work: few enough that its buffers stay in the cache.
const PIECE: usize = 512;

/// One thread's buffers.
#[derive(Default)]
struct Finder {
    automaton: Automaton,
    road_fitter: RoadFitter,
    follower: Follower,
    tracklets: Vec<Tracklet>,
    cells: Vec<Cell>,
    branches: Vec<Branch>,
}

thread_local! {
    static FINDER: RefCell<Box<Finder>> = RefCell::default();
}

/// Candidates, and what was made on the way to them.
#[derive(Default)]
struct Found {
    candidates: Vec<Candidate>,
    counts: PassCounts,
}

pub fn add_counts(total: &mut PassCounts, more: PassCounts) {
    total.tracklets += more.tracklets;
    total.cells += more.cells;
    total.neighbours += more.neighbours;
    total.roads += more.roads;
    total.candidates += more.candidates;
    total.tracks += more.tracks;
}

/// The candidates of a pass, in no particular order.
pub fn find_candidates(
    job: Job,
    index: &Index,
    vertices: &Vertices,
    pass: u32,
    counts: &mut PassCounts,
) -> Vec<Candidate> {
    let scene = index.scene(job, &vertices.all);
    let routes = || (0..).zip(job.routes).filter(|(_, route)| route.pass == pass);
    let mut unused: [Option<Vec<u32>>; MAX_LAYERS] = Default::default();
    for (_, route) in routes() {
        unused[route.layers[0] as usize].get_or_insert_with(|| unused_clusters(scene, route.layers[0]));
    }
    let pieces: Vec<(u32, &[u32])> = routes()
        .flat_map(|(number, route)| {
            let clusters = unused[route.layers[0] as usize].as_deref().unwrap_or_default();
            clusters.chunks(PIECE).map(move |piece| (number, piece))
        })
        .collect();
    let search = |mut found: Found, (route, clusters)| {
        FINDER.with_borrow_mut(|finder| finder.search(job, index, vertices, route, clusters, &mut found));
        found
    };
    let parts: Vec<Found> = pieces.into_par_iter().with_max_len(2).fold(Found::default, search).collect();

    let mut candidates = Vec::with_capacity(parts.iter().map(|part| part.candidates.len()).sum());
    for part in parts {
        candidates.extend_from_slice(&part.candidates);
        add_counts(counts, part.counts);
    }
    counts.candidates = candidates.len() as u64;
    candidates
}

fn unused_clusters(scene: Scene, layer: u32) -> Vec<u32> {
    let mut unused = Vec::new();
    for rof in (0..).zip(scene.reach).filter(|(_, reach)| reach.end > 0).map(|(rof, _)| rof) {
        let grid = grid_of(scene, rof, layer);
        let mut kept = unused.len();
        unused.resize(kept + grid.count as usize, 0);
        // Which clusters are used cannot be predicted, so this loop does not branch on it.
        for cluster in grid.first_cluster..grid.first_cluster + grid.count {
            unused[kept] = cluster;
            kept += usize::from(!is_used(scene.clusters[cluster as usize]));
        }
        unused.truncate(kept);
    }
    unused
}

impl Finder {
    /// Adds the candidates of `route` that start from `clusters`.
    fn search(
        &mut self,
        job: Job,
        index: &Index,
        vertices: &Vertices,
        route: u32,
        clusters: &[u32],
        found: &mut Found,
    ) {
        let Job { meter, vectors, .. } = job;
        let Self { automaton, road_fitter, follower, tracklets, cells, branches } = self;
        let scene = index.scene(job, &vertices.all);
        let show = |made: Made| index.show(job, &vertices.all, made);
        let levels = scene.routes[route as usize].length - 2;
        tracklets.clear();
        cells.clear();
        meter.time(Stage::Tracklets, || {
            automaton.find_tracklets(vectors, scene, vertices, route, clusters, tracklets)
        });
        meter.holds(Stage::Tracklets, tracklets);
        show(Made::Tracklets(tracklets));
        found.counts.tracklets += tracklets.len() as u64;

        meter.time(Stage::Cells, || match levels {
            0 => cells.extend(tracklets.iter().map(|tracklet| origin_cell(*tracklet))),
            _ => automaton.find_cells(vectors, scene, 1, tracklets, cells),
        });
        meter.holds(Stage::Cells, cells);
        let first_level = cells.len();
        let mut last_level = 0;
        meter.time(Stage::Neighbours, || {
            for level in 2..=levels {
                tracklets.clear();
                tracklets.extend(cells[last_level..].iter().map(|cell| cell.tracklet));
                last_level = cells.len();
                automaton.find_cells(vectors, scene, level, tracklets, cells);
            }
        });
        meter.holds(Stage::Neighbours, &cells[first_level..]);
        show(Made::Cells(cells));
        found.counts.cells += first_level as u64;
        found.counts.neighbours += (cells.len() - first_level) as u64;

        meter.time(Stage::Roads, || {
            road_fitter.fit(vectors, scene, route, cells, &cells[last_level..], branches)
        });
        meter.holds(Stage::Roads, branches);
        show(Made::Roads(branches));
        found.counts.roads += branches.len() as u64;
        found.candidates.reserve(branches.len());
        meter.time(Stage::Following, || follower.follow(vectors, scene, branches, &mut found.candidates));
    }
}
