// The stand-in for libamdhip64: the functions that itstrack binds, with the types of AMD's header.
//
// A stream's work is put off until something waits for it. So a host that reads a result too early, or reuses
// pinned memory too early, gets wrong bits every time.

#define __HIP_PLATFORM_AMD__
#include <hip/hip_runtime_api.h>

// From ROCm 6 on these name a later layout. itstrack asks for ROCm 5's, by the plain name.
#ifdef hipGetDeviceProperties
#error "the headers of ROCm 5 are needed"
#endif

#include "dispatch.h"
#include "memory.h"
#include "statistics.h"

#include <chrono>
#include <deque>
#include <functional>
#include <mutex>
#include <optional>
#include <set>

using Work = std::function<void()>;
using Clock = std::chrono::steady_clock;

struct Graph {
    std::vector<Work> work;
};

struct Stream : std::enable_shared_from_this<Stream> {
    std::deque<Work> pending;
    u64 queued = 0, begun = 0;
    std::optional<Graph> capture;

    void add(Work work) {
        if (capture) capture->work.push_back(std::move(work));
        else enqueue(std::move(work));
    }

    void enqueue(Work work) {
        pending.push_back(std::move(work));
        ++queued;
    }

    void run_until(u64 count) {
        while (begun < count) {
            Work work = std::move(pending.front());
            pending.pop_front();
            ++begun;
            work();
        }
    }

    void finish() { run_until(queued); }
};

// A place in a stream. An event that was never recorded has none.
struct Event {
    std::shared_ptr<Stream> stream;
    u64 count = 0;
    std::shared_ptr<std::optional<Clock::time_point>> time;

    void wait() const {
        if (stream) stream->run_until(count);
    }
};

namespace {

// One call at a time, so one kernel runs at a time.
std::mutex busy;
#define LOCK std::lock_guard guard(busy)

auto& streams = *new std::map<hipStream_t, std::shared_ptr<Stream>>{{nullptr, std::make_shared<Stream>()}};
auto& modules = *new std::set<CodeObject*>;

Stream& stream_of(hipStream_t handle) {
    auto found = streams.find(handle);
    if (found == streams.end()) stop("a stream is used that does not exist");
    return *found->second;
}

Event& event_of(hipEvent_t handle) { return *reinterpret_cast<Event*>(handle); }

void finish_all() {
    for (auto& [handle, stream] : streams) stream->finish();
}

bool is_in(Use use, const void* start, size_t bytes) {
    const Region* region = find_region(u64(start), bytes);
    return region && region->use == use;
}

hipError_t new_memory(void** start, size_t bytes, Use use) {
    LOCK;
    *start = bytes ? allocate(bytes, use) : nullptr;
    return *start || !bytes ? hipSuccess : hipErrorOutOfMemory;
}

// As on a card, it first waits for the device.
hipError_t free_memory(void* start, Use use) {
    LOCK;
    finish_all();
    return !start || release(start, use) ? hipSuccess : hipErrorInvalidValue;
}

// A copy to or from memory that is not pinned is done before the call returns.
hipError_t copy(void* to, Use to_use, const void* from, Use from_use, size_t bytes, hipStream_t handle) {
    LOCK;
    if (!bytes) return hipSuccess;
    Stream& stream = stream_of(handle);
    bool is_pageable = false;
    for (auto [start, use] : {std::pair<const void*, Use>{to, to_use}, {from, from_use}}) {
        if (is_in(use, start, bytes)) continue;
        if (use == Use::Device || find_region(u64(start), 1))
            stop(format("a copy of %zu bytes is out of bounds, from ", bytes) + describe_address(u64(start)));
        is_pageable = true;
    }
    stream.add([=] { memmove(to, from, bytes); });
    if (is_pageable) stream.finish();
    return hipSuccess;
}

__attribute__((destructor)) void at_exit() {
    for (CodeObject* object : modules) collect_statistics(*object);
    print_statistics();
}

}  // namespace

#pragma GCC visibility push(default)

// The device

hipError_t hipInit(unsigned) { return hipSuccess; }
hipError_t hipRuntimeGetVersion(int* version) { return *version = settings().runtime, hipSuccess; }
hipError_t hipGetDeviceCount(int* count) { return *count = 1, hipSuccess; }
hipError_t hipSetDevice(int device) { return device == 0 ? hipSuccess : hipErrorInvalidDevice; }
hipError_t hipDeviceGet(hipDevice_t* device, int index) { return *device = index, hipSetDevice(index); }
hipError_t hipDeviceTotalMem(size_t* bytes, hipDevice_t) { return *bytes = DEVICE_MEMORY, hipSuccess; }

