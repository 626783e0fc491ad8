pub type hipDeviceArch_t = u32;

pub const hipStreamNonBlocking: u32 = 1;
pub const hipEventBlockingSync: u32 = 1;
pub const hipHostMallocPortable: u32 = 1;
#[repr(C)]
pub struct hipDeviceProp_t {
    pub name: [::std::os::raw::c_char; 256usize],
    pub totalGlobalMem: usize,
    pub sharedMemPerBlock: usize,
    pub regsPerBlock: ::std::os::raw::c_int,
    pub warpSize: ::std::os::raw::c_int,
    pub maxThreadsPerBlock: ::std::os::raw::c_int,
    pub maxThreadsDim: [::std::os::raw::c_int; 3usize],
    pub maxGridSize: [::std::os::raw::c_int; 3usize],
    pub clockRate: ::std::os::raw::c_int,
    pub memoryClockRate: ::std::os::raw::c_int,
    pub memoryBusWidth: ::std::os::raw::c_int,
    pub totalConstMem: usize,
    pub major: ::std::os::raw::c_int,
    pub minor: ::std::os::raw::c_int,
    pub multiProcessorCount: ::std::os::raw::c_int,
    pub l2CacheSize: ::std::os::raw::c_int,
    pub maxThreadsPerMultiProcessor: ::std::os::raw::c_int,
    pub computeMode: ::std::os::raw::c_int,
    pub clockInstructionRate: ::std::os::raw::c_int,
    pub arch: hipDeviceArch_t,
    pub concurrentKernels: ::std::os::raw::c_int,
    pub pciDomainID: ::std::os::raw::c_int,
    pub pciBusID: ::std::os::raw::c_int,
    pub pciDeviceID: ::std::os::raw::c_int,
    pub maxSharedMemoryPerMultiProcessor: usize,
    pub isMultiGpuBoard: ::std::os::raw::c_int,
    pub canMapHostMemory: ::std::os::raw::c_int,
    pub gcnArch: ::std::os::raw::c_int,
    pub gcnArchName: [::std::os::raw::c_char; 256usize],
    pub integrated: ::std::os::raw::c_int,
    pub cooperativeLaunch: ::std::os::raw::c_int,
    pub cooperativeMultiDeviceLaunch: ::std::os::raw::c_int,
    pub maxTexture1DLinear: ::std::os::raw::c_int,
    pub maxTexture1D: ::std::os::raw::c_int,
    pub maxTexture2D: [::std::os::raw::c_int; 2usize],
    pub maxTexture3D: [::std::os::raw::c_int; 3usize],
    pub hdpMemFlushCntl: *mut ::std::os::raw::c_uint,
    pub hdpRegFlushCntl: *mut ::std::os::raw::c_uint,
    pub memPitch: usize,
    pub textureAlignment: usize,
    pub texturePitchAlignment: usize,
    pub kernelExecTimeoutEnabled: ::std::os::raw::c_int,
    pub ECCEnabled: ::std::os::raw::c_int,
    pub tccDriver: ::std::os::raw::c_int,
    pub cooperativeMultiDeviceUnmatchedFunc: ::std::os::raw::c_int,
    pub cooperativeMultiDeviceUnmatchedGridDim: ::std::os::raw::c_int,
    pub cooperativeMultiDeviceUnmatchedBlockDim: ::std::os::raw::c_int,
    pub cooperativeMultiDeviceUnmatchedSharedMem: ::std::os::raw::c_int,
    pub isLargeBar: ::std::os::raw::c_int,
    pub asicRevision: ::std::os::raw::c_int,
    pub managedMemory: ::std::os::raw::c_int,
    pub directManagedMemAccessFromHost: ::std::os::raw::c_int,
    pub concurrentManagedAccess: ::std::os::raw::c_int,
    pub pageableMemoryAccess: ::std::os::raw::c_int,
    pub pageableMemoryAccessUsesHostPageTables: ::std::os::raw::c_int,
}
#[allow(clippy::unnecessary_operation, clippy::identity_op)]
const _: () = {
    ["Size of hipDeviceProp_t"][::std::mem::size_of::<hipDeviceProp_t>() - 792usize];
    ["Alignment of hipDeviceProp_t"][::std::mem::align_of::<hipDeviceProp_t>() - 8usize];
    [
        "Offset of field: hipDeviceProp_t::name",
    ][::std::mem::offset_of!(hipDeviceProp_t, name) - 0usize];
    [
        "Offset of field: hipDeviceProp_t::totalGlobalMem",
    ][::std::mem::offset_of!(hipDeviceProp_t, totalGlobalMem) - 256usize];
    [
        "Offset of field: hipDeviceProp_t::sharedMemPerBlock",
    ][::std::mem::offset_of!(hipDeviceProp_t, sharedMemPerBlock) - 264usize];
    [
        "Offset of field: hipDeviceProp_t::regsPerBlock",
    ][::std::mem::offset_of!(hipDeviceProp_t, regsPerBlock) - 272usize];
    [
        "Offset of field: hipDeviceProp_t::warpSize",
    ][::std::mem::offset_of!(hipDeviceProp_t, warpSize) - 276usize];
    [
        "Offset of field: hipDeviceProp_t::maxThreadsPerBlock",
    ][::std::mem::offset_of!(hipDeviceProp_t, maxThreadsPerBlock) - 280usize];
    [
        "Offset of field: hipDeviceProp_t::maxThreadsDim",
    ][::std::mem::offset_of!(hipDeviceProp_t, maxThreadsDim) - 284usize];
    [
        "Offset of field: hipDeviceProp_t::maxGridSize",
    ][::std::mem::offset_of!(hipDeviceProp_t, maxGridSize) - 296usize];
    [
        "Offset of field: hipDeviceProp_t::clockRate",
    ][::std::mem::offset_of!(hipDeviceProp_t, clockRate) - 308usize];
    [
        "Offset of field: hipDeviceProp_t::memoryClockRate",
    ][::std::mem::offset_of!(hipDeviceProp_t, memoryClockRate) - 312usize];
    [
        "Offset of field: hipDeviceProp_t::memoryBusWidth",
    ][::std::mem::offset_of!(hipDeviceProp_t, memoryBusWidth) - 316usize];
    [
        "Offset of field: hipDeviceProp_t::totalConstMem",
    ][::std::mem::offset_of!(hipDeviceProp_t, totalConstMem) - 320usize];
    [
        "Offset of field: hipDeviceProp_t::major",
    ][::std::mem::offset_of!(hipDeviceProp_t, major) - 328usize];
    [
        "Offset of field: hipDeviceProp_t::minor",
    ][::std::mem::offset_of!(hipDeviceProp_t, minor) - 332usize];
    [
        "Offset of field: hipDeviceProp_t::multiProcessorCount",
    ][::std::mem::offset_of!(hipDeviceProp_t, multiProcessorCount) - 336usize];
    [
        "Offset of field: hipDeviceProp_t::l2CacheSize",
    ][::std::mem::offset_of!(hipDeviceProp_t, l2CacheSize) - 340usize];
    [
        "Offset of field: hipDeviceProp_t::maxThreadsPerMultiProcessor",
    ][::std::mem::offset_of!(hipDeviceProp_t, maxThreadsPerMultiProcessor) - 344usize];
    [
        "Offset of field: hipDeviceProp_t::computeMode",
    ][::std::mem::offset_of!(hipDeviceProp_t, computeMode) - 348usize];
    [
        "Offset of field: hipDeviceProp_t::clockInstructionRate",
    ][::std::mem::offset_of!(hipDeviceProp_t, clockInstructionRate) - 352usize];
    [
        "Offset of field: hipDeviceProp_t::arch",
    ][::std::mem::offset_of!(hipDeviceProp_t, arch) - 356usize];
    [
        "Offset of field: hipDeviceProp_t::concurrentKernels",
    ][::std::mem::offset_of!(hipDeviceProp_t, concurrentKernels) - 360usize];
    [
        "Offset of field: hipDeviceProp_t::pciDomainID",
    ][::std::mem::offset_of!(hipDeviceProp_t, pciDomainID) - 364usize];
    [
        "Offset of field: hipDeviceProp_t::pciBusID",
    ][::std::mem::offset_of!(hipDeviceProp_t, pciBusID) - 368usize];
    [
        "Offset of field: hipDeviceProp_t::pciDeviceID",
    ][::std::mem::offset_of!(hipDeviceProp_t, pciDeviceID) - 372usize];
    [
        "Offset of field: hipDeviceProp_t::maxSharedMemoryPerMultiProcessor",
    ][::std::mem::offset_of!(hipDeviceProp_t, maxSharedMemoryPerMultiProcessor)
        - 376usize];
    [
        "Offset of field: hipDeviceProp_t::isMultiGpuBoard",
    ][::std::mem::offset_of!(hipDeviceProp_t, isMultiGpuBoard) - 384usize];
    [
        "Offset of field: hipDeviceProp_t::canMapHostMemory",
    ][::std::mem::offset_of!(hipDeviceProp_t, canMapHostMemory) - 388usize];
    [
        "Offset of field: hipDeviceProp_t::gcnArch",
    ][::std::mem::offset_of!(hipDeviceProp_t, gcnArch) - 392usize];
    [
        "Offset of field: hipDeviceProp_t::gcnArchName",
    ][::std::mem::offset_of!(hipDeviceProp_t, gcnArchName) - 396usize];
    [
        "Offset of field: hipDeviceProp_t::integrated",
    ][::std::mem::offset_of!(hipDeviceProp_t, integrated) - 652usize];
    [
        "Offset of field: hipDeviceProp_t::cooperativeLaunch",
    ][::std::mem::offset_of!(hipDeviceProp_t, cooperativeLaunch) - 656usize];
    [
        "Offset of field: hipDeviceProp_t::cooperativeMultiDeviceLaunch",
    ][::std::mem::offset_of!(hipDeviceProp_t, cooperativeMultiDeviceLaunch) - 660usize];
    [
        "Offset of field: hipDeviceProp_t::maxTexture1DLinear",
    ][::std::mem::offset_of!(hipDeviceProp_t, maxTexture1DLinear) - 664usize];
    [
        "Offset of field: hipDeviceProp_t::maxTexture1D",
    ][::std::mem::offset_of!(hipDeviceProp_t, maxTexture1D) - 668usize];
    [
        "Offset of field: hipDeviceProp_t::maxTexture2D",
    ][::std::mem::offset_of!(hipDeviceProp_t, maxTexture2D) - 672usize];
    [
        "Offset of field: hipDeviceProp_t::maxTexture3D",
    ][::std::mem::offset_of!(hipDeviceProp_t, maxTexture3D) - 680usize];
    [
        "Offset of field: hipDeviceProp_t::hdpMemFlushCntl",
    ][::std::mem::offset_of!(hipDeviceProp_t, hdpMemFlushCntl) - 696usize];
    [
        "Offset of field: hipDeviceProp_t::hdpRegFlushCntl",
    ][::std::mem::offset_of!(hipDeviceProp_t, hdpRegFlushCntl) - 704usize];
    [
        "Offset of field: hipDeviceProp_t::memPitch",
    ][::std::mem::offset_of!(hipDeviceProp_t, memPitch) - 712usize];
    [
        "Offset of field: hipDeviceProp_t::textureAlignment",
    ][::std::mem::offset_of!(hipDeviceProp_t, textureAlignment) - 720usize];
    [
        "Offset of field: hipDeviceProp_t::texturePitchAlignment",
    ][::std::mem::offset_of!(hipDeviceProp_t, texturePitchAlignment) - 728usize];
    [
        "Offset of field: hipDeviceProp_t::kernelExecTimeoutEnabled",
    ][::std::mem::offset_of!(hipDeviceProp_t, kernelExecTimeoutEnabled) - 736usize];
    [
        "Offset of field: hipDeviceProp_t::ECCEnabled",
    ][::std::mem::offset_of!(hipDeviceProp_t, ECCEnabled) - 740usize];
    [
        "Offset of field: hipDeviceProp_t::tccDriver",
    ][::std::mem::offset_of!(hipDeviceProp_t, tccDriver) - 744usize];
    [
        "Offset of field: hipDeviceProp_t::cooperativeMultiDeviceUnmatchedFunc",
    ][::std::mem::offset_of!(hipDeviceProp_t, cooperativeMultiDeviceUnmatchedFunc)
        - 748usize];
    [
        "Offset of field: hipDeviceProp_t::cooperativeMultiDeviceUnmatchedGridDim",
    ][::std::mem::offset_of!(hipDeviceProp_t, cooperativeMultiDeviceUnmatchedGridDim)
        - 752usize];
    [
        "Offset of field: hipDeviceProp_t::cooperativeMultiDeviceUnmatchedBlockDim",
    ][::std::mem::offset_of!(hipDeviceProp_t, cooperativeMultiDeviceUnmatchedBlockDim)
        - 756usize];
    [
        "Offset of field: hipDeviceProp_t::cooperativeMultiDeviceUnmatchedSharedMem",
    ][::std::mem::offset_of!(hipDeviceProp_t, cooperativeMultiDeviceUnmatchedSharedMem)
        - 760usize];
    [
        "Offset of field: hipDeviceProp_t::isLargeBar",
    ][::std::mem::offset_of!(hipDeviceProp_t, isLargeBar) - 764usize];
    [
        "Offset of field: hipDeviceProp_t::asicRevision",
    ][::std::mem::offset_of!(hipDeviceProp_t, asicRevision) - 768usize];
    [
        "Offset of field: hipDeviceProp_t::managedMemory",
    ][::std::mem::offset_of!(hipDeviceProp_t, managedMemory) - 772usize];
    [
        "Offset of field: hipDeviceProp_t::directManagedMemAccessFromHost",
    ][::std::mem::offset_of!(hipDeviceProp_t, directManagedMemAccessFromHost)
        - 776usize];
    [
        "Offset of field: hipDeviceProp_t::concurrentManagedAccess",
    ][::std::mem::offset_of!(hipDeviceProp_t, concurrentManagedAccess) - 780usize];
    [
        "Offset of field: hipDeviceProp_t::pageableMemoryAccess",
    ][::std::mem::offset_of!(hipDeviceProp_t, pageableMemoryAccess) - 784usize];
    [
        "Offset of field: hipDeviceProp_t::pageableMemoryAccessUsesHostPageTables",
    ][::std::mem::offset_of!(hipDeviceProp_t, pageableMemoryAccessUsesHostPageTables)
        - 788usize];
};
pub const hipSuccess: hipError_t = 0;
pub const hipErrorInvalidValue: hipError_t = 1;
pub const hipErrorOutOfMemory: hipError_t = 2;
pub const hipErrorMemoryAllocation: hipError_t = 2;
pub const hipErrorNotInitialized: hipError_t = 3;
pub const hipErrorInitializationError: hipError_t = 3;
pub const hipErrorDeinitialized: hipError_t = 4;
pub const hipErrorProfilerDisabled: hipError_t = 5;
pub const hipErrorProfilerNotInitialized: hipError_t = 6;
pub const hipErrorProfilerAlreadyStarted: hipError_t = 7;
pub const hipErrorProfilerAlreadyStopped: hipError_t = 8;
pub const hipErrorInvalidConfiguration: hipError_t = 9;
pub const hipErrorInvalidPitchValue: hipError_t = 12;
pub const hipErrorInvalidSymbol: hipError_t = 13;
pub const hipErrorInvalidDevicePointer: hipError_t = 17;
pub const hipErrorInvalidMemcpyDirection: hipError_t = 21;
pub const hipErrorInsufficientDriver: hipError_t = 35;
pub const hipErrorMissingConfiguration: hipError_t = 52;
pub const hipErrorPriorLaunchFailure: hipError_t = 53;
pub const hipErrorInvalidDeviceFunction: hipError_t = 98;
pub const hipErrorNoDevice: hipError_t = 100;
pub const hipErrorInvalidDevice: hipError_t = 101;
pub const hipErrorInvalidImage: hipError_t = 200;
pub const hipErrorInvalidContext: hipError_t = 201;
pub const hipErrorContextAlreadyCurrent: hipError_t = 202;
pub const hipErrorMapFailed: hipError_t = 205;
pub const hipErrorMapBufferObjectFailed: hipError_t = 205;
pub const hipErrorUnmapFailed: hipError_t = 206;
pub const hipErrorArrayIsMapped: hipError_t = 207;
pub const hipErrorAlreadyMapped: hipError_t = 208;
pub const hipErrorNoBinaryForGpu: hipError_t = 209;
pub const hipErrorAlreadyAcquired: hipError_t = 210;
pub const hipErrorNotMapped: hipError_t = 211;
pub const hipErrorNotMappedAsArray: hipError_t = 212;
pub const hipErrorNotMappedAsPointer: hipError_t = 213;
pub const hipErrorECCNotCorrectable: hipError_t = 214;
pub const hipErrorUnsupportedLimit: hipError_t = 215;
pub const hipErrorContextAlreadyInUse: hipError_t = 216;
pub const hipErrorPeerAccessUnsupported: hipError_t = 217;
pub const hipErrorInvalidKernelFile: hipError_t = 218;
pub const hipErrorInvalidGraphicsContext: hipError_t = 219;
pub const hipErrorInvalidSource: hipError_t = 300;
pub const hipErrorFileNotFound: hipError_t = 301;
pub const hipErrorSharedObjectSymbolNotFound: hipError_t = 302;
pub const hipErrorSharedObjectInitFailed: hipError_t = 303;
pub const hipErrorOperatingSystem: hipError_t = 304;
pub const hipErrorInvalidHandle: hipError_t = 400;
pub const hipErrorInvalidResourceHandle: hipError_t = 400;
pub const hipErrorIllegalState: hipError_t = 401;
pub const hipErrorNotFound: hipError_t = 500;
pub const hipErrorNotReady: hipError_t = 600;
pub const hipErrorIllegalAddress: hipError_t = 700;
pub const hipErrorLaunchOutOfResources: hipError_t = 701;
pub const hipErrorLaunchTimeOut: hipError_t = 702;
pub const hipErrorPeerAccessAlreadyEnabled: hipError_t = 704;
pub const hipErrorPeerAccessNotEnabled: hipError_t = 705;
pub const hipErrorSetOnActiveProcess: hipError_t = 708;
pub const hipErrorContextIsDestroyed: hipError_t = 709;
pub const hipErrorAssert: hipError_t = 710;
pub const hipErrorHostMemoryAlreadyRegistered: hipError_t = 712;
pub const hipErrorHostMemoryNotRegistered: hipError_t = 713;
pub const hipErrorLaunchFailure: hipError_t = 719;
pub const hipErrorCooperativeLaunchTooLarge: hipError_t = 720;
pub const hipErrorNotSupported: hipError_t = 801;
pub const hipErrorStreamCaptureUnsupported: hipError_t = 900;
pub const hipErrorStreamCaptureInvalidated: hipError_t = 901;
pub const hipErrorStreamCaptureMerge: hipError_t = 902;
pub const hipErrorStreamCaptureUnmatched: hipError_t = 903;
pub const hipErrorStreamCaptureUnjoined: hipError_t = 904;
pub const hipErrorStreamCaptureIsolation: hipError_t = 905;
pub const hipErrorStreamCaptureImplicit: hipError_t = 906;
pub const hipErrorCapturedEvent: hipError_t = 907;
pub const hipErrorStreamCaptureWrongThread: hipError_t = 908;
pub const hipErrorGraphExecUpdateFailure: hipError_t = 910;
pub const hipErrorUnknown: hipError_t = 999;
pub const hipErrorRuntimeMemory: hipError_t = 1052;
pub const hipErrorRuntimeOther: hipError_t = 1053;
pub const hipErrorTbd: hipError_t = 1054;
pub type hipError_t = ::std::os::raw::c_uint;
pub type hipDeviceptr_t = *mut ::std::os::raw::c_void;
pub type hipDevice_t = ::std::os::raw::c_int;
#[repr(C)]
#[derive(Debug)]
pub struct ihipStream_t {
    _unused: [u8; 0],
}
pub type hipStream_t = *mut ihipStream_t;
#[repr(C)]
#[derive(Debug)]
pub struct ihipModule_t {
    _unused: [u8; 0],
}
pub type hipModule_t = *mut ihipModule_t;
#[repr(C)]
#[derive(Debug)]
pub struct ihipModuleSymbol_t {
    _unused: [u8; 0],
}
pub type hipFunction_t = *mut ihipModuleSymbol_t;
#[repr(C)]
#[derive(Debug)]
pub struct ihipEvent_t {
    _unused: [u8; 0],
}
pub type hipEvent_t = *mut ihipEvent_t;
#[repr(C)]
#[derive(Debug)]
pub struct ihipGraph {
    _unused: [u8; 0],
}
pub type hipGraph_t = *mut ihipGraph;
#[repr(C)]
#[derive(Debug)]
pub struct hipGraphExec {
    _unused: [u8; 0],
}
pub type hipGraphExec_t = *mut hipGraphExec;
pub const hipStreamCaptureModeGlobal: hipStreamCaptureMode = 0;
pub const hipStreamCaptureModeThreadLocal: hipStreamCaptureMode = 1;
pub const hipStreamCaptureModeRelaxed: hipStreamCaptureMode = 2;
pub type hipStreamCaptureMode = ::std::os::raw::c_uint;
pub struct HipRuntime {
    __library: ::libloading::Library,
    pub hipInit: unsafe extern "C" fn(flags: ::std::os::raw::c_uint) -> hipError_t,
    pub hipRuntimeGetVersion: unsafe extern "C" fn(
        runtimeVersion: *mut ::std::os::raw::c_int,
    ) -> hipError_t,
    pub hipDeviceGet: unsafe extern "C" fn(
        device: *mut hipDevice_t,
        ordinal: ::std::os::raw::c_int,
    ) -> hipError_t,
    pub hipDeviceGetName: unsafe extern "C" fn(
        name: *mut ::std::os::raw::c_char,
        len: ::std::os::raw::c_int,
        device: hipDevice_t,
    ) -> hipError_t,
    pub hipDeviceTotalMem: unsafe extern "C" fn(
        bytes: *mut usize,
        device: hipDevice_t,
    ) -> hipError_t,
    pub hipSetDevice: unsafe extern "C" fn(
        deviceId: ::std::os::raw::c_int,
    ) -> hipError_t,
    pub hipGetDeviceCount: unsafe extern "C" fn(
        count: *mut ::std::os::raw::c_int,
    ) -> hipError_t,
    pub hipGetDeviceProperties: unsafe extern "C" fn(
        prop: *mut hipDeviceProp_t,
        deviceId: ::std::os::raw::c_int,
    ) -> hipError_t,
    pub hipGetErrorName: unsafe extern "C" fn(
        hip_error: hipError_t,
    ) -> *const ::std::os::raw::c_char,
    pub hipStreamCreateWithFlags: unsafe extern "C" fn(
        stream: *mut hipStream_t,
        flags: ::std::os::raw::c_uint,
    ) -> hipError_t,
    pub hipStreamDestroy: unsafe extern "C" fn(stream: hipStream_t) -> hipError_t,
    pub hipStreamSynchronize: unsafe extern "C" fn(stream: hipStream_t) -> hipError_t,
    pub hipStreamWaitEvent: unsafe extern "C" fn(
        stream: hipStream_t,
        event: hipEvent_t,
        flags: ::std::os::raw::c_uint,
    ) -> hipError_t,
    pub hipEventCreateWithFlags: unsafe extern "C" fn(
        event: *mut hipEvent_t,
        flags: ::std::os::raw::c_uint,
    ) -> hipError_t,
    pub hipEventRecord: unsafe extern "C" fn(
        event: hipEvent_t,
        stream: hipStream_t,
    ) -> hipError_t,
    pub hipEventDestroy: unsafe extern "C" fn(event: hipEvent_t) -> hipError_t,
    pub hipEventSynchronize: unsafe extern "C" fn(event: hipEvent_t) -> hipError_t,
    pub hipEventElapsedTime: unsafe extern "C" fn(
        ms: *mut f32,
        start: hipEvent_t,
        stop: hipEvent_t,
    ) -> hipError_t,
    pub hipMalloc: unsafe extern "C" fn(
        ptr: *mut *mut ::std::os::raw::c_void,
        size: usize,
    ) -> hipError_t,
    pub hipHostMalloc: unsafe extern "C" fn(
        ptr: *mut *mut ::std::os::raw::c_void,
        size: usize,
        flags: ::std::os::raw::c_uint,
    ) -> hipError_t,
    pub hipFree: unsafe extern "C" fn(ptr: *mut ::std::os::raw::c_void) -> hipError_t,
    pub hipHostFree: unsafe extern "C" fn(
        ptr: *mut ::std::os::raw::c_void,
    ) -> hipError_t,
    pub hipMemcpyHtoDAsync: unsafe extern "C" fn(
        dst: hipDeviceptr_t,
        src: *mut ::std::os::raw::c_void,
        sizeBytes: usize,
        stream: hipStream_t,
    ) -> hipError_t,
    pub hipMemcpyDtoHAsync: unsafe extern "C" fn(
        dst: *mut ::std::os::raw::c_void,
        src: hipDeviceptr_t,
        sizeBytes: usize,
        stream: hipStream_t,
    ) -> hipError_t,
    pub hipMemcpyDtoDAsync: unsafe extern "C" fn(
        dst: hipDeviceptr_t,
        src: hipDeviceptr_t,
        sizeBytes: usize,
        stream: hipStream_t,
    ) -> hipError_t,
    pub hipMemGetInfo: unsafe extern "C" fn(
        free: *mut usize,
        total: *mut usize,
    ) -> hipError_t,
    pub hipModuleUnload: unsafe extern "C" fn(module: hipModule_t) -> hipError_t,
    pub hipModuleGetFunction: unsafe extern "C" fn(
        function: *mut hipFunction_t,
        module: hipModule_t,
        kname: *const ::std::os::raw::c_char,
    ) -> hipError_t,
    pub hipModuleLoadData: unsafe extern "C" fn(
        module: *mut hipModule_t,
        image: *const ::std::os::raw::c_void,
    ) -> hipError_t,
    pub hipModuleLaunchKernel: unsafe extern "C" fn(
        f: hipFunction_t,
        gridDimX: ::std::os::raw::c_uint,
        gridDimY: ::std::os::raw::c_uint,
        gridDimZ: ::std::os::raw::c_uint,
        blockDimX: ::std::os::raw::c_uint,
        blockDimY: ::std::os::raw::c_uint,
        blockDimZ: ::std::os::raw::c_uint,
        sharedMemBytes: ::std::os::raw::c_uint,
        stream: hipStream_t,
        kernelParams: *mut *mut ::std::os::raw::c_void,
        extra: *mut *mut ::std::os::raw::c_void,
    ) -> hipError_t,
    pub hipStreamBeginCapture: unsafe extern "C" fn(
        stream: hipStream_t,
        mode: hipStreamCaptureMode,
    ) -> hipError_t,
    pub hipStreamEndCapture: unsafe extern "C" fn(
        stream: hipStream_t,
        pGraph: *mut hipGraph_t,
    ) -> hipError_t,
    pub hipGraphDestroy: unsafe extern "C" fn(graph: hipGraph_t) -> hipError_t,
    pub hipGraphInstantiateWithFlags: unsafe extern "C" fn(
        pGraphExec: *mut hipGraphExec_t,
        graph: hipGraph_t,
        flags: ::std::os::raw::c_ulonglong,
    ) -> hipError_t,
    pub hipGraphLaunch: unsafe extern "C" fn(
        graphExec: hipGraphExec_t,
        stream: hipStream_t,
    ) -> hipError_t,
    pub hipGraphExecDestroy: unsafe extern "C" fn(
        graphExec: hipGraphExec_t,
    ) -> hipError_t,
}
impl HipRuntime {
    pub unsafe fn new<P>(path: P) -> Result<Self, ::libloading::Error>
    where
        P: AsRef<::std::ffi::OsStr>,
    {
        let path = path.as_ref();
        let library = unsafe { ::libloading::Library::new(path) }?;
        unsafe { Self::from_library(library) }
    }
    pub unsafe fn from_library<L>(library: L) -> Result<Self, ::libloading::Error>
    where
        L: Into<::libloading::Library>,
    {
        let __library = library.into();
        let hipInit = unsafe { __library.get(b"hipInit\0") }.map(|sym| *sym)?;
        let hipRuntimeGetVersion = unsafe { __library.get(b"hipRuntimeGetVersion\0") }
            .map(|sym| *sym)?;
        let hipDeviceGet = unsafe { __library.get(b"hipDeviceGet\0") }.map(|sym| *sym)?;
        let hipDeviceGetName = unsafe { __library.get(b"hipDeviceGetName\0") }
            .map(|sym| *sym)?;
        let hipDeviceTotalMem = unsafe { __library.get(b"hipDeviceTotalMem\0") }
            .map(|sym| *sym)?;
        let hipSetDevice = unsafe { __library.get(b"hipSetDevice\0") }.map(|sym| *sym)?;
        let hipGetDeviceCount = unsafe { __library.get(b"hipGetDeviceCount\0") }
            .map(|sym| *sym)?;
        let hipGetDeviceProperties = unsafe {
            __library.get(b"hipGetDeviceProperties\0")
        }
            .map(|sym| *sym)?;
        let hipGetErrorName = unsafe { __library.get(b"hipGetErrorName\0") }
            .map(|sym| *sym)?;
        let hipStreamCreateWithFlags = unsafe {
            __library.get(b"hipStreamCreateWithFlags\0")
        }
            .map(|sym| *sym)?;
        let hipStreamDestroy = unsafe { __library.get(b"hipStreamDestroy\0") }
            .map(|sym| *sym)?;
        let hipStreamSynchronize = unsafe { __library.get(b"hipStreamSynchronize\0") }
            .map(|sym| *sym)?;
        let hipStreamWaitEvent = unsafe { __library.get(b"hipStreamWaitEvent\0") }
            .map(|sym| *sym)?;
        let hipEventCreateWithFlags = unsafe {
            __library.get(b"hipEventCreateWithFlags\0")
        }
            .map(|sym| *sym)?;
        let hipEventRecord = unsafe { __library.get(b"hipEventRecord\0") }
            .map(|sym| *sym)?;
        let hipEventDestroy = unsafe { __library.get(b"hipEventDestroy\0") }
            .map(|sym| *sym)?;
        let hipEventSynchronize = unsafe { __library.get(b"hipEventSynchronize\0") }
            .map(|sym| *sym)?;
        let hipEventElapsedTime = unsafe { __library.get(b"hipEventElapsedTime\0") }
            .map(|sym| *sym)?;
        let hipMalloc = unsafe { __library.get(b"hipMalloc\0") }.map(|sym| *sym)?;
        let hipHostMalloc = unsafe { __library.get(b"hipHostMalloc\0") }
            .map(|sym| *sym)?;
        let hipFree = unsafe { __library.get(b"hipFree\0") }.map(|sym| *sym)?;
        let hipHostFree = unsafe { __library.get(b"hipHostFree\0") }.map(|sym| *sym)?;
        let hipMemcpyHtoDAsync = unsafe { __library.get(b"hipMemcpyHtoDAsync\0") }
            .map(|sym| *sym)?;
        let hipMemcpyDtoHAsync = unsafe { __library.get(b"hipMemcpyDtoHAsync\0") }
            .map(|sym| *sym)?;
        let hipMemcpyDtoDAsync = unsafe { __library.get(b"hipMemcpyDtoDAsync\0") }
            .map(|sym| *sym)?;
        let hipMemGetInfo = unsafe { __library.get(b"hipMemGetInfo\0") }
            .map(|sym| *sym)?;
        let hipModuleUnload = unsafe { __library.get(b"hipModuleUnload\0") }
            .map(|sym| *sym)?;
        let hipModuleGetFunction = unsafe { __library.get(b"hipModuleGetFunction\0") }
            .map(|sym| *sym)?;
        let hipModuleLoadData = unsafe { __library.get(b"hipModuleLoadData\0") }
            .map(|sym| *sym)?;
        let hipModuleLaunchKernel = unsafe { __library.get(b"hipModuleLaunchKernel\0") }
            .map(|sym| *sym)?;
        let hipStreamBeginCapture = unsafe { __library.get(b"hipStreamBeginCapture\0") }
            .map(|sym| *sym)?;
        let hipStreamEndCapture = unsafe { __library.get(b"hipStreamEndCapture\0") }
            .map(|sym| *sym)?;
        let hipGraphDestroy = unsafe { __library.get(b"hipGraphDestroy\0") }
            .map(|sym| *sym)?;
        let hipGraphInstantiateWithFlags = unsafe {
            __library.get(b"hipGraphInstantiateWithFlags\0")
        }
            .map(|sym| *sym)?;
        let hipGraphLaunch = unsafe { __library.get(b"hipGraphLaunch\0") }
            .map(|sym| *sym)?;
        let hipGraphExecDestroy = unsafe { __library.get(b"hipGraphExecDestroy\0") }
            .map(|sym| *sym)?;
        Ok(HipRuntime {
            __library,
            hipInit,
            hipRuntimeGetVersion,
            hipDeviceGet,
            hipDeviceGetName,
            hipDeviceTotalMem,
            hipSetDevice,
            hipGetDeviceCount,
            hipGetDeviceProperties,
            hipGetErrorName,
            hipStreamCreateWithFlags,
            hipStreamDestroy,
            hipStreamSynchronize,
            hipStreamWaitEvent,
            hipEventCreateWithFlags,
            hipEventRecord,
            hipEventDestroy,
            hipEventSynchronize,
            hipEventElapsedTime,
            hipMalloc,
            hipHostMalloc,
            hipFree,
            hipHostFree,
            hipMemcpyHtoDAsync,
            hipMemcpyDtoHAsync,
            hipMemcpyDtoDAsync,
            hipMemGetInfo,
            hipModuleUnload,
            hipModuleGetFunction,
            hipModuleLoadData,
            hipModuleLaunchKernel,
            hipStreamBeginCapture,
            hipStreamEndCapture,
            hipGraphDestroy,
            hipGraphInstantiateWithFlags,
            hipGraphLaunch,
            hipGraphExecDestroy,
        })
    }
    pub unsafe fn hipInit(&self, flags: ::std::os::raw::c_uint) -> hipError_t {
        unsafe { (self.hipInit)(flags) }
    }
    pub unsafe fn hipRuntimeGetVersion(
        &self,
        runtimeVersion: *mut ::std::os::raw::c_int,
    ) -> hipError_t {
        unsafe { (self.hipRuntimeGetVersion)(runtimeVersion) }
    }
    pub unsafe fn hipDeviceGet(
        &self,
        device: *mut hipDevice_t,
        ordinal: ::std::os::raw::c_int,
    ) -> hipError_t {
        unsafe { (self.hipDeviceGet)(device, ordinal) }
    }
    pub unsafe fn hipDeviceGetName(
        &self,
        name: *mut ::std::os::raw::c_char,
        len: ::std::os::raw::c_int,
        device: hipDevice_t,
    ) -> hipError_t {
        unsafe { (self.hipDeviceGetName)(name, len, device) }
    }
    pub unsafe fn hipDeviceTotalMem(
        &self,
        bytes: *mut usize,
        device: hipDevice_t,
    ) -> hipError_t {
        unsafe { (self.hipDeviceTotalMem)(bytes, device) }
    }
    pub unsafe fn hipSetDevice(&self, deviceId: ::std::os::raw::c_int) -> hipError_t {
        unsafe { (self.hipSetDevice)(deviceId) }
    }
    pub unsafe fn hipGetDeviceCount(
        &self,
        count: *mut ::std::os::raw::c_int,
    ) -> hipError_t {
        unsafe { (self.hipGetDeviceCount)(count) }
    }
    pub unsafe fn hipGetDeviceProperties(
        &self,
        prop: *mut hipDeviceProp_t,
        deviceId: ::std::os::raw::c_int,
    ) -> hipError_t {
        unsafe { (self.hipGetDeviceProperties)(prop, deviceId) }
    }
    pub unsafe fn hipGetErrorName(
        &self,
        hip_error: hipError_t,
    ) -> *const ::std::os::raw::c_char {
        unsafe { (self.hipGetErrorName)(hip_error) }
    }
    pub unsafe fn hipStreamCreateWithFlags(
        &self,
        stream: *mut hipStream_t,
        flags: ::std::os::raw::c_uint,
    ) -> hipError_t {
        unsafe { (self.hipStreamCreateWithFlags)(stream, flags) }
    }
    pub unsafe fn hipStreamDestroy(&self, stream: hipStream_t) -> hipError_t {
        unsafe { (self.hipStreamDestroy)(stream) }
    }
    pub unsafe fn hipStreamSynchronize(&self, stream: hipStream_t) -> hipError_t {
        unsafe { (self.hipStreamSynchronize)(stream) }
    }
    pub unsafe fn hipStreamWaitEvent(
        &self,
        stream: hipStream_t,
        event: hipEvent_t,
        flags: ::std::os::raw::c_uint,
    ) -> hipError_t {
        unsafe { (self.hipStreamWaitEvent)(stream, event, flags) }
    }
    pub unsafe fn hipEventCreateWithFlags(
        &self,
        event: *mut hipEvent_t,
        flags: ::std::os::raw::c_uint,
    ) -> hipError_t {
        unsafe { (self.hipEventCreateWithFlags)(event, flags) }
    }
    pub unsafe fn hipEventRecord(
        &self,
        event: hipEvent_t,
        stream: hipStream_t,
    ) -> hipError_t {
        unsafe { (self.hipEventRecord)(event, stream) }
    }
    pub unsafe fn hipEventDestroy(&self, event: hipEvent_t) -> hipError_t {
        unsafe { (self.hipEventDestroy)(event) }
    }
    pub unsafe fn hipEventSynchronize(&self, event: hipEvent_t) -> hipError_t {
        unsafe { (self.hipEventSynchronize)(event) }
    }
    pub unsafe fn hipEventElapsedTime(
        &self,
        ms: *mut f32,
        start: hipEvent_t,
        stop: hipEvent_t,
    ) -> hipError_t {
        unsafe { (self.hipEventElapsedTime)(ms, start, stop) }
    }
    pub unsafe fn hipMalloc(
        &self,
        ptr: *mut *mut ::std::os::raw::c_void,
        size: usize,
    ) -> hipError_t {
        unsafe { (self.hipMalloc)(ptr, size) }
    }
    pub unsafe fn hipHostMalloc(
        &self,
        ptr: *mut *mut ::std::os::raw::c_void,
        size: usize,
        flags: ::std::os::raw::c_uint,
    ) -> hipError_t {
        unsafe { (self.hipHostMalloc)(ptr, size, flags) }
    }
    pub unsafe fn hipFree(&self, ptr: *mut ::std::os::raw::c_void) -> hipError_t {
        unsafe { (self.hipFree)(ptr) }
    }
    pub unsafe fn hipHostFree(&self, ptr: *mut ::std::os::raw::c_void) -> hipError_t {
        unsafe { (self.hipHostFree)(ptr) }
    }
    pub unsafe fn hipMemcpyHtoDAsync(
        &self,
        dst: hipDeviceptr_t,
        src: *mut ::std::os::raw::c_void,
        sizeBytes: usize,
        stream: hipStream_t,
    ) -> hipError_t {
        unsafe { (self.hipMemcpyHtoDAsync)(dst, src, sizeBytes, stream) }
    }
    pub unsafe fn hipMemcpyDtoHAsync(
        &self,
        dst: *mut ::std::os::raw::c_void,
        src: hipDeviceptr_t,
        sizeBytes: usize,
        stream: hipStream_t,
    ) -> hipError_t {
        unsafe { (self.hipMemcpyDtoHAsync)(dst, src, sizeBytes, stream) }
    }
    pub unsafe fn hipMemcpyDtoDAsync(
        &self,
        dst: hipDeviceptr_t,
        src: hipDeviceptr_t,
        sizeBytes: usize,
        stream: hipStream_t,
    ) -> hipError_t {
        unsafe { (self.hipMemcpyDtoDAsync)(dst, src, sizeBytes, stream) }
    }
    pub unsafe fn hipMemGetInfo(
        &self,
        free: *mut usize,
        total: *mut usize,
    ) -> hipError_t {
        unsafe { (self.hipMemGetInfo)(free, total) }
    }
    pub unsafe fn hipModuleUnload(&self, module: hipModule_t) -> hipError_t {
        unsafe { (self.hipModuleUnload)(module) }
    }
    pub unsafe fn hipModuleGetFunction(
        &self,
        function: *mut hipFunction_t,
        module: hipModule_t,
        kname: *const ::std::os::raw::c_char,
    ) -> hipError_t {
        unsafe { (self.hipModuleGetFunction)(function, module, kname) }
    }
    pub unsafe fn hipModuleLoadData(
        &self,
        module: *mut hipModule_t,
        image: *const ::std::os::raw::c_void,
    ) -> hipError_t {
        unsafe { (self.hipModuleLoadData)(module, image) }
    }
    pub unsafe fn hipModuleLaunchKernel(
        &self,
        f: hipFunction_t,
        gridDimX: ::std::os::raw::c_uint,
        gridDimY: ::std::os::raw::c_uint,
        gridDimZ: ::std::os::raw::c_uint,
        blockDimX: ::std::os::raw::c_uint,
        blockDimY: ::std::os::raw::c_uint,
        blockDimZ: ::std::os::raw::c_uint,
        sharedMemBytes: ::std::os::raw::c_uint,
        stream: hipStream_t,
        kernelParams: *mut *mut ::std::os::raw::c_void,
        extra: *mut *mut ::std::os::raw::c_void,
    ) -> hipError_t {
        unsafe {
            (self
                .hipModuleLaunchKernel)(
                f,
                gridDimX,
                gridDimY,
                gridDimZ,
                blockDimX,
                blockDimY,
                blockDimZ,
                sharedMemBytes,
                stream,
                kernelParams,
                extra,
            )
        }
    }
    pub unsafe fn hipStreamBeginCapture(
        &self,
        stream: hipStream_t,
        mode: hipStreamCaptureMode,
    ) -> hipError_t {
        unsafe { (self.hipStreamBeginCapture)(stream, mode) }
    }
    pub unsafe fn hipStreamEndCapture(
        &self,
        stream: hipStream_t,
        pGraph: *mut hipGraph_t,
    ) -> hipError_t {
        unsafe { (self.hipStreamEndCapture)(stream, pGraph) }
    }
    pub unsafe fn hipGraphDestroy(&self, graph: hipGraph_t) -> hipError_t {
        unsafe { (self.hipGraphDestroy)(graph) }
    }
    pub unsafe fn hipGraphInstantiateWithFlags(
        &self,
        pGraphExec: *mut hipGraphExec_t,
        graph: hipGraph_t,
        flags: ::std::os::raw::c_ulonglong,
    ) -> hipError_t {
        unsafe { (self.hipGraphInstantiateWithFlags)(pGraphExec, graph, flags) }
    }
    pub unsafe fn hipGraphLaunch(
        &self,
        graphExec: hipGraphExec_t,
        stream: hipStream_t,
    ) -> hipError_t {
        unsafe { (self.hipGraphLaunch)(graphExec, stream) }
    }
    pub unsafe fn hipGraphExecDestroy(&self, graphExec: hipGraphExec_t) -> hipError_t {
        unsafe { (self.hipGraphExecDestroy)(graphExec) }
    }
}
