// Loads, stores and atomics, on global memory, LDS and scratch. An access out of bounds is a Fault.

#include "memory.h"
#include "wave.h"

using std::string;

namespace {

// Hints to caches, which do not exist here.
const string CACHES = " glc slc dlc sc0 sc1 nt ";

enum class Space { Global, Flat, Scratch, Buffer, Lds };

// Finds the bytes that each lane of one instruction means.
template <Space space> class Addresser {
    Wave& wave;
    Operand vector;
    u64 base;
    bool writes;
    Region last;

    [[noreturn]] void refuse(u32 lane, u32 bytes, const string& place) const {
        throw Fault{format("out of bounds: lane %u %s %u bytes at ", lane, writes ? "writes" : "reads", bytes) + place};
    }

    u8* within(std::span<u8> memory, const char* name, u32 lane, u32 address, u32 bytes) const {
        if (u64(address) + bytes > memory.size())
            refuse(lane, bytes, format("byte %u of %zu of %s", address, memory.size(), name));
        return &memory[address];
    }

    u8* in_scratch(u32 lane, u32 address, u32 bytes) const {
        auto own = std::span(wave.scratch).subspan(lane * wave.scratch_bytes, wave.scratch_bytes);
        return within(own, "scratch", lane, address, bytes);
    }

    u8* in_global(u32 lane, u64 address, u32 bytes) {
        if (!last.holds(address, bytes)) {
            const Region* region = find_region(address, bytes);
            if (!region) refuse(lane, bytes, describe_address(address));
            if (writes && region->use == Use::Constant) refuse(lane, bytes, "a constant");
            last = *region;
        }
        return reinterpret_cast<u8*>(address);
    }

public:
    // `address` is the operand with each lane's part. The scalar part, where there is one, is the last operand.
    Addresser(Wave& wave, const Instruction& in, const Operand& address, bool writes)
        : wave(wave), vector(address), base(in.offset), writes(writes) {
        const Operand& scalar = in.operands[in.operand_count - 1];
        if (space == Space::Global) base += read_scalar<u64>(wave, scalar);
        if (space == Space::Scratch) base += read_scalar<u32>(wave, scalar);
        if (space == Space::Buffer) {
            // The scalar offset counts the bytes of all lanes.
            if (load<u64>(wave.s + in.operands[2].index) != PRIVATE_APERTURE) throw Fault{"the buffer is not scratch"};
            base += read_scalar<u32>(wave, scalar) / wave.lanes;
        }
    }

    u8* find(u32 lane, u32 bytes, u32 offset = 0) {
        u64 address = base + offset;
        if (vector.count > 0) address += wave.v[vector.index][lane];
        if (vector.count > 1) address += u64(wave.v[vector.index + 1][lane]) << 32;
        auto is_in = [&](u64 aperture) { return space == Space::Flat && address >> 32 == aperture >> 32; };
        if (space == Space::Lds || is_in(SHARED_APERTURE)) return within(wave.lds, "LDS", lane, address, bytes);
        if (space == Space::Scratch || space == Space::Buffer || is_in(PRIVATE_APERTURE))
            return in_scratch(lane, address, bytes);
        return in_global(lane, address, bytes);
    }
};

// Where lanes meet at one address, their order is not promised. With a seed it varies.
template <class Visit> void in_any_order(const Wave& wave, Visit visit) {
    u64 later = settings().seed ? random_bits() : 0;
    FOR_EACH_LANE_IN(lane, wave.exec() & ~later) visit(lane);
    FOR_EACH_LANE_IN(lane, wave.exec() & later) visit(lane);
}

// T is a word, of which there is one for each register, or a narrower type that is extended.
template <Space space, class T> void load_lanes(Wave& wave, const Instruction& in) {
    Addresser<space> addresser(wave, in, in.operands[1], false);
    const Operand& data = in.operands[0];
    FOR_EACH_ACTIVE_LANE(lane, wave) {
        u8* from = addresser.find(lane, data.count * sizeof(T));
        for (u32 i = 0; i < data.count; ++i) wave.v[data.index + i][lane] = load<T>(from + 4 * i);
    }
}

// Fills one half of a register, and keeps the other.
template <Space space, class T, u32 shift> void load_half(Wave& wave, const Instruction& in) {
    Addresser<space> addresser(wave, in, in.operands[1], false);
    Lanes<u32>& data = wave.v[in.operands[0].index];
    FOR_EACH_ACTIVE_LANE(lane, wave) {
        u32 half = u16(load<T>(addresser.find(lane, sizeof(T))));
        data[lane] = half << shift | (data[lane] & ~(0xffffu << shift));
    }
}

template <Space space, class T, u32 shift = 0> void store_lanes(Wave& wave, const Instruction& in) {
    bool data_is_first = space == Space::Buffer;
    Addresser<space> addresser(wave, in, in.operands[data_is_first], true);
    const Operand& data = in.operands[!data_is_first];
    in_any_order(wave, [&](u32 lane) {
        u8* to = addresser.find(lane, data.count * sizeof(T));
        for (u32 i = 0; i < data.count; ++i) store(to + 4 * i, T(wave.v[data.index + i][lane] >> shift));
    });
}

// Each of `ends` after `start`, as a list for define().
string each(const string& start, std::initializer_list<const char*> ends) {
    string names;
    for (const char* end : ends) names += (names.empty() ? "" : ",") + start + end;
    return names;
}

template <Space space> void define_transfers(const string& load, const string& store) {
    string modifiers = CACHES + (space == Space::Buffer ? "offset offen " : "offset ");
    auto words = {"dword", "dwordx2", "dwordx3", "dwordx4", "b32", "b64", "b96", "b128"};
    define(each(load, words), load_lanes<space, u32>, modifiers);
    define(each(load, {"ubyte", "u8"}), load_lanes<space, u8>, modifiers);
    define(each(load, {"sbyte", "i8"}), load_lanes<space, i8>, modifiers);
    define(each(load, {"ushort", "u16"}), load_lanes<space, u16>, modifiers);
    define(each(load, {"sshort", "i16"}), load_lanes<space, i16>, modifiers);
    define(each(load, {"ubyte_d16", "u8_d16", "d16_u8"}), load_half<space, u8, 0>, modifiers);
    define(each(load, {"sbyte_d16", "i8_d16", "d16_i8"}), load_half<space, i8, 0>, modifiers);
    define(each(load, {"short_d16", "u16_d16", "d16_b16"}), load_half<space, u16, 0>, modifiers);
    define(each(load, {"ubyte_d16_hi", "u8_d16_hi", "d16_hi_u8"}), load_half<space, u8, 16>, modifiers);
    define(each(load, {"sbyte_d16_hi", "i8_d16_hi", "d16_hi_i8"}), load_half<space, i8, 16>, modifiers);
    define(each(load, {"short_d16_hi", "u16_d16_hi", "d16_hi_b16"}), load_half<space, u16, 16>, modifiers);
    define(each(store, words), store_lanes<space, u32>, modifiers);
    define(each(store, {"byte", "b8"}), store_lanes<space, u8>, modifiers);
    define(each(store, {"short", "b16"}), store_lanes<space, u16>, modifiers);
    define(each(store, {"byte_d16_hi", "b8_d16_hi", "d16_hi_b8"}), store_lanes<space, u8, 16>, modifiers);
    define(each(store, {"short_d16_hi", "b16_d16_hi", "d16_hi_b16"}), store_lanes<space, u16, 16>, modifiers);
}

// LDS moves two items at once, at offsets that count items or, with st64, 64 of them.
template <u32 stride> void load_two(Wave& wave, const Instruction& in) {
    Addresser<Space::Lds> addresser(wave, in, in.operands[1], false);
    u32 first = in.operands[0].index, words = in.operands[0].count / 2, bytes = 4 * words;
    FOR_EACH_ACTIVE_LANE(lane, wave) {
        u8* from[] = {addresser.find(lane, bytes, in.offset0 * stride * bytes),
                      addresser.find(lane, bytes, in.offset1 * stride * bytes)};
        for (u32 i = 0; i < 2 * words; ++i) wave.v[first + i][lane] = load<u32>(from[i / words] + 4 * (i % words));
    }
}

template <u32 stride> void store_two(Wave& wave, const Instruction& in) {
    Addresser<Space::Lds> addresser(wave, in, in.operands[0], true);
    in_any_order(wave, [&](u32 lane) {
        for (auto [data, offset] : {std::pair{&in.operands[1], in.offset0}, {&in.operands[2], in.offset1}}) {
            u8* to = addresser.find(lane, 4 * data->count, offset * stride * 4 * data->count);
            for (u32 i = 0; i < data->count; ++i) store(to + 4 * i, wave.v[data->index + i][lane]);
        }
    });
}

template <class T> T lane_value(const Wave& wave, u32 index, u32 lane) {
    return T(sizeof(T) == 8 ? u64(wave.v[index + 1][lane]) << 32 | wave.v[index][lane] : wave.v[index][lane]);
}

template <class T> void set_lane_value(Wave& wave, u32 index, u32 lane, T value) {
    for (u32 i = 0; i < sizeof(T) / 4; ++i) wave.v[index + i][lane] = u64(value) >> 32 * i;
}

// The operands are the old value if it is wanted, the address, the data, and in global memory the scalar base.
// `Update` gets the old value and the data. A comparing swap's data are twice as wide, and it gets both halves.
template <Space space, class T, class Update> void atomic(Wave& wave, const Instruction& in) {
    bool returns = in.operand_count == (space == Space::Global ? 4 : 3);
    const Operand& data = in.operands[returns + 1];
    Addresser<space> addresser(wave, in, in.operands[returns], true);
    in_any_order(wave, [&](u32 lane) {
        u8* place = addresser.find(lane, sizeof(T));
        if (u64(place) % sizeof(T)) throw Fault{"an atomic is not aligned"};
        T old = load<T>(place), first = lane_value<T>(wave, data.index, lane);
        T second = lane_value<T>(wave, data.index + data.count - sizeof(T) / 4, lane);
        store<T>(place, Update{}(old, first, second));
        if (returns) set_lane_value(wave, in.operands[0].index, lane, old);
    });
}

// In LDS a comparing swap has two operands of data. The value to compare with comes first until RDNA 3, and then last.
template <class T, bool compared_is_first> void compare_and_store(Wave& wave, const Instruction& in) {
    bool returns = in.operand_count == 4;
    const Operand &compared = in.operands[returns + 2 - compared_is_first],
                  &data = in.operands[returns + 1 + compared_is_first];
    Addresser<Space::Lds> addresser(wave, in, in.operands[returns], true);
    in_any_order(wave, [&](u32 lane) {
        u8* place = addresser.find(lane, sizeof(T));
        T old = load<T>(place);
        if (old == lane_value<T>(wave, compared.index, lane)) store(place, lane_value<T>(wave, data.index, lane));
        if (returns) set_lane_value(wave, in.operands[0].index, lane, old);
    });
}

// `early` is its name up to RDNA 2, and `late` and `type` give that in RDNA 3 and in LDS.
template <class T, class Update> void define_atomic(const string& early, const string& late, char type, Update) {
    string typed = format("_%c%zu", type, 8 * sizeof(T)), modifiers = CACHES + "offset ";
    string first = early + (sizeof(T) == 8 ? "_x2" : ""), second = late + typed;
    define(each("global_atomic_", {first.c_str(), second.c_str()}), atomic<Space::Global, T, Update>, modifiers);
    define(each("flat_atomic_", {first.c_str(), second.c_str()}), atomic<Space::Flat, T, Update>, modifiers);
    if (late == "cmpswap") {
        define("ds_cmpst" + typed + ", ds_cmpst_rtn" + typed, compare_and_store<T, true>, " offset ");
        define("ds_cmpstore" + typed + ", ds_cmpstore_rtn" + typed, compare_and_store<T, false>, " offset ");
    } else {
        string names = late == "swap" ? "ds_wrxchg_rtn" + typed + ", ds_storexchg" : "ds_" + second + ", ds_" + late;
        define(names + "_rtn" + typed, atomic<Space::Lds, T, Update>, " offset ");
    }
}

template <class T> void define_atomics() {
    using Signed = std::make_signed_t<T>;
    define_atomic<T>("add", "add", 'u', [](T old, T value, T) { return old + value; });
    define_atomic<T>("sub", "sub", 'u', [](T old, T value, T) { return old - value; });
    define_atomic<T>("umin", "min", 'u', [](T old, T value, T) { return std::min(old, value); });
    define_atomic<T>("umax", "max", 'u', [](T old, T value, T) { return std::max(old, value); });
    define_atomic<T>("smin", "min", 'i', [](Signed old, Signed value, T) { return std::min(old, value); });
    define_atomic<T>("smax", "max", 'i', [](Signed old, Signed value, T) { return std::max(old, value); });
    define_atomic<T>("and", "and", 'b', [](T old, T value, T) { return old & value; });
    define_atomic<T>("or", "or", 'b', [](T old, T value, T) { return old | value; });
    define_atomic<T>("xor", "xor", 'b', [](T old, T value, T) { return old ^ value; });
    define_atomic<T>("inc", "inc", 'u', [](T old, T most, T) { return old >= most ? 0 : old + 1; });
    define_atomic<T>("dec", "dec", 'u', [](T old, T most, T) { return old == 0 || old > most ? most : old - 1; });
    define_atomic<T>("swap", "swap", 'b', [](T, T value, T) { return value; });
    define_atomic<T>("cmpswap", "cmpswap", 'b', [](T old, T value, T wanted) { return old == wanted ? value : old; });
}

void load_scalars(Wave& wave, const Instruction& in) {
    const Operand &data = in.operands[0], &offset = in.operands[2];
    u32 part = read_scalar<u32>(wave, offset), bytes = 4 * data.count;
    u64 address = read_scalar<u64>(wave, in.operands[1]) + in.offset;
    address += offset.kind == Operand::Constant ? u64(i32(part)) : part;
    if (address % 4) throw Fault{"a scalar load is not aligned"};
    if (!find_region(address, bytes))
        throw Fault{format("out of bounds: a scalar load of %u bytes at ", bytes) + describe_address(address)};
    memcpy(wave.s + data.index, reinterpret_cast<const void*>(address), bytes);
}

}  // namespace

