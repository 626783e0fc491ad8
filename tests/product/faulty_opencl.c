// Stands in for libOpenCL in tests. It passes every call on, but makes PoCL's devices pass for GPUs and fails the
// calls that FAULT names: "FUNCTION FIRST LAST STATUS DEVICE", where calls count from 1 on that device.

#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { DEVICE_TYPE = 0x1000, MAX_WORK_GROUP_SIZE = 0x1004, DEVICE_PLATFORM = 0x1031, QUEUE_DEVICE = 0x1091 };
enum { GPU = 4, MOST_DEVICES = 8 };

#define NEXT(function) ((__typeof__(&function))dlsym(RTLD_NEXT, #function))

int clGetCommandQueueInfo(void *, unsigned, size_t, void *, size_t *);
int clGetDeviceIDs(void *, uint64_t, unsigned, void **, unsigned *);

int clGetDeviceInfo(void *device, unsigned name, size_t size, void *value, size_t *written) {
    int status = NEXT(clGetDeviceInfo)(device, name, size, value, written);
    if (value && name == DEVICE_TYPE) *(uint64_t *)value = GPU;
    // The block that a CPU is given, so that the kernels are those of the other tests.
    if (value && name == MAX_WORK_GROUP_SIZE) *(size_t *)value = 64;
    return status;
}

// The status with which this call fails, or 0.
static int fault(const char *function, void *queue) {
    static atomic_long calls;
    char wanted[64];
    long first, last;
    int status, number;
    const char *plan = getenv("FAULT");
    if (!plan || sscanf(plan, "%63s %ld %ld %d %d", wanted, &first, &last, &status, &number) != 5) return 0;
    if (strcmp(wanted, function) != 0) return 0;

    void *device, *platform, *devices[MOST_DEVICES] = {0};
    clGetCommandQueueInfo(queue, QUEUE_DEVICE, sizeof device, &device, NULL);
    clGetDeviceInfo(device, DEVICE_PLATFORM, sizeof platform, &platform, NULL);
    clGetDeviceIDs(platform, 0xffffffff, MOST_DEVICES, devices, NULL);
    if (device != devices[number]) return 0;
    long call = ++calls;
    return first <= call && call <= last ? status : 0;
}

int clFinish(void *queue) {
    // A device that fails has stopped working, too.
    int finished = NEXT(clFinish)(queue), status = fault(__func__, queue);
    return status ? status : finished;
}

int clEnqueueNDRangeKernel(void *queue, void *kernel, unsigned dimensions, const size_t *offset,
                           const size_t *global, const size_t *local, unsigned waits, void *list, void *event) {
    int status = fault(__func__, queue);
    if (status) return status;
    return NEXT(clEnqueueNDRangeKernel)(queue, kernel, dimensions, offset, global, local, waits, list, event);
}

void *clEnqueueMapBuffer(void *queue, void *buffer, unsigned blocking, uint64_t flags, size_t offset, size_t size,
                         unsigned waits, void *list, void *event, int *status) {
    *status = fault(__func__, queue);
    if (*status) return NULL;
    return NEXT(clEnqueueMapBuffer)(queue, buffer, blocking, flags, offset, size, waits, list, event, status);
}
