// Number types, the settings that `run` passes on, and the way to stop.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <string>
#include <vector>

using u8 = uint8_t;
using u16 = uint16_t;
using u32 = uint32_t;
using u64 = uint64_t;
using i8 = int8_t;
using i16 = int16_t;
using i32 = int32_t;
using i64 = int64_t;
using f32 = float;
using f64 = double;
using std::bit_cast;

// Which of the two floats around the true value an approximate instruction gives.
enum class Rounding { Nearest, Down, Up, Random, Harsh };

struct Settings {
    std::string architecture;  // as the device reports it, such as gfx90a:sramecc+:xnack-
    std::string comgr;         // the library that disassembles
    int runtime;               // the release of ROCm to behave like, as hipRuntimeGetVersion gives it
    u64 seed;                  // 0 runs everything in order
    u32 units;                 // compute units
    Rounding rounding;
    bool has_empty_graphs;  // whatever the release
    bool statistics;
    std::string traced;  // the kernel whose instructions are printed

    std::string processor() const { return architecture.substr(0, architecture.find(':')); }
    bool is_rdna() const { return architecture.starts_with("gfx1"); }
};

const Settings& settings();

constexpr int release_number(int major, int minor) { return major * 10'000'000 + minor * 100'000; }

std::string format(const char* form, ...) __attribute__((format(printf, 1, 2)));

// Prints the message and ends the process with status 70.
[[noreturn]] void stop(const std::string& message);

// Thrown by an instruction. The dispatcher adds the place, and stops.
struct Fault {
    std::string message;
};

// The next number of the one sequence that the seed decides.
u64 random_bits();

// Fills what a program must not rely on: new memory, registers, LDS and scratch.
void fill_with_rubbish(void* start, size_t bytes);

template <class T> T load(const void* from) {
    T value;
    memcpy(&value, from, sizeof value);
    return value;
}

template <class T> void store(void* to, T value) { memcpy(to, &value, sizeof value); }
