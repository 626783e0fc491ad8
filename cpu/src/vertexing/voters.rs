//! The lines of one readout frame that still have their votes in the histogram.

use super::histogram::Histogram;
use crate::execution::lanes::{LANES, LaneSet, Lanes, compute, passing_among};
use crate::execution::vectors::{Vectors, with_vectors};
use itstrack_core::config::Setup;
use itstrack_core::data::Vertex;
use itstrack_core::vertexing::{
    Line, PeakCuts, Sums, Votes, add_sums, contributes, is_voter, line_terms, no_sums, sums_of_terms,
    votes_of,
};

/// `LANES` lines, from one place on.
struct Block {
    lines: Lanes<Line>,
    votes: Lanes<Votes>,
    first: usize,
    /// Those that are voters, as bits.
    voters: u32,
}

pub struct Voters {
    vectors: Vectors,
    blocks: Vec<Block>,
    pub histogram: Histogram,
    pub count: u32,
}

impl Voters {
    #[inline(always)]
    pub fn new(vectors: Vectors, setup: Setup, lines: &[Line]) -> Self {
        let mut all = Self {
            vectors,
            blocks: Vec::with_capacity(lines.len().div_ceil(LANES)),
            histogram: Histogram::new(vectors),
            count: 0,
        };
        with_vectors!(
            vectors,
            for (first, own) in (0..).step_by(LANES).zip(lines.chunks(LANES)) {
                let (mut lines, mut votes) = <(Lanes<Line>, Lanes<Votes>)>::default();
                lines.gather(own, |line| line);
                compute!(vectors, votes, |lane, _| votes_of(setup, lines.get(lane)));
                let voters = passing_among::<LANES>(own.len(), |lane| is_voter(setup, lines.get(lane)));
                LaneSet::of(voters).for_each(|lane| all.histogram.add(votes.get(lane), 1));
                all.count += voters.count_ones();
                all.blocks.push(Block { lines, votes, first, voters });
            }
        );
        all
    }

    /// What the voters that are `its_own` add to the iteration that starts from `vertex`.
    #[inline(always)]
    pub fn sums(&self, cuts: PeakCuts, vertex: Vertex, its_own: impl Fn(Line) -> bool + Copy) -> Sums {
        let (vectors, mut chosen, mut terms) = (self.vectors, Lanes::<u32>::default(), Lanes::default());
        with_vectors!(vectors.narrowed(), {
            let mut sums = no_sums();
            for Block { lines, voters, .. } in &self.blocks {
                compute!(vectors, chosen, move |lane, _| u32::from(
                    its_own(lines.get(lane)) & contributes(cuts, lines.get(lane), vertex)
                ));
                let own = LaneSet::of(voters & passing_among::<LANES>(LANES, |lane| chosen.get(lane) != 0));
                if !own.is_empty() {
                    compute!(vectors, terms, |lane, _| line_terms(cuts, lines.get(lane), vertex));
                    sums = own.fold(sums, |sums, lane| add_sums(sums, sums_of_terms(terms.get(lane))));
                }
            }
            sums
        })
    }

    /// Withdraws the votes of those that are spent, and tells `note` their places and lines.
    #[inline(always)]
    pub fn withdraw(
        &mut self,
        is_spent: impl Fn(Line, Votes) -> bool + Copy,
        mut note: impl FnMut(usize, Line),
    ) {
        let mut spent = Lanes::<u32>::default();
        for Block { lines, votes, first, voters } in &mut self.blocks {
            let (lines, votes) = (&*lines, &*votes);
            compute!(self.vectors, spent, move |lane, _| u32::from(is_spent(
                lines.get(lane),
                votes.get(lane)
            )));
            let own = *voters & passing_among::<LANES>(LANES, |lane| spent.get(lane) != 0);
            for lane in LaneSet::of(own) {
                self.histogram.add(votes.get(lane), -1);
                note(*first + lane, lines.get(lane));
            }
            *voters ^= own;
            self.count -= own.count_ones();
        }
        self.blocks.retain(|block| block.voters != 0);
    }
}
