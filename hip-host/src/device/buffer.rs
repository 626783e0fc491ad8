//! Arrays in a device's memory.

use super::{Device, Owned};
use crate::{Result, driver::Object};
use bytemuck::Pod;
use itstrack_hip_kernels::DeviceArray;
use std::{marker::PhantomData, sync::Arc};

/// An array of fixed size on a device.
pub struct Buffer<T> {
    pub(super) memory: Arc<Owned>,
    /// Where it begins there, in bytes.
    pub(super) offset: usize,
    capacity: usize,
    element: PhantomData<T>,
}

impl<T: Pod> Buffer<T> {
    /// Room for `capacity` elements, which hold anything until they are written.
    pub fn new(device: &Device, capacity: usize) -> Result<Self> {
        // No driver gives an empty allocation.
        let handle = device.driver().allocate(capacity.saturating_mul(size_of::<T>()).max(1))?;
        let memory = Arc::new(device.own(Object::Memory, handle));
        Ok(Buffer { memory, offset: 0, capacity, element: PhantomData })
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

    /// The same memory from `offset` bytes on, as `capacity` elements of another type. Only a device that
    /// [has addresses](Device::has_addresses) takes an offset.
    pub fn alias<U: Pod>(&self, offset: usize, capacity: usize) -> Buffer<U> {
        assert!(offset + capacity * size_of::<U>() <= self.bytes(), "an alias lies within its buffer");
        assert!(offset == 0 || self.memory.device.has_addresses(), "a handle is no address");
        Buffer { memory: self.memory.clone(), offset: self.offset + offset, capacity, element: PhantomData }
    }

    /// Its size.
    pub fn bytes(&self) -> usize {
        self.capacity * size_of::<T>()
    }

    /// The same memory as 32-bit words, as `fill` takes it.
    pub fn words(&self) -> Buffer<u32> {
        self.alias(0, self.bytes() / size_of::<u32>())
    }
}

impl<T> DeviceArray<T> for Buffer<T> {
    fn handle(&self) -> usize {
        self.memory.handle + self.offset
    }

    fn capacity(&self) -> usize {
        self.capacity
    }
}
