//! The rows of bins that the areas of some searches touch.

use crate::execution::lanes::{LANES, LaneSet, Lanes, compute, passing_among};
use crate::execution::vectors::{Vectors, with_vectors};
use bytemuck::{Pod, Zeroable};
use itstrack_core::data::{RofRange, is_empty};
use itstrack_core::index::{EventView, Grid, Patch, Rows, first_bin_in, rows_of};

/// Where one search looks, and for whom. It looks nowhere if it has no readout frames.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Query {
    /// The readout frame that is charged for it.
    pub seed_rof: u32,
    pub rofs: RofRange,
    pub patch: Patch,
}

/// The clusters of one row that lie in the bins of a lane's area.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Row {
    pub first: u32,
    pub end: u32,
}

/// Room for the rows of some areas.
#[derive(Default)]
pub struct RowBuffer {
    grids: Lanes<Grid>,
    bins: Lanes<Rows>,
    rows: Lanes<Row>,
}

impl RowBuffer {
    /// Hands `take` the rows on `layer`, one of each lane at a time, with the bits of the lanes whose rows are not empty.
    /// Gives the [work](itstrack_core::index::work) of each lane's rows.
    pub fn walk(
        &mut self,
        vectors: Vectors,
        (view, layer): (&EventView, u32),
        queries: &Lanes<Query>,
        take: &mut dyn FnMut(&Lanes<Row>, u32),
    ) -> [u32; LANES] {
        let Self { grids, bins, rows } = self;
        let EventView { bins: starts, grids: all_grids, reach, .. } = *view;
        let layers = view.setup.layer_count;
        let grid_of = move |rof: u32| &all_grids[(rof * layers + layer) as usize];
        with_vectors!(vectors, {
            let mut work = [0; LANES];
            // Each lane's first readout frame, then each one's second, and so on.
            for turn in 0.. {
                let rofs = |lane: usize| RofRange {
                    first: queries.get(lane).rofs.first + turn,
                    ..queries.get(lane).rofs
                };
                let mut lanes = passing_among::<LANES>(LANES, |lane| !is_empty(rofs(lane)));
                let Some(any) = LaneSet::of(lanes).next().map(|lane| rofs(lane).first) else { break };
                if lanes & passing_among::<LANES>(LANES, |lane| rofs(lane).first != any) == 0 {
                    let grid = *grid_of(any);
                    lanes *= u32::from(reach[any as usize].end != 0);
                    compute!(vectors, *bins, move |lane, _| rows_of(grid, queries.get(lane).patch));
                } else {
                    let mut own = [any; LANES];
                    for (lane, own) in own.iter_mut().enumerate() {
                        *own = if is_empty(rofs(lane)) { any } else { rofs(lane).first };
                    }
                    grids.gather(&own, |&rof| grid_of(rof));
                    let span =
                        own.iter().fold((any, any), |(first, last), &rof| (first.min(rof), last.max(rof)));
                    for rof in (span.0..=span.1).filter(|&rof| reach[rof as usize].end == 0) {
                        lanes &= passing_among::<LANES>(LANES, |lane| own[lane] != rof);
                    }
                    compute!(vectors, *bins, |lane, _| rows_of(grids.get(lane), queries.get(lane).patch));
                }
                // The same for their rows: one loop ends at each turn, and not at each lane.
                for nth in 0.. {
                    let (mut first_bins, mut end_bins) = ([0; LANES], [0; LANES]);
                    for (lane, (first, end)) in first_bins.iter_mut().zip(&mut end_bins).enumerate() {
                        let own = bins.get(lane);
                        *first = first_bin_in(own, own.first + nth);
                        *end = *first + own.width;
                    }
                    for lane in LaneSet::of(lanes).map(|lane| lane % LANES) {
                        let (end, first) =
                            (starts[end_bins[lane] as usize], starts[first_bins[lane] as usize]);
                        rows.set(lane, Row { first, end });
                    }
                    let count = |lane: usize| rows.get(lane).end - rows.get(lane).first;
                    for (lane, work) in work.iter_mut().enumerate() {
                        *work += (count(lane) + 1) & u32::from(lanes & 1 << lane != 0).wrapping_neg();
                    }
                    take(rows, lanes & passing_among::<LANES>(LANES, |lane| count(lane) != 0));
                    lanes &= passing_among::<LANES>(LANES, |lane| bins.get(lane).count > nth + 1);
                    if lanes == 0 {
                        break;
                    }
                }
            }
            work
        })
    }
}
