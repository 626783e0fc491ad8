//! The lasting threads that take a submitted frame from its columns to its result.

use super::gate::Gate;
use crate::base::error::Result;
use crate::base::threads::{Threads, not_started};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::SeqCst};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::thread;
use std::time::Duration;

/// That of a main thread, which is what the kernel compilers count on.
const STACK_BYTES: usize = 8 << 20;

/// A second frame uses the threads that the first leaves idle between its loops.
const CHECKED_TOGETHER: usize = 2;

type Job = Box<dyn FnOnce() + Send>;

/// A thread starts when a job finds all others busy. They end when this is dropped, and no job is left.
pub struct Workers {
    jobs: Sender<Job>,
    queue: Arc<Mutex<Receiver<Job>>>,
    started: Mutex<usize>,
    unfinished: Arc<AtomicUsize>,
    /// The workers mostly wait. Their loops run here.
    pub threads: Threads,
    /// For the checks of filled frames. Among many at once the threads would finish the oldest last, and a caller who
    /// waits for that one would leave the device with nothing to do.
    pub checks: Gate,
    spawned: AtomicU64,
}

/// The outcome of a frame that is in flight. If it is dropped before the frame has begun, the frame is skipped.
#[must_use = "the outcome comes only from `wait`"]
pub struct Pending<T>(Arc<Outcome<T>>);

struct Outcome<T> {
    value: Mutex<Option<thread::Result<Result<T>>>>,
    has_come: Condvar,
}

impl Workers {
    pub fn new(threads: usize) -> Workers {
        let (jobs, queue) = channel();
        let (queue, threads) = (Arc::new(Mutex::new(queue)), Threads::new(threads));
        let (checks, spawned) = (Gate::with_places(CHECKED_TOGETHER), AtomicU64::new(0));
        Workers { jobs, queue, started: Mutex::new(0), unfinished: Arc::default(), threads, checks, spawned }
    }

    /// The jobs that wait or run.
    pub fn unfinished(&self) -> usize {
        self.unfinished.load(SeqCst)
    }

    /// Queues `work`, and sees to it that up to `most` threads are there for it. It is given its number.
    pub fn spawn<T: Send + 'static>(
        &self,
        most: usize,
        work: impl FnOnce(u64) -> Result<T> + Send + 'static,
    ) -> Pending<T> {
        let number = self.spawned.fetch_add(1, SeqCst);
        let work = move || work(number);
        let pending = Pending(Arc::new(Outcome { value: Mutex::new(None), has_come: Condvar::new() }));
        let mut started = self.started.lock().unwrap_or_else(PoisonError::into_inner);
        if *started <= self.unfinished() && *started < most {
            match self.start_thread() {
                Ok(()) => *started += 1,
                Err(cause) if *started == 0 => pending.0.give(Ok(Err(not_started(cause)))),
                Err(_) => {}
            }
        }
        let (outcome, unfinished) = (Arc::downgrade(&pending.0), self.unfinished.clone());
        let job = move || {
            // All that `work` holds is released before anyone hears of its end.
            let value = (outcome.strong_count() > 0).then(|| catch_unwind(AssertUnwindSafe(work)));
            unfinished.fetch_sub(1, SeqCst);
            outcome.upgrade().into_iter().zip(value).for_each(|(outcome, value)| outcome.give(value));
        };
        if *started > 0 {
            self.unfinished.fetch_add(1, SeqCst);
            self.jobs.send(Box::new(job)).expect("the queue lives as long as this");
        }
        pending
    }

    fn start_thread(&self) -> std::io::Result<()> {
        let queue = self.queue.clone();
        let next = move || queue.lock().ok()?.recv().ok();
        let builder = thread::Builder::new().name("itstrack".into()).stack_size(STACK_BYTES);
        builder.spawn(|| std::iter::from_fn(next).for_each(|job| job())).map(drop)
    }
}

impl<T> Outcome<T> {
    fn give(&self, value: thread::Result<Result<T>>) {
        *self.value.lock().unwrap_or_else(PoisonError::into_inner) = Some(value);
        self.has_come.notify_all();
    }
}

impl<T> Pending<T> {
    /// Waits until the frame is done. Frames may be waited for in any order, and from any thread.
    pub fn wait(self) -> Result<T> {
        let value = self.0.value.lock().unwrap_or_else(PoisonError::into_inner);
        let value = self.0.has_come.wait_while(value, |value| value.is_none());
        let value = value.unwrap_or_else(PoisonError::into_inner).take();
        value.expect("it has come").unwrap_or_else(|panic| resume_unwind(panic))
    }

    /// Waits for no longer than `patience`, which may be zero, and tells whether the frame is done.
    pub fn is_done_within(&self, patience: Duration) -> bool {
        let value = self.0.value.lock().unwrap_or_else(PoisonError::into_inner);
        let waited = self.0.has_come.wait_timeout_while(value, patience, |value| value.is_none());
        waited.unwrap_or_else(PoisonError::into_inner).0.is_some()
    }
}

impl<T> std::fmt::Debug for Pending<T> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.debug_struct("Pending").field("is_done", &self.is_done_within(Duration::ZERO)).finish()
    }
}
