//! The search of one pass, shared out between threads in pieces.

use crate::execution::job::Job;
use crate::finding::finder::{Finder, Sinks};
use crate::index::Index;
use crate::index::search::SearchContext;
use crate::vertexing::vertices::Vertices;
use itstrack_core::data::{MAX_LAYERS, PassCounts, Stage, is_used};
use itstrack_core::finding::Candidate;
use itstrack_core::index::{EventView, FIRST_PASS_STEP, grid_of, is_timed, opening_work, time_of_cluster};
use itstrack_core::observer::StageOutput;
use rayon::prelude::*;
use std::cell::RefCell;
use std::sync::{Mutex, PoisonError};

/// The outermost clusters in one piece of work: few enough that its buffers stay in the cache.
const PIECE: usize = 512;
/// About so many clusters are looked through by one thread, for those that are unused.
const LISTED_TOGETHER: usize = 1 << 14;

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
    let (view, totals) = (index.view(job, &vertices.all), &index.totals);
    let configs = || (0..).zip(job.configs).filter(|(_, config)| config.pass == pass);
    let rofs = || index.starting(job, FIRST_PASS_STEP + pass).filter(|&rof| view.reach[rof as usize].end > 0);
    for rof in rofs() {
        let reach = view.reach[rof as usize];
        let in_reach = vertices.within(reach.first..reach.end).len() as u32;
        totals.charge(rof, configs().map(|(config, _)| opening_work(view, rof, config, in_reach)).sum());
    }
    let mut unused: [Option<Vec<Vec<u32>>>; MAX_LAYERS] = [const { None }; MAX_LAYERS];
    let open: Vec<u32> = rofs().filter(|&rof| totals.is_open(rof)).collect();
    for (_, config) in configs() {
        unused[config.layers[0] as usize]
            .get_or_insert_with(|| unused_clusters(view, &open, config.layers[0]));
    }
    let pieces: Vec<(u32, &[u32])> = configs()
        .flat_map(|(number, config)| {
            let runs = unused[config.layers[0] as usize].as_deref().unwrap_or_default();
            runs.iter().flat_map(|clusters| clusters.chunks(PIECE)).map(move |piece| (number, piece))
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
    pieces.into_par_iter().with_max_len(2).for_each(|(config, clusters)| {
        let (watch, mut counts) = (job.timer.stopwatch(Stage::Tracklets), PassCounts::default());
        let context =
            SearchContext { vectors: job.vectors, view, positions: &index.positions, totals, watch: &watch };
        let show = |items: StageOutput| index.show(job, &vertices.all, items);
        let sinks = Sinks { show: &show, offer: &offer, counts: &mut counts };
        FINDER.with_borrow_mut(|finder| finder.search(context, vertices, config, clusters, sinks));
        hold().1.add(counts);
    });
    found.into_inner().unwrap_or_else(PoisonError::into_inner)
}

/// The unused clusters of a layer, by readout frame and time. They are listed in runs of readout frames.
fn unused_clusters(view: EventView, rofs: &[u32], layer: u32) -> Vec<Vec<u32>> {
    let clusters: usize = rofs.iter().map(|&rof| grid_of(view, rof, layer).count as usize).sum();
    let run = (rofs.len() * LISTED_TOGETHER / clusters.max(1)).max(1);
    rofs.par_chunks(run).map(|rofs| unused_in(view, rofs, layer)).collect()
}

fn unused_in(view: EventView, rofs: &[u32], layer: u32) -> Vec<u32> {
    let mut unused = Vec::new();
    for &rof in rofs {
        let grid = grid_of(view, rof, layer);
        let first = unused.len();
        let mut kept = first;
        unused.resize(kept + grid.count as usize, 0);
        // Which clusters are used cannot be predicted, so this loop does not branch on it.
        for cluster in grid.first_cluster..grid.first_cluster + grid.count {
            unused[kept] = cluster;
            kept += usize::from(!is_used(view.clusters[cluster as usize]));
        }
        unused.truncate(kept);
        if is_timed(view.setup) {
            // Clusters of one time are opened together.
            let time = |cluster: u32| bytemuck::cast::<_, u64>(time_of_cluster(view, cluster));
            unused[first..].sort_unstable_by_key(|&cluster| (time(cluster), cluster));
        }
    }
    unused
}
