//! Host memory of whatever kind a back end moves fastest.

use std::fmt;
use std::ops::{Deref, DerefMut};

/// The elements of a `Vec`, or of pinned pages.
pub struct Array<T> {
    memory: Box<dyn DerefMut<Target = [T]> + Send + Sync>,
    len: usize,
}

impl<T> Array<T> {
    /// All the elements of `memory`.
    pub fn new(memory: impl DerefMut<Target = [T]> + Send + Sync + 'static) -> Self {
        Array { len: memory.len(), memory: Box::new(memory) }
    }

    /// Keeps no more than the first `len`.
    pub fn truncate(&mut self, len: usize) {
        self.len = self.len.min(len);
    }
}

impl<T: Send + Sync + 'static> Default for Array<T> {
    fn default() -> Self {
        Array::new(Vec::new())
    }
}

impl<T> Deref for Array<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.memory[..self.len]
    }
}

impl<T> DerefMut for Array<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.memory[..self.len]
    }
}

impl<T: fmt::Debug> fmt::Debug for Array<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.deref().fmt(formatter)
    }
}
