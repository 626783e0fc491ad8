//! Connected components in one sweep: an item takes the label of an earlier one that it touches, or a new one, and
//! labels that meet are united.

use itstrack_core::clustering::PixelSums;
use itstrack_core::data::NONE;
use std::ops::Range;

/// Part of a cluster: [`PixelSums`] in a form that takes few instructions to add up, and its first item.
#[derive(Clone, Copy)]
pub struct Piece {
    /// Of the rows and of the columns.
    pub sums: [u64; 2],
    /// The pixels and the repeats.
    pub counts: [u32; 2],
    /// As [`Piece::edges`] gives them.
    pub edges: [i16; 4],
    pub first: u32,
    pub last_rof: u32,
}

impl Piece {
    const NOTHING: Piece =
        Piece { sums: [0; 2], counts: [0; 2], edges: [i16::MIN; 4], first: NONE, last_rof: 0 };

    /// The edges of a box, with such signs that each only grows.
    #[inline(always)]
    pub fn edges(top: u32, bottom: u32, left: u32, right: u32) -> [i16; 4] {
        [!top, bottom, !left, right].map(|edge| edge as i16)
    }

    pub fn of(sums: PixelSums, first: u32) -> Piece {
        let PixelSums { rows, columns, pixels, repeats, top, bottom, left, right, last_rof, .. } = sums;
        Piece {
            sums: [rows, columns],
            counts: [pixels, repeats],
            edges: Piece::edges(top, bottom, left, right),
            first,
            last_rof,
        }
    }

    #[inline(always)]
    pub fn on_chip(self, chip: u32) -> PixelSums {
        let Piece { sums: [rows, columns], counts: [pixels, repeats], edges, last_rof, .. } = self;
        let [top, bottom, left, right] = [!edges[0], edges[1], !edges[2], edges[3]].map(|edge| edge as u32);
        PixelSums { rows, columns, pixels, repeats, top, bottom, left, right, last_rof, chip }
    }

    #[inline(always)]
    fn join(&mut self, other: Piece) {
        self.sums.iter_mut().zip(other.sums).for_each(|(own, other)| *own = own.wrapping_add(other));
        self.counts.iter_mut().zip(other.counts).for_each(|(own, other)| *own = own.wrapping_add(other));
        self.edges.iter_mut().zip(other.edges).for_each(|(own, other)| *own = other.max(*own));
        (self.first, self.last_rof) = (self.first.min(other.first), self.last_rof.max(other.last_rof));
    }
}

/// The clusters of some chips, in all readout frames.
#[derive(Default)]
pub struct Components {
    /// In the order of their first items.
    pub clusters: Vec<Piece>,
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
        let first = self.pieces.starts[self.pieces.starts.len() - 1];
        let room = self.parents.len().max(first as usize + count);
        self.parents.extend(self.parents.len() as u32..room as u32);
        self.pieces.clusters.resize(room, Piece::NOTHING);
        first
    }

    /// Ends it, and leaves the labels from `unused` on to the next. `labelled` are its items.
    pub fn close(&mut self, unused: u32, labelled: impl Iterator<Item = (Range<u32>, u32)>) {
        self.pieces.starts.push(unused);
        if self.keeps_members {
            self.pieces
                .members
                .extend(labelled.flat_map(|(items, label)| items.map(move |item| (item, label))));
        }
    }

    #[inline(always)]
    pub fn add(&mut self, label: u32, piece: Piece) {
        self.pieces.clusters[label as usize].join(piece);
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
                    let piece = clusters[label];
                    clusters[numbers[label] as usize].join(piece);
                }
            }
            (first_label, *end) = (*end as usize, count as u32);
        }
        clusters.truncate(count);
        members.iter_mut().for_each(|(_, label)| *label = numbers[*label as usize]);
        Components { clusters, starts, members }
    }
}
