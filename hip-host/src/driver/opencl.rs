//! The driver for OpenCL.

use super::{Compiled, DeviceInfo, Driver, Handle, Object, Pinned, Shape, Toolchain, c_string, libraries};
use crate::{Api, Error, Result};
use itstrack_hip_kernels::{Argument, Tuning};
use opencl3::{
    command_queue::{self as queue, CL_QUEUE_PROFILING_ENABLE, CommandQueue},
    context::Context,
    device::{self, Device},
    error_codes::{self as codes, ClError},
    event::{self, Event},
    kernel,
    memory::{self, CL_MAP_READ, CL_MAP_WRITE, CL_MEM_ALLOC_HOST_PTR, CL_MEM_READ_WRITE},
    platform::{Platform, get_platforms},
    program::Program,
    types::{CL_BLOCKING, CL_NON_BLOCKING, cl_event, cl_mem_flags},
};
use std::{
    ffi::CStr,
    ptr::{from_ref, null, null_mut},
    sync::{Mutex, MutexGuard, PoisonError},
};

const OPTIONS: &str = "-cl-std=CL1.2 -cl-fp32-correctly-rounded-divide-sqrt";
const NEEDED_EXTENSIONS: [&str; 2] = ["cl_khr_int64_base_atomics", "cl_khr_int64_extended_atomics"];

/// OpenCL makes a new event with each command, so ours is a place for the latest.
type EventSlot = Mutex<Option<Event>>;

pub(super) struct OpenCl {
    /// For mapping pinned memory.
    maps: CommandQueue,
    context: Context,
    name: String,
    memory: u64,
    /// Arguments are set on the kernel object, so setting and launching must not interleave.
    launching: Mutex<()>,
}

