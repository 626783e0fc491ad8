//! Running `core`'s arithmetic on many items at once.
//!
//! The arithmetic is written for one item. Here each of an item's words has a row of its own, so that the
//! compiler turns a loop over the items into vector instructions. Those round as the scalar ones do.

use bytemuck::{Pod, Zeroable, cast, cast_slice, cast_slice_mut};
use std::slice;
use wide::{f32x4, i8x32};

/// The items that are worked on together: two of the widest vectors, so that one fills the other's waits.
pub const LANES: usize = 32;

/// `LANES` items, stored word by word.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub struct Lanes<T>([T; LANES]);

impl<T: Pod> Default for Lanes<T> {
    fn default() -> Self {
        Self(Zeroable::zeroed())
    }
}

/// Four words of an item, or one word of four lanes.
type Quad = [u32; 4];

#[inline(always)]
fn transposed(quads: [Quad; 4]) -> [Quad; 4] {
    cast(f32x4::transpose(cast(quads)))
}

/// Where each quad of an item starts. The last may overlap the one before.
#[inline(always)]
fn quads_in<T>() -> impl Iterator<Item = usize> {
    const { assert!(size_of::<T>() >= size_of::<Quad>()) };
    let words = size_of::<T>() / size_of::<u32>();
    (0..words.div_ceil(4)).map(move |quad| (4 * quad).min(words - 4))
}

#[inline(always)]
fn quad_of<T: Pod>(item: &T, word: usize) -> Quad {
    let words: &[u32] = cast_slice(slice::from_ref(item));
    *words[word..].first_chunk().expect("it lies within the item")
}

impl<T: Pod> Lanes<T> {
    #[inline(always)]
    pub fn get(&self, lane: usize) -> T {
        self.get_part(lane, 0)
    }

    /// The part of a lane's item that begins so many bytes into it. An index into an array of the whole item would
    /// take that by way of the stack, and stall the processor.
    #[inline(always)]
    pub fn get_part<P: Pod>(&self, lane: usize, offset: usize) -> P {
        let rows: &[[u32; LANES]] = cast_slice(&self.0);
        let rows = &rows[offset / size_of::<u32>()..][..size_of::<P>() / size_of::<u32>()];
        let mut part = [P::zeroed()];
        for (word, row) in cast_slice_mut::<P, u32>(&mut part).iter_mut().zip(rows) {
            *word = row[lane % LANES];
        }
        part[0]
    }

    #[inline(always)]
    pub fn set(&mut self, lane: usize, item: T) {
        let rows: &mut [[u32; LANES]] = cast_slice_mut(&mut self.0);
        for (word, row) in cast_slice::<T, u32>(&[item]).iter().zip(rows) {
            row[lane % LANES] = *word;
        }
    }

    /// Sets all lanes.
    #[inline(always)]
    pub fn splat(&mut self, item: T) {
        let rows: &mut [[u32; LANES]] = cast_slice_mut(&mut self.0);
        for (word, row) in cast_slice::<T, u32>(&[item]).iter().zip(rows) {
            *row = [*word; LANES];
        }
    }

    /// Sets a lane for each of `items`. The other lanes keep what they held, and their results mean nothing.
    #[inline(always)]
    pub fn fill<I>(&mut self, items: &[I], look_up: impl Fn(&I) -> T) {
        for (lane, item) in items[..items.len().min(LANES)].iter().enumerate() {
            self.set(lane, look_up(item));
        }
    }

    /// The same with values that lie in memory, which is quicker.
    #[inline(always)]
    pub fn gather<'a, 'i, I>(&mut self, items: &'i [I], look_up: impl Fn(&'i I) -> &'a T) {
        self.gather_head(items, look_up);
    }

    /// The same for just the first field of `T`.
    #[inline(always)]
    pub fn gather_head<'a, 'i, I, H: Pod>(&mut self, items: &'i [I], look_up: impl Fn(&'i I) -> &'a H) {
        let (fours, rest) = items[..items.len().min(LANES)].as_chunks::<4>();
        for (group, [a, b, c, d]) in fours.iter().enumerate() {
            self.set_four(group, [look_up(a), look_up(b), look_up(c), look_up(d)]);
        }
        if let Some(last) = rest.last() {
            let (first, second, last) = (look_up(&rest[0]), look_up(&rest[rest.len() / 2]), look_up(last));
            self.set_four(fours.len(), [first, second, last, last]);
        }
    }

    #[inline(always)]
    fn set_four<H: Pod>(&mut self, group: usize, [a, b, c, d]: [&H; 4]) {
        let rows: &mut [[Quad; LANES / 4]] = cast_slice_mut(&mut self.0);
        for word in quads_in::<H>() {
            let quads = transposed([quad_of(a, word), quad_of(b, word), quad_of(c, word), quad_of(d, word)]);
            for (row, quad) in rows[word..word + 4].iter_mut().zip(quads) {
                row[group % (LANES / 4)] = quad;
            }
        }
    }

    /// Writes a lane into the `place` of each of `items`.
    #[inline(always)]
    pub fn scatter<I>(&self, items: &mut [I], place: impl Fn(&mut I) -> &mut T) {
        let rows: &[[Quad; LANES / 4]] = cast_slice(&self.0);
        let (fours, rest) = items.as_chunks_mut::<4>();
        for (group, four) in (0..LANES / 4).zip(fours.iter_mut()) {
            for word in quads_in::<T>() {
                let column = |row: usize| rows[word + row][group];
                let quads = transposed([column(0), column(1), column(2), column(3)]);
                for (item, quad) in four.iter_mut().zip(quads) {
                    let words: &mut [u32] = cast_slice_mut(slice::from_mut(place(item)));
                    words[word..word + 4].copy_from_slice(&quad);
                }
            }
        }
        for (lane, item) in (4 * fours.len()..).zip(rest) {
            *place(item) = self.get(lane);
        }
    }

    /// Those of the first `count` lanes whose items pass `test`.
    #[inline(always)]
    pub fn passing(&self, count: usize, test: impl Fn(T) -> bool) -> LaneSet {
        LaneSet(passing_among::<LANES>(count, |lane| test(self.get(lane))))
    }
}

