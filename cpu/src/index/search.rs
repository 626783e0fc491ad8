//! Finding the clusters in an area, as `core`'s cursor does, but several at a time and without a branch for each.
//!
//! Finds are handed on whenever a small buffer is full. So the stages after a search run depth first, and a
//! thread's memory is bounded whatever the clusters are.

use super::rows::{Areas, Row, RowBuffer};
use crate::execution::lanes::{LANES, Lanes, compute, passing_among};
use crate::execution::timer::Stopwatch;
use crate::execution::vectors::{Vectors, with_vectors};
use crate::execution::work::{WorkCounter, WorkTotals};
use itstrack_core::data::{Cluster, NONE, RofRange, is_used};
use itstrack_core::detector::is_disc;
use itstrack_core::index::{EventView, Patch, is_visited, visited_part};
use rayon::prelude::*;

/// The most finds that are handed on together.
pub const MOST_FINDS: usize = 2048;
/// The clusters that are tested together.
const GROUP: usize = 8;

/// The clusters whose positions one thread takes at a time.
const PIECE: usize = 1 << 15;

/// For each set of a group's clusters, their places in it.
static PLACES: [[u64; GROUP]; 1 << GROUP] = {
    let mut table = [[0; GROUP]; 1 << GROUP];
    let mut at = 0;
    while at < GROUP << GROUP {
        let (set, place) = (at / GROUP, at % GROUP);
        table[set][(set & ((1 << place) - 1)).count_ones() as usize] = place as u64;
        at += 1;
    }
    table
};

/// A cluster, and the search that found it.
#[derive(Clone, Copy, Default)]
pub struct Find(u64);

impl Find {
    #[inline(always)]
    pub fn search(self) -> usize {
        (self.0 >> 32) as usize
    }

    #[inline(always)]
    pub fn cluster(self) -> u32 {
        self.0 as u32
    }
}

/// The positions of the clusters, a column for each coordinate. The x of a used one is NaN.
#[derive(Default)]
pub struct Positions([Vec<f32>; 3]);

impl Positions {
    /// Takes the positions of `clusters`, unless it has them, and hides those that are used by now.
    pub fn refresh(&mut self, vectors: Vectors, clusters: &[Cluster]) {
        let [x, y, z] = &mut self.0;
        if x.is_empty() {
            // A group that starts at the last cluster must have somewhere to end.
            [*x, *y, *z] = [(); 3].map(|()| vec![0.0; clusters.len() + GROUP]);
            let pieces = (y.par_chunks_mut(PIECE), z.par_chunks_mut(PIECE), clusters.par_chunks(PIECE));
            pieces.into_par_iter().for_each(|(y, z, clusters)| {
                y.iter_mut()
                    .zip(z)
                    .zip(clusters)
                    .for_each(|((y, z), cluster)| (*y, *z) = (cluster.y, cluster.z));
            });
        }
        x.par_chunks_mut(PIECE).zip(clusters.par_chunks(PIECE)).for_each(|(x, clusters)| {
            with_vectors!(
                vectors,
                for (x, cluster) in x.iter_mut().zip(clusters) {
                    *x = f32::from_bits(cluster.x.to_bits() | u32::from(is_used(*cluster)).wrapping_neg());
                }
            )
        });
    }
}

/// What the searching stages of one thread work with.
#[derive(Clone, Copy)]
pub struct SearchContext<'a> {
    pub vectors: Vectors,
    pub view: EventView<'a>,
    pub positions: &'a Positions,
    pub totals: &'a WorkTotals,
    pub watch: &'a Stopwatch<'a>,
}

/// Room for finds.
pub struct FindBuffer(Box<Buffers>);

struct Buffers {
    slots: [Find; MOST_FINDS],
    areas: Areas,
    /// The limits in z on a disc, where patches give the radius.
    on_disc: Lanes<Patch>,
    rows: RowBuffer,
}

impl Default for FindBuffer {
    fn default() -> Self {
        let (areas, on_disc, rows) = Default::default();
        Self(Box::new(Buffers { slots: [Find::default(); MOST_FINDS], areas, on_disc, rows }))
    }
}

/// Where one search looks, and for whom.
#[derive(Clone, Copy)]
pub struct Query {
    /// The readout frame that is charged for it.
    pub seed_rof: u32,
    pub rofs: RofRange,
}

/// Some searches on one layer, which end with [`WindowSearch::finish`].
pub struct WindowSearch<'a, 'context> {
    context: &'a SearchContext<'context>,
    areas: &'a mut Areas,
    on_disc: &'a mut Lanes<Patch>,
    rows: &'a mut RowBuffer,
    finds: Finds<'a, 'context>,
}

/// The finds that have not been handed on, and the work that has not been charged.
struct Finds<'a, 'context> {
    slots: &'a mut [Find; MOST_FINDS],
    len: usize,
    seed_rofs: [u32; LANES],
    by_lane: [u32; LANES],
    counter: &'a mut WorkCounter<'context>,
    find_work: u32,
    take: &'a mut dyn FnMut(&[Find]),
}

impl<'a, 'context> WindowSearch<'a, 'context> {
    /// Each find costs `find_work`, and is handed to `take`.
    #[inline(always)]
    pub fn new(
        context: &'a SearchContext<'context>,
        layer: u32,
        buffer: &'a mut FindBuffer,
        counter: &'a mut WorkCounter<'context>,
        find_work: u32,
        take: &'a mut dyn FnMut(&[Find]),
    ) -> Self {
        let Buffers { slots, areas, on_disc, rows } = &mut *buffer.0;
        areas.layer = layer;
        let (seed_rofs, by_lane) = ([0; LANES], [0; LANES]);
        Self {
            context,
            areas,
            on_disc,
            rows,
            finds: Finds { slots, len: 0, seed_rofs, by_lane, counter, find_work, take },
        }
    }

