//! Arrays in a device's memory.

use super::{Device, Owned};
use crate::{Result, driver::Object};
use bytemuck::Pod;
use itstrack_hip_kernels::DeviceArray;
use std::{marker::PhantomData, sync::Arc};

/// An array of fixed size on a device.
pub struct Buffer<T> {
    pub(super) memory: Arc<Owned>,
    capacity: usize,
    element: PhantomData<T>,
}

impl<T: Pod> Buffer<T> {
    /// Room for `capacity` elements, which hold anything until they are written.
    pub fn new(device: &Device, capacity: usize) -> Result<Self> {
        // No driver gives an empty allocation.
        let handle = device.driver().allocate(capacity.saturating_mul(size_of::<T>()).max(1))?;
        Ok(Buffer { memory: Arc::new(device.own(Object::Memory, handle)), capacity, element: PhantomData })
    }

    /// Makes room for `capacity` elements. If it has to grow, its contents are lost.
    pub fn reserve(&mut self, capacity: usize) -> Result<()> {
        if capacity > self.capacity {
            // The old memory goes first, so that the two need not fit together.
            let device = self.memory.device.clone();
            *self = Buffer::new(&device, 0)?;
            *self = Buffer::new(&device, capacity)?;
        }
        Ok(())
    }

    /// The start of the same memory, as `capacity` elements of another type.
    pub fn alias<U: Pod>(&self, capacity: usize) -> Buffer<U> {
        assert!(capacity * size_of::<U>() <= self.bytes(), "an alias lies within its buffer");
        Buffer { memory: self.memory.clone(), capacity, element: PhantomData }
    }

    /// Its size.
    pub fn bytes(&self) -> usize {
        self.capacity * size_of::<T>()
    }

    /// The same memory as 32-bit words, as `fill` takes it.
    pub fn words(&self) -> Words<'_> {
        Words { memory: &self.memory, capacity: self.bytes() / size_of::<u32>() }
    }
}

impl<T> DeviceArray<T> for Buffer<T> {
    fn handle(&self) -> usize {
        self.memory.handle
    }

    fn capacity(&self) -> usize {
        self.capacity
    }
}

/// A [`Buffer`] seen as 32-bit words.
pub struct Words<'a> {
    memory: &'a Owned,
    capacity: usize,
}

impl DeviceArray<u32> for Words<'_> {
    fn handle(&self) -> usize {
        self.memory.handle
    }

    fn capacity(&self) -> usize {
        self.capacity
    }
}
