//! The extension of chains of cells, where that takes the place of roads and following.

use crate::index::search::SearchContext;
use itstrack_core::finding::{Candidate, Cell, extend_chain};

/// Hands `offer` the candidates of the chains that end in `ends`, and gives the number of their roads.
pub fn extend_chains(
    context: SearchContext,
    cells: &[Cell],
    ends: &[Cell],
    offer: &dyn Fn(&[Candidate]),
) -> u64 {
    let (mut counter, mut roads) = (context.totals.counter(), 0);
    let mut candidates = Vec::with_capacity(ends.len());
    for end in ends {
        if counter.admits(end.tracklet.seed_rof) {
            let made = extend_chain(context.view, cells, *end);
            counter.add(made.work.into());
            roads += u64::from(made.is_road);
            candidates.extend((made.is_whole != 0).then_some(made.candidate));
        }
    }
    offer(&candidates);
    roads
}
