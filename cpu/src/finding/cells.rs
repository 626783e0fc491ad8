//! The cells and neighbours stages, for some tracklets of one seeding.

use crate::execution::lanes::{LANES, Lanes, compute_by_kind};
use crate::execution::vectors::{Vectors, with_vectors};
use crate::index::rows::Query;
use crate::index::search::{Find, FindBuffer, SearchContext, WindowSearch};
use itstrack_core::data::{Cluster, NONE};
use itstrack_core::detector::is_disc;
use itstrack_core::finding::{
    Cell, Doublet, LayerStep, SearchWindow, SeedEstimate, Tracklet, cell_with_estimate, doublet_of,
    is_in_window, judge_cell, layer_step_of, search_window, step_on_cylinders,
};
use itstrack_core::index::{Area, FIND_WORK};

/// The buffers of one level's search.
#[derive(Default)]
pub struct CellSearch {
    doublets: Vec<Doublet>,
    slots: FindBuffer,
}

fn has_disc(layer_step: &LayerStep) -> bool {
    is_disc(layer_step.near) || is_disc(layer_step.target)
}

/// Extrapolates `doublets` to their `windows`.
pub fn compute_windows(
    vectors: Vectors,
    layer_step: &LayerStep,
    doublets: &Lanes<Doublet>,
    windows: &mut Lanes<SearchWindow>,
) {
    let (has_disc, layer_step) = (has_disc(layer_step), *layer_step);
    compute_by_kind!(vectors, *windows, has_disc, step_on_cylinders(layer_step), |lane| {
        search_window(layer_step, doublets.get(lane))
    });
}

/// Finds the cells of `level` that continue `tracklets`, which are of one seeding. Above level 1 those are the
/// inner tracklets of the last of `cells`. A few at a time are added there, and `take` is told from where on.
pub fn find_cells(
    context: SearchContext,
    level: u32,
    tracklets: &[Tracklet],
    CellSearch { doublets, slots }: &mut CellSearch,
    cells: &mut Vec<Cell>,
    take: &mut dyn FnMut(&mut Vec<Cell>, usize),
) {
    let (SearchContext { vectors, view, .. }, Some(any)) = (context, tracklets.first()) else { return };
    let layer_step = layer_step_of(view, any.config, level);
    let (has_disc, first_new) = (has_disc(&layer_step), cells.len());
    let first_neighbour = (level > 1).then(|| first_new - tracklets.len());
    doublets.clear();
    for alike in tracklets.chunk_by(|a, b| a.time == b.time) {
        let first = doublet_of(view, alike[0], layer_step.target_index);
        let start = doublets.len();
        doublets.resize(start + alike.len(), first);
        for (doublet, tracklet) in doublets[start..].iter_mut().zip(alike) {
            doublet.far = view.clusters[tracklet.outer as usize];
            doublet.near = view.clusters[tracklet.inner as usize];
            doublet.estimate = tracklet.estimate;
        }
    }

    let (mut outer, mut inner, mut estimates) =
        <(Lanes<Doublet>, Lanes<Cluster>, Lanes<SeedEstimate>)>::default();
    let mut judge = |pairs: &[Find]| {
        with_vectors!(
            vectors,
            for block in pairs.chunks(LANES) {
                outer.gather(block, |pair| &doublets[pair.search()]);
                inner.gather(block, |pair| &view.clusters[pair.cluster() as usize]);
                compute_by_kind!(vectors, estimates, has_disc, step_on_cylinders(layer_step), |lane| {
                    judge_cell(layer_step, outer.get(lane), inner.get(lane))
                });
                for lane in estimates.passing(block.len(), |estimate| estimate.odds != 0.0) {
                    let (place, third) = (block[lane].search(), block[lane].cluster());
                    let neighbour = first_neighbour.map_or(NONE, |first| (first + place) as u32);
                    let cell = cell_with_estimate(
                        view,
                        tracklets[place],
                        level,
                        neighbour,
                        third,
                        estimates.get(lane),
                    );
                    if cell.tracklet.inner != NONE {
                        cells.push(cell);
                    }
                }
            }
        );
        take(cells, first_new);
        cells.truncate(first_new);
    };

    with_vectors!(vectors, {
        let (mut outer, mut windows, mut seed_rofs) =
            <(Lanes<Doublet>, Lanes<SearchWindow>, Lanes<u32>)>::default();
        let mut counter = context.totals.counter();
        let mut search =
            WindowSearch::new(&context, layer_step.target_index, slots, &mut counter, FIND_WORK, &mut judge);
        for (first, block) in (0..).step_by(LANES).zip(tracklets.chunks(LANES)) {
            outer.gather(&doublets[first..], |doublet| doublet);
            compute_windows(vectors, &layer_step, &outer, &mut windows);
            seed_rofs.fill(block, |tracklet| tracklet.seed_rof);
            let query = |lane| {
                let Area { rofs, patch, .. } = windows.get(lane).area;
                Query { seed_rof: seed_rofs.get(lane), rofs, patch }
            };
            search.search((first, block.len()), query, |lane, third| is_in_window(windows.get(lane), third));
        }
        search.finish();
    });
}
