// Everything in which HIP, CUDA and OpenCL C differ. Kernels keep to what the three have in common.
//
// The host defines, ahead of this header:
//   BLOCK      threads in a block, a multiple of WAVE; a kernel may have fewer than the headers see
//   WAVE       lanes in a wavefront: 32 or 64, and 1 on OpenCL, which promises no wavefronts
//   LOOK_BACK  1 if a running block is sure to make progress while another waits for it

#if defined(__OPENCL_VERSION__)
#define ON_OPENCL 1
#elif defined(__HIP__)
#define ON_HIP 1
#else
#define ON_CUDA 1
#endif

typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned int u32;
typedef int i32;
typedef float f32;

// Qualifiers, indices and barriers. SHARED declares a block's memory, and only at the top of a kernel;
// LOCAL qualifies a pointer to it. barrier_all also orders the block's accesses to global memory.
// barrier_wave orders one wavefront's accesses to shared memory. ALIGNED(array) is a kernel's array, with the
// promise that it starts on 16 bytes, so that its elements are moved in few instructions.
// block_size is BLOCK, unless the kernel is launched in small blocks. Then it may use nothing that assumes BLOCK.
// BAKED_TABLE declares a table that is compiled in, and BAKED qualifies a pointer to it.

#ifdef ON_OPENCL

#pragma OPENCL FP_CONTRACT OFF
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable

typedef unsigned long u64;
typedef long i64;

#define DEVICE static inline __attribute__((always_inline))
#define GLOBAL __global
#define LOCAL __local
#define SHARED __local
#define BAKED __constant
#define BAKED_TABLE __constant
#define ENTRY __kernel __attribute__((reqd_work_group_size(BLOCK, 1, 1))) void

#define thread_index() ((u32)get_local_id(0))
#define block_index() ((u32)get_group_id(0))
#define block_count() ((u32)get_num_groups(0))
#define block_size() BLOCK
#define barrier_shared() barrier(CLK_LOCAL_MEM_FENCE)
#define barrier_all() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#define barrier_wave()
#define ALIGNED(array) (array)

#else

#if defined(ON_HIP) && !defined(__HIPCC_RTC__)
#include <hip/hip_runtime.h>
#endif

typedef unsigned long long u64;
typedef long long i64;

#define DEVICE static __device__ inline __attribute__((always_inline))
#define GLOBAL
#define LOCAL
#define SHARED __shared__
#define BAKED const
#define BAKED_TABLE static __device__ const
#define ENTRY extern "C" __global__ void __launch_bounds__(BLOCK)

#define thread_index() ((u32)threadIdx.x)
#define block_index() ((u32)blockIdx.x)
#define block_count() ((u32)gridDim.x)
#define block_size() ((u32)blockDim.x)
#define barrier_shared() __syncthreads()
#define barrier_all() __syncthreads()
#ifdef ON_HIP
#define barrier_wave() (__builtin_amdgcn_fence(__ATOMIC_ACQ_REL, "wavefront"), __builtin_amdgcn_wave_barrier())
#else
#define barrier_wave() __syncwarp()
#endif
#define ALIGNED(array) ((decltype(array))__builtin_assume_aligned(array, 16))

#endif

// Opens the kernel `name`, with the parameters that the kernel list gives it.
#define KERNEL(name) ENTRY name(PARAMETERS_##name)

