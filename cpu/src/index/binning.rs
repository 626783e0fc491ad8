//! The counting sort of clusters into their bins, a readout frame at a time.

use crate::execution::job::Job;
use crate::execution::lanes::{LANES, Lanes, compute};
use crate::execution::vectors::with_vectors;
use itstrack_core::data::{Cluster, MAX_LAYERS, centred_cluster, tag_of};
use itstrack_core::detector::z_is_impossible;
use itstrack_core::index::{Grid, bin_of, make_grid};
use std::ops::Range;

/// One readout frame's share of the tables of an index.
pub struct RofTables<'a> {
    /// Its number in the batch.
    pub rof: u32,
    /// The positions of its clusters in the time frame's columns.
    pub source: Range<usize>,
    pub first_cluster: u32,
    pub grids: &'a mut [Grid],
    /// All zeros at first.
    pub bins: &'a mut [u32],
    pub clusters: &'a mut [Cluster],
    pub rows: &'a mut [u32],
}

impl RofTables<'_> {
    /// Fills them in, and gives the number of clusters whose z is impossible.
    pub fn fill(mut self, job: Job) -> u64 {
        let Job { plan, frame, .. } = job;
        let (layers, z) = (&frame.layer[self.source.clone()], &frame.z[self.source.clone()]);
        let (mut counts, mut impossible_z) = ([0; MAX_LAYERS], 0);
        // A loop for each layer is in vectors, which a histogram cannot be.
        with_vectors!(
            job.vectors,
            for ((count, &layer), index) in counts.iter_mut().zip(&plan.layers).zip(0..) {
                let (mut own, mut impossible) = (0, 0);
                for (&of_cluster, &z) in layers.iter().zip(z) {
                    own += u32::from(of_cluster == index);
                    impossible += u32::from((of_cluster == index) & z_is_impossible(layer, z));
                }
                (*count, impossible_z) = (own, impossible_z + u64::from(impossible));
            }
        );
        let (mut earlier_grids, mut first_cluster) = (self.rof * plan.setup.layer_count, self.first_cluster);
        for ((grid, layer), count) in self.grids.iter_mut().zip(&plan.layers).zip(counts) {
            *grid = make_grid(*layer, earlier_grids, first_cluster, count);
            (earlier_grids, first_cluster) = (earlier_grids + 1, first_cluster + count);
        }
        let keys = self.bin_of_each(job);
        self.scatter(job, &keys);
        self.sort_bins(keys);
        self.bins.iter_mut().for_each(|start| *start += self.first_cluster);
        impossible_z
    }

    /// The bin of each cluster, among its own.
    fn bin_of_each(&self, job: Job) -> Vec<u32> {
        let Job { frame, vectors, beam: [beam_x, beam_y], .. } = job;
        let (grids, first_bin) = (&*self.grids, self.grids[0].first_bin);
        let mut keys = Vec::with_capacity(self.source.len() + LANES);
        with_vectors!(vectors, {
            let (mut coordinates, mut own_grids, mut bins) =
                <([Lanes<f32>; 3], Lanes<Grid>, Lanes<u32>)>::default();
            // Even a lane that is left over needs a grid that has bins.
            own_grids.gather(&[(); LANES], |_| &grids[0]);
            for first in self.source.clone().step_by(LANES) {
                let block = first..self.source.end.min(first + LANES);
                for (lanes, column) in coordinates.iter_mut().zip([frame.x, frame.y, frame.z]) {
                    lanes.copy_from(&column[block.clone()]);
                }
                own_grids.gather(&frame.layer[block], |&layer| &grids[usize::from(layer)]);
                compute!(vectors, bins, |lane, _| {
                    let [x, y, z] = &coordinates;
                    let cluster = centred_cluster(x.get(lane), y.get(lane), z.get(lane), beam_x, beam_y, 0);
                    bin_of(own_grids.get(lane), cluster) - first_bin
                });
                keys.extend((0..LANES).map(|lane| bins.get(lane)));
            }
        });
        keys.truncate(self.source.len());
        keys
    }

    fn scatter(&mut self, job: Job, keys: &[u32]) {
        let Job { frame, beam: [beam_x, beam_y], .. } = job;
        let (rof, own, bins, clusters) =
            (self.rof, self.source.clone(), &mut *self.bins, &mut *self.clusters);
        let rows = &mut self.rows[..clusters.len()];
        // Each entry is first its bin's end, and is counted down to its start as the bin is filled.
        keys.iter().for_each(|&key| bins[key as usize] += 1);
        bins.iter_mut().fold(0, |total, bin| {
            *bin += total;
            *bin
        });
        let points = frame.x[own.clone()].iter().zip(&frame.y[own.clone()]).zip(&frame.z[own.clone()]);
        let labels = frame.layer[own.clone()].iter().zip(keys).zip(own);
        for (((&x, &y), &z), ((&layer, &key), row)) in points.zip(labels) {
            bins[key as usize] -= 1;
            let place = bins[key as usize] as usize;
            clusters[place] = centred_cluster(x, y, z, beam_x, beam_y, tag_of(rof, layer.into()));
            rows[place] = row as u32;
        }
    }

    /// `room` has a place for each cluster.
    fn sort_bins(&mut self, mut room: Vec<u32>) {
        let total = self.clusters.len() as u32;
        let ends = self.bins[1..].iter().chain([&total]);
        // The bins that need sorting are listed first, without branches.
        let (mut crowded, mut scratch) = (0, Vec::new());
        room.push(0);
        for (number, (start, end)) in (0..).zip(self.bins.iter().zip(ends)) {
            room[crowded] = number;
            crowded += usize::from(end - start > 1);
        }
        for &number in &room[..crowded] {
            let end = self.bins.get(number as usize + 1).unwrap_or(&total);
            let bin = self.bins[number as usize] as usize..*end as usize;
            sort_bin(&mut self.clusters[bin.clone()], &mut self.rows[bin], &mut scratch);
        }
    }
}

fn sort_bin(clusters: &mut [Cluster], rows: &mut [u32], scratch: &mut Vec<(Cluster, u32)>) {
    let key =
        |cluster: &Cluster, row: u32| (cluster.z.to_bits(), cluster.x.to_bits(), cluster.y.to_bits(), row);
    // Nearly every bin is this short, and two clusters seldom have one z. Their ranks are then found without a branch.
    const SHORT: usize = 4;
    if clusters.len() <= SHORT {
        let last = clusters.len() - 1;
        let held: [_; SHORT] = std::array::from_fn(|at| (clusters[at.min(last)], rows[at.min(last)]));
        let z = held.map(|(cluster, _)| cluster.z.to_bits());
        let below = |at: usize| (0..SHORT).filter(|&other| (other <= last) & (z[other] < z[at])).count();
        let ranks: [usize; SHORT] = std::array::from_fn(below);
        if ranks.iter().fold(0, |set, rank| set | 1 << rank) == (2 << last) - 1 {
            ranks.into_iter().zip(held).for_each(|(rank, item)| (clusters[rank], rows[rank]) = item);
            return;
        }
    }
    scratch.clear();
    scratch.reserve_exact(clusters.len());
    scratch.extend(clusters.iter().copied().zip(rows.iter().copied()));
    scratch.sort_unstable_by_key(|(cluster, row)| key(cluster, *row));
    for (sorted, (cluster, row)) in scratch.iter().zip(clusters.iter_mut().zip(rows)) {
        (*cluster, *row) = *sorted;
    }
}
