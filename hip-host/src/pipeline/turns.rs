//! Frames in flight take turns at their first steps. Side by side, large frames would finish together,
//! and leave the device idle while both are copied.

use crate::{Buffer, Event, Result, Stream};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// What the pipelines of one device share. The default lets all go at once.
#[derive(Clone, Default)]
pub struct Turns(Option<Arc<Shared>>);

struct Shared {
    end_of_last: Mutex<Event>,
    memory: Mutex<Vec<Buffer<u32>>>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Turns {
    pub fn new(end_of_last: Event) -> Turns {
        Turns(Some(Arc::new(Shared { end_of_last: end_of_last.into(), memory: Mutex::default() })))
    }

    /// Whether frames take turns at all.
    pub fn are_taken(&self) -> bool {
        self.0.is_some()
    }

    /// The allocations that a frame may use only during its turn.
    pub fn common_memory(&self) -> Option<MutexGuard<'_, Vec<Buffer<u32>>>> {
        self.0.as_ref().map(|shared| lock(&shared.memory))
    }

    /// Until this is dropped, no other stream queues a turn.
    pub fn hold(&self) -> Option<MutexGuard<'_, Event>> {
        self.0.as_ref().map(|shared| lock(&shared.end_of_last))
    }

    /// What `work` queues on `stream` runs after the last turn, and before the next.
    pub fn take(&self, stream: &Stream, work: impl FnOnce() -> Result<()>) -> Result<()> {
        let Some(end_of_last) = self.hold() else { return work() };
        stream.wait_for(&end_of_last)?;
        // The next turn does not wait for the kernels of one that has failed, and would meet them in the common memory.
        work().and_then(|()| stream.record(&end_of_last)).inspect_err(|_| stream.settle())
    }
}