// The same for kernels that mostly wait. On NVIDIA's cards they do better with so many threads at once on each
// multiprocessor, although the registers that this leaves make them spill a few.
#if defined(ON_CUDA) && BLOCK <= 256
#define OCCUPANCY(threads) __launch_bounds__(BLOCK, threads / BLOCK)
#define MEDIUM_OCCUPANCY_KERNEL(name) extern "C" __global__ void OCCUPANCY(512) name(PARAMETERS_##name)
#define RAISED_OCCUPANCY_KERNEL(name) extern "C" __global__ void OCCUPANCY(640) name(PARAMETERS_##name)
#define HIGH_OCCUPANCY_KERNEL(name) extern "C" __global__ void OCCUPANCY(768) name(PARAMETERS_##name)
#define HIGHEST_OCCUPANCY_KERNEL(name) extern "C" __global__ void OCCUPANCY(896) name(PARAMETERS_##name)
#else
#define MEDIUM_OCCUPANCY_KERNEL(name) KERNEL(name)
#define RAISED_OCCUPANCY_KERNEL(name) KERNEL(name)
#define HIGH_OCCUPANCY_KERNEL(name) KERNEL(name)
#define HIGHEST_OCCUPANCY_KERNEL(name) KERNEL(name)
#endif

// Asks for an element of global memory to be brought into the cache, where that has been seen to pay.
#ifdef ON_CUDA
#define warm_cache(pointer) asm volatile("prefetch.global.L2 [%0];" ::"l"(pointer))
#else
#define warm_cache(pointer)
#endif

// A value that is the same in all lanes of a wavefront. AMD's cards then keep it in a scalar register.
#ifdef ON_HIP
#define wave_uniform(value) ((u32)__builtin_amdgcn_readfirstlane((int)(value)))
#else
#define wave_uniform(value) (value)
#endif

#define WAVES_PER_BLOCK (BLOCK / WAVE)
#define lane_index() (thread_index() % WAVE)
#define wave_index() wave_uniform(thread_index() / WAVE)
#define grid_thread_index() (block_index() * BLOCK + thread_index())

