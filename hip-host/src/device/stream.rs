//! Streams of work, copies on them, events and graphs.

use super::{Buffer, Device, Owned, TRIES};
use crate::{Result, driver::Object};
use bytemuck::Pod;
use itstrack_core::data::Stage;
use itstrack_hip_kernels::DeviceArray;
use std::{marker::PhantomData, mem::forget};

/// Work that a device does in order, while the host goes on.
pub struct Stream(pub(super) Owned);

/// A point in a stream's work.
pub struct Event(Owned);

/// A stream's launches, recorded to be replayed in one call.
pub struct Graph(Owned);

// SAFETY, for the calls of the driver in this file: every handle is kept alive by its `Owned`, and `peer`
// checks that it belongs to the same device.
impl Stream {
    /// A new stream on `device`.
    pub fn new(device: &Device) -> Result<Stream> {
        Ok(Stream(device.own(Object::Stream, device.driver().create_stream()?)))
    }

    /// The device that it runs on.
    pub fn device(&self) -> &Device {
        &self.0.device
    }

    /// Waits until its work is done.
    pub fn synchronise(&self) -> Result<()> {
        self.wait()?;
        self.device().take_failed_release()
    }

    /// A kernel that fails shows only here, where no stage of the chain can be told.
    pub(super) fn wait(&self) -> Result<()> {
        unsafe { self.0.driver().synchronise_stream(self.0.handle) }.map_err(|error| error.during("wait"))
    }

    /// Waits after a failure, which is the one to report. A wait that fails has not waited, so it is repeated.
    /// A device that fails them all is lost, and its driver has dropped its work.
    pub(crate) fn settle(&self) {
        let _ = (0..TRIES).any(|_| self.wait().is_ok());
    }

    /// Lets `work` queue copies to and from the host, among other work, and then waits for the stream.
    /// The host's slices stay borrowed until then, also if `work` or the wait fails, or `work` panics.
    pub fn with_copies<'host, T>(&self, work: impl FnOnce(&Copies<'_, 'host>) -> Result<T>) -> Result<T> {
        let copies = Copies { stream: self, host: PhantomData };
        let result = work(&copies)?;
        self.wait()?;
        forget(copies);
        self.device().take_failed_release().map(|()| result)
    }

    /// A new buffer that holds `values`. Waits for the stream.
    pub fn buffer_from<T: Pod>(&self, values: &[T]) -> Result<Buffer<T>> {
        let buffer = Buffer::new(self.device(), values.len())?;
        self.with_copies(|copies| copies.upload(values, &buffer))?;
        Ok(buffer)
    }

    /// The first `len` elements of `buffer`. Waits for the stream.
    pub fn read<T: Pod>(&self, buffer: &Buffer<T>, len: usize) -> Result<Vec<T>> {
        let mut values = vec![T::zeroed(); len];
        self.with_copies(|copies| copies.download(buffer, &mut values))?;
        Ok(values)
    }

    /// Queues a copy of the first `len` elements of `from` to another buffer.
    pub fn copy<T: Pod>(&self, from: &Buffer<T>, to: &Buffer<T>, len: usize) -> Result<()> {
        let (source, target) = (self.checked(from, len), self.checked(to, len));
        match len * size_of::<T>() {
            0 => Ok(()),
            bytes => unsafe { self.0.driver().copy(self.0.handle, source, target, bytes) },
        }
    }

    /// Sets `event` to the end of the work queued so far.
    pub fn record(&self, event: &Event) -> Result<()> {
        unsafe { self.0.driver().record(self.0.handle, self.0.peer(&event.0)) }
    }

    /// Holds later work back until `event` has been reached, in whichever stream.
    pub fn wait_for(&self, event: &Event) -> Result<()> {
        unsafe { self.0.driver().wait_for(self.0.handle, self.0.peer(&event.0)) }
    }

    /// Records the kernels that `work` launches on this stream, and runs none of them.
    /// The graph names their buffers and their module by address, so it must go when one of those does.
    pub fn capture(&self, work: impl FnOnce() -> Result<()>) -> Result<Graph> {
        unsafe { self.0.driver().begin_capture(self.0.handle)? };
        let recorded = work();
        let graph = unsafe { self.0.driver().end_capture(self.0.handle) };
        recorded.and(graph.map(|handle| Graph(self.device().own(Object::Graph, handle))))
    }

    /// Queues the work of `graph`.
    pub fn replay(&self, graph: &Graph) -> Result<()> {
        unsafe { self.0.driver().replay(self.0.handle, self.0.peer(&graph.0)) }
    }

    /// The handle of `buffer`, for a copy of `len` elements.
    fn checked<T>(&self, buffer: &Buffer<T>, len: usize) -> usize {
        assert!(len <= buffer.capacity(), "a copy of {len} elements overruns {}", buffer.capacity());
        self.0.peer(&buffer.memory) + buffer.offset
    }
}

/// Queues copies between a device and slices that live for `'host`. See [`Stream::with_copies`].
pub struct Copies<'stream, 'host> {
    stream: &'stream Stream,
    /// Invariant, so that it cannot be shortened to fit a slice that ends before the wait.
    host: PhantomData<fn(&'host ()) -> &'host ()>,
}

impl<'host> Copies<'_, 'host> {
    /// Queues a copy of `from` to the start of `to`.
    pub fn upload<T: Pod>(&self, from: &'host [T], to: &Buffer<T>) -> Result<()> {
        let (stream, target) = (&self.stream.0, self.stream.checked(to, from.len()));
        let (host, driver) = (from.as_ptr().cast(), stream.driver());
        transfer(size_of_val(from), |bytes| unsafe { driver.upload(stream.handle, host, target, bytes) })
    }

    /// Queues a copy that fills `to` from the start of `from`.
    pub fn download<T: Pod>(&self, from: &Buffer<T>, to: &'host mut [T]) -> Result<()> {
        let (stream, source) = (&self.stream.0, self.stream.checked(from, to.len()));
        let (bytes, host, driver) = (size_of_val(to), to.as_mut_ptr().cast(), stream.driver());
        transfer(bytes, |bytes| unsafe { driver.download(stream.handle, source, host, bytes) })
    }
}

/// No driver takes an empty copy.
fn transfer(bytes: usize, copy: impl FnOnce(usize) -> Result<()>) -> Result<()> {
    if bytes == 0 { Ok(()) } else { copy(bytes).map_err(|error| error.during(Stage::Transfer.name())) }
}

/// Reached only after a failure or a panic.
impl Drop for Copies<'_, '_> {
    fn drop(&mut self) {
        self.stream.settle();
    }
}

impl Event {
    /// A new event on `device`.
    pub fn new(device: &Device) -> Result<Event> {
        Ok(Event(device.own(Object::Event, device.driver().create_event()?)))
    }

    /// Waits until its stream has reached it.
    pub fn synchronise(&self) -> Result<()> {
        unsafe { self.0.driver().synchronise_event(self.0.handle) }
    }

    /// The device's time from `start` to this event. Both must have been reached.
    pub fn milliseconds_since(&self, start: &Event) -> Result<f64> {
        let time = unsafe { self.0.driver().milliseconds_between(self.0.peer(&start.0), self.0.handle) };
        time.map_err(|error| error.during("timing"))
    }
}
