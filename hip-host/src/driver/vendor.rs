//! The driver for HIP and CUDA. Nothing here knows which of the two fills the table.

use super::{
    Compiled, Compiler, DeviceInfo, Driver, Handle, Object, Pinned, Shape, Toolchain, Version,
    runtime::{Context, Runtime},
    sys::runtime::*,
    table::checked,
};
use crate::{Api, Error, Result};
use itstrack_hip_kernels::Argument;
use std::{
    ffi::{CStr, c_void},
    ptr::{from_ref, null_mut},
};

/// Before ROCm 5.3 a capture misses `hipModuleLaunchKernel`, so the graph is empty and no call fails. Up to 6.2,
/// threads that capture at once race on the kernels' arguments.
const FIRST_ROCM_WITH_GRAPHS: Version = (6, 3);

pub(super) struct Vendor {
    context: Context,
    architecture: String,
    version: Version,
}

/// Calls a function of the table on this device, from whichever thread.
macro_rules! call {
    ($vendor:expr, $entry:ident $arguments:tt) => {{
        let runtime = $vendor.context.runtime;
        $vendor.context.enter().and_then(|()| checked!(runtime, runtime.table.$entry, $arguments))
    }};
}

/// The same, for a function whose first parameter receives a new handle.
macro_rules! create {
    ($vendor:expr, $entry:ident($($argument:expr),*)) => {{
        let mut handle = null_mut();
        call!($vendor, $entry(&mut handle, $($argument),*)).map(|()| handle as Handle)
    }};
}

impl Vendor {
    pub fn open(info: &DeviceInfo) -> Result<Vendor> {
        let context = Runtime::get(info.api)?.context(info.index)?;
        Ok(Vendor { version: context.runtime.version()?, context, architecture: info.architecture.clone() })
    }

    fn compiler(&self) -> Result<(&'static Compiler, String)> {
        Compiler::for_card(self.context.runtime.api, &self.architecture, Some(self.version))
    }
}

fn with_size(error: Error, bytes: usize) -> Error {
    match error {
        Error::Call { call, code, .. } if code as u32 == hipErrorOutOfMemory => {
            Error::OutOfMemory { call, bytes }
        }
        other => other,
    }
}

// SAFETY, for every block below: the promises of `Driver`'s callers, and pointers to live locals.
// The flags, the capture mode and the status for exhausted memory have the same values on CUDA.
impl Driver for Vendor {
    fn free_memory(&self) -> Result<Option<u64>> {
        let (mut free, mut total) = (0, 0);
        unsafe { call!(self, memory_info(&mut free, &mut total))? };
        Ok(Some(free as u64))
    }

    fn allocate(&self, bytes: usize) -> Result<Handle> {
        unsafe { create!(self, allocate(bytes)) }.map_err(|error| with_size(error, bytes))
    }

    fn allocate_pinned(&self, bytes: usize) -> Result<Pinned> {
        let handle = unsafe { create!(self, allocate_pinned(bytes, hipHostMallocPortable)) };
        let handle = handle.map_err(|error| with_size(error, bytes))?;
        Ok(Pinned { address: handle as _, handle })
    }

    unsafe fn release_pinned(&self, pinned: Pinned) -> Result<()> {
        unsafe { call!(self, free_pinned(pinned.address.cast())) }
    }

    unsafe fn release(&self, object: Object, handle: Handle) -> Result<()> {
        unsafe {
            match object {
                Object::Memory => call!(self, free(handle as _)),
                Object::Stream => call!(self, destroy_stream(handle as _)),
                Object::Event => call!(self, destroy_event(handle as _)),
                Object::Module => call!(self, unload_module(handle as _)),
                Object::Graph => call!(self, destroy_graph(handle as _)),
                // A function goes with its module.
                Object::Function => Ok(()),
            }
        }
    }

    fn create_stream(&self) -> Result<Handle> {
        unsafe { create!(self, create_stream(hipStreamNonBlocking)) }
    }

    unsafe fn synchronise_stream(&self, stream: Handle) -> Result<()> {
        unsafe { call!(self, synchronise_stream(stream as _)) }
    }

