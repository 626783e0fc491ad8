//! Opens HIP's runtime or CUDA's driver. The few calls in which the two differ are all here.

use super::{
    Compiler, DeviceInfo, Version,
    libraries::{self, CUDA_DRIVER, HIP_RUNTIME},
    sys::runtime::*,
    table::{DriverTable, Entry, checked, cuda_entry, owned_text, text_in},
};
use crate::{Api, Error, Result};
use libloading::Library;
use std::{
    ffi::{c_char, c_int, c_uint, c_void},
    mem::zeroed,
    path::Path,
    ptr::{null, null_mut},
    sync::{
        OnceLock,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

/// What either vendor's start-up says when there is no GPU: "no device" or, on ROCm 5, "invalid device".
const NO_DEVICE: [c_uint; 2] = [hipErrorNoDevice, hipErrorInvalidDevice];

const CUDA_MULTIPROCESSOR_COUNT: c_uint = 16;
const CUDA_CAPABILITY_MAJOR: c_uint = 75;
const CUDA_CAPABILITY_MINOR: c_uint = 76;
const CUDA_STACK_SIZE: c_uint = 0;

static SHRINKS_STACKS: AtomicBool = AtomicBool::new(false);

/// Has CUDA reserve only the stack that our kernels need, and not a kilobyte for each thread that the card can hold.
/// The context is the whole process's, so this is for a program that runs no kernels but ours.
pub fn shrink_stacks() {
    SHRINKS_STACKS.store(true, Relaxed);
}

/// A vendor's library, initialised. It is opened once, and never closed.
pub(super) struct Runtime {
    pub api: Api,
    pub table: DriverTable,
    particular: Particular,
}

enum Particular {
    Hip(&'static HipRuntime),
    Cuda {
        status_name: unsafe extern "C" fn(c_uint, *mut *const c_char) -> c_uint,
        attribute: Entry<unsafe extern "C" fn(*mut c_int, c_uint, c_int) -> c_uint>,
        retain_context: Entry<unsafe extern "C" fn(*mut *mut c_void, c_int) -> c_uint>,
        release_context: Entry<unsafe extern "C" fn(c_int) -> c_uint>,
        set_context: Entry<unsafe extern "C" fn(*mut c_void) -> c_uint>,
        set_limit: Entry<unsafe extern "C" fn(c_uint, usize) -> c_uint>,
    },
}

/// A hold on a device: its number, and on CUDA its primary context.
pub(super) struct Context {
    pub runtime: &'static Runtime,
    device: c_int,
    primary: usize,
}

/// Opening the runtime for nothing is not harmless: some builds load a compiler that shuts OpenCL out.
fn has_amd_driver() -> Result<()> {
    // The second is the way to a GPU under WSL.
    let found = HIP_RUNTIME.chosen().is_some()
        || ["/dev/kfd", "/dev/dxg"].iter().any(|node| Path::new(node).exists());
    if found { Ok(()) } else { Err(Api::Hip.absent("there is no /dev/kfd, so no AMD GPU with its driver")) }
}

impl Runtime {
    pub fn get(api: Api) -> Result<&'static Runtime> {
        static HIP: OnceLock<Result<Runtime>> = OnceLock::new();
        static CUDA: OnceLock<Result<Runtime>> = OnceLock::new();
        let runtime = match api {
            Api::Hip => HIP.get_or_init(|| has_amd_driver().and_then(|()| Self::open_hip()?.initialised())),
            _ => CUDA.get_or_init(|| Self::open_cuda()?.initialised()),
        };
        runtime.as_ref().map_err(Clone::clone)
    }

    fn open_hip() -> Result<Runtime> {
        // SAFETY: the bindings were made from this library's header.
        let bindings = unsafe { HipRuntime::from_library(HIP_RUNTIME.open()?.0) };
        let bindings = Box::leak(Box::new(bindings.map_err(|e| Api::Hip.absent(libraries::describe(&e)))?));
        let table = DriverTable::from_hip(bindings);
        Ok(Runtime { api: Api::Hip, table, particular: Particular::Hip(bindings) })
    }

    fn open_cuda() -> Result<Runtime> {
        let library: &Library = Box::leak(Box::new(CUDA_DRIVER.open()?.0));
        // SAFETY: this is NVIDIA's driver, it stays open, and the types are those of cuda.h.
        unsafe {
            let particular = Particular::Cuda {
                status_name: cuda_entry(library, "cuGetErrorName")?.function,
                attribute: cuda_entry(library, "cuDeviceGetAttribute")?,
                retain_context: cuda_entry(library, "cuDevicePrimaryCtxRetain")?,
                release_context: cuda_entry(library, "cuDevicePrimaryCtxRelease_v2")?,
                set_context: cuda_entry(library, "cuCtxSetCurrent")?,
                set_limit: cuda_entry(library, "cuCtxSetLimit")?,
            };
            Ok(Runtime { api: Api::Cuda, table: DriverTable::from_cuda(library)?, particular })
        }
    }

    fn initialised(self) -> Result<Runtime> {
        // SAFETY: it takes no pointer.
        match unsafe { checked!(self, self.table.init, (0)) } {
            Ok(()) => Ok(self),
            Err(error @ Error::Call { code, .. }) if NO_DEVICE.contains(&(code as c_uint)) => {
                Err(self.api.absent(format!("its library finds no GPU: {error}")))
            }
            Err(error) => Err(self.api.absent(error.to_string())),
        }
    }

    pub fn check(&self, call: &'static str, status: c_uint) -> Result<()> {
        if status == hipSuccess {
            return Ok(());
        }
        // SAFETY: both give a static string; CUDA gives null for a status that it does not know.
        let name = unsafe {
            owned_text(match &self.particular {
                Particular::Hip(hip) => hip.hipGetErrorName(status),
                Particular::Cuda { status_name, .. } => {
                    let mut name = null();
                    if status_name(status, &mut name) == hipSuccess { name } else { null() }
                }
            })
        };
        Err(Error::Call { call, code: status as i32, name })
    }

    pub fn devices(&self) -> Result<Vec<DeviceInfo>> {
        let mut count = 0;
        // SAFETY: `count` is valid for writing.
        unsafe { checked!(self, self.table.device_count, (&mut count))? };
        (0..count as usize).map(|index| self.describe(index)).collect()
    }

    /// ROCm's release, or the latest CUDA that NVIDIA's driver serves.
    pub fn version(&self) -> Result<Version> {
        let mut number = 0;
        // SAFETY: `number` is valid for writing.
        unsafe { checked!(self, self.table.version, (&mut number))? };
        Ok(match self.api {
            Api::Hip => (number / 10_000_000, number / 100_000 % 100),
            _ => (number / 1000, number / 10 % 100),
        })
    }

    fn device(&self, index: usize) -> Result<c_int> {
        let mut device = 0;
        // SAFETY: `device` is valid for writing.
        unsafe { checked!(self, self.table.device, (&mut device, index as c_int))? };
        Ok(device)
    }

    fn describe(&self, index: usize) -> Result<DeviceInfo> {
        let device = self.device(index)?;
        let (mut name, mut memory) = ([0u8; 256], 0);
        // SAFETY: each is valid for writing, and the name's length is given.
        unsafe {
            checked!(self, self.table.device_name, (name.as_mut_ptr().cast(), name.len() as c_int, device))?;
            checked!(self, self.table.device_memory, (&mut memory, device))?;
        }
        let (architecture, multiprocessors) = self.architecture_and_size(device)?;
        let (major, minor) = self.version()?;
        let no_compiler = Compiler::for_card(self.api, &architecture, Some((major, minor))).err();
        Ok(DeviceInfo {
            api: self.api,
            index,
            name: text_in(&name),
            tuning: Compiler::tuning(&architecture),
            architecture,
            driver_version: format!("{major}.{minor}"),
            memory: memory as u64,
            multiprocessors: multiprocessors as u32,
            is_cpu: false,
            lacks_only_a_compiler: no_compiler.is_some(),
            unusable: no_compiler.map(|error| match error {
                Error::Absent { reason, .. } => reason,
                other => other.to_string(),
            }),
        })
    }

    fn architecture_and_size(&self, device: c_int) -> Result<(String, c_int)> {
        match &self.particular {
            // SAFETY: zeros are a valid value. Every ROCm fills the layout of ROCm 5 under this plain name;
            // the second element is room for the fields that its later releases appended.
            Particular::Hip(hip) => unsafe {
                let mut properties: [hipDeviceProp_t; 2] = zeroed();
                let status = hip.hipGetDeviceProperties(properties.as_mut_ptr(), device);
                self.check("hipGetDeviceProperties", status)?;
                let architecture = text_in(bytemuck::cast_slice(&properties[0].gcnArchName));
                Ok((architecture, properties[0].multiProcessorCount))
            },
            Particular::Cuda { attribute, .. } => {
                let read = |which| {
                    let mut value = 0;
                    // SAFETY: `value` is valid for writing.
                    unsafe { checked!(self, attribute, (&mut value, which, device)).map(|()| value) }
                };
                let architecture =
                    format!("sm_{}{}", read(CUDA_CAPABILITY_MAJOR)?, read(CUDA_CAPABILITY_MINOR)?);
                Ok((architecture, read(CUDA_MULTIPROCESSOR_COUNT)?))
            }
        }
    }

    pub fn context(&'static self, index: usize) -> Result<Context> {
        let (device, mut primary) = (self.device(index)?, null_mut());
        if let Particular::Cuda { retain_context, .. } = &self.particular {
            // SAFETY: `primary` is valid for writing.
            unsafe { checked!(self, retain_context, (&mut primary, device))? };
        }
        let context = Context { runtime: self, device, primary: primary as usize };
        if let Particular::Cuda { set_limit, .. } = &self.particular
            && SHRINKS_STACKS.load(Relaxed)
        {
            context.enter()?;
            // SAFETY: it takes no pointer. The driver raises the limit again for each kernel that needs more.
            unsafe { checked!(self, set_limit, (CUDA_STACK_SIZE, 0))? };
        }
        Ok(context)
    }
}

impl Context {
    /// Makes this the calling thread's device.
    pub fn enter(&self) -> Result<()> {
        // SAFETY: the device exists, and its context is retained.
        unsafe {
            match &self.runtime.particular {
                Particular::Hip(hip) => self.runtime.check("hipSetDevice", hip.hipSetDevice(self.device)),
                Particular::Cuda { set_context, .. } => {
                    checked!(self.runtime, set_context, (self.primary as _))
                }
            }
        }
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        if let Particular::Cuda { release_context, .. } = &self.runtime.particular {
            // SAFETY: it was retained once. With the device gone, there is nobody left to tell of a failure.
            let _ = unsafe { checked!(self.runtime, release_context, (self.device)) };
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    #[ignore = "needs the HIP runtime"]
    fn every_bound_function_is_in_the_hip_runtime_and_it_answers() {
        // The bindings load all their functions or none.
        if let Err(absence) = Runtime::open_hip().unwrap().initialised() {
            assert!(absence.to_string().contains("finds no GPU: hipInit failed with hipError"), "{absence}");
        }
    }
}