void define_memory_instructions() {
    auto sizes = {"dword", "dwordx2", "dwordx4", "dwordx8", "dwordx16", "b32", "b64", "b128", "b256", "b512"};
    define(each("s_load_", sizes), load_scalars, CACHES + "offset ");
    define_transfers<Space::Global>("global_load_", "global_store_");
    define_transfers<Space::Flat>("flat_load_", "flat_store_");
    define_transfers<Space::Scratch>("scratch_load_", "scratch_store_");
    define_transfers<Space::Buffer>("buffer_load_", "buffer_store_");
    define_transfers<Space::Lds>("ds_read_", "ds_write_");
    define_transfers<Space::Lds>("ds_load_", "ds_store_");
    string offsets = " offset0 offset1 ";
    define("ds_read2_b32, ds_read2_b64, ds_load_2addr_b32, ds_load_2addr_b64", load_two<1>, offsets);
    define("ds_write2_b32, ds_write2_b64, ds_store_2addr_b32, ds_store_2addr_b64", store_two<1>, offsets);
    define(each("ds_", {"read2st64_b32", "read2st64_b64", "load_2addr_stride64_b32", "load_2addr_stride64_b64"}),
           load_two<64>, offsets);
    define(each("ds_", {"write2st64_b32", "write2st64_b64", "store_2addr_stride64_b32", "store_2addr_stride64_b64"}),
           store_two<64>, offsets);
    define_atomics<u32>();
    define_atomics<u64>();
}
