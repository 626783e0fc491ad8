//! The lines stage.

use crate::execution::job::Job;
use crate::execution::lanes::{LANES, Lanes, compute};
use crate::index::Index;
use crate::index::search::{Find, FindBuffer, SearchContext, WindowSearch};
use itstrack_core::data::{Cluster, NONE, Stage, is_used, rof_of};
use itstrack_core::index::{Area, BEAM_STEP, FIND_WORK, LINE_WEIGHT, Patch, grid_of, narrow};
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
            SearchContext { vectors: job.vectors, view, totals: &index.totals, watch: &watch },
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
    let cluster = |index: u32| view.clusters[index as usize];
    let reach = |middle: Cluster| view.reach[rof_of(middle) as usize];
    let mut best: Vec<_> = middles.iter().map(|&middle| (middle, no_match())).collect();

    let (mut inner, mut middle, mut windows) =
        <(Lanes<Cluster>, Lanes<Cluster>, Lanes<LineWindow>)>::default();
    let (mut slots, mut counter) = (FindBuffer::default(), totals.weighted_counter(LINE_WEIGHT));
    let mut extend_tracklets = |tracklets: &[Find]| {
        for block in tracklets.chunks(LANES) {
            inner.fill(block, |&(_, index)| cluster(index));
            middle.fill(block, |&(place, _)| cluster(middles[place as usize]));
            compute!(vectors, windows, |lane, _| outer_window(cuts, inner.get(lane), middle.get(lane)));
            let mut weigh = |matches: &[Find]| {
                for &(lane, outer) in matches {
                    let (place, inner) = block[lane as usize];
                    let held = &mut best[place as usize].1;
                    *held = better_match(view, *held, windows.get(lane as usize), inner, outer);
                }
            };
            let mut search = WindowSearch::new(&mut slots, &mut counter, FIND_WORK, &mut weigh);
            for lane in 0..block.len() {
                let (window, middle) = (windows.get(lane), middle.get(lane));
                let rofs = narrow(view, reach(middle), rof_of(inner.get(lane)));
                let area = Area { layer: 2, rofs, patch: window.patch };
                search.search(view, rof_of(middle), area, lane as u32, |outer| is_match(window, outer));
            }
            search.finish();
        }
    };

    let (mut middle, mut patches) = <(Lanes<Cluster>, Lanes<Patch>)>::default();
    let (mut slots, mut counter) = (FindBuffer::default(), totals.weighted_counter(LINE_WEIGHT));
    let mut search = WindowSearch::new(&mut slots, &mut counter, FIND_WORK, &mut extend_tracklets);
    for (first, block) in (0..).step_by(LANES).zip(middles.chunks(LANES)) {
        middle.fill(block, |&index| cluster(index));
        compute!(vectors, patches, |lane, _| inner_patch(cuts, middle.get(lane)));
        for lane in 0..block.len() {
            let middle = middle.get(lane);
            let area = Area { layer: 0, rofs: reach(middle), patch: patches.get(lane) };
            let is_tracklet = |inner| is_inner_tracklet(cuts, inner, middle);
            search.search(view, rof_of(middle), area, first + lane as u32, is_tracklet);
        }
    }
    search.finish();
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
