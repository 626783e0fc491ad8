//! The tables of functions that are filled from either vendor's library.
//!
//! Filling one from bindgen's bindings makes the compiler check each signature against HIP's header.
//! CUDA's functions take the same arguments, with handles and device addresses the size of a pointer.

use super::sys::{rtc::*, runtime::*};
use crate::{Api, Result};
use libloading::Library;
use std::ffi::{c_char, c_int, c_uint, c_ulonglong, c_void};

/// A function and its vendor's name for it.
#[derive(Clone, Copy)]
pub(super) struct Entry<F> {
    pub name: &'static str,
    pub function: F,
}

/// Looks a function of NVIDIA's up.
///
/// # Safety
///
/// 1. `F` is its type.
/// 2. The library stays open while the function is used.
pub(super) unsafe fn cuda_entry<F: Copy>(library: &Library, name: &'static str) -> Result<Entry<F>> {
    // SAFETY: the caller's promises.
    let symbol = unsafe { library.get::<F>(name) };
    let too_old = |_| Api::Cuda.absent(format!("its library has no {name}; CUDA 11.4 or later is needed"));
    Ok(Entry { name, function: *symbol.map_err(too_old)? })
}

macro_rules! table {
    ($(#[$doc:meta])* $Table:ident from $Bindings:ident {
        $($field:ident = $hip:ident | $cuda:ident ($($parameter:ty),*);)*
    }) => {
        $(#[$doc])*
        pub(super) struct $Table {
            $(pub $field: Entry<unsafe extern "C" fn($($parameter),*) -> c_uint>,)*
        }

        impl $Table {
            pub fn from_hip(bindings: &$Bindings) -> Self {
                Self { $($field: Entry { name: stringify!($hip), function: bindings.$hip },)* }
            }

            /// # Safety
            ///
            /// 1. `library` is NVIDIA's, and stays open while the table is used.
            pub unsafe fn from_cuda(library: &Library) -> Result<Self> {
                // SAFETY: the caller's promise, and the signatures that the two vendors share.
                unsafe { Ok(Self { $($field: cuda_entry(library, stringify!($cuda))?,)* }) }
            }
        }
    };
}

table! {
    /// HIP's module API, or CUDA's driver API.
    DriverTable from HipRuntime {
        init = hipInit | cuInit(c_uint);
        version = hipRuntimeGetVersion | cuDriverGetVersion(*mut c_int);
        device_count = hipGetDeviceCount | cuDeviceGetCount(*mut c_int);
        device = hipDeviceGet | cuDeviceGet(*mut hipDevice_t, c_int);
        device_name = hipDeviceGetName | cuDeviceGetName(*mut c_char, c_int, hipDevice_t);
        device_memory = hipDeviceTotalMem | cuDeviceTotalMem_v2(*mut usize, hipDevice_t);

        memory_info = hipMemGetInfo | cuMemGetInfo_v2(*mut usize, *mut usize);
        allocate = hipMalloc | cuMemAlloc_v2(*mut *mut c_void, usize);
        free = hipFree | cuMemFree_v2(*mut c_void);
        allocate_pinned = hipHostMalloc | cuMemHostAlloc(*mut *mut c_void, usize, c_uint);
        free_pinned = hipHostFree | cuMemFreeHost(*mut c_void);
        upload = hipMemcpyHtoDAsync | cuMemcpyHtoDAsync_v2(hipDeviceptr_t, *mut c_void, usize, hipStream_t);
        download = hipMemcpyDtoHAsync | cuMemcpyDtoHAsync_v2(*mut c_void, hipDeviceptr_t, usize, hipStream_t);
        copy = hipMemcpyDtoDAsync | cuMemcpyDtoDAsync_v2(hipDeviceptr_t, hipDeviceptr_t, usize, hipStream_t);

        create_stream = hipStreamCreateWithFlags | cuStreamCreate(*mut hipStream_t, c_uint);
        destroy_stream = hipStreamDestroy | cuStreamDestroy_v2(hipStream_t);
        synchronise_stream = hipStreamSynchronize | cuStreamSynchronize(hipStream_t);
        wait_for = hipStreamWaitEvent | cuStreamWaitEvent(hipStream_t, hipEvent_t, c_uint);

        create_event = hipEventCreateWithFlags | cuEventCreate(*mut hipEvent_t, c_uint);
        destroy_event = hipEventDestroy | cuEventDestroy_v2(hipEvent_t);
        record = hipEventRecord | cuEventRecord(hipEvent_t, hipStream_t);
        synchronise_event = hipEventSynchronize | cuEventSynchronize(hipEvent_t);
        elapsed = hipEventElapsedTime | cuEventElapsedTime(*mut f32, hipEvent_t, hipEvent_t);

        load_module = hipModuleLoadData | cuModuleLoadData(*mut hipModule_t, *const c_void);
        unload_module = hipModuleUnload | cuModuleUnload(hipModule_t);
        function = hipModuleGetFunction | cuModuleGetFunction(*mut hipFunction_t, hipModule_t, *const c_char);
        launch = hipModuleLaunchKernel | cuLaunchKernel(
            hipFunction_t, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, hipStream_t,
            *mut *mut c_void, *mut *mut c_void
        );

        begin_capture = hipStreamBeginCapture | cuStreamBeginCapture_v2(hipStream_t, hipStreamCaptureMode);
        end_capture = hipStreamEndCapture | cuStreamEndCapture(hipStream_t, *mut hipGraph_t);
        destroy_capture = hipGraphDestroy | cuGraphDestroy(hipGraph_t);
        instantiate = hipGraphInstantiateWithFlags | cuGraphInstantiateWithFlags(
            *mut hipGraphExec_t, hipGraph_t, c_ulonglong
        );
        replay = hipGraphLaunch | cuGraphLaunch(hipGraphExec_t, hipStream_t);
        destroy_graph = hipGraphExecDestroy | cuGraphExecDestroy(hipGraphExec_t);
    }
}

table! {
    /// hiprtc, or NVRTC.
    CompilerTable from Hiprtc {
        version = hiprtcVersion | nvrtcVersion(*mut c_int, *mut c_int);
        create = hiprtcCreateProgram | nvrtcCreateProgram(
            *mut hiprtcProgram, *const c_char, *const c_char, c_int, *mut *const c_char, *mut *const c_char
        );
        destroy = hiprtcDestroyProgram | nvrtcDestroyProgram(*mut hiprtcProgram);
        compile = hiprtcCompileProgram | nvrtcCompileProgram(hiprtcProgram, c_int, *mut *const c_char);
        log_size = hiprtcGetProgramLogSize | nvrtcGetProgramLogSize(hiprtcProgram, *mut usize);
        log = hiprtcGetProgramLog | nvrtcGetProgramLog(hiprtcProgram, *mut c_char);
        code_size = hiprtcGetCodeSize | nvrtcGetCUBINSize(hiprtcProgram, *mut usize);
        code = hiprtcGetCode | nvrtcGetCUBIN(hiprtcProgram, *mut c_char);
    }
}

/// Calls an [`Entry`], and has `$owner` turn its status into a `Result`.
macro_rules! checked {
    ($owner:expr, $entry:expr, ($($argument:expr),* $(,)?)) => {
        $owner.check($entry.name, ($entry.function)($($argument),*))
    };
}

pub(super) use checked;

/// The text of a C string that a library owns.
///
/// # Safety
///
/// 1. `text` is null, or ends in a zero.
pub(super) unsafe fn owned_text(text: *const c_char) -> String {
    if text.is_null() {
        return "an unknown status".to_owned();
    }
    // SAFETY: the caller's promise.
    unsafe { std::ffi::CStr::from_ptr(text) }.to_string_lossy().into_owned()
}

/// The text up to the first zero.
pub(super) fn text_in(buffer: &[u8]) -> String {
    String::from_utf8_lossy(buffer.split(|&byte| byte == 0).next().unwrap_or_default()).into_owned()
}
