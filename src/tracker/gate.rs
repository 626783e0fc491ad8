//! Letting a few frames at a time through a step, the oldest first.

use std::collections::BTreeSet;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

/// Lets as many through as there are free places.
pub struct Gate {
    state: Mutex<State>,
    has_changed: Condvar,
}

struct State {
    free: usize,
    waiting: BTreeSet<u64>,
}

/// Frees so many places when it is dropped.
pub struct Pass<'a>(&'a Gate, usize);

impl Gate {
    pub fn with_places(free: usize) -> Gate {
        Gate { state: Mutex::new(State { free, waiting: BTreeSet::new() }), has_changed: Condvar::new() }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Waits for a place, behind all that wait with a lower `number`. No two may have the same.
    pub fn enter(&self, number: u64) -> Pass<'_> {
        let mut state = self.state();
        state.waiting.insert(number);
        let must_wait = |state: &mut State| state.free == 0 || state.waiting.first() != Some(&number);
        let mut state = self.has_changed.wait_while(state, must_wait).unwrap_or_else(PoisonError::into_inner);
        state.waiting.remove(&number);
        state.free -= 1;
        self.has_changed.notify_all();
        Pass(self, 1)
    }

    /// A pass that takes no place, and adds so many in the end.
    pub fn open_after(&self, places: usize) -> Pass<'_> {
        Pass(self, places)
    }
}

impl Drop for Pass<'_> {
    fn drop(&mut self) {
        self.0.state().free += self.1;
        self.0.has_changed.notify_all();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn those_that_wait_go_through_in_order_of_their_numbers() {
        let (gate, order) = (&Gate::with_places(0), &Mutex::new(Vec::new()));
        std::thread::scope(|scope| {
            let _closed = gate.open_after(1);
            for number in [5, 2, 9, 0, 7] {
                scope.spawn(move || {
                    let _pass = gate.enter(number);
                    order.lock().unwrap().push(number);
                });
            }
            while gate.state().waiting.len() < 5 {
                std::thread::yield_now();
            }
        });
        assert_eq!(*order.lock().unwrap(), [0, 2, 5, 7, 9]);
    }
}
