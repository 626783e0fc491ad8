//! Pinned memory for frames and results. Pinning takes longer than a frame does, so the memory goes round.

use crate::{Device, HostBuffer, Result};
use bytemuck::Pod;
use itstrack_output::Array;
use std::{
    mem::take,
    ops::{Deref, DerefMut},
    sync::{Arc, Mutex, PoisonError, Weak},
};

/// Only what was once in use together is ever spare, and no more than this. It is enough for the frames in flight.
const MOST_SPARE_BYTES: usize = 2 << 30;
const MOST_SPARES: usize = 128;

/// By rising capacity.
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
        let best = spares.partition_point(|spare| spare.capacity() < len);
        // Where all are too small, a new one takes the place of the largest. Releasing it may wait for the device.
        let spare = spares.len().checked_sub(1).map(|last| spares.remove(best.min(last)));
        drop(spares);
        let spare = spare.filter(|spare| spare.capacity() >= len);
        let mut buffer = spare.map_or_else(|| HostBuffer::pinned(&self.device, len + len / 8), Ok)?;
        buffer.set_len(len);
        Ok(Array::new(Pooled { buffer, pool: Arc::downgrade(&self.spares) }))
    }
}

impl<T> Drop for Pooled<T> {
    fn drop(&mut self) {
        let Some(pool) = self.pool.upgrade() else { return };
        let mut spares = pool.lock().unwrap_or_else(PoisonError::into_inner);
        let held: usize =
            spares.iter().chain([&self.buffer]).map(|spare| spare.capacity() * size_of::<T>()).sum();
        if spares.len() < MOST_SPARES && held <= MOST_SPARE_BYTES {
            let place = spares.partition_point(|spare| spare.capacity() < self.buffer.capacity());
            spares.insert(place, take(&mut self.buffer));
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
