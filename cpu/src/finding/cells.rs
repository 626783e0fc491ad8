//! The cells and neighbours stages, for some tracklets of one seeding.

use crate::execution::lanes::{LANES, Lanes, compute_by_kind};
use crate::index::search::{Find, FindBuffer, SearchContext, WindowSearch};
use itstrack_core::data::{Cluster, NONE};
use itstrack_core::detector::is_disc;
use itstrack_core::finding::{
    Cell, Doublet, SearchWindow, SeedEstimate, Tracklet, cell_with_estimate, doublet_of, is_in_window,
    judge_cell, layer_step_of, search_window, step_on_cylinders,
};
use itstrack_core::index::FIND_WORK;

/// Finds the cells of `level` that continue `tracklets`, which are of one seeding. Above level 1 those are the
/// inner tracklets of the last of `cells`. A few at a time are added there, and `take` is told from where on.
pub fn find_cells(
    context: SearchContext,
    level: u32,
    tracklets: &[Tracklet],
    slots: &mut FindBuffer,
    cells: &mut Vec<Cell>,
    take: &mut dyn FnMut(&mut Vec<Cell>, usize),
) {
    let (SearchContext { vectors, view, .. }, Some(any)) = (context, tracklets.first()) else { return };
    let layer_step = layer_step_of(view, any.config, level);
    let has_disc = is_disc(layer_step.near) || is_disc(layer_step.target);
    let first_new = cells.len();
    let first_neighbour = (level > 1).then(|| (first_new - tracklets.len()) as u32);
    let doublet = |tracklet: &Tracklet| doublet_of(view, *tracklet, layer_step.target_index);

    let (mut doublets, mut inner, mut estimates) =
        <(Lanes<Doublet>, Lanes<Cluster>, Lanes<SeedEstimate>)>::default();
    let mut judge = |pairs: &[Find]| {
        for block in pairs.chunks(LANES) {
            doublets.fill(block, |&(place, _)| doublet(&tracklets[place as usize]));
            inner.fill(block, |&(_, third)| view.clusters[third as usize]);
            compute_by_kind!(vectors, estimates, has_disc, step_on_cylinders(layer_step), |lane| {
                judge_cell(layer_step, doublets.get(lane), inner.get(lane))
            });
            for (lane, &(place, third)) in block.iter().enumerate() {
                let neighbour = first_neighbour.map_or(NONE, |first| first + place);
                let cell = cell_with_estimate(
                    view,
                    tracklets[place as usize],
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
        take(cells, first_new);
        cells.truncate(first_new);
    };

    let (mut doublets, mut windows) = <(Lanes<Doublet>, Lanes<SearchWindow>)>::default();
    let mut counter = context.totals.counter();
    let mut search = WindowSearch::new(slots, &mut counter, FIND_WORK, &mut judge);
    for (first, block) in (0..).step_by(LANES).zip(tracklets.chunks(LANES)) {
        doublets.fill(block, doublet);
        compute_by_kind!(vectors, windows, has_disc, step_on_cylinders(layer_step), |lane| search_window(
            layer_step,
            doublets.get(lane)
        ));
        for (lane, tracklet) in block.iter().enumerate() {
            let window = windows.get(lane);
            search.search(view, tracklet.seed_rof, window.area, first + lane as u32, |third| {
                is_in_window(window, third)
            });
        }
    }
    search.finish();
}
