//! Cutting a frame with `delta_rof` into batches, when it is too large to be one.
//!
//! Most dense readout frames share no collision with their neighbours, but only the step `FindSpill` shows which.
//! So the steps up to that are first run on one stretch of readout frames after another, each with a halo of as many
//! others as those steps can see.

use crate::batch::{Retry, until_spills};
use crate::execution::job::{Job, Prescan};
use crate::execution::memory::likely_bytes;
use itstrack_core::data::{Frame, Truncation};
use itstrack_core::finding::{DENSE_CLUSTERS, Spill};
use itstrack_core::index::MOST_REPEATS;
use itstrack_core::plan::Plan;
use std::ops::Range;

/// A readout frame with so many clusters on its outermost layer is dense, and as a rule also without its repeats.
const WELL_DENSE: usize = 4 * DENSE_CLUSTERS as usize;

/// The stretches of a frame.
pub struct Stretches {
    /// For each readout frame, whether one may begin there. No line reaches back over such a place.
    pub may_begin: Vec<bool>,
    /// The likely bytes of all readout frames before each.
    bytes_before: Vec<u64>,
    /// The readout frames before a stretch, and after it.
    halo: [usize; 2],
}

/// The bytes that a [`Prescan`] takes.
pub fn prescan_bytes(frame: Frame) -> u64 {
    (frame.layer.len() + frame.rof_numbers.len() * (size_of::<Spill>() + 16)) as u64
}

impl Stretches {
    pub fn new(plan: &Plan, frame: Frame) -> Stretches {
        let (setup, rofs) = (plan.setup, 0..frame.rof_numbers.len());
        let is_dense = |rof: usize| {
            let layers = frame.layer[frame.rows_of(rof..rof + 1)].iter();
            layers.filter(|&&layer| u32::from(layer) + 1 == setup.layer_count).count() > WELL_DENSE
        };
        let may_begin = |rof| frame.is_apart(rof, setup.delta_rof) || is_dense(rof - 1) || is_dense(rof);
        let mut bytes_before = vec![0];
        rofs.clone()
            .for_each(|rof| bytes_before.push(bytes_before[rof] + likely_bytes(plan, frame, rof..rof + 1)));
        // A spill sees its neighbours, and whether those are skipped depends on theirs. Beyond these lie the clusters
        // that they repeat, and the spill of the readout frame before the stretch. Later ones tell how long a hit lasts.
        let reach = 2 * setup.delta_rof as usize;
        let halo = [reach + 2, reach.max(setup.pulse_rofs.min(MOST_REPEATS) as usize)];
        Stretches { may_begin: rofs.map(may_begin).collect(), bytes_before, halo }
    }

    fn with_halo(&self, rofs: Range<usize>) -> Range<usize> {
        rofs.start.saturating_sub(self.halo[0])..self.may_begin.len().min(rofs.end + self.halo[1])
    }

    fn bytes(&self, rofs: Range<usize>) -> u64 {
        let all = self.with_halo(rofs);
        self.bytes_before[all.end] - self.bytes_before[all.start]
    }

    fn shortest(&self, frame: Frame) -> impl Iterator<Item = Range<usize>> {
        frame.runs(0..self.may_begin.len(), 0, |rof| self.may_begin[rof])
    }

    /// The bytes with which each can be scanned. As a rule they also do for the batches that come of it.
    pub fn least_bytes(&self, frame: Frame) -> u64 {
        self.shortest(frame).map(|rofs| self.bytes(rofs)).max().unwrap_or(0)
    }

    /// Scans the frame within `max_bytes`, which are no fewer than the least. Also tells of each readout frame whether
    /// it shares no track with those before it. Fails with those that pass the work limit.
    pub fn scan(&self, job: Job, max_bytes: u64) -> Result<(Prescan, Vec<bool>), Vec<Truncation>> {
        let mut stretches: Vec<Range<usize>> = Vec::new();
        for rofs in self.shortest(job.frame) {
            match stretches.last_mut().filter(|last| self.bytes(last.start..rofs.end) <= max_bytes) {
                Some(last) => last.end = rofs.end,
                None => stretches.push(rofs),
            }
        }
        let rows = if job.has_unmerged_repeats() { job.frame.layer.len() } else { 0 };
        let mut prescan = Prescan { appearances: vec![0; rows], spills: Vec::new() };
        let (mut is_apart, mut truncations) = (Vec::new(), Vec::new());
        for rofs in stretches {
            let all = self.with_halo(rofs.clone());
            let own = rofs.start - all.start..rofs.end - all.start;
            match until_spills(Job { observer: None, ..job }, all, rofs) {
                Ok((index, spills)) => {
                    if job.has_unmerged_repeats() {
                        index.note_appearances(own.start as u32..own.end as u32, &mut prescan.appearances);
                    }
                    prescan.spills.extend(&spills[own.clone()]);
                    is_apart.extend(own.map(|rof| index.is_apart(job, &spills, rof as u32)));
                }
                Err(Retry::Work(own)) => truncations.extend(own),
                Err(Retry::Memory(_)) => unreachable!("only searches and selections ask for more"),
            }
        }
        if truncations.is_empty() { Ok((prescan, is_apart)) } else { Err(truncations) }
    }
}
