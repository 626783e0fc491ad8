//! Finding the clusters in an area, as `core`'s cursor does but without a branch for each cluster.
//!
//! Finds are handed on whenever a small buffer is full. So the stages after a search run depth first, and a
//! thread's memory is bounded whatever the clusters are.

use crate::lanes::Vectors;
use crate::meter::Stopwatch;
use crate::work::{Accounts, Tab};
use itstrack_core::index::Cluster;
use itstrack_core::scene::Scene;
use itstrack_core::search::{Area, Patch, first_bin_in, is_visited, rows_in};
use std::ops::Range;

/// The most finds that are handed on together.
pub const MOST_FINDS: usize = 2048;

/// The number of the search that found a cluster, and that cluster.
pub type Find = (u32, u32);

/// What the searching stages of one thread work with.
#[derive(Clone, Copy)]
pub struct Site<'a> {
    pub vectors: Vectors,
    pub scene: Scene<'a>,
    pub accounts: &'a Accounts,
    pub watch: &'a Stopwatch<'a>,
}

/// Room for finds.
pub struct Slots(Box<[Find; MOST_FINDS]>);

impl Default for Slots {
    fn default() -> Self {
        Self(Box::new([(0, 0); MOST_FINDS]))
    }
}

/// Some searches, which end with [`Sieve::finish`].
pub struct Sieve<'a, 'site> {
    slots: &'a mut [Find; MOST_FINDS],
    len: usize,
    tab: &'a mut Tab<'site>,
    find_work: u64,
    take: &'a mut dyn FnMut(&[Find]),
}

impl<'a, 'site> Sieve<'a, 'site> {
    /// Each find costs `find_work`, and is handed to `take`.
    pub fn new(
        slots: &'a mut Slots,
        tab: &'a mut Tab<'site>,
        find_work: u32,
        take: &'a mut dyn FnMut(&[Find]),
    ) -> Self {
        Self { slots: &mut slots.0, len: 0, tab, find_work: find_work.into(), take }
    }

    /// Finds the clusters that are visited in `area` and that `wanted` accepts, unless `home` is past its limit.
    #[inline(always)]
    pub fn search(
        &mut self,
        scene: Scene,
        home: u32,
        area: Area,
        number: u32,
        wanted: impl Fn(Cluster) -> bool,
    ) {
        if !self.tab.admits(home) {
            return;
        }
        for rof in area.rofs.first..area.rofs.end {
            let rows = rows_in(scene, area, rof);
            for row in rows.first..rows.first + rows.count {
                let bin = first_bin_in(rows, row) as usize;
                let mut indices = scene.bins[bin]..scene.bins[bin + rows.width as usize];
                self.tab.add(1 + indices.len() as u64);
                loop {
                    let end = indices.end.min(indices.start + (MOST_FINDS - self.len) as u32);
                    self.sift(scene, indices.start..end, area.patch, number, &wanted);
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
        scene: Scene,
        indices: Range<u32>,
        patch: Patch,
        number: u32,
        wanted: &impl Fn(Cluster) -> bool,
    ) {
        let mut len = self.len;
        let clusters = &scene.clusters[indices.start as usize..indices.end as usize];
        for (index, &cluster) in indices.zip(clusters) {
            self.slots[len % MOST_FINDS] = (number, index);
            len += usize::from(is_visited(patch, cluster) & wanted(cluster));
        }
        self.tab.add((len - self.len) as u64 * self.find_work);
        self.len = len;
    }

    /// Tells whether the search may go on.
    #[cold]
    fn make_room(&mut self) -> bool {
        let may_go_on = self.tab.settle();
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