hipError_t hipDeviceGetName(char* name, int length, hipDevice_t) {
    snprintf(name, length, "Emulated %s", settings().processor().c_str());
    return hipSuccess;
}

hipError_t hipGetDeviceProperties(hipDeviceProp_t* properties, int device) {
    *properties = {};
    snprintf(properties->gcnArchName, sizeof properties->gcnArchName, "%s", settings().architecture.c_str());
    properties->multiProcessorCount = settings().units;
    properties->warpSize = settings().is_rdna() ? 32 : 64;
    properties->totalGlobalMem = DEVICE_MEMORY;
    return hipDeviceGetName(properties->name, sizeof properties->name, device);
}

const char* hipGetErrorName(hipError_t error) {
    switch (error) {
#define NAME(error) case error: return #error
        NAME(hipSuccess);
        NAME(hipErrorInvalidValue);
        NAME(hipErrorOutOfMemory);
        NAME(hipErrorInvalidDevice);
        NAME(hipErrorInvalidConfiguration);
        NAME(hipErrorInvalidHandle);
        NAME(hipErrorNoBinaryForGpu);
        NAME(hipErrorNotFound);
        NAME(hipErrorNotReady);
        NAME(hipErrorIllegalState);
        NAME(hipErrorStreamCaptureUnsupported);
    default: return "hipErrorUnknown";
    }
}

// Memory

hipError_t hipMalloc(void** start, size_t bytes) { return new_memory(start, bytes, Use::Device); }
hipError_t hipHostMalloc(void** start, size_t bytes, unsigned) { return new_memory(start, bytes, Use::Pinned); }
hipError_t hipFree(void* start) { return free_memory(start, Use::Device); }
hipError_t hipHostFree(void* start) { return free_memory(start, Use::Pinned); }

hipError_t hipMemGetInfo(size_t* free, size_t* total) {
    LOCK;
    *total = DEVICE_MEMORY;
    *free = DEVICE_MEMORY - allocated_bytes();
    return hipSuccess;
}

hipError_t hipMemcpyHtoDAsync(hipDeviceptr_t to, void* from, size_t bytes, hipStream_t stream) {
    return copy(to, Use::Device, from, Use::Pinned, bytes, stream);
}

hipError_t hipMemcpyDtoHAsync(void* to, hipDeviceptr_t from, size_t bytes, hipStream_t stream) {
    return copy(to, Use::Pinned, from, Use::Device, bytes, stream);
}

hipError_t hipMemcpyDtoDAsync(hipDeviceptr_t to, hipDeviceptr_t from, size_t bytes, hipStream_t stream) {
    return copy(to, Use::Device, from, Use::Device, bytes, stream);
}

// Streams and events

hipError_t hipStreamCreateWithFlags(hipStream_t* handle, unsigned) {
    LOCK;
    auto stream = std::make_shared<Stream>();
    *handle = reinterpret_cast<hipStream_t>(stream.get());
    streams[*handle] = stream;
    return hipSuccess;
}

hipError_t hipStreamDestroy(hipStream_t handle) {
    LOCK;
    stream_of(handle).finish();
    streams.erase(handle);
    return hipSuccess;
}

hipError_t hipStreamSynchronize(hipStream_t handle) {
    LOCK;
    if (stream_of(handle).capture) return hipErrorStreamCaptureUnsupported;
    stream_of(handle).finish();
    return hipSuccess;
}

hipError_t hipStreamWaitEvent(hipStream_t stream, hipEvent_t handle, unsigned) {
    LOCK;
    if (stream_of(stream).capture) stop("events in a graph are not implemented");
    stream_of(stream).add([event = event_of(handle)] { event.wait(); });
    return hipSuccess;
}

hipError_t hipEventCreateWithFlags(hipEvent_t* handle, unsigned) {
    *handle = reinterpret_cast<hipEvent_t>(new Event);
    return hipSuccess;
}

hipError_t hipEventDestroy(hipEvent_t handle) {
    LOCK;
    delete &event_of(handle);
    return hipSuccess;
}

hipError_t hipEventRecord(hipEvent_t handle, hipStream_t stream_handle) {
    LOCK;
    Stream& stream = stream_of(stream_handle);
    if (stream.capture) stop("events in a graph are not implemented");
    auto time = std::make_shared<std::optional<Clock::time_point>>();
    stream.add([time] { *time = Clock::now(); });
    event_of(handle) = {stream.shared_from_this(), stream.queued, time};
    return hipSuccess;
}

