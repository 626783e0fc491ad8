#include "wave.h"

u64 read_mask(const Wave& wave, const Operand& operand) {
    return wave.lanes == 64 ? read_scalar<u64>(wave, operand) : read_scalar<u32>(wave, operand);
}

void write_mask(Wave& wave, const Operand& operand, u64 mask) {
    if (wave.lanes == 64) write_scalar(wave, operand, mask);
    else write_scalar(wave, operand, u32(mask));
}

// The loops below go by halves of 32 lanes, in a form that the host's compiler turns into vector instructions.
static constexpr Lanes<u32> BIT = [] {
    Lanes<u32> bits{};
    FOR_EACH_LANE(lane) bits.of[lane] = 1u << lane % 32;
    return bits;
}();

Lanes<u32> spread(u64 mask) {
    Lanes<u32> words;
    for (u32 i = 0; i < 32; ++i) words[i] = u32(mask) & BIT[i] ? ~0u : 0;
    for (u32 i = 0; i < 32; ++i) words[32 + i] = u32(mask >> 32) & BIT[i] ? ~0u : 0;
    return words;
}

u64 gather(const Lanes<u32>& truths) {
    u32 low = 0, high = 0;
    for (u32 i = 0; i < 32; ++i) low |= truths[i] & BIT[i];
    for (u32 i = 0; i < 32; ++i) high |= truths[32 + i] & BIT[i];
    return u64(high) << 32 | low;
}

const Lanes<u32>& read_lanes(const Wave& wave, const Operand& operand, Lanes<u32>& spare) {
    bool is_plain = !operand.negated && !operand.absolute && operand.field.width == 32;
    if (operand.kind == Operand::Vector) {
        if (is_plain) return wave.v[operand.index];
        spare = wave.v[operand.index];
    } else {
        u32 value = read_scalar<u32>(wave, operand);
        FOR_EACH_LANE(lane) spare[lane] = value;
        if (is_plain) return spare;
    }
    u32 down = 32 - operand.field.width, up = down - operand.field.shift;
    u32 kept = operand.absolute ? ~0u >> 1 : ~0u, flipped = u32(operand.negated) << 31;
    if (operand.sign_extended) FOR_EACH_LANE(lane) spare[lane] = i32(spare[lane] << up) >> down;
    else FOR_EACH_LANE(lane) spare[lane] = (spare[lane] << up >> down & kept) ^ flipped;
    return spare;
}

// Idle lanes get 1.0, since whatever they hold may be a denormal, which is slow on the host.
void read_floats(const Wave& wave, const Operand& operand, Lanes<u32>& into) {
    Lanes<u32> spare, active = spread(wave.exec());
    const Lanes<u32>& values = read_lanes(wave, operand, spare);
    FOR_EACH_LANE(lane) active[lane] = (values[lane] & active[lane]) | (bit_cast<u32>(1.0f) & ~active[lane]);
    into = active;
}

void read_pairs(const Wave& wave, const Operand& operand, bool is_signed, Lanes<u64>& into) {
    if (operand.negated || operand.absolute) throw Fault{"an integer has a float's modifier"};
    if (operand.kind == Operand::Vector) {
        if (operand.count != 2) throw Fault{"a source has another size"};
        const Lanes<u32>&low = wave.v[operand.index], &high = wave.v[operand.index + 1];
        FOR_EACH_LANE(lane) into[lane] = u64(high[lane]) << 32 | low[lane];
    } else {
        u64 value = is_signed ? read_scalar<i64>(wave, operand) : read_scalar<u64>(wave, operand);
        FOR_EACH_LANE(lane) into[lane] = value;
    }
}

void write_lanes(Wave& wave, u32 index, const Lanes<u32>& values) {
    Lanes<u32>&old = wave.v[index], merged = spread(wave.exec());
    FOR_EACH_LANE(lane) merged[lane] = (values[lane] & merged[lane]) | (old[lane] & ~merged[lane]);
    old = merged;
}

void write_result(Wave& wave, const Instruction& in, Lanes<u32>& values, u32 width) {
    const Operand& result = in.operands[0];
    if (result.kind != Operand::Vector || result.count != 1) throw Fault{"the result has another size"};
    Field field = result.field;
    bool preserves = in.preserves_rest;
    if (width == 16 && field.width == 32) field.width = 16, preserves = settings().is_rdna();
    if (field.width != 32) {
        u32 own = ((1u << field.width) - 1) << field.shift, kept = preserves ? ~own : 0;
        if (result.sign_extended) {
            FOR_EACH_LANE(lane) values[lane] = i32(values[lane] << (32 - field.width)) >> (32 - field.width);
            own = ~0u;
        }
        FOR_EACH_LANE(lane) values[lane] = (values[lane] << field.shift & own) | (wave.v[result.index][lane] & kept);
    }
    write_lanes(wave, result.index, values);
}

void write_result(Wave& wave, const Instruction& in, Lanes<u64>& values, u32) {
    const Operand& result = in.operands[0];
    if (result.kind != Operand::Vector || result.count != 2) throw Fault{"the result has another size"};
    Lanes<u32> low, high;
    FOR_EACH_LANE(lane) low[lane] = u32(values[lane]), high[lane] = u32(values[lane] >> 32);
    write_lanes(wave, result.index, low);
    write_lanes(wave, result.index + 1, high);
}
