//! Running `core`'s arithmetic on many items at once, with the vector instructions that the processor has.
//!
//! The arithmetic is written for one item. Here each of an item's words has a row of its own, so that the
//! compiler turns a loop over the items into vector instructions. Those round as the scalar ones do.

use bytemuck::{Pod, Zeroable, cast_slice, cast_slice_mut};

/// The items that are worked on together.
pub const LANES: usize = 16;

/// A set of vector instructions that this processor has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Vectors(Level);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Level {
    /// What every processor of the architecture has: SSE2, NEON, or no vectors at all.
    Baseline,
    #[cfg(target_arch = "x86_64")]
    Avx2,
    #[cfg(target_arch = "x86_64")]
    Avx512,
}

/// `LANES` items, stored word by word.
#[repr(C, align(64))]
pub struct Lanes<T>([T; LANES]);

impl<T: Pod> Default for Lanes<T> {
    fn default() -> Self {
        Self(Zeroable::zeroed())
    }
}

impl<T: Pod> Lanes<T> {
    #[inline(always)]
    pub fn get(&self, lane: usize) -> T {
        let rows: &[[u32; LANES]] = cast_slice(&self.0);
        let mut item = [T::zeroed()];
        for (word, row) in cast_slice_mut::<T, u32>(&mut item).iter_mut().zip(rows) {
            *word = row[lane];
        }
        item[0]
    }

    #[inline(always)]
    pub fn set(&mut self, lane: usize, item: T) {
        let rows: &mut [[u32; LANES]] = cast_slice_mut(&mut self.0);
        for (word, row) in cast_slice::<T, u32>(&[item]).iter().zip(rows) {
            row[lane] = *word;
        }
    }

    /// Sets a lane for each of `items`. The other lanes keep what they held, and their results mean nothing.
    #[inline(always)]
    pub fn fill<I>(&mut self, items: &[I], look_up: impl Fn(&I) -> T) {
        for (lane, item) in items.iter().take(LANES).enumerate() {
            self.set(lane, look_up(item));
        }
    }
}

/// Sets each lane of `$lanes` to `$value`, in which `$lane` is its number and `$held`, if named, what it held.
/// The closure is forced inline, as only then is it compiled for the wider instructions.
macro_rules! compute {
    ($vectors:expr, $lanes:expr, |$lane:pat_param, $held:pat_param| $value:expr) => {
        $vectors.compute(
            &mut $lanes,
            #[inline(always)]
            |$lane, $held| $value,
        )
    };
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

#[inline(always)]
fn each_lane<T: Pod>(lanes: &mut Lanes<T>, value: impl Fn(usize, T) -> T) {
    for lane in 0..LANES {
        lanes.set(lane, value(lane, lanes.get(lane)));
    }
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2")]
fn each_lane_avx2<T: Pod>(lanes: &mut Lanes<T>, value: impl Fn(usize, T) -> T) {
    each_lane(lanes, value);
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx512f,avx512dq,avx512vl,avx512bw")]
fn each_lane_avx512<T: Pod>(lanes: &mut Lanes<T>, value: impl Fn(usize, T) -> T) {
    each_lane(lanes, value);
}

#[inline(never)]
fn each_lane_baseline<T: Pod>(lanes: &mut Lanes<T>, value: impl Fn(usize, T) -> T) {
    each_lane(lanes, value);
}

impl Vectors {
    /// Every set that this processor has, narrowest first.
    pub fn available() -> Vec<Self> {
        let mut levels = vec![Level::Baseline];
        #[cfg(target_arch = "x86_64")]
        {
            use std::arch::is_x86_feature_detected as has;
            levels.extend(has!("avx2").then_some(Level::Avx2));
            let wide = has!("avx512f") && has!("avx512dq") && has!("avx512vl") && has!("avx512bw");
            levels.extend(wide.then_some(Level::Avx512));
        }
        levels.into_iter().map(Self).collect()
    }

    /// The widest set.
    pub fn widest() -> Self {
        Self::available().pop().unwrap_or(Self(Level::Baseline))
    }

    /// Its usual name.
    pub fn name(self) -> &'static str {
        match self.0 {
            Level::Baseline if cfg!(target_arch = "x86_64") => "SSE2",
            Level::Baseline if cfg!(target_arch = "aarch64") => "NEON",
            Level::Baseline => "scalar",
            #[cfg(target_arch = "x86_64")]
            Level::Avx2 => "AVX2",
            #[cfg(target_arch = "x86_64")]
            Level::Avx512 => "AVX-512",
        }
    }

    #[allow(unsafe_code)]
    #[inline(always)]
    pub(crate) fn compute<T: Pod>(self, lanes: &mut Lanes<T>, value: impl Fn(usize, T) -> T) {
        // SAFETY: 1. only `available` makes a level above the baseline, and only if the processor has it.
        match self.0 {
            Level::Baseline => each_lane_baseline(lanes, value),
            #[cfg(target_arch = "x86_64")]
            Level::Avx2 => unsafe { each_lane_avx2(lanes, value) },
            #[cfg(target_arch = "x86_64")]
            Level::Avx512 => unsafe { each_lane_avx512(lanes, value) },
        }
    }
}
