// Stands in for libOpenCL in tests. It passes every call on, but makes PoCL's devices pass for GPUs and fails the
// calls that FAULT names. "DEVICE KERNEL N FUNCTION COUNT STATUS" fails COUNT calls of FUNCTION on that device, from
// the Nth launch of KERNEL there.

#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { DEVICE_TYPE = 0x1000, MAX_WORK_GROUP_SIZE = 0x1004, DEVICE_PLATFORM = 0x1031, QUEUE_DEVICE = 0x1091 };
enum { KERNEL_NAME = 0x1190, GPU = 4, MOST_DEVICES = 8 };

#define NEXT(function) ((__typeof__(&function))dlsym(RTLD_NEXT, #function))

int clGetCommandQueueInfo(void *, unsigned, size_t, void *, size_t *);
int clGetKernelInfo(void *, unsigned, size_t, void *, size_t *);
int clGetDeviceIDs(void *, uint64_t, unsigned, void **, unsigned *);

int clGetDeviceInfo(void *device, unsigned name, size_t size, void *value, size_t *written) {
    int status = NEXT(clGetDeviceInfo)(device, name, size, value, written);
    if (value && name == DEVICE_TYPE) *(uint64_t *)value = GPU;
    // The block that a CPU is given, so that the kernels are those of the other tests.
    if (value && name == MAX_WORK_GROUP_SIZE) *(size_t *)value = 64;
    return status;
}

// The status with which this call fails, or 0.
static int fault(const char *function, void *queue, void *kernel) {
    static atomic_long launches, failures;
    char trigger[64], failing[64], launched[64] = "";
    long nth, count;
    int number, status;
    const char *plan = getenv("FAULT");
    if (sscanf(plan, "%d %63s %ld %63s %ld %d", &number, trigger, &nth, failing, &count, &status) != 6) return 0;

    void *device, *platform, *devices[MOST_DEVICES] = {0};
    clGetCommandQueueInfo(queue, QUEUE_DEVICE, sizeof device, &device, NULL);
    clGetDeviceInfo(device, DEVICE_PLATFORM, sizeof platform, &platform, NULL);
    clGetDeviceIDs(platform, 0xffffffff, MOST_DEVICES, devices, NULL);
    if (device != devices[number]) return 0;
    if (kernel) clGetKernelInfo(kernel, KERNEL_NAME, sizeof launched, launched, NULL);
    launches += strcmp(launched, trigger) == 0;
    return launches >= nth && strcmp(function, failing) == 0 && failures++ < count ? status : 0;
}

int clFinish(void *queue) {
    // A device that fails has stopped working, too.
    int finished = NEXT(clFinish)(queue), status = fault(__func__, queue, NULL);
    return status ? status : finished;
}

int clEnqueueNDRangeKernel(void *queue, void *kernel, unsigned dimensions, const size_t *offset,
                           const size_t *global, const size_t *local, unsigned waits, void *list, void *event) {
    int status = fault(__func__, queue, kernel);
    if (status) return status;
    return NEXT(clEnqueueNDRangeKernel)(queue, kernel, dimensions, offset, global, local, waits, list, event);
}

void *clEnqueueMapBuffer(void *queue, void *buffer, unsigned blocking, uint64_t flags, size_t offset, size_t size,
                         unsigned waits, void *list, void *event, int *status) {
    *status = fault(__func__, queue, NULL);
    if (*status) return NULL;
    return NEXT(clEnqueueMapBuffer)(queue, buffer, blocking, flags, offset, size, waits, list, event, status);
}
