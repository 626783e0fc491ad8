//! The search of one pass, shared out between threads in pieces.

use crate::batch::Job;
use crate::finder::{Finder, Outlets};
use crate::index::Index;
use crate::search::Site;
use crate::vertices::Vertices;
use itstrack_core::frame::{PassCounts, Stage};
use itstrack_core::index::is_used;
use itstrack_core::scene::{Scene, grid_of};
use itstrack_core::selection::Candidate;
use itstrack_core::setup::MAX_LAYERS;
use itstrack_core::witness::Made;
use itstrack_core::work::{FIRST_PASS_STEP, opening_work};
use rayon::prelude::*;
use std::cell::RefCell;
use std::sync::{Mutex, PoisonError};

/// The outermost clusters in one piece of work: few enough that its buffers stay in the cache.
const PIECE: usize = 512;

thread_local! {
    static FINDER: RefCell<Box<Finder>> = RefCell::default();
}

/// Frees the buffers that this thread has kept from its searches.
pub fn free_buffers() {
    FINDER.take();
}

/// The candidates of a pass, in no particular order, and what was made on the way to them.
/// Once `may_hold` refuses their number they are only counted.
pub fn find_candidates(
    job: Job,
    index: &Index,
    vertices: &Vertices,
    pass: u32,
    may_hold: impl Fn(u64) -> bool + Sync,
) -> (Vec<Candidate>, PassCounts) {
    let (scene, accounts) = (index.scene(job, &vertices.all), &index.accounts);
    let routes = || (0..).zip(job.routes).filter(|(_, route)| route.pass == pass);
    let rofs =
        || index.starting(job, FIRST_PASS_STEP + pass).filter(|&rof| scene.reach[rof as usize].end > 0);
    for rof in rofs() {
        let reach = scene.reach[rof as usize];
        let in_reach = vertices.within(reach.first..reach.end).len() as u32;
        accounts.charge(rof, routes().map(|(route, _)| opening_work(scene, rof, route, in_reach)).sum());
    }
    let mut unused: [Option<Vec<u32>>; MAX_LAYERS] = Default::default();
    for (_, route) in routes() {
        let open = rofs().filter(|&rof| accounts.is_open(rof));
        unused[route.layers[0] as usize].get_or_insert_with(|| unused_clusters(scene, open, route.layers[0]));
    }
    let pieces: Vec<(u32, &[u32])> = routes()
        .flat_map(|(number, route)| {
            let clusters = unused[route.layers[0] as usize].as_deref().unwrap_or_default();
            clusters.chunks(PIECE).map(move |piece| (number, piece))
        })
        .collect();

    let found = Mutex::new((Vec::new(), PassCounts::default()));
    let hold = || found.lock().unwrap_or_else(PoisonError::into_inner);
    let offer = |more: &[Candidate]| {
        let (candidates, counts) = &mut *hold();
        counts.candidates += more.len() as u64;
        if may_hold(counts.candidates) {
            candidates.extend_from_slice(more);
        }
    };
    pieces.into_par_iter().with_max_len(2).for_each(|(route, clusters)| {
        let (watch, mut counts) = (job.meter.stopwatch(Stage::Tracklets), PassCounts::default());
        let site = Site { vectors: job.vectors, scene, accounts, watch: &watch };
        let show = |made: Made| index.show(job, &vertices.all, made);
        let outlets = Outlets { show: &show, offer: &offer, counts: &mut counts };
        FINDER.with_borrow_mut(|finder| finder.search(site, vertices, route, clusters, outlets));
        hold().1.add(counts);
    });
    found.into_inner().unwrap_or_else(PoisonError::into_inner)
}

fn unused_clusters(scene: Scene, rofs: impl Iterator<Item = u32>, layer: u32) -> Vec<u32> {
    let mut unused = Vec::new();
    for rof in rofs {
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
