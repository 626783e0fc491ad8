//! The choice of vector instructions, which is made at run time.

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

/// Runs a block of look-ups and searches with `$vectors`. Only what is inlined into it is compiled for them.
macro_rules! with_vectors {
    ($vectors:expr, $block:expr) => {
        $vectors.run(
            #[inline(always)]
            || $block,
        )
    };
}
pub(crate) use with_vectors;

// `target` is a parameter, and not captured by `work`, so that the compiler knows that nothing else points to it.
#[inline(never)]
fn on_baseline<T, R>(target: &mut T, work: impl FnOnce(&mut T) -> R) -> R {
    work(target)
}

#[cfg(target_arch = "x86_64")]
#[inline(never)]
#[target_feature(enable = "avx2,bmi1,bmi2,lzcnt,popcnt")]
fn on_avx2<T, R>(target: &mut T, work: impl FnOnce(&mut T) -> R) -> R {
    work(target)
}

#[cfg(target_arch = "x86_64")]
#[inline(never)]
#[target_feature(enable = "avx512f,avx512dq,avx512vl,avx512bw,bmi1,bmi2,lzcnt,popcnt")]
fn on_avx512<T, R>(target: &mut T, work: impl FnOnce(&mut T) -> R) -> R {
    work(target)
}

impl Vectors {
    /// Every set that this processor has, narrowest first.
    pub fn available() -> Vec<Self> {
        let mut levels = vec![Level::Baseline];
        #[cfg(target_arch = "x86_64")]
        {
            use std::arch::is_x86_feature_detected as has;
            let avx2 = has!("avx2") && has!("bmi1") && has!("bmi2") && has!("lzcnt") && has!("popcnt");
            levels.extend(avx2.then_some(Level::Avx2));
            let avx512 = has!("avx512f") && has!("avx512dq") && has!("avx512vl") && has!("avx512bw");
            levels.extend((avx2 && avx512).then_some(Level::Avx512));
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

    /// Does arithmetic on `target`, as wide as the processor can.
    #[allow(unsafe_code)]
    #[inline(always)]
    pub(crate) fn change<T, R>(self, target: &mut T, work: impl FnOnce(&mut T) -> R) -> R {
        // SAFETY: 1. only `available` makes a level above the baseline, and only if the processor has it, and
        // 2. each level includes those below it.
        match self.0 {
            Level::Baseline => on_baseline(target, work),
            #[cfg(target_arch = "x86_64")]
            Level::Avx2 => unsafe { on_avx2(target, work) },
            #[cfg(target_arch = "x86_64")]
            Level::Avx512 => unsafe { on_avx512(target, work) },
        }
    }

    /// The same, but no wider than AVX2. With AVX-512 the compiler makes vectors of short loops that do better without.
    pub(crate) fn narrowed(self) -> Self {
        match self.0 {
            #[cfg(target_arch = "x86_64")]
            Level::Avx512 => Self(Level::Avx2),
            _ => self,
        }
    }

    /// See [`with_vectors`].
    #[inline(always)]
    pub(crate) fn run<R>(self, work: impl FnOnce() -> R) -> R {
        self.change(
            &mut (),
            #[inline(always)]
            |()| work(),
        )
    }
}
