//! Merging repeats by their position.

use super::Index;
use super::rows::{Query, Row, RowBuffer};
use crate::execution::job::Job;
use crate::execution::lanes::{LANES, LaneSet, Lanes, compute, first_lanes};
use itstrack_core::data::{Cluster, NONE, RofRange, Stage, USED, layer_of_cluster, rof_of};
use itstrack_core::index::{
    EventView, Grid, MOST_NEIGHBOURS, MOST_REPEATS, Patch, are_one_hit, density_without, grid_of, is_repeat,
    layer_of, repeat_patch,
};
use rayon::prelude::*;
use std::ops::Range;

/// The clusters in one piece of work.
const PIECE: usize = 4096;

impl Index {
    /// Each cluster's last readout frame, or `NONE` for a repeat.
    fn find_repeats(&self, job: Job) -> Vec<u32> {
        let (view, setup, rofs) = (self.view(job, &[]), job.plan.setup, self.reach.len());
        let first = self.first_rof as usize;
        let follows: Vec<u32> = job.frame.follows(first..first + rofs).collect();
        let mut last_rofs = vec![0; self.clusters.len()];
        // Even a readout frame that is skipped shows which clusters of the next are repeats.
        let none_skipped = vec![RofRange { first: 0, end: 1 }; rofs];
        last_rofs.par_chunks_mut(PIECE).enumerate().for_each(|(piece, lasts)| {
            let (_watch, first) = (job.timer.stopwatch(Stage::Index), piece * PIECE);
            if setup.has_intervals != 0 {
                for (index, last) in (first as u32..).zip(lasts) {
                    *last = if is_repeat(view, &follows, index, layer_of(view, index)) { NONE } else { 0 };
                }
                return;
            }
            let view = EventView { reach: &none_skipped, ..view };
            let mut search = RepeatSearch {
                job,
                view,
                follows: &follows,
                layer: 0,
                patches: Lanes::default(),
                queries: Lanes::default(),
                rows: RowBuffer::default(),
            };
            let (clusters, mut lasts) = (&view.clusters[first..first + lasts.len()], lasts);
            for block in clusters.chunk_by(|a, b| a.tag == b.tag).flat_map(|alike| alike.chunks(LANES)) {
                search.last_rofs_of(block, lasts.split_off_mut(..block.len()).expect("they were counted"));
            }
        });
        last_rofs
    }

    /// The same, by the number of `appearances` of each row's hit.
    fn known_repeats(&self, appearances: &[u8]) -> Vec<u32> {
        let last = |(cluster, &row): (&Cluster, &u32)| match appearances[row as usize] {
            0 => NONE,
            count => rof_of(*cluster) + u32::from(count) - 1,
        };
        self.clusters.iter().zip(&self.rows).map(last).collect()
    }

    /// Notes that number for the clusters of some `rofs`, once the repeats are merged.
    pub fn note_appearances(&self, rofs: Range<u32>, appearances: &mut [u8]) {
        for ((cluster, &row), &last) in self.clusters.iter().zip(&self.rows).zip(&self.last_rofs) {
            if rofs.contains(&rof_of(*cluster)) && last != NONE {
                appearances[row as usize] = (last + 1 - rof_of(*cluster)) as u8;
            }
        }
    }

    /// Marks the repeats as used, and gives their number.
    pub fn merge_repeats(&mut self, job: Job) -> u64 {
        let last_rofs = match job.prescan {
            Some(prescan) => job.timer.time(Stage::Index, || self.known_repeats(&prescan.appearances)),
            None => self.find_repeats(job),
        };
        let mut rest = &mut self.clusters[..];
        let shares: Vec<_> = self
            .grids
            .iter()
            .map(|grid| rest.split_off_mut(..grid.count as usize).expect("they were counted"))
            .collect();
        let mark = |(nth, (grid, clusters)): (usize, (&mut Grid, &mut [Cluster]))| {
            let mut repeats = 0;
            for (cluster, &last) in clusters.iter_mut().zip(&last_rofs[grid.first_cluster as usize..]) {
                cluster.tag |= if last == NONE { USED } else { 0 };
                repeats += u32::from(last == NONE);
            }
            grid.density = density_without(job.plan.layers[nth % job.plan.layers.len()], *grid, repeats);
            u64::from(repeats)
        };
        let total = self.grids.par_iter_mut().zip(shares).enumerate().map(mark).sum();
        if job.plan.setup.has_intervals == 0 {
            self.last_rofs = last_rofs;
        }
        total
    }
}

/// `core`'s `is_repeat` and `last_appearance` in lanes, for clusters that have no intervals of time.
struct RepeatSearch<'a> {
    job: Job<'a>,
    view: EventView<'a>,
    follows: &'a [u32],
    layer: u32,
    patches: Lanes<Patch>,
    queries: Lanes<Query>,
    rows: RowBuffer,
}

impl RepeatSearch<'_> {
    /// The last readout frame of each of `block`, or `NONE` for a repeat. They are of one layer and readout frame.
    fn last_rofs_of(&mut self, block: &[Cluster], lasts: &mut [u32]) {
        let (rof, layer, mut clusters) = (rof_of(block[0]), layer_of_cluster(block[0]), Lanes::default());
        let grid = grid_of(self.view, rof, layer);
        clusters.gather(block, |cluster| cluster);
        compute!(self.job.vectors, self.patches, |lane, _| repeat_patch(grid, clusters.get(lane)));
        self.layer = layer;
        let all = first_lanes(block.len());
        let mut lasting =
            if self.follows[rof as usize] != 0 { all ^ self.seen_in(rof - 1, block, all) } else { all };
        lasts.fill(NONE);
        for last in rof..rof + MOST_REPEATS {
            LaneSet::of(lasting).for_each(|lane| lasts[lane] = last);
            if lasting == 0 || self.follows.get(last as usize + 1) != Some(&1) {
                break;
            }
            lasting = self.seen_in(last + 1, block, lasting);
        }
    }

    /// Those of the `lanes` of `block` that have a cluster at their place in `rof`, as bits.
    fn seen_in(&mut self, rof: u32, block: &[Cluster], lanes: u32) -> u32 {
        let patches = &self.patches;
        compute!(self.job.vectors, self.queries, move |lane, _| Query {
            seed_rof: rof,
            rofs: RofRange { first: rof, end: rof + (lanes >> lane & 1) },
            patch: patches.get(lane),
        });
        let (clusters, mut seen) = (self.view.clusters, 0);
        self.rows.walk(self.job.vectors, (&self.view, self.layer), &self.queries, &mut |rows, lanes| {
            for lane in LaneSet::of(lanes) {
                let Row { first, end } = rows.get(lane);
                let others = &clusters[first as usize..end.min(first + MOST_NEIGHBOURS) as usize];
                seen |= u32::from(others.iter().any(|other| are_one_hit(block[lane], *other))) << lane;
            }
        });
        seen
    }
}
