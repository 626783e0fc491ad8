//! Pinned memory for frames and results. Pinning takes longer than a frame does, so the memory goes round.

use crate::{Device, HostBuffer, Result};
use bytemuck::Pod;
use itstrack_output::Array;
use std::{
    mem::take,
    ops::{Deref, DerefMut},
    sync::{Arc, Mutex, PoisonError, Weak},
};

/// Enough for the four columns of each frame in flight. Only what was once in use together is ever spare.
const MOST_SPARES: usize = 16;

type Spares<T> = Mutex<Vec<HostBuffer<T>>>;

/// A supply of pinned arrays. Clones share it.
#[derive(Clone)]
pub struct Pool<T> {
    device: Device,
    spares: Arc<Spares<T>>,
}

/// An array in pinned memory, which goes back to its pool when it is dropped.
struct Pooled<T> {
    buffer: HostBuffer<T>,
    pool: Weak<Spares<T>>,
}

impl<T: Pod + Send + Sync> Pool<T> {
    /// An empty one.
    pub fn new(device: &Device) -> Self {
        Pool { device: device.clone(), spares: Arc::default() }
    }

    /// An array of `len` elements, which hold anything.
    pub fn take(&self, len: usize) -> Result<Array<T>> {
        if len == 0 {
            return Ok(Array::default());
        }
        let mut spares = self.spares.lock().unwrap_or_else(PoisonError::into_inner);
        spares.retain(|spare| spare.capacity() >= len);
        let spare = spares.pop();
        drop(spares);
        let mut buffer = spare.map_or_else(|| HostBuffer::pinned(&self.device, len + len / 8), Ok)?;
        buffer.set_len(len);
        Ok(Array::new(Pooled { buffer, pool: Arc::downgrade(&self.spares) }))
    }
}

impl<T> Drop for Pooled<T> {
    fn drop(&mut self) {
        let Some(pool) = self.pool.upgrade() else { return };
        let mut spares = pool.lock().unwrap_or_else(PoisonError::into_inner);
        if spares.len() < MOST_SPARES {
            spares.push(take(&mut self.buffer));
        }
    }
}

impl<T> Deref for Pooled<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.buffer
    }
}

impl<T> DerefMut for Pooled<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.buffer
    }
}