// Grids are fixed, so each thread, wavefront or block strides over its share of `count` < 2^31 items.
#define FOR_EACH_THREAD(i, count) \
    for (u32 i = grid_thread_index(), i##_end = (count); i < i##_end; i += block_count() * BLOCK)
#define FOR_EACH_WAVE(i, count) \
    for (u32 i = wave_uniform(grid_thread_index() / WAVE), i##_end = (count); i < i##_end; i += block_count() * WAVES_PER_BLOCK)
#define FOR_EACH_BLOCK(i, count) for (u32 i = block_index(), i##_end = (count); i < i##_end; i += block_count())
// A wavefront takes the items from `first` on, one to a lane as far as they reach.
#define FOR_EACH_BATCH(first, count) \
    for (u32 first = grid_thread_index() - lane_index(); first < (count); first += block_count() * BLOCK)
// The threads of one block, or the lanes of one wavefront, share `count` items.
#define FOR_EACH_IN_BLOCK(i, count) for (u32 i = thread_index(), i##_end = (count); i < i##_end; i += block_size())
#define FOR_EACH_IN_WAVE(i, count) for (u32 i = lane_index(), i##_end = (count); i < i##_end; i += WAVE)

DEVICE u32 min_u32(u32 a, u32 b) { return a < b ? a : b; }
DEVICE u32 max_u32(u32 a, u32 b) { return a > b ? a : b; }

// The value of a parameter that the kernel list declares as a `Count`, or the length of a `List`.
#define COUNT(name) (name##_counts ? min_u32(name##_counts[name##_slot], name##_limit) : name##_limit)

// Relaxed atomics on global or shared memory. Each returns the old value. There are none for floats.

#ifdef ON_OPENCL
#define atomic_add_u32(p, v) atomic_add(p, (u32)(v))
#define atomic_min_u32(p, v) atomic_min(p, (u32)(v))
#define atomic_max_u32(p, v) atomic_max(p, (u32)(v))
#define atomic_cas_u64(p, expected, v) atom_cmpxchg(p, (u64)(expected), (u64)(v))
#define atomic_add_u64(p, v) atom_add(p, (u64)(v))
#define atomic_max_u64(p, v) atom_max(p, (u64)(v))
#else
#define atomic_add_u32(p, v) atomicAdd(p, (u32)(v))
#define atomic_min_u32(p, v) atomicMin(p, (u32)(v))
#define atomic_max_u32(p, v) atomicMax(p, (u32)(v))
#define atomic_cas_u64(p, expected, v) atomicCAS(p, (u64)(expected), (u64)(v))
#define atomic_add_u64(p, v) atomicAdd(p, (u64)(v))
#define atomic_max_u64(p, v) atomicMax(p, (u64)(v))
#endif

// Whole words that other blocks of the same launch see.
#if defined(ON_OPENCL)
#define atomic_load_u32(p) atomic_add(p, (u32)0)
#define atomic_load_u64(p) atom_add(p, (u64)0)
#define atomic_store_u64(p, v) atom_xchg(p, (u64)(v))
#elif defined(ON_HIP)
#define atomic_load_u32(p) __atomic_load_n(p, __ATOMIC_RELAXED)
#define atomic_load_u64(p) __atomic_load_n(p, __ATOMIC_RELAXED)
#define atomic_store_u64(p, v) __atomic_store_n(p, (u64)(v), __ATOMIC_RELAXED)
#else
#define atomic_load_u32(p) (*(volatile u32*)(p))
#define atomic_load_u64(p) (*(volatile u64*)(p))
#define atomic_store_u64(p, v) (*(volatile u64*)(p) = (v))
#endif

// Wavefront operations. Every lane of the wavefront must make the call.
//   wave_read    `value` of lane `lane`, modulo WAVE
//   wave_ballot  bit n is set if `vote` holds in lane n

#if defined(ON_OPENCL)
DEVICE u32 wave_read(u32 value, u32 lane) { return value; }
DEVICE u64 wave_ballot(bool vote) { return vote ? 1 : 0; }
DEVICE u32 count_ones_u64(u64 bits) { return (u32)popcount(bits); }
#elif defined(ON_HIP)
#ifdef __AMDGCN_WAVEFRONT_SIZE
static_assert(__AMDGCN_WAVEFRONT_SIZE == WAVE, "WAVE is not this architecture's wavefront size");
#endif
// What is read from a fixed lane lands in a scalar register, and the branches on it are then the whole wavefront's.
DEVICE u32 wave_read(u32 value, u32 lane) {
    if (__builtin_constant_p(lane)) return (u32)__builtin_amdgcn_readlane((int)value, (int)(lane % WAVE));
    return (u32)__builtin_amdgcn_ds_bpermute((int)(lane % WAVE * 4), (int)value);
}
DEVICE u64 wave_ballot(bool vote) { return __ballot(vote) & (~(u64)0 >> (64 - WAVE)); }
DEVICE u32 count_ones_u64(u64 bits) { return (u32)__popcll(bits); }
#else
DEVICE u32 wave_read(u32 value, u32 lane) { return __shfl_sync(0xffffffffu, value, (int)lane); }
DEVICE u64 wave_ballot(bool vote) { return __ballot_sync(0xffffffffu, vote); }
DEVICE u32 count_ones_u64(u64 bits) { return (u32)__popcll(bits); }
#endif

// How many lanes of a ballot come before this one.
#ifdef ON_HIP
DEVICE u32 lanes_before(u64 ballot) {
    u32 low = __builtin_amdgcn_mbcnt_lo((u32)ballot, 0);
    return WAVE == 32 ? low : __builtin_amdgcn_mbcnt_hi((u32)(ballot >> 32), low);
}
#else
DEVICE u32 lanes_before(u64 ballot) { return count_ones_u64(ballot & (((u64)1 << lane_index()) - 1)); }
#endif

// The kernels' own versions of the functions in core's math/primitives.rs.

#ifdef ON_OPENCL
DEVICE u32 its_float_bits(f32 x) { return as_uint(x); }
DEVICE f32 its_float_from_bits(u32 bits) { return as_float(bits); }
DEVICE u32 its_count_ones(u32 bits) { return popcount(bits); }
DEVICE u32 its_leading_zeros(u32 bits) { return clz(bits); }
DEVICE f32 its_abs(f32 x) { return fabs(x); }
#else
DEVICE u32 its_float_bits(f32 x) { return __float_as_uint(x); }
DEVICE f32 its_float_from_bits(u32 bits) { return __uint_as_float(bits); }
DEVICE u32 its_count_ones(u32 bits) { return (u32)__popc(bits); }
DEVICE u32 its_leading_zeros(u32 bits) { return (u32)__clz((int)bits); }
DEVICE f32 its_abs(f32 x) { return fabsf(x); }
#endif

DEVICE f32 its_min(f32 a, f32 b) { return a < b ? a : b; }
DEVICE f32 its_max(f32 a, f32 b) { return a > b ? a : b; }

// AMD's compiler moves all that it can out of a loop, whatever that costs in registers. These two stop it.
#ifdef ON_HIP
DEVICE u32 its_afresh(u32 value) {
    if (__builtin_constant_p(value)) return value;
    // Through a scalar zero, a value that all lanes share stays in a scalar register.
    u32 zero = 0;
    asm volatile("" : "+s"(zero));
    return value ^ zero;
}
DEVICE f32 its_computed(f32 x) {
    asm volatile("" : "+v"(x));
    return x;
}
#else
DEVICE u32 its_afresh(u32 value) { return value; }
DEVICE f32 its_computed(f32 x) { return x; }
#endif

#ifdef ON_OPENCL
#define fused_multiply_add fma
#else
#define fused_multiply_add fmaf
#endif

// The float nearest to the square root of `x`, from a `root` that may be one unit in the last place off.
// The exact sign of x - root * neighbour tells whether that neighbour is nearer. For zero and infinity
// it is NaN or harmless, so the root stays.
DEVICE f32 nearest_root(f32 x, f32 root) {
    f32 below = its_float_from_bits(its_float_bits(root) - 1);
    f32 above = its_float_from_bits(its_float_bits(root) + 1);
    f32 nearest = fused_multiply_add(-below, root, x) <= 0.0f ? below : root;
    return fused_multiply_add(-above, root, x) > 0.0f ? above : nearest;
}

#if defined(ON_OPENCL)
DEVICE f32 its_sqrt(f32 x) { return sqrt(x); }
#elif defined(ON_CUDA)
DEVICE f32 its_sqrt(f32 x) { return __fsqrt_rn(x); }
#else
// ROCm 5 leaves v_sqrt_f32 uncorrected, whatever the flags.
DEVICE f32 its_sqrt(f32 x) {
    // Tiny arguments are scaled, so that the residuals do not underflow.
    bool tiny = x < 0x1p-96f;
    f32 scaled = tiny ? x * 0x1p+32f : x;
    f32 root = nearest_root(scaled, __builtin_amdgcn_sqrtf(scaled));
    return tiny ? root * 0x1p-16f : root;
}
#endif

#ifdef ON_CUDA
// This instruction saturates and turns NaN into 0 by itself.
DEVICE i32 its_to_i32(f32 x) { return __float2int_rz(x); }
#else
DEVICE i32 its_to_i32(f32 x) {
    return x >= 0x1p+31f ? 0x7fffffff : x > -0x1p+31f ? (i32)x : x < 0.0f ? -0x7fffffff - 1 : 0;
}
#endif

#ifdef ON_CUDA
// This one saturates too, but does not turn NaN into 0.
DEVICE i64 its_to_i64(f32 x) { return __float2ll_rz(x == x ? x : 0.0f); }
#else
DEVICE i64 its_to_i64(f32 x) {
    const i64 most = (i64)(~(u64)0 >> 1);
    return x >= 0x1p+63f ? most : x > -0x1p+63f ? (i64)x : x < 0.0f ? -most - 1 : 0;
}
#endif
