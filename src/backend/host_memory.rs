//! The host's memory for frames: pinned for a GPU, and ordinary for the CPU.

use super::Array;
use crate::base::error::Result;
use crate::clusters::screen::PIECE;
use bytemuck::{Pod, cast_slice, cast_slice_mut};
use itstrack_hip_host::{Device, Pool};
use rayon::prelude::*;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::sync::Arc;

/// A column that the clones of a frame have in common.
pub(crate) type Shared<T> = Arc<Array<T>>;

/// A supply of the memory that a device reads fastest. Clones share it, and the default is the heap.
#[derive(Clone, Default)]
pub(crate) struct HostMemory(Option<(Device, Pool<u32>)>);

impl HostMemory {
    pub fn pinned_for(device: &Device) -> HostMemory {
        HostMemory(Some((device.clone(), Pool::new(device))))
    }

    /// Room for `count` elements, which hold anything.
    pub fn take<T: Pod + Send + Sync>(&self, count: usize) -> Result<Array<T>> {
        const { assert!(align_of::<T>() <= align_of::<u32>()) };
        // A lost device pins nothing, and its successor is opened only once there is a frame.
        let Some((device, pool)) = self.0.as_ref().filter(|(device, _)| !device.is_lost()) else {
            return Ok(Array::new(vec![T::zeroed(); count]));
        };
        let bytes = count * size_of::<T>();
        let words = device.in_stage("loading", || pool.take(bytes.div_ceil(size_of::<u32>())))?;
        Ok(Array::new(Typed { words, bytes, element: PhantomData }))
    }

    pub fn copy_of<T: Pod + Send + Sync>(&self, values: &[T]) -> Result<Shared<T>> {
        let mut copy = self.take(values.len())?;
        copy.copy_from_slice(values);
        Ok(Arc::new(copy))
    }
}

/// A copy of a column in this order, made on the threads of the current pool.
pub(crate) fn arranged_in<T: Pod + Send + Sync>(
    memory: &HostMemory,
    values: &[T],
    order: Option<&[u32]>,
) -> Result<Shared<T>> {
    let mut buffer = memory.take(values.len())?;
    buffer.par_chunks_mut(PIECE).enumerate().for_each(|(nth, piece)| match order {
        None => piece.copy_from_slice(&values[nth * PIECE..][..piece.len()]),
        Some(order) => {
            piece.iter_mut().zip(&order[nth * PIECE..]).for_each(|(copy, &row)| *copy = values[row as usize])
        }
    });
    Ok(Arc::new(buffer))
}

/// Words of the pool, which serves columns of every type.
struct Typed<T> {
    words: Array<u32>,
    bytes: usize,
    element: PhantomData<T>,
}

impl<T: Pod> Deref for Typed<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        cast_slice(&cast_slice::<u32, u8>(&self.words)[..self.bytes])
    }
}

impl<T: Pod> DerefMut for Typed<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        cast_slice_mut(&mut cast_slice_mut::<u32, u8>(&mut self.words)[..self.bytes])
    }
}
