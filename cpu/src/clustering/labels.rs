//! Connected components in one sweep: an item takes the label of an earlier one that it touches, or a new one, and
//! labels that meet are united.

use bytemuck::Zeroable;
use itstrack_core::clustering::{PixelSums, joined_sums};
use itstrack_core::data::NONE;
use std::ops::Range;

/// The clusters of some chips, in all readout frames.
#[derive(Default)]
pub struct Components {
    /// Each one's sums and first item, in the order of those.
    pub clusters: Vec<(PixelSums, u32)>,
    /// Where each readout frame starts among them, and then their number.
    pub starts: Vec<u32>,
    /// If they are asked for: each item that is not masked, and its place among the clusters.
    pub members: Vec<(u32, u32)>,
}

/// Components whose clusters are still in pieces, one for each label.
pub struct Labels {
    pieces: Components,
    /// For each label, itself or a lower one of its cluster.
    parents: Vec<u32>,
    keeps_members: bool,
}

impl Labels {
    pub fn new(keeps_members: bool) -> Labels {
        Labels {
            pieces: Components { starts: vec![0], ..Components::default() },
            parents: Vec::new(),
            keeps_members,
        }
    }

    /// Begins a readout frame with so many new labels, all empty, and gives the first.
    pub fn open(&mut self, count: usize) -> u32 {
        let (first, nothing) =
            (self.parents.len(), PixelSums { top: NONE, left: NONE, ..PixelSums::zeroed() });
        self.parents.extend(first as u32..(first + count) as u32);
        self.pieces.clusters.resize(first + count, (nothing, NONE));
        first as u32
    }

    /// Ends it, without the labels from `unused` on.
    pub fn close(&mut self, unused: u32) {
        self.parents.truncate(unused as usize);
        self.pieces.clusters.truncate(unused as usize);
        self.pieces.starts.push(unused);
    }

    #[inline(always)]
    pub fn add(&mut self, label: u32, sums: PixelSums, items: Range<u32>) {
        let (so_far, first) = &mut self.pieces.clusters[label as usize];
        (*so_far, *first) = (joined_sums(sums, *so_far), items.start.min(*first));
        if self.keeps_members {
            self.pieces.members.extend(items.map(|item| (item, label)));
        }
    }

    /// A label of the cluster that has both `own`, unless that is `NONE`, and `other`.
    #[inline(always)]
    pub fn unite(&mut self, own: u32, other: u32) -> u32 {
        if own == NONE || own == other {
            return other;
        }
        let (own, other) = (self.root(own), self.root(other));
        self.parents[own.max(other) as usize] = own.min(other);
        own.min(other)
    }

    fn root(&mut self, mut label: u32) -> u32 {
        while self.parents[label as usize] != label {
            let grandparent = self.parents[self.parents[label as usize] as usize];
            self.parents[label as usize] = grandparent;
            label = grandparent;
        }
        label
    }

    /// Joins the pieces of each cluster. A parent is lower than its child, so it has its number by then.
    pub fn finish(self) -> Components {
        let Labels {
            pieces: Components { mut clusters, mut starts, mut members }, parents: mut numbers, ..
        } = self;
        let (mut count, mut first_label) = (0, 0);
        for end in &mut starts {
            for label in first_label..*end as usize {
                let parent = numbers[label] as usize;
                if parent == label {
                    (clusters[count], numbers[label]) = (clusters[label], count as u32);
                    count += 1;
                } else {
                    numbers[label] = numbers[parent];
                    let whole = numbers[label] as usize;
                    clusters[whole].0 = joined_sums(clusters[whole].0, clusters[label].0);
                }
            }
            (first_label, *end) = (*end as usize, count as u32);
        }
        clusters.truncate(count);
        members.iter_mut().for_each(|(_, label)| *label = numbers[*label as usize]);
        Components { clusters, starts, members }
    }
}
