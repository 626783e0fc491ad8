// A wavefront's state, and how instructions read and write their operands.
#pragma once

#include "instruction.h"

#include <span>
#include <type_traits>

// A wavefront of 32 lanes is one of 64 whose upper half is never active.
constexpr u32 LANES = 64;

template <class T> struct alignas(64) Lanes {
    T of[LANES];

    T& operator[](u32 lane) { return of[lane]; }
    const T& operator[](u32 lane) const { return of[lane]; }
};

struct Wave {
    enum State { Running, AtBarrier, Ended } state;
    std::span<const Instruction> code;
    const Instruction* next;
    u32 lanes;
    bool scc;
    u32 s[SCALAR_REGISTERS];
    std::vector<Lanes<u32>> v;
    std::span<u8> lds;
    std::vector<u8> scratch;  // one lane's after another's
    u32 scratch_bytes;        // for a lane

    // A bit to a lane, from the scalar register `index` and perhaps the next.
    u64 mask_at(u32 index) const { return lanes == 64 ? load<u64>(s + index) : s[index]; }
    u64 exec() const { return mask_at(EXEC); }
};

#define FOR_EACH_LANE(lane) for (u32 lane = 0; lane < LANES; ++lane)
#define FOR_EACH_LANE_IN(lane, mask) \
    for (u64 rest = (mask), lane; rest && (lane = std::countr_zero(rest), true); rest &= rest - 1)
#define FOR_EACH_ACTIVE_LANE(lane, wave) FOR_EACH_LANE_IN(lane, (wave).exec())

// A scalar register or a constant. Signed operands of 64 bits extend a literal's sign, and others do not.
template <class T> T read_scalar(const Wave& wave, const Operand& operand) {
    switch (operand.kind) {
    case Operand::Scalar: return load<T>(wave.s + operand.index);
    case Operand::Scc: return wave.scc;
    case Operand::Vector: throw Fault{"a vector register stands for a scalar"};
    default:
        if (std::is_same_v<T, i64> && operand.is_literal) return T(i32(operand.value32));
        return sizeof(T) == 8 ? T(operand.value64) : T(operand.value32);
    }
}

template <class T> void write_scalar(Wave& wave, const Operand& operand, T value) {
    if (operand.kind == Operand::Absent) return;
    if (operand.kind != Operand::Scalar || operand.count * 4 != sizeof(T)) throw Fault{"the result has another size"};
    store(wave.s + operand.index, value);
}

u64 read_mask(const Wave& wave, const Operand& operand);
void write_mask(Wave& wave, const Operand& operand, u64 mask);

// Between a bit to a lane and a word to a lane, which is all ones or 0.
Lanes<u32> spread(u64 mask);
u64 gather(const Lanes<u32>& truths);

// Every lane's value, after the operand's modifiers. The result is a register itself, or else `spare`.
const Lanes<u32>& read_lanes(const Wave& wave, const Operand& operand, Lanes<u32>& spare);
void read_floats(const Wave& wave, const Operand& operand, Lanes<u32>& into);
void read_pairs(const Wave& wave, const Operand& operand, bool is_signed, Lanes<u64>& into);

// Writes the active lanes of a register.
void write_lanes(Wave& wave, u32 index, const Lanes<u32>& values);

// The same for the first operand. A `width` of 16 leaves the upper half as the architecture does.
void write_result(Wave& wave, const Instruction& in, Lanes<u32>& values, u32 width = 32);
void write_result(Wave& wave, const Instruction& in, Lanes<u64>& values, u32 width = 64);

template <class T> using Bits = std::conditional_t<sizeof(T) == 8, u64, u32>;

// An operand, seen as a T in each lane.
template <class T> class Source {
    Lanes<Bits<T>> spare;
    const Lanes<Bits<T>>* lanes = &spare;

public:
    Source(const Source&) = delete;
    Source(const Wave& wave, const Operand& operand) {
        static_assert(!std::is_same_v<T, f64>);
        if constexpr (sizeof(T) == 8) read_pairs(wave, operand, std::is_signed_v<T>, spare);
        else if constexpr (std::is_same_v<T, f32>) read_floats(wave, operand, spare);
        else lanes = &read_lanes(wave, operand, spare);
    }

    T operator[](u32 lane) const {
        if constexpr (std::is_same_v<T, f32>) return bit_cast<f32>((*lanes)[lane]);
        else return T((*lanes)[lane]);
    }
};
