//! Frames in flight take turns at their first steps. Side by side, large frames would finish together,
//! and leave the device idle while both are copied.

use crate::{Event, Result, Stream};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// The end of the last turn, which the pipelines of one device share. The default lets all go at once.
#[derive(Clone, Default)]
pub struct Turns(Option<Arc<Mutex<Event>>>);

impl Turns {
    pub fn new(end_of_last: Event) -> Turns {
        Turns(Some(Arc::new(Mutex::new(end_of_last))))
    }

    /// Whether frames take turns at all.
    pub fn are_taken(&self) -> bool {
        self.0.is_some()
    }

    /// Until this is dropped, no other stream queues a turn.
    pub fn hold(&self) -> Option<MutexGuard<'_, Event>> {
        self.0.as_ref().map(|end| end.lock().unwrap_or_else(PoisonError::into_inner))
    }

    /// What `work` queues on `stream` runs after the last turn, and before the next.
    pub fn take(&self, stream: &Stream, work: impl FnOnce() -> Result<()>) -> Result<()> {
        let Some(end_of_last) = self.hold() else { return work() };
        stream.wait_for(&end_of_last)?;
        work()?;
        stream.record(&end_of_last)
    }
}
