//! The rows of bins that the areas of some searches touch.

use crate::execution::lanes::{LANES, Lanes, compute};
use crate::execution::vectors::{Vectors, with_vectors};
use itstrack_core::data::{NONE, RofRange};
use itstrack_core::index::{EventView, Patch, Rows, first_bin_in, grid_of, rows_of};

/// The most rows that are handed on together.
const MOST_ROWS: usize = 128;

/// The areas of `LANES` searches on one layer. A lane with no readout frames has none.
pub struct Areas {
    pub layer: u32,
    pub rofs: Lanes<RofRange>,
    pub patches: Lanes<Patch>,
    /// No lane has a readout frame outside these. Mostly it is one, and then the lanes need not be asked.
    pub span: RofRange,
}

impl Default for Areas {
    fn default() -> Self {
        Self {
            layer: 0,
            rofs: Lanes::default(),
            patches: Lanes::default(),
            span: RofRange { first: 0, end: 0 },
        }
    }
}

/// The clusters of one row that lie in the bins of a lane's area.
#[derive(Clone, Copy, Default)]
pub struct Row {
    pub lane: u32,
    pub first: u32,
    pub count: u32,
}

/// Room for the rows of some areas.
pub struct RowBuffer {
    bins: Lanes<Rows>,
    rows: [Row; MOST_ROWS],
}

impl Default for RowBuffer {
    fn default() -> Self {
        Self { bins: Lanes::default(), rows: [Row::default(); MOST_ROWS] }
    }
}

impl RowBuffer {
    /// Hands `take` the rows that are not empty, and gives the [work](itstrack_core::index::work) of each lane's rows.
    pub fn walk(
        &mut self,
        vectors: Vectors,
        view: &EventView,
        areas: &Areas,
        take: &mut dyn FnMut(&mut [Row]),
    ) -> [u64; LANES] {
        let Self { bins, rows } = self;
        with_vectors!(vectors, {
            let (starts, mut work, mut len) = (view.bins, [0; LANES], 0);
            let mut rof = areas.span.first;
            while rof < areas.span.end {
                let grid = grid_of(*view, rof, areas.layer);
                let is_skipped = view.reach[rof as usize].end == 0;
                compute!(vectors, *bins, |lane, _| {
                    let (all, rofs) = (rows_of(grid, areas.patches.get(lane)), areas.rofs.get(lane));
                    Rows {
                        count: all.count * u32::from((rofs.first <= rof) & (rof < rofs.end) & !is_skipped),
                        ..all
                    }
                });
                // Each lane's first row, then each one's second: one loop ends at each turn, and not at each lane.
                for nth in 0.. {
                    let lanes = bins.passing(LANES, |own| own.count > nth);
                    if lanes.is_empty() {
                        break;
                    }
                    if len > MOST_ROWS - LANES {
                        take(&mut rows[..std::mem::take(&mut len)]);
                    }
                    for lane in lanes {
                        let own = bins.get(lane);
                        let bin = first_bin_in(own, own.first + nth) as usize;
                        let end = starts[bin + own.width as usize];
                        let (first, lane) = (starts[bin], lane % LANES);
                        rows[len % MOST_ROWS] = Row { lane: lane as u32, first, count: end - first };
                        len += usize::from(end != first);
                        work[lane] += u64::from(end - first) + 1;
                    }
                }
                rof = if rof + 1 < areas.span.end { areas.first_rof_from(rof + 1) } else { NONE };
            }
            take(&mut rows[..len]);
            work
        })
    }
}

impl Areas {
    /// The first readout frame, from `least` on, that any of them has; or `NONE`.
    #[inline(always)]
    fn first_rof_from(&self, least: u32) -> u32 {
        let mut earliest = NONE;
        for lane in 0..LANES {
            let rofs = self.rofs.get(lane);
            let first = rofs.first.max(least);
            earliest = earliest.min(first | u32::from(first >= rofs.end).wrapping_neg());
        }
        earliest
    }
}
