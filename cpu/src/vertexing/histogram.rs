//! The votes of one readout frame's lines, along the beam.

use crate::execution::vectors::{Vectors, with_vectors};
use itstrack_core::vertexing::{Votes, Z_BINS, vote};

/// The bins that are voted for together.
const GROUP: usize = 8;
/// The bins whose greatest height is remembered together.
const BLOCK: usize = 64;
const BLOCKS: usize = Z_BINS as usize / BLOCK;

pub struct Histogram {
    vectors: Vectors,
    heights: Box<[u32; Z_BINS as usize + GROUP]>,
    greatest: [u32; BLOCKS],
    /// The blocks whose greatest height is out of date, as bits.
    changed: u64,
}

impl Histogram {
    #[inline(always)]
    pub fn new(vectors: Vectors) -> Self {
        const { assert!(BLOCKS <= u64::BITS as usize) };
        Self { vectors, heights: bytemuck::zeroed_box(), greatest: [0; _], changed: 0 }
    }

    /// Adds a line's votes if `sign` is 1, and withdraws them if it is -1.
    pub fn add(&mut self, votes: Votes, sign: i32) {
        for first in (votes.first..votes.end).step_by(GROUP) {
            let last = (first as usize + GROUP).min(votes.end as usize) - 1;
            self.changed |= 1 << (first as usize / BLOCK) | 1 << (last / BLOCK);
            let group: &mut [u32; GROUP] =
                self.heights[first as usize..].first_chunk_mut().expect("there is room");
            self.vectors.change(
                group,
                #[inline(always)]
                move |group| {
                    for (bin, height) in (first..).zip(group) {
                        let factor = sign * i32::from(bin < votes.end);
                        *height = height.wrapping_add_signed(factor * vote(votes, bin) as i32);
                    }
                },
            );
        }
    }

    /// The first of the highest bins, and its height.
    pub fn highest(&mut self) -> (u32, u32) {
        let Self { vectors, heights, greatest, changed } = self;
        let (blocks, _) = heights.as_chunks::<BLOCK>();
        with_vectors!(*vectors, {
            while *changed != 0 {
                let block = changed.trailing_zeros() as usize;
                greatest[block] = blocks[block].iter().fold(0, |most, &height| most.max(height));
                *changed &= *changed - 1;
            }
            let height = greatest.iter().fold(0, |most, &height| most.max(height));
            let first_in = |heights: &[u32]| heights.iter().position(|&own| own == height).unwrap_or(0);
            let block = first_in(greatest);
            ((block * BLOCK + first_in(&blocks[block])) as u32, height)
        })
    }
}
