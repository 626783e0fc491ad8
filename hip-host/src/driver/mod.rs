//! Calls that return `Result`: one trait over the three APIs.

mod compiler;
mod faulty;
mod libraries;
mod nvrtc;
mod opencl;
mod runtime;
mod sys;
mod table;
mod toolchain;
mod vendor;

pub use compiler::Compiler;
pub(crate) use compiler::c_string;
pub use faulty::Faults;
pub(crate) use faulty::Faulty;
pub use runtime::shrink_stacks;
pub use toolchain::{Compiled, Toolchain};

use crate::{Api, Result};
use itstrack_hip_kernels::{Argument, Tuning};
use std::{ffi::CStr, process, sync::OnceLock};

/// What a driver says of a device.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DeviceInfo {
    /// The API that reaches it.
    pub api: Api,
    /// Its place among that API's devices.
    pub index: usize,
    /// Its product name.
    pub name: String,
    /// `gfx90a` or `sm_90`, say; on OpenCL, the platform's name.
    pub architecture: String,
    /// The driver's version.
    pub driver_version: String,
    /// Its memory in bytes.
    pub memory: u64,
    /// Its multiprocessors or compute units.
    pub multiprocessors: u32,
    /// Whether it is the host's processor, as with PoCL.
    pub is_cpu: bool,
    /// How the kernels suit it best.
    pub tuning: Tuning,
    /// Why it cannot run the kernels, if that is known without trying.
    pub unusable: Option<String>,
    /// Whether that reason is a missing compiler, so that it can still run kernels compiled elsewhere.
    pub lacks_only_a_compiler: bool,
}

/// The devices that `api` finds: at least one, or else the reason why there are none.
pub fn devices(api: Api) -> Result<Vec<DeviceInfo>> {
    // Listing starts a driver's threads. A forked child has none of them, and its calls would wait for ever.
    static FIRST_LISTING: [OnceLock<(u32, Vec<DeviceInfo>)>; 3] = [const { OnceLock::new() }; 3];
    let first = &FIRST_LISTING[api as usize];
    if let Some((_, found)) = first.get().filter(|(lister, _)| *lister != process::id()) {
        let reason = "its driver was started before this process was forked, and does not survive that; \
                      spawn the process, or fork before the first use";
        let lost = |info: &DeviceInfo| DeviceInfo {
            unusable: Some(reason.into()),
            lacks_only_a_compiler: false,
            ..info.clone()
        };
        return Ok(found.iter().map(lost).collect());
    }
    let found =
        if api == Api::OpenCl { opencl::devices()? } else { runtime::Runtime::get(api)?.devices()? };
    if found.is_empty() {
        return Err(api.absent("its driver finds no device"));
    }
    first.get_or_init(|| (process::id(), found.clone()));
    Ok(found)
}

pub(crate) fn open(info: &DeviceInfo) -> Result<Box<dyn Driver>> {
    Ok(match info.api {
        Api::OpenCl => Box::new(opencl::OpenCl::open(info)?),
        Api::Hip | Api::Cuda => Box::new(vendor::Vendor::open(info)?),
    })
}

/// A major and a minor version.
pub(crate) type Version = (i32, i32);

/// An object of a driver. What it points to is the driver's business.
pub(crate) type Handle = usize;

/// The kinds of object that have to be released.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Object {
    Memory,
    Stream,
    Event,
    Module,
    Function,
    Graph,
}

/// Page-locked host memory.
#[derive(Clone, Copy)]
pub(crate) struct Pinned {
    pub address: *mut u8,
    /// What OpenCL knows it by.
    pub handle: Handle,
}

/// One open device. Any thread may call it.
///
/// # Safety
///
/// For every `unsafe` method:
/// 1. Each handle came from this driver, is of the kind that its name says, and has not been released.
/// 2. Copies stay within both allocations, and host memory stays valid and otherwise untouched until the
///    stream has made the copy.
/// 3. A launch's arguments match the function's parameters.
pub(crate) trait Driver: Send + Sync {
    fn free_memory(&self) -> Result<Option<u64>>;
    fn allocate(&self, bytes: usize) -> Result<Handle>;
    fn allocate_pinned(&self, bytes: usize) -> Result<Pinned>;
    unsafe fn release_pinned(&self, pinned: Pinned) -> Result<()>;
    unsafe fn release(&self, object: Object, handle: Handle) -> Result<()>;

    fn create_stream(&self) -> Result<Handle>;
    unsafe fn synchronise_stream(&self, stream: Handle) -> Result<()>;
    unsafe fn upload(&self, stream: Handle, from: *const u8, to: Handle, bytes: usize) -> Result<()>;
    unsafe fn download(&self, stream: Handle, from: Handle, to: *mut u8, bytes: usize) -> Result<()>;
    unsafe fn copy(&self, stream: Handle, from: Handle, to: Handle, bytes: usize) -> Result<()>;

    fn create_event(&self) -> Result<Handle>;
    unsafe fn record(&self, stream: Handle, event: Handle) -> Result<()>;
    unsafe fn wait_for(&self, stream: Handle, event: Handle) -> Result<()>;
    unsafe fn synchronise_event(&self, event: Handle) -> Result<()>;
    unsafe fn milliseconds_between(&self, start: Handle, end: Handle) -> Result<f64>;

    fn toolchain(&self) -> Result<Toolchain>;
    fn compile(&self, source: &str) -> Result<Compiled>;
    fn load_module(&self, code: &[u8]) -> Result<Handle>;
    fn build_module(&self, source: &str) -> Result<Handle> {
        self.load_module(&self.compile(source)?.code)
    }
    unsafe fn function(&self, module: Handle, name: &CStr) -> Result<Handle>;
    unsafe fn launch(&self, stream: Handle, function: Handle, shape: Shape, with: &[Argument]) -> Result<()>;

    fn has_graphs(&self) -> bool;
    unsafe fn begin_capture(&self, stream: Handle) -> Result<()>;
    unsafe fn end_capture(&self, stream: Handle) -> Result<Handle>;
    unsafe fn replay(&self, stream: Handle, graph: Handle) -> Result<()>;
}

/// The size of a launch.
#[derive(Clone, Copy)]
pub(crate) struct Shape {
    pub blocks: u32,
    pub threads: u32,
}
