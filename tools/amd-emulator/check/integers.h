// Arithmetic, accesses and atomics of every width, which the host and the emulator both run.

typedef unsigned char u8;
typedef signed char i8;
typedef unsigned short u16;
typedef short i16;
typedef unsigned u32;
typedef int i32;
typedef unsigned long long u64;
typedef long long i64;

#ifdef ON_HOST
#define FUNCTION static inline
#else
#define FUNCTION static __device__ inline __attribute__((always_inline))
#endif

// An item's first words are its operands, and the others receive the results.
extern "C" constexpr u32 WORDS = 256;

template <class T> FUNCTION T least(T a, T b) { return a < b ? a : b; }
template <class T> FUNCTION T most(T a, T b) { return a > b ? a : b; }

template <class T> FUNCTION void put(u32*& to, T value) {
    *to++ = u32(value);
    if (sizeof(T) == 8) *to++ = u32(u64(value) >> 32);
}

template <class T> FUNCTION void arithmetic(const u32* words, u32*& to) {
    const T* operands = reinterpret_cast<const T*>(words);
    T a = operands[0], b = operands[1], c = operands[2];
    u32 by = u32(b) % (8 * sizeof(T));
    put<T>(to, T(u64(a) * u64(b) + u64(c)));
    put<T>(to, T(u64(a) - u64(b)));
    put<T>(to, T(u64(a) << by) ^ T(c >> by));
    put<T>(to, least(a, most(b, c)));
    put<T>(to, least(least(a, b), c) ^ most(most(a, b), c));
    put<T>(to, least(most(a, T(3)), T(100)));
    put<T>(to, T(u64(most(a, b)) - u64(least(a, b))));
    put<T>(to, a > b ? T(u64(a) - u64(b)) : T(0));
    put<T>(to, a / T((b & 63) + 1) ^ c % T(7));
    put(to, (a < b) + 2 * (b == c) + 4 * (c >= T(9)));
    put(to, i32(float(a) * (sizeof(T) == 8 ? 0x1p-40f : 0x1p-8f) * float(by)));
}

FUNCTION void bits(const u32* words, u32*& to) {
    u64 wide = u64(words[0]) << 32 | words[1];
    put(to, __builtin_popcountll(wide) + 256 * __builtin_clzll(wide | 1) + 65536 * __builtin_ctzll(wide | 1ull << 63));
    put(to, __builtin_bswap32(words[2]));
    put(to, wide << (words[2] & 63) | wide >> (-words[2] & 63));
    put(to, i32(least<i64>(most<i64>(i64(i32(words[0])) + i32(words[1]), -0x80000000ll), 0x7fffffff)));
    put(to, i32(float(words[3] >> 8 & 255) + float(words[3] >> 16 & 255) * float(words[3] >> 24)));
}

// Neighbouring halves, which the compiler keeps in one register.
template <class T> FUNCTION void halves(const u32* words, u32*& to) {
    const T* from = reinterpret_cast<const T*>(words);
    T a[2] = {from[0], from[1]}, b[2] = {from[2], from[3]}, c[2] = {from[words[4] & 7], from[words[5] & 7]};
    T results[4];
    for (u32 i = 0; i < 2; ++i) results[i] = T(u32(a[i]) * u32(b[i]) + c[i]);
    for (u32 i = 0; i < 2; ++i) results[2 + i] = T(least(a[i], c[i]) - T(most(b[i], c[i]) >> 3));
    __builtin_memcpy(to, results, sizeof results);
    to += 2;
}

// The compiler keeps so short an array in registers.
FUNCTION void indexing(const u32* words, u32*& to) {
    typedef u32 Array __attribute__((vector_size(128)));
    Array own = {};
    for (u32 i = 0; i < 32; ++i) own[i] = words[i & 7] + i;
    own[words[0] & 31] = 7;
    put(to, own[words[1] & 31] + own[words[0] & 31]);
}

// No other thread uses `place`, so the order is the host's.
template <class T> FUNCTION void atomics(const u32* words, T* place, u32*& to) {
    const T* operands = reinterpret_cast<const T*>(words);
    T expected = operands[1] & 3;
    *place = operands[0] & 3;
    __atomic_compare_exchange_n(place, &expected, operands[2], false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
    put(to, expected);
    put(to, __atomic_fetch_xor(place, operands[1], __ATOMIC_RELAXED));
    put(to, __atomic_fetch_sub(place, operands[2], __ATOMIC_RELAXED));
    __atomic_fetch_or(place, operands[3], __ATOMIC_RELAXED);
    put(to, __atomic_fetch_and(place, operands[0], __ATOMIC_RELAXED));
    put(to, __atomic_exchange_n(place, operands[3], __ATOMIC_RELAXED));
    put(to, __atomic_load_n(place, __ATOMIC_RELAXED));
}

FUNCTION void small_accesses(const u32* words, u64* memory, u32*& to) {
    for (u32 i = 0; i < 4; ++i) memory[i] = u64(words[i]) << 32 | words[4 + i];
    u8* bytes = reinterpret_cast<u8*>(memory);
    u16 half = u16(words[3] >> 16);
    bytes[words[0] & 31] = u8(words[1] >> 16);
    __builtin_memcpy(bytes + (words[2] & 30), &half, 2);
    __builtin_memcpy(&half, bytes + (words[4] & 30), 2);
    put(to, u32(half) << 16 | bytes[words[5] & 31]);
    put(to, i32(i8(bytes[words[6] & 31])) * i16(half));
}

// `common` is four words of 64 bits, which on a device are in LDS.
FUNCTION void mix(u32* words, u64* common) {
    u32* to = words + 16;
    u64* global = reinterpret_cast<u64*>(words + 8);
    arithmetic<u8>(words, to), arithmetic<i8>(words, to), arithmetic<u16>(words, to), arithmetic<i16>(words, to);
    arithmetic<u32>(words, to), arithmetic<i32>(words, to), arithmetic<u64>(words, to), arithmetic<i64>(words, to);
    bits(words, to), halves<u16>(words, to), halves<i16>(words, to), indexing(words, to);
    small_accesses(words, global, to), small_accesses(words, common, to);
    atomics(words, global, to), atomics(words, reinterpret_cast<u32*>(global + 1), to);
    atomics(words, common, to), atomics(words, reinterpret_cast<u32*>(common + 1), to);
}

#ifdef ON_HOST
extern "C" void mix_on_host(u32* words) {
    u64 common[4];
    mix(words, common);
}
#endif
