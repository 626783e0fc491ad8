//! Arrays in the host's memory that a device can copy at full speed.

use super::Device;
use crate::{Result, driver::Pinned};
use bytemuck::Pod;
use std::{
    fmt,
    ops::{Deref, DerefMut},
    slice,
};

/// An array on the heap, or in page-locked memory, which is copied several times as fast and without
/// holding up the host.
pub struct HostBuffer<T> {
    storage: Storage<T>,
    len: usize,
}

enum Storage<T> {
    Heap(Vec<T>),
    Pinned { memory: PinnedMemory, capacity: usize },
}

struct PinnedMemory {
    device: Device,
    pinned: Pinned,
}

// SAFETY: it is plain memory that this value alone owns, and any thread may release it.
unsafe impl Send for PinnedMemory {}
// SAFETY: a shared reference only reads.
unsafe impl Sync for PinnedMemory {}

impl Drop for PinnedMemory {
    fn drop(&mut self) {
        // SAFETY: it is ours alone, and a copy borrows it until the copy is done.
        self.device.note_release(unsafe { self.device.driver().release_pinned(self.pinned) });
    }
}

impl<T: Pod> HostBuffer<T> {
    /// `len` zeros in memory that is pinned for `device`.
    pub fn pinned(device: &Device, len: usize) -> Result<Self> {
        let bytes = len.saturating_mul(size_of::<T>());
        let pinned = device.driver().allocate_pinned(bytes.max(1))?;
        let memory = PinnedMemory { device: device.clone(), pinned };
        assert!(pinned.address.cast::<T>().is_aligned(), "drivers align to 128 bytes or more");
        // SAFETY: the allocation has that size.
        unsafe { pinned.address.write_bytes(0, bytes) };
        Ok(HostBuffer { storage: Storage::Pinned { memory, capacity: len }, len })
    }

    /// Whether its memory is page-locked.
    pub fn is_pinned(&self) -> bool {
        matches!(self.storage, Storage::Pinned { .. })
    }

    /// Shows the first `len` elements. Those that come back into view have kept their values.
    pub fn set_len(&mut self, len: usize) {
        assert!(len <= self.capacity(), "a host buffer does not grow");
        self.len = len;
    }
}

impl<T> HostBuffer<T> {
    /// The most that [`HostBuffer::set_len`] takes.
    pub fn capacity(&self) -> usize {
        match &self.storage {
            Storage::Heap(elements) => elements.len(),
            Storage::Pinned { capacity, .. } => *capacity,
        }
    }
}

impl<T> From<Vec<T>> for HostBuffer<T> {
    fn from(elements: Vec<T>) -> Self {
        HostBuffer { len: elements.len(), storage: Storage::Heap(elements) }
    }
}

impl<T> Default for HostBuffer<T> {
    fn default() -> Self {
        Vec::new().into()
    }
}

impl<T> Deref for HostBuffer<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        match &self.storage {
            Storage::Heap(elements) => &elements[..self.len],
            // SAFETY: the memory is aligned, initialised and at least that long.
            Storage::Pinned { memory, .. } => unsafe {
                slice::from_raw_parts(memory.pinned.address.cast(), self.len)
            },
        }
    }
}

impl<T> DerefMut for HostBuffer<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        match &mut self.storage {
            Storage::Heap(elements) => &mut elements[..self.len],
            // SAFETY: as in `deref`, and the borrow is exclusive.
            Storage::Pinned { memory, .. } => unsafe {
                slice::from_raw_parts_mut(memory.pinned.address.cast(), self.len)
            },
        }
    }
}

/// A clone is on the heap, since pinning can fail.
impl<T: Clone> Clone for HostBuffer<T> {
    fn clone(&self) -> Self {
        self.to_vec().into()
    }
}

impl<T: PartialEq> PartialEq for HostBuffer<T> {
    fn eq(&self, other: &Self) -> bool {
        **self == **other
    }
}

impl<T: fmt::Debug> fmt::Debug for HostBuffer<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        (**self).fmt(formatter)
    }
}
