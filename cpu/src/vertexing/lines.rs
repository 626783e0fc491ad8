//! The lines stage.

use crate::execution::job::Job;
use crate::execution::lanes::{LANES, Lanes, compute};
use crate::execution::vectors::with_vectors;
use crate::index::Index;
use crate::index::rows::Query;
use crate::index::search::{Find, FindBuffer, SearchContext, WindowSearch};
use itstrack_core::data::{Cluster, NONE, RofRange, Stage, is_used, rof_of};
use itstrack_core::index::{BEAM_STEP, FIND_WORK, LINE_WEIGHT, Patch, grid_of, narrow};
use itstrack_core::vertexing::{
    Line, LineCuts, LineWindow, Match, better_match, inner_patch, is_inner_tracklet, is_match, line_cuts_of,
    line_through, no_match, outer_window, sampled,
};
use rayon::prelude::*;

/// The clusters of layer 1 in one piece of work.
const PIECE: usize = 256;

/// The lines of at most `sample` clusters of each readout frame, by readout frame, as the work of `step`.
pub fn find_lines(job: Job, index: &Index, step: u32, sample: u32, beam_uncertainty: f32) -> Vec<Line> {
    let (view, stage) = (index.view(job, &[]), if step == BEAM_STEP { Stage::Beam } else { Stage::Lines });
    let mut middles = Vec::new();
    for rof in index.starting(job, step) {
        let grid = grid_of(view, rof, 1);
        let size = grid.count.min(sample);
        let sample = (0..size).map(|nth| grid.first_cluster + sampled(grid.count, size, nth));
        middles.extend(sample.filter(|&middle| !is_used(view.clusters[middle as usize])));
    }
    let search = |piece| {
        let watch = job.timer.stopwatch(stage);
        lines_through(
            SearchContext {
                vectors: job.vectors,
                view,
                positions: &index.positions,
                totals: &index.totals,
                watch: &watch,
            },
            piece,
            beam_uncertainty,
        )
    };
    let lines = middles.par_chunks(PIECE).map(search).collect::<Vec<_>>().concat();
    job.timer.holds(stage, &lines);
    lines
}

/// Each of `middles` with its best match.
fn match_middles(context: SearchContext, cuts: LineCuts, middles: &[u32]) -> Vec<(u32, Match)> {
    let SearchContext { vectors, view, totals, .. } = context;
    let cluster = |index: u32| &view.clusters[index as usize];
    let reach = |middle: Cluster| view.reach[rof_of(middle) as usize];
    let mut best: Vec<_> = middles.iter().map(|&middle| (middle, no_match())).collect();

    let (mut inner, mut middle, mut windows, mut rofs) =
        <(Lanes<Cluster>, Lanes<Cluster>, Lanes<LineWindow>, Lanes<RofRange>)>::default();
    let (mut slots, mut counter) = (FindBuffer::default(), totals.weighted_counter(LINE_WEIGHT));
    let mut extend_tracklets = |tracklets: &[Find]| {
        with_vectors!(
            vectors,
            for block in tracklets.chunks(LANES) {
                inner.gather(block, |tracklet| cluster(tracklet.cluster()));
                middle.gather(block, |tracklet| cluster(middles[tracklet.search()]));
                compute!(vectors, windows, |lane, _| outer_window(cuts, inner.get(lane), middle.get(lane)));
                let mut weigh = |matches: &[Find]| {
                    for outer in matches {
                        let (tracklet, window) = (block[outer.search()], windows.get(outer.search()));
                        let held = &mut best[tracklet.search()].1;
                        *held = better_match(view, *held, window, tracklet.cluster(), outer.cluster());
                    }
                };
                let mut search =
                    WindowSearch::new(&context, 2, &mut slots, &mut counter, FIND_WORK, &mut weigh);
                for lane in 0..block.len() {
                    rofs.set(lane, narrow(view, reach(middle.get(lane)), rof_of(inner.get(lane))));
                }
                let query = |lane| Query {
                    seed_rof: rof_of(middle.get(lane)),
                    rofs: rofs.get(lane),
                    patch: windows.get(lane).patch,
                };
                search.search((0, block.len()), query, |lane, outer| is_match(windows.get(lane), outer));
                search.finish();
            }
        )
    };

    with_vectors!(vectors, {
        let (mut middle, mut patches, mut rofs) =
            <(Lanes<Cluster>, Lanes<Patch>, Lanes<RofRange>)>::default();
        let (mut slots, mut counter) = (FindBuffer::default(), totals.weighted_counter(LINE_WEIGHT));
        let mut search =
            WindowSearch::new(&context, 0, &mut slots, &mut counter, FIND_WORK, &mut extend_tracklets);
        for (first, block) in (0..).step_by(LANES).zip(middles.chunks(LANES)) {
            middle.gather(block, |&index| cluster(index));
            compute!(vectors, patches, |lane, _| inner_patch(cuts, middle.get(lane)));
            rofs.fill(block, |&index| reach(*cluster(index)));
            let query = |lane| Query {
                seed_rof: rof_of(middle.get(lane)),
                rofs: rofs.get(lane),
                patch: patches.get(lane),
            };
            search.search((first, block.len()), query, |lane, inner| {
                is_inner_tracklet(cuts, inner, middle.get(lane))
            });
        }
        search.finish();
    });
    best
}

fn lines_through(context: SearchContext, middles: &[u32], beam_uncertainty: f32) -> Vec<Line> {
    let cuts = line_cuts_of(context.view, beam_uncertainty);
    let cluster = |index: u32| context.view.clusters[index as usize];
    let [mut inner, mut middle, mut outer] = <[Lanes<Cluster>; 3]>::default();
    let mut best = match_middles(context, cuts, middles);
    best.retain(|(_, found)| found.inner != NONE);
    let mut fitted = Lanes::<Line>::default();
    let mut lines = Vec::with_capacity(best.len());
    for block in best.chunks(LANES) {
        inner.fill(block, |(_, found)| cluster(found.inner));
        middle.fill(block, |(index, _)| cluster(*index));
        outer.fill(block, |(_, found)| cluster(found.outer));
        compute!(context.vectors, fitted, |lane, _| line_through(
            cuts,
            inner.get(lane),
            middle.get(lane),
            outer.get(lane)
        ));
        lines.extend((0..block.len()).map(|lane| fitted.get(lane)));
    }
    lines
}
