//! Merging repeats by their position.

use super::Index;
use crate::execution::job::Job;
use itstrack_core::data::{NONE, Stage, USED};
use itstrack_core::index::{density_without, is_repeat, last_appearance, layer_of};
use rayon::prelude::*;

/// The clusters in one piece of work.
const PIECE: usize = 4096;

impl Index {
    /// Marks the repeats as used, and gives their number.
    pub fn merge_repeats(&mut self, job: Job) -> u64 {
        let (view, setup, rofs) = (self.view(job, &[]), job.plan.setup, self.reach.len());
        let first = self.first_rof as usize;
        let follows: Vec<u32> = job.frame.follows(first..first + rofs).collect();
        // Each cluster's last readout frame, or `NONE` for a repeat.
        let mut last_rofs = vec![0; self.clusters.len()];
        last_rofs.par_chunks_mut(PIECE).enumerate().for_each(|(piece, lasts)| {
            let _watch = job.timer.stopwatch(Stage::Index);
            for (index, last) in ((piece * PIECE) as u32..).zip(lasts) {
                let layer = layer_of(view, index);
                if is_repeat(view, &follows, index, layer) {
                    *last = NONE;
                } else if setup.has_intervals == 0 {
                    *last = last_appearance(view, &follows, rofs as u32, index, layer);
                }
            }
        });
        let mut total = 0;
        for (grid, layer) in self.grids.iter_mut().zip(job.plan.layers.iter().cycle()) {
            let own = grid.first_cluster as usize..(grid.first_cluster + grid.count) as usize;
            let mut repeats = 0;
            for (cluster, &last) in self.clusters[own.clone()].iter_mut().zip(&last_rofs[own]) {
                cluster.tag |= if last == NONE { USED } else { 0 };
                repeats += u32::from(last == NONE);
            }
            grid.density = density_without(*layer, *grid, repeats);
            total += u64::from(repeats);
        }
        if setup.has_intervals == 0 {
            self.last_rofs = last_rofs;
        }
        total
    }
}