impl Lanes<f32> {
    /// As [`Lanes::fill`], with `values` themselves.
    #[inline(always)]
    pub fn copy_from(&mut self, values: &[f32]) {
        match values.first_chunk() {
            Some(all) => self.0 = *all,
            None => self.0[..values.len()].copy_from_slice(values),
        }
    }
}

/// The bits of those of the first `count` lanes that pass `test`. All `WIDTH` are tested, and all in the same way,
/// which makes vector instructions of it.
#[inline(always)]
pub fn passing_among<const WIDTH: usize>(count: usize, test: impl Fn(usize) -> bool) -> u32 {
    let mut signs = [0; LANES];
    for (lane, sign) in signs[..WIDTH].iter_mut().enumerate() {
        *sign = -i8::from(test(lane));
    }
    i8x32::from_array(signs).to_bitmask() & first_lanes(count.min(WIDTH))
}

/// The bits of the first `count` lanes.
#[inline(always)]
pub fn first_lanes(count: usize) -> u32 {
    ((1_u64 << count) - 1) as u32
}

/// Some lanes, in order. A loop over these mispredicts once, where one that tests each lane does so often.
#[derive(Clone, Copy)]
pub struct LaneSet(u32);

impl LaneSet {
    #[inline(always)]
    pub fn of(bits: u32) -> Self {
        Self(bits)
    }

    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.0 == 0
    }
}

impl Iterator for LaneSet {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        let lane = (self.0 != 0).then_some(self.0.trailing_zeros() as usize);
        self.0 &= self.0.wrapping_sub(1);
        lane
    }
}

/// Sets each lane of `$lanes` to `$value`, in which `$lane` is its number and `$held`, if named, what it held.
/// The closure is forced inline, as only then is it compiled for the wider instructions.
macro_rules! compute {
    (@ $($by_value:ident)?; $vectors:expr, $lanes:expr, $lane:pat_param, $value:expr) => {
        $vectors.change(
            &mut $lanes,
            #[inline(always)]
            $($by_value)? |lanes| {
                for lane in 0..$crate::execution::lanes::LANES {
                    let $lane = lane;
                    lanes.set(lane, $value);
                }
            },
        )
    };
    ($vectors:expr, $lanes:expr, |$lane:pat_param, _| $value:expr) => {
        $crate::execution::lanes::compute!(@; $vectors, $lanes, $lane, $value)
    };
    // A value that is read on only one side of a branch must be the closure's own, or the loop stays scalar.
    ($vectors:expr, $lanes:expr, move |$lane:pat_param, _| $value:expr) => {
        $crate::execution::lanes::compute!(@ move; $vectors, $lanes, $lane, $value)
    };
    // In place, the lanes that stay as they are would be left out by masked stores. AMD's processors are slow at those.
    ($vectors:expr, $lanes:expr, |$lane:pat_param, $held:ident| $value:expr) => {{
        let before = $lanes;
        $crate::execution::lanes::compute!($vectors, $lanes, |lane, _| {
            let ($lane, $held) = (lane, before.get(lane));
            $value
        })
    }};
}
pub(crate) use compute;

/// As [`compute`], for a `$value` that uses `$cuts`. Vector code pays for both sides of a branch, so unless one
/// `$has_disc` it is compiled apart, with `$on_cylinders` applied to the cuts.
macro_rules! compute_by_kind {
    ($vectors:expr, $lanes:expr, $has_disc:expr, $on_cylinders:ident($cuts:ident), |$lane:pat_param| $value:expr) => {
        if !$has_disc {
            $crate::execution::lanes::compute!($vectors, $lanes, |$lane, _| {
                let $cuts = $on_cylinders($cuts);
                $value
            })
        } else {
            $crate::execution::lanes::compute!($vectors, $lanes, |$lane, _| $value)
        }
    };
}
pub(crate) use compute_by_kind;

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_number_of_items_goes_into_lanes_and_back() {
        let items: Vec<[u32; 7]> =
            (0..LANES as u32).map(|n| [0, 1, 2, 3, 4, 5, 6].map(|word| 10 * n + word)).collect();
        for count in 0..=LANES {
            let (mut lanes, mut back) = (Lanes::default(), vec![[0; 7]; count]);
            lanes.gather(&items[..count], |item| item);
            assert_eq!((0..count).map(|lane| lanes.get(lane)).collect::<Vec<_>>(), items[..count]);
            lanes.scatter(&mut back, |item| item);
            assert_eq!(back, items[..count]);
            assert!(lanes.passing(count, |item| item[0] % 30 == 0).eq((0..count).step_by(3)));
        }
    }
}
