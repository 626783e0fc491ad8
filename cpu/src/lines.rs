//! The lines stage.

use crate::batch::Job;
use crate::lanes::{LANES, Lanes, compute};
use crate::search::Finds;
use itstrack_core::frame::Stage;
use itstrack_core::index::{Cluster, rof_of};
use itstrack_core::lines::{
    Line, LineAim, aim_outward, better_match, gauge_of, inner_patch, is_inner_tracklet, is_match,
    line_through, no_match, sampled,
};
use itstrack_core::scene::{Scene, grid_of, narrow};
use itstrack_core::search::{Area, Patch};
use itstrack_core::setup::NONE;
use rayon::prelude::*;

/// The clusters of layer 1 in one piece of work.
const PIECE: usize = 256;

/// The lines of at most `sample` clusters of each readout frame, by readout frame, at the cost of `stage`.
pub fn find_lines(job: Job, stage: Stage, scene: Scene, sample: u32, beam_doubt: f32) -> Vec<Line> {
    let mut middles = Vec::new();
    for rof in 0..scene.reach.len() as u32 {
        let grid = grid_of(scene, rof, 1);
        let size = grid.count.min(sample);
        middles.extend((0..size).map(|nth| grid.first_cluster + sampled(grid.count, size, nth)));
    }
    let search = |piece| job.meter.time(stage, || lines_through(job, scene, piece, beam_doubt));
    let lines = middles.par_chunks(PIECE).map(search).collect::<Vec<_>>().concat();
    job.meter.holds(stage, &lines);
    lines
}

fn lines_through(job: Job, scene: Scene, middles: &[u32], beam_doubt: f32) -> Vec<Line> {
    let gauge = gauge_of(scene, beam_doubt);
    let cluster = |index: u32| scene.clusters[index as usize];
    let reach = |middle: Cluster| scene.reach[rof_of(middle) as usize];
    let [mut inner, mut middle, mut outer] = <[Lanes<Cluster>; 3]>::default();

    let mut patches = Lanes::<Patch>::default();
    let mut tracklets = Finds::default();
    for (first, block) in (0..).step_by(LANES).zip(middles.chunks(LANES)) {
        middle.fill(block, |&index| cluster(index));
        compute!(job.vectors, patches, |lane, _| inner_patch(gauge, middle.get(lane)));
        for lane in 0..block.len() {
            let middle = middle.get(lane);
            let area = Area { layer: 0, rofs: reach(middle), patch: patches.get(lane) };
            tracklets
                .search(scene, area, first + lane as u32, |inner| is_inner_tracklet(gauge, inner, middle));
        }
    }

    let mut aims = Lanes::<LineAim>::default();
    let mut matches = Finds::default();
    let mut best: Vec<_> = middles.iter().map(|&middle| (middle, no_match())).collect();
    for block in tracklets.as_slice().chunks(LANES) {
        inner.fill(block, |&(_, index)| cluster(index));
        middle.fill(block, |&(place, _)| cluster(middles[place as usize]));
        compute!(job.vectors, aims, |lane, _| aim_outward(gauge, inner.get(lane), middle.get(lane)));
        matches.clear();
        for lane in 0..block.len() {
            let (aim, rofs) =
                (aims.get(lane), narrow(scene, reach(middle.get(lane)), rof_of(inner.get(lane))));
            matches.search(scene, Area { layer: 2, rofs, patch: aim.patch }, lane as u32, |outer| {
                is_match(aim, outer)
            });
        }
        for &(lane, outer) in matches.as_slice() {
            let (place, inner) = block[lane as usize];
            let held = &mut best[place as usize].1;
            *held = better_match(scene, *held, aims.get(lane as usize), inner, outer);
        }
    }

    best.retain(|(_, found)| found.inner != NONE);
    let mut fitted = Lanes::<Line>::default();
    let mut lines = Vec::with_capacity(best.len());
    for block in best.chunks(LANES) {
        inner.fill(block, |(_, found)| cluster(found.inner));
        middle.fill(block, |(index, _)| cluster(*index));
        outer.fill(block, |(_, found)| cluster(found.outer));
        compute!(job.vectors, fitted, |lane, _| line_through(
            gauge,
            inner.get(lane),
            middle.get(lane),
            outer.get(lane)
        ));
        lines.extend((0..block.len()).map(|lane| fitted.get(lane)));
    }
    lines
}
