//! Frames that Python fills in place, and frames in flight.

use crate::errors::exception;
use crate::options::Reading;
use crate::process::Unforkable;
use crate::result::Outcome;
use crate::waiting::{PATIENCE, interruptibly, pool};
use itstrack::FrameBuffer;
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

#[pyclass(frozen, from_py_object, module = "itstrack._native")]
#[derive(Clone)]
pub struct ChipTables(pub itstrack::ChipTables);

#[pymethods]
impl ChipTables {
    #[new]
    fn new(py: Python<'_>, reading: &Reading) -> PyResult<ChipTables> {
        let options = reading.0.clone();
        let read = move || itstrack::ChipTables::read(&options).map(ChipTables).map_err(exception);
        interruptibly(py, |_| pool(1)?.install(read))
    }
}

#[pyclass(frozen, module = "itstrack._native")]
pub struct Frame(Unforkable<Mutex<FrameBuffer>>);

impl Frame {
    pub fn new(buffer: FrameBuffer) -> Frame {
        Frame(Unforkable::new(Mutex::new(buffer)))
    }

    pub fn buffer(&self) -> PyResult<MutexGuard<'_, FrameBuffer>> {
        Ok(self.0.own("Frame")?.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

#[pymethods]
impl Frame {
    /// The address and the number of rows of a column, which lasts as long as this does.
    fn column(&self, name: &str) -> PyResult<(usize, usize)> {
        fn place<T>(column: &mut [T]) -> (usize, usize) {
            (column.as_mut_ptr().expose_provenance(), column.len())
        }
        let mut buffer = self.buffer()?;
        let all = buffer
            .columns()
            .ok_or_else(|| PyRuntimeError::new_err("the frame is in flight; wait for it first"))?;
        Ok(match name {
            "rof_numbers" => place(all.rof_numbers),
            "rof_sizes" => place(all.rof_sizes),
            "layer" => place(all.layer),
            "x" => place(all.x),
            "y" => place(all.y),
            "z" => place(all.z),
            "alpha" => place(all.alpha),
            "errors" => place(all.errors),
            "chip" => place(all.chip),
            "pixels" => place(all.pixels),
            "compact" => place(all.compact),
            "patterns" => place(all.patterns),
            _ => return Err(PyRuntimeError::new_err(format!("a frame has no column {name}"))),
        })
    }
}

/// Several threads may wait for it, but none while its outcome is taken.
#[pyclass(module = "itstrack._native")]
pub struct Pending(Option<Unforkable<itstrack::Pending<Outcome>>>);

impl Pending {
    pub fn new(pending: itstrack::Pending<Outcome>) -> Pending {
        Pending(Some(Unforkable::new(pending)))
    }
}

#[pymethods]
impl Pending {
    fn is_done(&self) -> PyResult<bool> {
        self.0.as_ref().map_or(Ok(true), |pending| Ok(pending.own("Pending")?.is_done_within(Duration::ZERO)))
    }

    /// Waits without the interpreter lock. Ctrl-C ends the wait at once, and leaves the frame in flight.
    fn wait(&self, py: Python<'_>) -> PyResult<()> {
        let Some(pending) = self.0.as_ref().map(|pending| pending.own("Pending")).transpose()? else {
            return Ok(());
        };
        while !py.detach(|| pending.is_done_within(PATIENCE)) {
            py.check_signals()?;
        }
        Ok(())
    }

    /// The outcome of a frame that is done. It is given only once.
    fn take(&mut self) -> PyResult<Outcome> {
        let pending = self.0.take().ok_or_else(|| PyRuntimeError::new_err("the outcome has been taken"))?;
        pending.into_inner().wait().map_err(exception)
    }
}