hipError_t hipEventSynchronize(hipEvent_t handle) {
    LOCK;
    event_of(handle).wait();
    return hipSuccess;
}

hipError_t hipEventElapsedTime(float* milliseconds, hipEvent_t start, hipEvent_t end) {
    LOCK;
    auto from = event_of(start).time, to = event_of(end).time;
    if (!from || !to) return hipErrorInvalidHandle;
    if (!*from || !*to) return hipErrorNotReady;
    *milliseconds = std::chrono::duration<float, std::milli>(**to - **from).count();
    return hipSuccess;
}

// Modules and launches

hipError_t hipModuleLoadData(hipModule_t* handle, const void* image) {
    LOCK;
    CodeObject* object = load_code_object(static_cast<const u8*>(image)).release();
    if (!object) return hipErrorNoBinaryForGpu;
    modules.insert(object);
    *handle = reinterpret_cast<hipModule_t>(object);
    return hipSuccess;
}

hipError_t hipModuleUnload(hipModule_t handle) {
    LOCK;
    auto object = reinterpret_cast<CodeObject*>(handle);
    if (!modules.erase(object)) return hipErrorInvalidHandle;
    finish_all();
    collect_statistics(*object);
    delete object;
    return hipSuccess;
}

hipError_t hipModuleGetFunction(hipFunction_t* handle, hipModule_t module, const char* name) {
    for (Kernel& kernel : reinterpret_cast<CodeObject*>(module)->kernels)
        if (kernel.name == name) return *handle = reinterpret_cast<hipFunction_t>(&kernel), hipSuccess;
    return hipErrorNotFound;
}

hipError_t hipModuleLaunchKernel(hipFunction_t function, unsigned groups, unsigned groups_y, unsigned groups_z,
                                 unsigned threads, unsigned threads_y, unsigned threads_z, unsigned lds_bytes,
                                 hipStream_t stream, void** arguments, void** extra) {
    LOCK;
    const Kernel& kernel = *reinterpret_cast<Kernel*>(function);
    if (groups_y != 1 || groups_z != 1 || threads_y != 1 || threads_z != 1 || extra)
        stop("only launches of one dimension, with a list of arguments, are implemented");
    if (!groups || !threads || threads > kernel.most_threads) return hipErrorInvalidConfiguration;
    if (kernel.descriptor.lds_bytes + lds_bytes > 65536) return hipErrorInvalidValue;
    Work work = [launch = prepare_launch(kernel, groups, threads, lds_bytes, arguments)] { run_launch(launch); };
    // Before ROCm 5.3 this call does not notice a capture: the kernel runs, and the graph lacks it. Nothing fails.
    if (settings().has_empty_graphs || settings().runtime < release_number(5, 3)) stream_of(stream).enqueue(work);
    else stream_of(stream).add(work);
    return hipSuccess;
}

// Graphs

hipError_t hipStreamBeginCapture(hipStream_t handle, hipStreamCaptureMode) {
    LOCK;
    if (stream_of(handle).capture) return hipErrorIllegalState;
    stream_of(handle).capture.emplace();
    return hipSuccess;
}

hipError_t hipStreamEndCapture(hipStream_t handle, hipGraph_t* graph) {
    LOCK;
    auto& capture = stream_of(handle).capture;
    if (!capture) return hipErrorIllegalState;
    *graph = reinterpret_cast<hipGraph_t>(new Graph(*capture));
    capture.reset();
    return hipSuccess;
}

hipError_t hipGraphInstantiateWithFlags(hipGraphExec_t* instance, hipGraph_t graph, unsigned long long) {
    *instance = reinterpret_cast<hipGraphExec_t>(new Graph(*reinterpret_cast<Graph*>(graph)));
    return hipSuccess;
}

hipError_t hipGraphLaunch(hipGraphExec_t instance, hipStream_t stream) {
    LOCK;
    for (const Work& work : reinterpret_cast<Graph*>(instance)->work) stream_of(stream).add(work);
    return hipSuccess;
}

hipError_t hipGraphDestroy(hipGraph_t graph) { return delete reinterpret_cast<Graph*>(graph), hipSuccess; }
hipError_t hipGraphExecDestroy(hipGraphExec_t graph) { return delete reinterpret_cast<Graph*>(graph), hipSuccess; }

#pragma GCC visibility pop