    /// Makes a search for each of `queries`, up to `LANES`, and numbers them from `first`. It finds the clusters that are
    /// visited in its lane's `patch` and that `wanted` accepts, which is given no tags and must refuse an x that is NaN.
    #[inline(always)]
    pub fn search(
        &mut self,
        first: usize,
        queries: impl Iterator<Item = Query>,
        patch: impl Fn(usize) -> Patch,
        wanted: impl Fn(usize, Cluster) -> bool,
    ) {
        let Self {
            context: SearchContext { vectors, view, positions, totals, .. },
            areas,
            on_disc,
            rows,
            finds,
        } = self;
        let (mut count, mut span) = (0, RofRange { first: NONE, end: 0 });
        areas.rofs = Default::default();
        for (lane, Query { seed_rof, rofs }) in (0..LANES).zip(queries) {
            areas.rofs.set(lane, rofs);
            span = RofRange { first: span.first.min(rofs.first), end: span.end.max(rofs.end) };
            (finds.seed_rofs[lane], count) = (seed_rof, lane + 1);
        }
        areas.span = span;
        if !totals.all_are_open() {
            let closed = (0..count).filter(|&lane| !totals.is_open(finds.seed_rofs[lane]));
            closed.for_each(|lane| areas.rofs.set(lane, RofRange { first: 0, end: 0 }));
        }
        compute!(*vectors, areas.patches, |lane, _| patch(lane));
        let limits = match is_disc(view.layers[areas.layer as usize]) {
            true => {
                let whole = visited_part(*view, areas.layer, patch(0));
                compute!(*vectors, **on_disc, |_, _| whole);
                &**on_disc
            }
            false => &areas.patches,
        };
        let mut sift = |rows: &mut [Row]| {
            let mut done = 0;
            while done < rows.len() {
                let passes = {
                    #[inline(always)]
                    |lane: usize, cluster: Cluster| {
                        is_visited(limits.get(lane), cluster) & wanted(lane, cluster)
                    }
                };
                done += with_vectors!(*vectors, finds.sift(positions, first, &mut rows[done..], passes));
                if done < rows.len() {
                    finds.make_room(count, &mut rows[done..]);
                }
            }
        };
        let work = rows.walk(*vectors, view, areas, &mut sift);
        finds.charge(count, work);
    }

    /// Hands on the last finds.
    #[inline(always)]
    pub fn finish(self) {
        let Finds { slots, len, take, .. } = self.finds;
        if len > 0 {
            take(&slots[..len]);
        }
    }
}

impl Finds<'_, '_> {
    /// Adds the clusters of `rows` that pass, until it is full. Gives the number of rows that are done, and leaves
    /// the next with the clusters that are not.
    #[inline(always)]
    fn sift(
        &mut self,
        Positions([x, y, z]): &Positions,
        first_search: usize,
        rows: &mut [Row],
        passes: impl Fn(usize, Cluster) -> bool,
    ) -> usize {
        // Equal lengths leave one check of the bounds in place of three.
        let (x, y, z) = (&x[..], &y[..x.len()], &z[..x.len()]);
        let (slots, mut len, mut done) = (&mut *self.slots, self.len, 0);
        while let Some(row) = rows.get_mut(done).filter(|_| len <= MOST_FINDS - GROUP) {
            let (lane, first, count) = (row.lane as usize % LANES, row.first as usize, row.count as usize);
            let (x, y, z) = (&x[first..first + GROUP], &y[first..first + GROUP], &z[first..first + GROUP]);
            let found = passing_among::<GROUP>(
                count,
                #[inline(always)]
                |place| passes(lane, Cluster { x: x[place], y: y[place], z: z[place], tag: 0 }),
            );
            // All slots are written, so that nothing depends on how many of them count.
            let start = ((first_search + lane) as u64) << 32 | first as u64;
            let places = &PLACES[found as usize % PLACES.len()];
            slots[len..len + GROUP].copy_from_slice(&places.map(|place| Find(start + place)));
            len += found.count_ones() as usize;
            self.by_lane[lane] += found.count_ones();
            (row.first, row.count) = (row.first + GROUP as u32, row.count.wrapping_sub(GROUP as u32));
            done += usize::from(count <= GROUP);
        }
        self.len = len;
        done
    }

    /// Charges the finds that `count` searches have made so far, and more `work` for each. Other lanes have neither.
    #[inline(always)]
    fn charge(&mut self, count: usize, work: [u64; LANES]) {
        let (seed_rofs, finds) = (&self.seed_rofs, std::mem::take(&mut self.by_lane));
        let work: [u64; LANES] =
            std::array::from_fn(|lane| work[lane] + u64::from(finds[lane]) * u64::from(self.find_work));
        let mut left = passing_among::<LANES>(count, |_| true);
        while left != 0 {
            let seed_rof = seed_rofs[left.trailing_zeros() as usize % LANES];
            let own = |lane: usize| seed_rofs[lane] == seed_rof;
            self.counter.admits(seed_rof);
            self.counter.add((0..LANES).map(|lane| work[lane] * u64::from(own(lane))).sum());
            left &= !passing_among::<LANES>(count, own);
        }
    }

    /// Hands on the finds of `count` searches, and empties the `rows` of those that have passed the work limit.
    #[cold]
    fn make_room(&mut self, count: usize, rows: &mut [Row]) {
        self.charge(count, [0; LANES]);
        self.counter.flush();
        (self.take)(&self.slots[..std::mem::take(&mut self.len)]);
        for row in rows {
            row.count *= u32::from(self.counter.admits(self.seed_rofs[row.lane as usize]));
        }
    }
}
