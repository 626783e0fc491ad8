//! The index stage: a counting sort of a batch's clusters into their bins.

pub mod moved;
mod repeats;
pub mod search;

use crate::execution::job::Job;
use crate::execution::lanes::{LANES, Lanes, compute};
use crate::execution::work::WorkTotals;
use bytemuck::Zeroable;
use itstrack_core::data::{Cluster, MAX_LAYERS, RofRange, Truncation, Vertex, centred_cluster, tag_of};
use itstrack_core::detector::z_is_impossible;
use itstrack_core::finding::{Spill, reach_by_spill};
use itstrack_core::index::{EventView, Grid, azimuth_steps, bin_at, make_grid, may_spill, place_in_row};
use itstrack_core::observer::{StageOutput, StageTables};
use std::ops::Range;

/// The clusters of a batch. Its readout frames are numbered from 0.
#[derive(Default)]
pub struct Index {
    pub grids: Vec<Grid>,
    pub bins: Vec<u32>,
    pub clusters: Vec<Cluster>,
    /// Each cluster's position in the time frame's columns.
    pub rows: Vec<u32>,
    pub reach: Vec<RofRange>,
    /// The reach by the readout frames' numbers alone.
    pub neighbours: Vec<RofRange>,
    pub last_rofs: Vec<u32>,
    pub impossible_z: u64,
    pub totals: WorkTotals,
    first_rof: u32,
}

impl Index {
    pub fn new(job: Job, rofs: Range<usize>) -> Self {
        let Job { plan, frame, beam: [beam_x, beam_y], .. } = job;
        let first_rof = rofs.start as u32;
        let rows_of = |rof: usize| frame.rows_of(rof..rof + 1);
        let all_rows = frame.rows_of(rofs.clone());
        let cluster_at = |row: usize, rof| {
            let tag = tag_of(rof, frame.layer[row].into());
            centred_cluster(frame.x[row], frame.y[row], frame.z[row], beam_x, beam_y, tag)
        };

        let mut grids = Vec::with_capacity(rofs.len() * plan.layers.len());
        let mut keys = Vec::with_capacity(all_rows.len() + 1);
        let mut impossible_z = 0;
        let (mut points, mut azimuths) = <(Lanes<Cluster>, Lanes<u32>)>::default();
        for (local, rof) in (0..).zip(rofs.clone()) {
            let mut counts = [0; MAX_LAYERS];
            for (&layer, &z) in frame.layer[rows_of(rof)].iter().zip(&frame.z[rows_of(rof)]) {
                counts[usize::from(layer)] += 1;
                impossible_z += u64::from(z_is_impossible(plan.layers[usize::from(layer)], z));
            }
            let first_grid = grids.len();
            let mut first_cluster = keys.len() as u32;
            for (layer, count) in plan.layers.iter().zip(counts) {
                grids.push(make_grid(*layer, grids.len() as u32, first_cluster, count));
                first_cluster += count;
            }
            let grids = &grids[first_grid..];
            for first in rows_of(rof).step_by(LANES) {
                let block = first..rows_of(rof).end.min(first + LANES);
                block.clone().enumerate().for_each(|(lane, row)| points.set(lane, cluster_at(row, local)));
                compute!(job.vectors, azimuths, |lane, _| azimuth_steps(
                    points.get(lane).x,
                    points.get(lane).y
                ));
                keys.extend(frame.layer[block].iter().enumerate().map(|(lane, &layer)| {
                    let grid = grids[usize::from(layer)];
                    bin_at(grid, azimuths.get(lane), place_in_row(grid, points.get(lane % LANES)))
                }));
            }
        }

        // Each entry is first its bin's end, and is counted down to its start as the bin is filled.
        let mut bins = vec![0u32; keys.len() + grids.len() + 1];
        for &key in &keys {
            bins[key as usize] += 1;
        }
        let mut total = 0;
        for bin in &mut bins {
            total += *bin;
            *bin = total;
        }
        let mut clusters = vec![Cluster::zeroed(); keys.len()];
        let mut rows = vec![0; keys.len()];
        for (local, rof) in (0..).zip(rofs.clone()) {
            for row in rows_of(rof) {
                let place = &mut bins[keys[row - all_rows.start] as usize];
                *place -= 1;
                clusters[*place as usize] = cluster_at(row, local);
                rows[*place as usize] = row as u32;
            }
        }
        let mut scratch = Vec::new();
        // The keys are spent, and make room for a list of the bins that need sorting, made without branches.
        let (mut crowded, mut count) = (keys, 0);
        crowded.push(0);
        for (number, bin) in (0..).zip(bins.windows(2)) {
            crowded[count] = number;
            count += usize::from(bin[1] - bin[0] > 1);
        }
        for &number in &crowded[..count] {
            let bin = bins[number as usize] as usize..bins[number as usize + 1] as usize;
            sort_bin(&mut clusters[bin.clone()], &mut rows[bin], &mut scratch);
        }

        let totals = WorkTotals::new(rofs.len(), plan.max_work);
        let reach: Vec<_> = plan.reach_within(frame, rofs).collect();
        let last_rofs =
            rows.iter().map_while(|&row| Some(frame.last_rof.get(row as usize)? - first_rof)).collect();
        Self {
            grids,
            bins,
            clusters,
            rows,
            neighbours: reach.clone(),
            reach,
            last_rofs,
            impossible_z,
            totals,
            first_rof,
        }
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

fn sort_bin(clusters: &mut [Cluster], rows: &mut [u32], scratch: &mut Vec<(Cluster, u32)>) {
    let key =
        |cluster: &Cluster, row: u32| (cluster.z.to_bits(), cluster.x.to_bits(), cluster.y.to_bits(), row);
    if let ([first, second], [first_row, second_row]) = (&mut *clusters, &mut *rows) {
        if key(first, *first_row) > key(second, *second_row) {
            std::mem::swap(first, second);
            std::mem::swap(first_row, second_row);
        }
        return;
    }
    scratch.clear();
    scratch.reserve_exact(clusters.len());
    scratch.extend(clusters.iter().copied().zip(rows.iter().copied()));
    scratch.sort_unstable_by_key(|(cluster, row)| key(cluster, *row));
    for (sorted, (cluster, row)) in scratch.iter().zip(clusters.iter_mut().zip(rows)) {
        (*cluster, *row) = *sorted;
    }
}
