//! Long work, away from the interpreter.

use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

/// How long Ctrl-C may go unnoticed.
pub const PATIENCE: Duration = Duration::from_millis(20);
/// That of a main thread, which is what the kernel compilers count on.
const STACK_BYTES: usize = 8 << 20;

/// Threads for the library's parallel loops; 0 is one for each core.
///
/// Rayon's global pool is never started here: in a forked process, as `multiprocessing` makes them, it would hang.
pub fn pool(threads: usize) -> PyResult<ThreadPool> {
    let pool = ThreadPoolBuilder::new().num_threads(threads).stack_size(STACK_BYTES).build();
    pool.map_err(|error| PyRuntimeError::new_err(format!("the CPU's threads did not start: {error}")))
}

/// Lets work know whether anyone still waits for it.
#[derive(Clone, Default)]
pub struct Caller {
    has_left: Arc<AtomicBool>,
}

impl Caller {
    /// An error if the rest of the work would be for nobody.
    pub fn still_waits(&self) -> PyResult<()> {
        if self.has_left.load(Relaxed) { Err(PyRuntimeError::new_err("interrupted")) } else { Ok(()) }
    }
}

/// Does `work` on a thread of its own, and waits without the interpreter lock.
///
/// Ctrl-C ends the wait at once. A frame cannot be stopped halfway, so the work goes on and its outcome is dropped.
pub fn interruptibly<T: Send + 'static>(
    py: Python<'_>,
    work: impl FnOnce(Caller) -> PyResult<T> + Send + 'static,
) -> PyResult<T> {
    let (caller, (alive, news)) = (Caller::default(), mpsc::channel::<()>());
    let has_left = caller.has_left.clone();
    let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(move || {
        let _alive = alive;
        work(caller)
    })?;
    py.detach(move || {
        while news.recv_timeout(PATIENCE) == Err(RecvTimeoutError::Timeout) {
            let signals = Python::try_attach(|py| py.check_signals()).unwrap_or(Ok(()));
            signals.inspect_err(|_| has_left.store(true, Relaxed))?;
        }
        thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}
