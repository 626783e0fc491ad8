//! Finding the clusters in an area, as `core`'s cursor does but without a branch for each cluster.
//!
//! Finds are handed on whenever a small buffer is full. So the stages after a search run depth first, and a
//! thread's memory is bounded whatever the clusters are.

use crate::execution::lanes::Vectors;
use crate::execution::timer::Stopwatch;
use crate::execution::work::{WorkCounter, WorkTotals};
use itstrack_core::data::Cluster;
use itstrack_core::index::{Area, EventView, Patch, first_bin_in, is_visited, rows_in, visited_part};
use std::ops::Range;

/// The most finds that are handed on together.
pub const MOST_FINDS: usize = 2048;

/// The number of the search that found a cluster, and that cluster.
pub type Find = (u32, u32);

/// What the searching stages of one thread work with.
#[derive(Clone, Copy)]
pub struct SearchContext<'a> {
    pub vectors: Vectors,
    pub view: EventView<'a>,
    pub totals: &'a WorkTotals,
    pub watch: &'a Stopwatch<'a>,
}

/// Room for finds.
pub struct FindBuffer(Box<[Find; MOST_FINDS]>);

impl Default for FindBuffer {
    fn default() -> Self {
        Self(Box::new([(0, 0); MOST_FINDS]))
    }
}

/// Some searches, which end with [`WindowSearch::finish`].
pub struct WindowSearch<'a, 'context> {
    slots: &'a mut [Find; MOST_FINDS],
    len: usize,
    counter: &'a mut WorkCounter<'context>,
    find_work: u64,
    take: &'a mut dyn FnMut(&[Find]),
}

impl<'a, 'context> WindowSearch<'a, 'context> {
    /// Each find costs `find_work`, and is handed to `take`.
    pub fn new(
        slots: &'a mut FindBuffer,
        counter: &'a mut WorkCounter<'context>,
        find_work: u32,
        take: &'a mut dyn FnMut(&[Find]),
    ) -> Self {
        Self { slots: &mut slots.0, len: 0, counter, find_work: find_work.into(), take }
    }

    /// Finds the clusters that are visited in `area` and that `wanted` accepts, unless `seed_rof` is past its limit.
    #[inline(always)]
    pub fn search(
        &mut self,
        view: EventView,
        seed_rof: u32,
        area: Area,
        number: u32,
        wanted: impl Fn(Cluster) -> bool,
    ) {
        if !self.counter.admits(seed_rof) {
            return;
        }
        let limits = visited_part(view, area.layer, area.patch);
        for rof in area.rofs.first..area.rofs.end {
            let rows = rows_in(view, area, rof);
            for row in rows.first..rows.first + rows.count {
                let bin = first_bin_in(rows, row) as usize;
                let mut indices = view.bins[bin]..view.bins[bin + rows.width as usize];
                self.counter.add(1 + indices.len() as u64);
                loop {
                    let end = indices.end.min(indices.start + (MOST_FINDS - self.len) as u32);
                    self.sift(view, indices.start..end, limits, number, &wanted);
                    if end == indices.end {
                        break;
                    }
                    if !self.make_room() {
                        return;
                    }
                    indices.start = end;
                }
            }
        }
    }

    /// There is a slot for each cluster, so that one can be written before it is known whether it stays.
    #[inline(always)]
    fn sift(
        &mut self,
        view: EventView,
        indices: Range<u32>,
        patch: Patch,
        number: u32,
        wanted: &impl Fn(Cluster) -> bool,
    ) {
        let mut len = self.len;
        let clusters = &view.clusters[indices.start as usize..indices.end as usize];
        for (index, &cluster) in indices.zip(clusters) {
            self.slots[len % MOST_FINDS] = (number, index);
            len += usize::from(is_visited(patch, cluster) & wanted(cluster));
        }
        self.counter.add((len - self.len) as u64 * self.find_work);
        self.len = len;
    }

    /// Tells whether the search may go on.
    #[cold]
    fn make_room(&mut self) -> bool {
        let may_go_on = self.counter.flush();
        (self.take)(&self.slots[..std::mem::take(&mut self.len)]);
        may_go_on
    }

    /// Hands on the last finds.
    pub fn finish(self) {
        if self.len > 0 {
            (self.take)(&self.slots[..self.len]);
        }
    }
}
