//! Branches as a GPU keeps them between layers, where they are the largest part of its memory.

use crate::data::{MAX_HITS, RofRange};
use crate::finding::{Branch, Filter};
use bytemuck::{Pod, Zeroable};

/// The words of a [`PackedBranch`] before its clusters.
const BRANCH_HEAD_WORDS: u32 = 32;

/// A [`Branch`] whose small numbers share a word. Its clusters come last, so that it can be cut short.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[allow(missing_docs)]
pub struct PackedBranch {
    pub filter: Filter,
    pub vertex: u32,
    pub seed_rof: u32,
    pub time: RofRange,
    /// From the top down: 20 bits of `config`, and 4 each of `layers_left`, `length` and `holes`.
    pub counts: u32,
    pub clusters: [u32; MAX_HITS],
}

/// The groups of four words that a packed branch needs in a barrel of so many layers.
#[inline(always)]
pub fn branch_quads(layers: u32) -> u32 {
    (BRANCH_HEAD_WORDS + layers.min(MAX_HITS as u32) + 3) >> 2
}

/// A branch, packed.
#[inline(always)]
pub fn packed_branch(branch: Branch) -> PackedBranch {
    PackedBranch {
        filter: branch.filter,
        vertex: branch.vertex,
        seed_rof: branch.seed_rof,
        time: branch.time,
        counts: (branch.config << 12) | (branch.layers_left << 8) | (branch.length << 4) | branch.holes,
        clusters: branch.clusters,
    }
}

/// The branch that was packed.
#[inline(always)]
pub fn unpacked_branch(branch: PackedBranch) -> Branch {
    Branch {
        filter: branch.filter,
        clusters: branch.clusters,
        config: branch.counts >> 12,
        vertex: branch.vertex,
        seed_rof: branch.seed_rof,
        time: branch.time,
        layers_left: (branch.counts >> 8) & 15,
        length: (branch.counts >> 4) & 15,
        holes: branch.counts & 15,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_fullest_branch_comes_back_whole_from_the_quads_of_its_layers() {
        let most = MAX_HITS as u32;
        let branch =
            Branch { config: 999_999, layers_left: most, length: most, holes: most, ..Branch::zeroed() };
        assert_eq!(unpacked_branch(packed_branch(branch)), branch);
        for layers in 1..=most {
            let needed = core::mem::offset_of!(PackedBranch, clusters) as u32 + 4 * layers;
            assert_eq!(branch_quads(layers), needed.div_ceil(16));
        }
    }
}
