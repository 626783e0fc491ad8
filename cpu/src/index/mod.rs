//! The index stage: a batch's clusters, in their bins.

mod binning;
pub mod moved;
mod repeats;
pub mod rows;
pub mod search;

use crate::execution::job::Job;
use crate::execution::work::WorkTotals;
use binning::RofTables;
use bytemuck::zeroed_vec;
use itstrack_core::data::{Cluster, RofRange, Stage, Truncation, Vertex};
use itstrack_core::finding::{Spill, are_joined, reach_by_spill};
use itstrack_core::index::{EventView, Grid, may_spill};
use itstrack_core::observer::{StageOutput, StageTables};
use rayon::prelude::*;
use search::Positions;
use std::ops::Range;

/// The clusters of a batch. Its readout frames are numbered from 0.
#[derive(Default)]
pub struct Index {
    pub grids: Vec<Grid>,
    pub bins: Vec<u32>,
    pub clusters: Vec<Cluster>,
    /// What searches read of them. It must be refreshed first.
    pub positions: Positions,
    /// Each cluster's position in the time frame's columns.
    pub rows: Vec<u32>,
    /// The range that those cover.
    pub span: Range<usize>,
    pub reach: Vec<RofRange>,
    /// The reach by the readout frames' numbers alone.
    pub neighbours: Vec<RofRange>,
    pub last_rofs: Vec<u32>,
    pub impossible_z: u64,
    pub totals: WorkTotals,
    first_rof: u32,
}

impl Index {
    /// The time is charged to `stage`.
    pub fn new(job: Job, rofs: Range<usize>, stage: Stage) -> Self {
        let Job { plan, frame, .. } = job;
        let (first_rof, all_rows, layers) =
            (rofs.start as u32, frame.rows_of(rofs.clone()), plan.layers.len());
        let mut grids: Vec<Grid> = zeroed_vec(rofs.len() * layers);
        let mut bins = vec![0; all_rows.len() + grids.len() + 1];
        let (mut clusters, mut rows) = (zeroed_vec(all_rows.len()), vec![0; all_rows.len()]);
        bins[all_rows.len() + grids.len()] = all_rows.len() as u32;

        let (mut other_bins, mut other_clusters, mut other_rows) =
            (&mut bins[..], &mut clusters[..], &mut rows[..]);
        let share_of = |(rof, grids)| {
            let source = frame.rows_of(rofs.start + rof..rofs.start + rof + 1);
            RofTables {
                rof: rof as u32,
                first_cluster: (source.start - all_rows.start) as u32,
                grids,
                bins: other_bins.split_off_mut(..source.len() + layers).expect("they were counted"),
                clusters: other_clusters.split_off_mut(..source.len()).expect("they were counted"),
                rows: other_rows.split_off_mut(..source.len()).expect("they were counted"),
                source,
            }
        };
        let shares: Vec<RofTables> = grids.chunks_mut(layers).enumerate().map(share_of).collect();
        let impossible_z = shares.into_par_iter().map(|own| job.timer.time(stage, || own.fill(job))).sum();

        let totals = WorkTotals::new(rofs.len(), plan.max_work);
        let reach: Vec<_> = plan.reach_within(frame, rofs).collect();
        let last_rofs =
            rows.iter().map_while(|&row| Some(frame.last_rof.get(row as usize)? - first_rof)).collect();
        Self {
            grids,
            bins,
            clusters,
            positions: Positions::default(),
            rows,
            span: all_rows,
            neighbours: reach.clone(),
            reach,
            last_rofs,
            impossible_z,
            totals,
            first_rof,
        }
    }

    /// Makes it ready for searches, which then see the clusters that are unused now.
    pub fn begin_search(&mut self, job: Job) {
        self.positions.refresh(job.vectors, &self.clusters);
    }

    /// Parts the readout frames that share no collision. Until there are `spills`, that is every dense one.
    pub fn part_rofs(&mut self, job: Job, spills: &[Spill]) {
        if may_spill(job.plan.setup) {
            let view = self.view(job, &[]);
            let reach =
                |(rof, &neighbours)| reach_by_spill(view, spills, !spills.is_empty(), rof, neighbours);
            self.reach = (0..).zip(&self.neighbours).map(reach).collect();
        }
    }

    /// Whether no track joins `rof` with those before it, given the `spills`, even if it is skipped.
    pub fn is_apart(&self, job: Job, spills: &[Spill], rof: u32) -> bool {
        let in_frame = (self.first_rof + rof) as usize;
        job.frame.is_apart(in_frame, job.plan.setup.delta_rof)
            || !are_joined(self.view(job, &[]), spills, true, rof)
    }

    /// Where the clusters end of each run of readout frames that no track leaves.
    pub fn ends_of_runs(&self) -> Vec<u32> {
        let (mut ends, mut farthest) = (Vec::new(), 0);
        let grids = self.grids.chunks(self.grids.len() / self.reach.len());
        for ((next, reach), last) in (1..).zip(&self.reach).zip(grids.filter_map(<[Grid]>::last)) {
            farthest = reach.end.max(farthest);
            ends.extend((farthest <= next).then_some(last.first_cluster + last.count));
        }
        ends
    }

    /// The readout frames that have not been cut short by `step`.
    pub fn starting(&self, job: Job, step: u32) -> impl Iterator<Item = u32> {
        (0..self.reach.len() as u32).filter(move |rof| job.frame.stop_of(self.first_rof + rof) > step)
    }

    /// Those that have passed the work limit, which was in `step`.
    pub fn truncations(&self, step: u32) -> Vec<Truncation> {
        self.totals.over_limit().map(|rof| Truncation { rof: self.first_rof + rof, step }).collect()
    }

    /// Shows the frame's observer, if it has one, items that refer to these clusters and `vertices`.
    pub fn show(&self, job: Job, vertices: &[Vertex], items: StageOutput) {
        if let Some(observer) = job.observer {
            let view = self.view(job, vertices);
            observer.see(StageTables { view, rows: &self.rows, first_rof: self.first_rof }, items);
        }
    }

    pub fn view<'a>(&'a self, job: Job<'a>, vertices: &'a [Vertex]) -> EventView<'a> {
        EventView {
            setup: job.plan.setup,
            beam_x: job.beam[0],
            beam_y: job.beam[1],
            layers: &job.plan.layers,
            configs: job.configs,
            grids: &self.grids,
            bins: &self.bins,
            clusters: &self.clusters,
            reach: &self.reach,
            last_rofs: &self.last_rofs,
            dead_areas: job.frame.dead_areas,
            field: bytemuck::cast_slice(job.frame.field),
            vertices,
        }
    }
}