trait Named<T> {
    /// Names the call that gave this status.
    fn of(self, call: &'static str) -> Result<T>;
}

impl<T, E: Into<ClError>> Named<T> for std::result::Result<T, E> {
    fn of(self, call: &'static str) -> Result<T> {
        self.map_err(|status| {
            let ClError(code) = status.into();
            Error::Call { call, code, name: codes::error_text(code).to_owned() }
        })
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Every platform's devices, GPUs first.
fn all_devices() -> Result<Vec<(Platform, Device)>> {
    // Some platforms set themselves up on first use, without a lock of their own.
    static LISTING: Mutex<()> = Mutex::new(());
    let _one_at_a_time = lock(&LISTING);
    if libraries::rocm_holds_llvm() {
        return Err(Api::OpenCl.absent(libraries::LLVM_CLASH));
    }
    let platforms = match get_platforms() {
        Err(ClError(codes::DLOPEN_RUNTIME_LOAD_FAILED)) => {
            return Err(Api::OpenCl.absent("libOpenCL was not found; install an OpenCL driver, such as PoCL"));
        }
        Err(ClError(codes::CL_PLATFORM_NOT_FOUND_KHR)) => Vec::new(),
        other => other.of("clGetPlatformIDs")?,
    };
    if platforms.is_empty() {
        return Err(Api::OpenCl.absent("there is no platform; install an OpenCL driver, such as PoCL"));
    }
    let mut found = Vec::new();
    for platform in platforms {
        let ids = platform.get_devices(device::CL_DEVICE_TYPE_ALL).of("clGetDeviceIDs")?;
        for device in ids.into_iter().map(Device::new) {
            found.push((is_cpu(&device).of("clGetDeviceInfo")?, platform, device));
        }
    }
    found.sort_by_key(|&(is_cpu, ..)| is_cpu);
    Ok(found.into_iter().map(|(_, platform, device)| (platform, device)).collect())
}

fn is_cpu(device: &Device) -> opencl3::Result<bool> {
    Ok(device.dev_type()? & device::CL_DEVICE_TYPE_CPU != 0)
}

pub(super) fn devices() -> Result<Vec<DeviceInfo>> {
    let numbered = all_devices()?.into_iter().enumerate();
    numbered
        .map(|(index, (platform, device))| describe(index, &platform, &device).of("clGetDeviceInfo"))
        .collect()
}

/// PoCL 5 and 6 mix up what a block's threads keep across a barrier, and not at every compile, so no probe is sure
/// to notice. Tracks are then lost in silence.
fn known_fault(platform: &str, driver_version: &str) -> Option<String> {
    let release = driver_version.split('.').next()?;
    (platform == "Portable Computing Language" && ["5", "6"].contains(&release))
        .then(|| format!("PoCL {release} compiles the kernels wrongly; take PoCL 7, or --backend cpu"))
}

fn describe(index: usize, platform: &Platform, device: &Device) -> opencl3::Result<DeviceInfo> {
    let is_cpu = is_cpu(device)?;
    // A CPU runs a block as a loop, and keeps all its threads' variables on one stack.
    let block = device.max_work_group_size()?.min(if is_cpu { 64 } else { 256 }) as u32;
    let (architecture, driver_version) = (platform.name()?, device.driver_version()?);
    let shortcoming = shortcoming(device)?.or_else(|| known_fault(&architecture, &driver_version));
    let has_compiler = device.compiler_available()?;
    Ok(DeviceInfo {
        api: Api::OpenCl,
        index,
        name: device.name()?,
        architecture,
        driver_version,
        memory: device.global_mem_size()?,
        multiprocessors: device.max_compute_units()?,
        is_cpu,
        tuning: Tuning { block, wave: 1, look_back: false },
        lacks_only_a_compiler: !has_compiler && shortcoming.is_none(),
        unusable: shortcoming.or((!has_compiler).then(|| "its driver has no compiler".to_owned())),
    })
}

fn shortcoming(device: &Device) -> opencl3::Result<Option<String>> {
    let extensions = device.extensions()?;
    Ok(if device.single_fp_config()? & device::CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT == 0 {
        Some("it does not round division and square roots correctly".to_owned())
    } else {
        NEEDED_EXTENSIONS
            .iter()
            .find(|&name| !extensions.contains(name))
            .map(|name| format!("it lacks {name}"))
    })
}

impl OpenCl {
    pub fn open(info: &DeviceInfo) -> Result<OpenCl> {
        let found = all_devices()?.get(info.index).copied();
        let (_, device) = found.ok_or(ClError(codes::CL_DEVICE_NOT_FOUND)).of("clGetDeviceIDs")?;
        let context = Context::from_device(&device).of("clCreateContext")?;
        let maps = CommandQueue::create_default(&context, 0).of("clCreateCommandQueue")?;
        Ok(OpenCl { maps, context, name: info.name.clone(), memory: info.memory, launching: Mutex::new(()) })
    }

    fn build(&self, source: &str) -> Result<Program> {
        c_string(source)?;
        let mut program =
            Program::create_from_source(&self.context, source).of("clCreateProgramWithSource")?;
        match program.build(self.context.devices(), OPTIONS) {
            Err(ClError(codes::CL_BUILD_PROGRAM_FAILURE)) => {
                Err(Error::Compilation { target: self.name.clone(), log: self.log(&program)? })
            }
            other => other.of("clBuildProgram").map(|()| program),
        }
    }

    fn log(&self, program: &Program) -> Result<String> {
        program.get_build_log(self.context.default_device()).of("clGetProgramBuildInfo")
    }

    fn create_buffer(&self, flags: cl_mem_flags, bytes: usize) -> Result<Handle> {
        let too_large = Error::OutOfMemory { call: "clCreateBuffer", bytes };
        // NVIDIA takes any size, and fails only when the buffer is first used.
        if bytes as u64 > self.memory {
            return Err(too_large);
        }
        // SAFETY: no host pointer is given.
        match unsafe { memory::create_buffer(self.context.get(), flags, bytes, null_mut()) } {
            Err(
                codes::CL_INVALID_BUFFER_SIZE
                | codes::CL_MEM_OBJECT_ALLOCATION_FAILURE
                | codes::CL_OUT_OF_HOST_MEMORY,
            ) => Err(too_large),
            other => Ok(other.of("clCreateBuffer")? as Handle),
        }
    }
}

/// Checks a command, and lets go of the event that came with it.
fn enqueued(command: std::result::Result<cl_event, i32>, call: &'static str) -> Result<()> {
    // SAFETY: the event is new, and ours alone.
    unsafe { event::release_event(command.of(call)?) }.of("clReleaseEvent")
}

/// # Safety
///
/// 1. `event` came from `create_event`, and outlives the guard.
unsafe fn slot<'a>(event: Handle) -> MutexGuard<'a, Option<Event>> {
    // SAFETY: the caller's promise.
    lock(unsafe { &*(event as *const EventSlot) })
}

fn no_graphs<T>() -> Result<T> {
    Err(Error::Unsupported("OpenCL has no graphs".into()))
}

// SAFETY, for every block below: the promises of `Driver`'s callers, and pointers to live locals.
impl Driver for OpenCl {
    fn free_memory(&self) -> Result<Option<u64>> {
        Ok(None)
    }

    fn allocate(&self, bytes: usize) -> Result<Handle> {
        self.create_buffer(CL_MEM_READ_WRITE, bytes)
    }

    fn allocate_pinned(&self, bytes: usize) -> Result<Pinned> {
        let handle = self.create_buffer(CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR, bytes)?;
        let (maps, access, mut address) = (self.maps.get(), CL_MAP_READ | CL_MAP_WRITE, null_mut());
        let mapped = unsafe {
            queue::enqueue_map_buffer(
                maps,
                handle as _,
                CL_BLOCKING,
                access,
                0,
                bytes,
                &mut address,
                0,
                null(),
            )
        };
        if let Err(error) = enqueued(mapped, "clEnqueueMapBuffer") {
            // The first failure is the one to report.
            let _ = unsafe { self.release(Object::Memory, handle) };
            return Err(error);
        }
        Ok(Pinned { address: address.cast(), handle })
    }

    unsafe fn release_pinned(&self, Pinned { address, handle }: Pinned) -> Result<()> {
        unsafe {
            let unmap =
                queue::enqueue_unmap_mem_object(self.maps.get(), handle as _, address.cast(), 0, null());
            let unmapped = enqueued(unmap, "clEnqueueUnmapMemObject").and(self.maps.finish().of("clFinish"));
            unmapped.and(self.release(Object::Memory, handle))
        }
    }

    unsafe fn release(&self, object: Object, handle: Handle) -> Result<()> {
        unsafe {
            match object {
                Object::Memory => return memory::release_mem_object(handle as _).of("clReleaseMemObject"),
                Object::Stream => {
                    return queue::release_command_queue(handle as _).of("clReleaseCommandQueue");
                }
                Object::Function => return kernel::release_kernel(handle as _).of("clReleaseKernel"),
                Object::Graph => return no_graphs(),
                Object::Event => drop(Box::from_raw(handle as *mut EventSlot)),
                Object::Module => drop(Box::from_raw(handle as *mut Program)),
            }
        }
        Ok(())
    }

    fn create_stream(&self) -> Result<Handle> {
        let (context, device) = (self.context.get(), self.context.default_device());
        let stream = unsafe { queue::create_command_queue(context, device, CL_QUEUE_PROFILING_ENABLE) };
        Ok(stream.of("clCreateCommandQueue")? as Handle)
    }

    unsafe fn synchronise_stream(&self, stream: Handle) -> Result<()> {
        queue::finish(stream as _).of("clFinish")
    }

    unsafe fn upload(&self, stream: Handle, from: *const u8, to: Handle, bytes: usize) -> Result<()> {
        let command = unsafe {
            queue::enqueue_write_buffer(
                stream as _,
                to as _,
                CL_NON_BLOCKING,
                0,
                bytes,
                from.cast(),
                0,
                null(),
            )
        };
        enqueued(command, "clEnqueueWriteBuffer")
    }

    unsafe fn download(&self, stream: Handle, from: Handle, to: *mut u8, bytes: usize) -> Result<()> {
        let command = unsafe {
            queue::enqueue_read_buffer(
                stream as _,
                from as _,
                CL_NON_BLOCKING,
                0,
                bytes,
                to.cast(),
                0,
                null(),
            )
        };
        enqueued(command, "clEnqueueReadBuffer")
    }

    unsafe fn copy(&self, stream: Handle, from: Handle, to: Handle, bytes: usize) -> Result<()> {
        let command =
            unsafe { queue::enqueue_copy_buffer(stream as _, from as _, to as _, 0, 0, bytes, 0, null()) };
        enqueued(command, "clEnqueueCopyBuffer")
    }

    fn create_event(&self) -> Result<Handle> {
        Ok(Box::into_raw(Box::<EventSlot>::default()) as Handle)
    }

    unsafe fn record(&self, stream: Handle, event: Handle) -> Result<()> {
        unsafe {
            let marker = queue::enqueue_marker_with_wait_list(stream as _, 0, null());
            *slot(event) = Some(Event::new(marker.of("clEnqueueMarkerWithWaitList")?));
        }
        // Another queue may wait only for a command that has been submitted.
        queue::flush(stream as _).of("clFlush")
    }

    unsafe fn wait_for(&self, stream: Handle, event: Handle) -> Result<()> {
        let Some(event) = &*(unsafe { slot(event) }) else { return Ok(()) };
        let barrier = unsafe { queue::enqueue_barrier_with_wait_list(stream as _, 1, &event.get()) };
        enqueued(barrier, "clEnqueueBarrierWithWaitList")
    }

    unsafe fn synchronise_event(&self, event: Handle) -> Result<()> {
        unsafe { slot(event) }.as_ref().map_or(Ok(()), |event| event.wait().of("clWaitForEvents"))
    }

    unsafe fn milliseconds_between(&self, start: Handle, end: Handle) -> Result<f64> {
        let nanoseconds = |event| {
            // NVIDIA may finish a queue before it has stamped the queue's markers.
            unsafe { self.synchronise_event(event)? };
            let recorded = unsafe { slot(event) };
            let recorded = recorded.as_ref().ok_or(ClError(codes::CL_INVALID_EVENT));
            recorded.and_then(Event::profiling_command_end).of("clGetEventProfilingInfo")
        };
        Ok(nanoseconds(end)?.saturating_sub(nanoseconds(start)?) as f64 * 1e-6)
    }

    fn toolchain(&self) -> Result<Toolchain> {
        let platform = Device::new(self.context.default_device()).platform().of("clGetDeviceInfo")?;
        let identity = Platform::new(platform).version().of("clGetPlatformInfo")?;
        Ok(Toolchain { identity, options: vec![OPTIONS.to_owned()] })
    }

    fn compile(&self, source: &str) -> Result<Compiled> {
        let program = self.build(source)?;
        let code = program.get_binaries().of("clGetProgramInfo")?.concat();
        Ok(Compiled { code, log: self.log(&program)?.trim().to_owned() })
    }

    fn load_module(&self, code: &[u8]) -> Result<Handle> {
        let devices = self.context.devices();
        let program = unsafe { Program::create_from_binary(&self.context, devices, &[code]) };
        let mut program = program.of("clCreateProgramWithBinary")?;
        program.build(devices, OPTIONS).of("clBuildProgram")?;
        Ok(Box::into_raw(Box::new(program)) as Handle)
    }

    /// Without a binary to make, PoCL compiles only the kernels that are launched.
    fn build_module(&self, source: &str) -> Result<Handle> {
        Ok(Box::into_raw(Box::new(self.build(source)?)) as Handle)
    }

    unsafe fn function(&self, module: Handle, name: &CStr) -> Result<Handle> {
        let program = unsafe { &*(module as *const Program) };
        Ok(kernel::create_kernel(program.get(), name).of("clCreateKernel")? as Handle)
    }

    unsafe fn launch(&self, stream: Handle, function: Handle, shape: Shape, with: &[Argument]) -> Result<()> {
        let _one_at_a_time = lock(&self.launching);
        for (index, argument) in (0..).zip(with) {
            let (size, address) = match argument {
                Argument::Array(handle) => (size_of::<Handle>(), from_ref(handle).cast()),
                Argument::Value(bytes) => (bytes.len(), bytes.as_ptr().cast()),
            };
            unsafe { kernel::set_kernel_arg(function as _, index, size, address) }.of("clSetKernelArg")?;
        }
        let (local, global) = (shape.threads as usize, shape.blocks as usize * shape.threads as usize);
        let command = unsafe {
            queue::enqueue_nd_range_kernel(stream as _, function as _, 1, null(), &global, &local, 0, null())
        };
        enqueued(command, "clEnqueueNDRangeKernel")
    }

    fn has_graphs(&self) -> bool {
        false
    }

    unsafe fn begin_capture(&self, _: Handle) -> Result<()> {
        no_graphs()
    }

    unsafe fn end_capture(&self, _: Handle) -> Result<Handle> {
        no_graphs()
    }

    unsafe fn replay(&self, _: Handle, _: Handle) -> Result<()> {
        no_graphs()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_releases_of_pocl_that_miscompile_are_refused() {
        let is_refused = |version| known_fault("Portable Computing Language", version).is_some();
        assert_eq!(
            ["3.1+debian", "5.0+debian", "6.0", "7.1", "50.0"].map(is_refused),
            [false, true, true, false, false]
        );
        assert_eq!(known_fault("NVIDIA CUDA", "5.0"), None);
    }
}
