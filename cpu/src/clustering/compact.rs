//! Labelling compact clusters, which join only as repeats.

use super::labels::{Labels, Piece};
use itstrack_core::clustering::{PixelBox, box_of, boxes_overlap, packed_shape, shared_pixels, sums_of_box};
use itstrack_core::data::{ClusterShape, NONE, PackedCluster};

/// What compact clusters are decoded with.
#[derive(Clone, Copy)]
pub struct Decoder<'a> {
    pub patterns: &'a [u32],
    pub shapes: &'a [ClusterShape],
    pub mask: &'a [u32],
}

impl Labels {
    /// Labels the `clusters` of one readout frame, given the boxes, labels and items of the one that it continues, and
    /// gives their own.
    pub fn add_compact(
        &mut self,
        Decoder { patterns, shapes, mask }: Decoder,
        rof: u32,
        first_item: usize,
        clusters: &[PackedCluster],
        before: &[(PixelBox, u32, u32)],
    ) -> Vec<(PixelBox, u32, u32)> {
        let (mut unused, mut now) = (self.open(clusters.len()), Vec::with_capacity(clusters.len()));
        for (item, &cluster) in (first_item as u32..).zip(clusters) {
            let shape = shapes[packed_shape(cluster) as usize];
            let own = box_of(cluster, shape, patterns);
            let mut sums = sums_of_box(own, shape, rof, patterns, mask);
            if sums.pixels == 0 {
                continue;
            }
            let from_chip = &before[before.partition_point(|(other, ..)| other.chip < own.chip)..];
            let mut label = NONE;
            let on_chip = from_chip.iter().take_while(|(other, ..)| other.chip == own.chip);
            for &(other, its_label, _) in on_chip.filter(|(other, ..)| boxes_overlap(own, *other)) {
                let shared = shared_pixels(own, other, patterns, mask);
                if shared > 0 {
                    sums.repeats = sums.pixels.min(sums.repeats + shared);
                    label = self.unite(label, its_label);
                }
            }
            if label == NONE {
                (label, unused) = (unused, unused + 1);
            }
            self.add(label, Piece::of(sums, item));
            now.push((own, label, item));
        }
        self.close(unused, now.iter().map(|&(_, label, item)| (item..item + 1, label)));
        now
    }
}
