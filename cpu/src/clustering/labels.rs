//! Connected components in one sweep: an item takes the label of an earlier one that it touches, or a new one, and
//! labels that meet are united.

use super::runs::{Run, count_while, find_runs};
use itstrack_core::clustering::*;
use itstrack_core::data::{Items, NONE, Readout};
use std::mem::swap;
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
struct Labels {
    pieces: Components,
    /// For each label, itself or a lower one of its cluster.
    parents: Vec<u32>,
    keeps_members: bool,
}

/// `shares` has, for each readout frame, the items on these chips, and whether it continues the one before.
pub fn components(
    readout: Readout,
    shares: impl Iterator<Item = (Range<usize>, bool)>,
    keeps_members: bool,
) -> Components {
    let pieces = Components { starts: vec![0], ..Components::default() };
    let mut labels = Labels { pieces, parents: Vec::new(), keeps_members };
    match readout.items {
        Items::Pixels(pixels) => labels.sweep(shares, |labels, rof, items, before, now| {
            labels.add_pixels(rof, items.start, &pixels[items], readout.mask, before, now)
        }),
        Items::Compact { clusters, patterns, shapes } => {
            labels.sweep(shares, |labels, rof, items, before, now| {
                for item in items {
                    let shape = shapes[packed_shape(clusters[item]) as usize];
                    let own = box_of(clusters[item], shape, patterns);
                    let mut sums = sums_of_box(own, shape, rof, patterns, readout.mask);
                    if sums.pixels == 0 {
                        continue;
                    }
                    let from_chip = &before
                        [before.partition_point(|(other, _): &(PixelBox, u32)| other.chip < own.chip)..];
                    let mut label = NONE;
                    for &(other, its_label) in
                        from_chip.iter().take_while(|(other, _)| other.chip == own.chip)
                    {
                        let shared = shared_pixels(own, other, patterns, readout.mask);
                        if shared > 0 {
                            sums.repeats = sums.pixels.min(sums.repeats + shared);
                            label = labels.unite(label, its_label);
                        }
                    }
                    now.push((own, labels.add(label, sums, item as u32..item as u32 + 1)));
                }
            })
        }
    }
    labels.finish()
}

impl Labels {
    /// Calls `add` for each readout frame, with the labelled items of the one that it continues, and room for its own.
    fn sweep<T>(
        &mut self,
        shares: impl Iterator<Item = (Range<usize>, bool)>,
        add: impl Fn(&mut Labels, u32, Range<usize>, &[(T, u32)], &mut Vec<(T, u32)>),
    ) {
        let (mut before, mut now) = (Vec::new(), Vec::new());
        for (rof, (items, continues)) in (0..).zip(shares) {
            swap(&mut before, &mut now);
            now.clear();
            add(self, rof, items, if continues { &before } else { &[] }, &mut now);
            self.pieces.starts.push(self.parents.len() as u32);
        }
    }

    /// Labels runs of pixels side by side, which are about half as many as the pixels.
    fn add_pixels(
        &mut self,
        rof: u32,
        first_item: usize,
        pixels: &[[u16; 3]],
        mask: &[u32],
        before: &[(Run, u32)],
        now: &mut Vec<(Run, u32)>,
    ) {
        find_runs(rof, first_item, pixels, mask, now);
        let (mut above, mut earlier) = (0, 0);
        for nth in 0..now.len() {
            let (own, mut label) = (now[nth].0, NONE);
            above += count_while(&now[above..], |other| other.last < first_neighbour(own.first));
            for &(_, its_label) in
                now[above..].iter().take_while(|(other, _)| other.first + NEXT_ROW <= own.last + 1)
            {
                label = self.unite(label, its_label);
            }
            let mut sums = own.sums();
            earlier += count_while(&before[earlier..], |other| other.last + NEXT_ROF < own.first);
            for &(other, its_label) in
                before[earlier..].iter().take_while(|(other, _)| other.first + NEXT_ROF <= own.last)
            {
                sums.repeats +=
                    (own.last.min(other.last + NEXT_ROF) + 1 - own.first.max(other.first + NEXT_ROF)) as u32;
                label = self.unite(label, its_label);
            }
            now[nth].1 = self.add(label, sums, own.end - sums.pixels..own.end);
        }
    }

    /// Adds items to `label`, or to a new one for `NONE`, and gives that.
    #[inline(always)]
    fn add(&mut self, mut label: u32, sums: PixelSums, items: Range<u32>) -> u32 {
        match self.pieces.clusters.get_mut(label as usize) {
            Some((so_far, _)) => *so_far = joined_sums(*so_far, sums),
            None => {
                label = self.parents.len() as u32;
                self.parents.push(label);
                self.pieces.clusters.push((sums, items.start));
            }
        }
        if self.keeps_members {
            self.pieces.members.extend(items.map(|item| (item, label)));
        }
        label
    }

    /// A label of the cluster that has both `own`, unless that is `NONE`, and `other`.
    #[inline(always)]
    fn unite(&mut self, own: u32, other: u32) -> u32 {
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
    fn finish(self) -> Components {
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
