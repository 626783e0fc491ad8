//! The lines stage.

use crate::batch::Job;
use crate::index::Index;
use crate::lanes::{LANES, Lanes, compute};
use crate::search::{Find, Sieve, Site, Slots};
use itstrack_core::frame::Stage;
use itstrack_core::index::{Cluster, rof_of};
use itstrack_core::lines::{
    Gauge, Line, LineAim, Match, aim_outward, better_match, gauge_of, inner_patch, is_inner_tracklet,
    is_match, line_through, no_match, sampled,
};
use itstrack_core::scene::{grid_of, narrow};
use itstrack_core::search::{Area, Patch};
use itstrack_core::setup::NONE;
use itstrack_core::work::{BEAM_STEP, FIND_WORK, LINE_WEIGHT};
use rayon::prelude::*;

/// The clusters of layer 1 in one piece of work.
const PIECE: usize = 256;

/// The lines of at most `sample` clusters of each readout frame, by readout frame, as the work of `step`.
pub fn find_lines(job: Job, index: &Index, step: u32, sample: u32, beam_doubt: f32) -> Vec<Line> {
    let (scene, stage) = (index.scene(job, &[]), if step == BEAM_STEP { Stage::Beam } else { Stage::Lines });
    let mut middles = Vec::new();
    for rof in index.starting(job, step) {
        let grid = grid_of(scene, rof, 1);
        let size = grid.count.min(sample);
        middles.extend((0..size).map(|nth| grid.first_cluster + sampled(grid.count, size, nth)));
    }
    let search = |piece| {
        let watch = job.meter.stopwatch(stage);
        lines_through(
            Site { vectors: job.vectors, scene, accounts: &index.accounts, watch: &watch },
            piece,
            beam_doubt,
        )
    };
    let lines = middles.par_chunks(PIECE).map(search).collect::<Vec<_>>().concat();
    job.meter.holds(stage, &lines);
    lines
}

/// Each of `middles` with its best match.
fn match_middles(site: Site, gauge: Gauge, middles: &[u32]) -> Vec<(u32, Match)> {
    let Site { vectors, scene, accounts, .. } = site;
    let cluster = |index: u32| scene.clusters[index as usize];
    let reach = |middle: Cluster| scene.reach[rof_of(middle) as usize];
    let mut best: Vec<_> = middles.iter().map(|&middle| (middle, no_match())).collect();

    let (mut inner, mut middle, mut aims) = <(Lanes<Cluster>, Lanes<Cluster>, Lanes<LineAim>)>::default();
    let (mut slots, mut tab) = (Slots::default(), accounts.tab_weighing(LINE_WEIGHT));
    let mut aim_tracklets = |tracklets: &[Find]| {
        for block in tracklets.chunks(LANES) {
            inner.fill(block, |&(_, index)| cluster(index));
            middle.fill(block, |&(place, _)| cluster(middles[place as usize]));
            compute!(vectors, aims, |lane, _| aim_outward(gauge, inner.get(lane), middle.get(lane)));
            let mut weigh = |matches: &[Find]| {
                for &(lane, outer) in matches {
                    let (place, inner) = block[lane as usize];
                    let held = &mut best[place as usize].1;
                    *held = better_match(scene, *held, aims.get(lane as usize), inner, outer);
                }
            };
            let mut sieve = Sieve::new(&mut slots, &mut tab, FIND_WORK, &mut weigh);
            for lane in 0..block.len() {
                let (aim, middle) = (aims.get(lane), middle.get(lane));
                let rofs = narrow(scene, reach(middle), rof_of(inner.get(lane)));
                let area = Area { layer: 2, rofs, patch: aim.patch };
                sieve.search(scene, rof_of(middle), area, lane as u32, |outer| is_match(aim, outer));
            }
            sieve.finish();
        }
    };

    let (mut middle, mut patches) = <(Lanes<Cluster>, Lanes<Patch>)>::default();
    let (mut slots, mut tab) = (Slots::default(), accounts.tab_weighing(LINE_WEIGHT));
    let mut sieve = Sieve::new(&mut slots, &mut tab, FIND_WORK, &mut aim_tracklets);
    for (first, block) in (0..).step_by(LANES).zip(middles.chunks(LANES)) {
        middle.fill(block, |&index| cluster(index));
        compute!(vectors, patches, |lane, _| inner_patch(gauge, middle.get(lane)));
        for lane in 0..block.len() {
            let middle = middle.get(lane);
            let area = Area { layer: 0, rofs: reach(middle), patch: patches.get(lane) };
            let is_tracklet = |inner| is_inner_tracklet(gauge, inner, middle);
            sieve.search(scene, rof_of(middle), area, first + lane as u32, is_tracklet);
        }
    }
    sieve.finish();
    best
}

fn lines_through(site: Site, middles: &[u32], beam_doubt: f32) -> Vec<Line> {
    let gauge = gauge_of(site.scene, beam_doubt);
    let cluster = |index: u32| site.scene.clusters[index as usize];
    let [mut inner, mut middle, mut outer] = <[Lanes<Cluster>; 3]>::default();
    let mut best = match_middles(site, gauge, middles);
    best.retain(|(_, found)| found.inner != NONE);
    let mut fitted = Lanes::<Line>::default();
    let mut lines = Vec::with_capacity(best.len());
    for block in best.chunks(LANES) {
        inner.fill(block, |(_, found)| cluster(found.inner));
        middle.fill(block, |(index, _)| cluster(*index));
        outer.fill(block, |(_, found)| cluster(found.outer));
        compute!(site.vectors, fitted, |lane, _| line_through(
            gauge,
            inner.get(lane),
            middle.get(lane),
            outer.get(lane)
        ));
        lines.extend((0..block.len()).map(|lane| fitted.get(lane)));
    }
    lines
}
