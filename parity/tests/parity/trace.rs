//! Runs a Rust original, and notes which of its blocks ran.

use std::cell::{Cell, RefCell};
use std::panic::{self, UnwindSafe};
use std::sync::Once;

/// A call that enters more blocks than this is taken to be endless.
const MOST_STEPS: usize = 100_000;

thread_local! {
    static IS_TRACING: Cell<bool> = const { Cell::new(false) };
    static BLOCKS: RefCell<Vec<usize>> = const { RefCell::new(Vec::new()) };
}

/// The result of `call` and the blocks that it entered; `None` if its arguments were not valid.
pub fn run<T>(call: impl FnOnce() -> T + UnwindSafe) -> Option<(T, Vec<usize>)> {
    static SILENCE: Once = Once::new();
    SILENCE.call_once(|| {
        let report = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            if !IS_TRACING.get() {
                report(panic);
            }
        }));
    });
    IS_TRACING.set(true);
    let result = panic::catch_unwind(call);
    IS_TRACING.set(false);
    result.ok().zip(Some(BLOCKS.take()))
}

pub fn enter(block: usize) {
    let steps = BLOCKS.with_borrow_mut(|blocks| {
        blocks.push(block);
        blocks.len()
    });
    assert!(steps < MOST_STEPS);
}

/// The primitive, but for NaN, whose bits no back end promises.
pub fn float_bits(x: f32) -> u32 {
    assert!(!x.is_nan());
    itstrack_core::math::float_bits(x)
}
