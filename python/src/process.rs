//! What belongs to the process that made it, and not to a child that a fork has handed it to.

use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use std::ops::Deref;

/// A value that holds threads or a device's memory. A forked child has neither those threads nor the driver's, and
/// releasing the value there would wait for them for ever.
pub struct Unforkable<T> {
    value: Option<T>,
    process: u32,
}

impl<T> Unforkable<T> {
    pub fn new(value: T) -> Unforkable<T> {
        Unforkable { value: Some(value), process: std::process::id() }
    }

    /// The value, unless it is inherited. Python knows it by this `name`.
    pub fn own(&self, name: &str) -> PyResult<&T> {
        let problem = || format!("a {name} does not survive a fork; make it in the process that uses it");
        if self.is_inherited() { Err(PyRuntimeError::new_err(problem())) } else { Ok(self) }
    }

    fn is_inherited(&self) -> bool {
        self.process != std::process::id()
    }

    pub fn into_inner(mut self) -> T {
        self.value.take().expect("it is there until it is dropped")
    }
}

impl<T> Deref for Unforkable<T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.value.as_ref().expect("it is there until it is dropped")
    }
}

impl<T> Drop for Unforkable<T> {
    fn drop(&mut self) {
        if self.is_inherited() {
            std::mem::forget(self.value.take());
        }
    }
}
