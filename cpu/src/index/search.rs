//! Finding the clusters in an area, as `core`'s cursor does, but several at a time and without a branch for each.
//!
//! Finds are handed on whenever a small buffer is full. So the stages after a search run depth first, and a
//! thread's memory is bounded whatever the clusters are.

use super::rows::{Query, Row, RowBuffer};
use crate::execution::lanes::{LANES, LaneSet, Lanes, compute, first_lanes, passing_among};
use crate::execution::timer::Stopwatch;
use crate::execution::vectors::{Vectors, with_vectors};
use crate::execution::work::{WorkCounter, WorkTotals};
use itstrack_core::data::{Cluster, RofRange, is_used};
use itstrack_core::detector::is_disc;
use itstrack_core::index::{EventView, is_visited, visited_part};
use itstrack_core::plan::SKIPPED;
use rayon::prelude::*;

/// The most finds that are handed on together.
pub const MOST_FINDS: usize = 2048;
/// The clusters that are tested together.
const GROUP: usize = 8;

/// The clusters whose positions one thread takes at a time.
const PIECE: usize = 1 << 15;

/// For each set of a group's clusters, their places in it.
static PLACES: [[u8; GROUP]; 1 << GROUP] = {
    let mut table = [[0; GROUP]; 1 << GROUP];
    let mut at = 0;
    while at < GROUP << GROUP {
        let (set, place) = (at / GROUP, at % GROUP);
        table[set][(set & ((1 << place) - 1)).count_ones() as usize] = place as u8;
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

    /// Those of `lanes` whose `rows` may have a cluster that is visited.
    #[inline(always)]
    fn any_visited(&self, limits: &Lanes<Query>, rows: &Lanes<Row>, lanes: u32) -> u32 {
        let (x, z, mut visited) = (&self.0[0][..], &self.0[2][..self.0[0].len()], [0; LANES]);
        for lane in LaneSet::of(lanes).map(|lane| lane % LANES) {
            let (first, patch) = (rows.get(lane).first as usize, limits.get(lane).patch);
            let (x, z) = (&x[first..first + GROUP], &z[first..first + GROUP]);
            visited[lane] = passing_among::<GROUP>(GROUP, |at| {
                !x[at].is_nan() & !((z[at] < patch.z_from) | (z[at] > patch.z_to))
            });
        }
        let may_have = |lane: usize| {
            let count = (rows.get(lane).end - rows.get(lane).first).min(GROUP as u32 + 1);
            (visited[lane] | 1 << GROUP) & ((1 << count) - 1) != 0
        };
        lanes & passing_among::<LANES>(LANES, may_have)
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
    queries: Lanes<Query>,
    rows: RowBuffer,
}

impl Default for FindBuffer {
    fn default() -> Self {
        let (queries, rows) = Default::default();
        Self(Box::new(Buffers { slots: [Find::default(); MOST_FINDS], queries, rows }))
    }
}

/// Some searches on one layer, which end with [`WindowSearch::finish`].
pub struct WindowSearch<'a, 'context> {
    context: &'a SearchContext<'context>,
    layer: u32,
    finds_few: bool,
    queries: &'a mut Lanes<Query>,
    rows: &'a mut RowBuffer,
    finds: Finds<'a, 'context>,
}

/// The finds that have not been handed on, and the work that has not been charged.
struct Finds<'a, 'context> {
    slots: &'a mut [Find; MOST_FINDS],
    len: usize,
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
        let Buffers { slots, queries, rows } = &mut *buffer.0;
        Self {
            context,
            layer,
            finds_few: false,
            queries,
            rows,
            finds: Finds { slots, len: 0, by_lane: [0; LANES], counter, find_work, take },
        }
    }

    /// The same searches, made in a way that is quicker if most find nothing.
    #[inline(always)]
    pub fn for_few_finds(self) -> Self {
        Self { finds_few: true, ..self }
    }

    /// Makes the searches of the first `count` lanes, and numbers them from `first`. Each finds the clusters that its
    /// `query` visits and that `wanted` accepts, which is given no tags and must refuse an x that is NaN.
    #[inline(always)]
    pub fn search(
        &mut self,
        (first, count): (usize, usize),
        query: impl Fn(usize) -> Query,
        wanted: impl Fn(usize, Cluster) -> bool,
    ) {
        let Self {
            context: SearchContext { vectors, view, positions, totals, .. },
            layer,
            finds_few,
            queries,
            rows,
            finds,
        } = self;
        let lanes = count as u32;
        compute!(*vectors, **queries, move |lane, _| {
            let own = query(lane);
            Query {
                rofs: RofRange { end: own.rofs.end * u32::from((lane as u32) < lanes), ..own.rofs },
                ..own
            }
        });
        if !totals.all_are_open() {
            for lane in 0..count {
                let own = queries.get(lane);
                queries.set(
                    lane,
                    Query { rofs: if totals.is_open(own.seed_rof) { own.rofs } else { SKIPPED }, ..own },
                );
            }
        }
        let (queries, mut on_disc) = (&**queries, None);
        let limits = match is_disc(view.layers[*layer as usize]) {
            true => {
                let (any, whole) = (queries.get(0), on_disc.insert(Lanes::default()));
                whole.splat(Query { patch: visited_part(*view, *layer, any.patch), ..any });
                &*whole
            }
            false => queries,
        };
        let passes = {
            #[inline(always)]
            |lane: usize, cluster: Cluster| {
                is_visited(limits.get(lane).patch, cluster) & wanted(lane, cluster)
            }
        };
        let mut sift = |rows: &Lanes<Row>, mut lanes: u32| {
            with_vectors!(*vectors, {
                if *finds_few {
                    lanes = positions.any_visited(limits, rows, lanes);
                }
                let mut done = 0;
                while lanes != 0 {
                    if finds.len > MOST_FINDS - LANES * GROUP {
                        lanes &= finds.make_room(queries, count);
                    }
                    finds.sift(positions, first, (rows, done), lanes, passes);
                    done += GROUP as u32;
                    lanes &= passing_among::<LANES>(LANES, |lane| {
                        rows.get(lane).end - rows.get(lane).first > done
                    });
                }
            })
        };
        let work = rows.walk(*vectors, (view, *layer), queries, &mut sift);
        finds.charge(queries, count, work);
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
    /// Adds those that pass of the next group of clusters in the `rows` of some `lanes`, of which so many are `done`.
    #[inline(always)]
    fn sift(
        &mut self,
        Positions([x, y, z]): &Positions,
        first_search: usize,
        (rows, done): (&Lanes<Row>, u32),
        lanes: u32,
        passes: impl Fn(usize, Cluster) -> bool,
    ) {
        // Equal lengths leave one check of the bounds in place of three.
        let (x, y, z) = (&x[..], &y[..x.len()], &z[..x.len()]);
        let (slots, mut len) = (&mut *self.slots, self.len);
        for lane in LaneSet::of(lanes).map(|lane| lane % LANES) {
            let (first, end) = ((rows.get(lane).first + done) as usize, rows.get(lane).end as usize);
            let (x, y, z) = (&x[first..first + GROUP], &y[first..first + GROUP], &z[first..first + GROUP]);
            let found = passing_among::<GROUP>(
                end - first,
                #[inline(always)]
                |place| passes(lane, Cluster { x: x[place], y: y[place], z: z[place], tag: 0 }),
            );
            // All slots are written, so that nothing depends on how many of them count.
            let start = ((first_search + lane) as u64) << 32 | first as u64;
            let places = &PLACES[found as usize % PLACES.len()];
            slots[len..len + GROUP].copy_from_slice(&places.map(|place| Find(start + u64::from(place))));
            len += found.count_ones() as usize;
            self.by_lane[lane] += found.count_ones();
        }
        self.len = len;
    }

    /// Charges the finds that `count` searches have made so far, and more `work` for each. Other lanes have neither.
    #[inline(always)]
    fn charge(&mut self, queries: &Lanes<Query>, count: usize, work: [u32; LANES]) {
        let (finds, mut left) = (std::mem::take(&mut self.by_lane), first_lanes(count));
        while let Some(lane) = LaneSet::of(left).next() {
            let seed_rof = queries.get(lane).seed_rof;
            let own = |lane: usize| queries.get(lane).seed_rof == seed_rof;
            let sum = |all: &[u32; LANES]| {
                (0..LANES).map(|lane| u64::from(all[lane] & u32::from(own(lane)).wrapping_neg())).sum::<u64>()
            };
            self.counter.admits(seed_rof);
            self.counter.add(sum(&work) + sum(&finds) * u64::from(self.find_work));
            left &= !passing_among::<LANES>(count, own);
        }
    }

    /// Hands on the finds of `count` searches, and gives the bits of those that have not passed the work limit.
    #[cold]
    fn make_room(&mut self, queries: &Lanes<Query>, count: usize) -> u32 {
        self.charge(queries, count, [0; LANES]);
        self.counter.flush();
        (self.take)(&self.slots[..std::mem::take(&mut self.len)]);
        (0..count).map(|lane| u32::from(self.counter.admits(queries.get(lane).seed_rof)) << lane).sum()
    }
}
