// Small kernels whose results are known, and some with a fault that the emulator must show.

#define KERNEL extern "C" __global__ void __launch_bounds__(256)
#define ITEM (blockIdx.x * 256 + threadIdx.x)

KERNEL divide(float* all) { all[2 * ITEM] /= all[2 * ITEM + 1]; }

KERNEL divide_integers(unsigned long long* all) {
    unsigned long long a = all[2 * ITEM], b = all[2 * ITEM + 1];
    all[2 * ITEM] = a / b;
    all[2 * ITEM + 1] = (unsigned)a % ((unsigned)b | 1);
}

KERNEL mix_integers(u32* all) {
    __shared__ u64 common[256][4];
    mix(all + WORDS * ITEM, common[threadIdx.x]);
}

// The array is too large for registers, so it is in scratch.
KERNEL use_scratch(unsigned* all) {
    volatile unsigned own[300];
    for (unsigned i = 0; i < 300; ++i) own[i] = i * ITEM;
    all[ITEM] = own[all[ITEM]];
}

// Each thread reads what the opposite one wrote.
template <bool waits> __device__ void mirror_through_lds(unsigned* all) {
    __shared__ volatile unsigned common[256];
    common[threadIdx.x] = all[ITEM];
    if (waits) __syncthreads();
    all[ITEM] = common[255 - threadIdx.x];
}

KERNEL mirror(unsigned* all) { mirror_through_lds<true>(all); }
KERNEL mirror_without_barrier(unsigned* all) { mirror_through_lds<false>(all); }

KERNEL take_tickets(unsigned* all) { all[1 + ITEM] = atomicAdd(all, 1); }

KERNEL overrun(unsigned* all) { all[ITEM + 1] = 0; }

KERNEL overrun_lds(unsigned* all) {
    __shared__ volatile unsigned common[256];
    common[all[ITEM]] = 0;
}

KERNEL read_idle_lane(unsigned* all) {
    if (ITEM % 2) all[ITEM] = __shfl((int)all[ITEM], (int)all[ITEM] - 1);
}

#ifdef WITH_DOUBLES
KERNEL add_doubles(double* all) { all[ITEM] += 1.5; }
#endif