    unsafe fn upload(&self, stream: Handle, from: *const u8, to: Handle, bytes: usize) -> Result<()> {
        unsafe { call!(self, upload(to as _, from as _, bytes, stream as _)) }
    }

    unsafe fn download(&self, stream: Handle, from: Handle, to: *mut u8, bytes: usize) -> Result<()> {
        unsafe { call!(self, download(to.cast(), from as _, bytes, stream as _)) }
    }

    unsafe fn copy(&self, stream: Handle, from: Handle, to: Handle, bytes: usize) -> Result<()> {
        unsafe { call!(self, copy(to as _, from as _, bytes, stream as _)) }
    }

    fn create_event(&self) -> Result<Handle> {
        unsafe { create!(self, create_event(hipEventBlockingSync)) }
    }

    unsafe fn record(&self, stream: Handle, event: Handle) -> Result<()> {
        unsafe { call!(self, record(event as _, stream as _)) }
    }

    unsafe fn wait_for(&self, stream: Handle, event: Handle) -> Result<()> {
        unsafe { call!(self, wait_for(stream as _, event as _, 0)) }
    }

    unsafe fn synchronise_event(&self, event: Handle) -> Result<()> {
        unsafe { call!(self, synchronise_event(event as _)) }
    }

    unsafe fn milliseconds_between(&self, start: Handle, end: Handle) -> Result<f64> {
        let mut milliseconds = 0.0;
        unsafe { call!(self, elapsed(&mut milliseconds, start as _, end as _))? };
        Ok(milliseconds.into())
    }

    fn toolchain(&self) -> Result<Toolchain> {
        self.compiler().and_then(|(compiler, target)| compiler.toolchain(&target))
    }

    fn compile(&self, source: &str) -> Result<Compiled> {
        self.compiler().and_then(|(compiler, target)| compiler.compile_with_log(source, &target))
    }

    fn load_module(&self, code: &[u8]) -> Result<Handle> {
        // The driver is told no length, and reads what is not machine code as text, up to a zero.
        let code = [code, &[0]].concat();
        unsafe { create!(self, load_module(code.as_ptr().cast())) }
    }

    unsafe fn function(&self, module: Handle, name: &CStr) -> Result<Handle> {
        unsafe { create!(self, function(module as _, name.as_ptr())) }
    }

    unsafe fn launch(&self, stream: Handle, function: Handle, shape: Shape, with: &[Argument]) -> Result<()> {
        let address = |argument: &Argument| match argument {
            Argument::Array(handle) => from_ref(handle) as *mut c_void,
            Argument::Value(bytes) => bytes.as_ptr() as *mut c_void,
        };
        let mut addresses: Vec<_> = with.iter().map(address).collect();
        let (Shape { blocks, threads }, arguments) = (shape, addresses.as_mut_ptr());
        unsafe {
            call!(
                self,
                launch(function as _, blocks, 1, 1, threads, 1, 1, 0, stream as _, arguments, null_mut())
            )
        }
    }

    fn has_graphs(&self) -> bool {
        self.context.runtime.api != Api::Hip || self.version >= FIRST_ROCM_WITH_GRAPHS
    }

    unsafe fn begin_capture(&self, stream: Handle) -> Result<()> {
        if !self.has_graphs() {
            return Err(Error::Unsupported("this ROCm's graphs cannot be trusted".into()));
        }
        // Other threads stay free to allocate and to wait.
        unsafe { call!(self, begin_capture(stream as _, hipStreamCaptureModeThreadLocal)) }
    }

    unsafe fn end_capture(&self, stream: Handle) -> Result<Handle> {
        let mut capture = null_mut();
        unsafe {
            call!(self, end_capture(stream as _, &mut capture))?;
            let graph = create!(self, instantiate(capture, 0));
            let destroyed = call!(self, destroy_capture(capture));
            let graph = graph?;
            if destroyed.is_err() {
                self.release(Object::Graph, graph)?;
            }
            destroyed.map(|()| graph)
        }
    }

    unsafe fn replay(&self, stream: Handle, graph: Handle) -> Result<()> {
        unsafe { call!(self, replay(graph as _, stream as _)) }
    }
}
