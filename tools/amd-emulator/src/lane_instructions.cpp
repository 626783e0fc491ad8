// Instructions that know of lanes: selection by a mask, and moves between lanes.

#include "lanewise.h"

namespace {

// As half of a dual instruction, it names no mask and takes VCC.
void select_by_mask(Wave& wave, const Instruction& in) {
    Source<u32> unset(wave, in.operands[1]), set(wave, in.operands[2]);
    Lanes<u32> results = spread(in.operand_count == 4 ? read_mask(wave, in.operands[3]) : wave.mask_at(VCC));
    FOR_EACH_LANE(lane) results[lane] = (set[lane] & results[lane]) | (unset[lane] & ~results[lane]);
    write_result(wave, in, results);
}

// Counts the bits of half a mask that belong to earlier lanes.
template <u32 half> void count_earlier(Wave& wave, const Instruction& in) {
    Source<u32> mask(wave, in.operands[1]), start(wave, in.operands[2]);
    Lanes<u32> results;
    FOR_EACH_LANE(lane) {
        u64 earlier = (u64(1) << lane) - 1;
        results[lane] = start[lane] + std::popcount(mask[lane] & u32(earlier >> 32 * half));
    }
    write_result(wave, in, results);
}

// These three ignore EXEC, except to find the first lane.

u32 chosen_lane(const Wave& wave, const Instruction& in) { return read_scalar<u32>(wave, in.operands[2]) % wave.lanes; }

void read_lane(Wave& wave, const Instruction& in) {
    write_scalar(wave, in.operands[0], wave.v[in.operands[1].index][chosen_lane(wave, in)]);
}

void write_lane(Wave& wave, const Instruction& in) {
    wave.v[in.operands[0].index][chosen_lane(wave, in)] = read_scalar<u32>(wave, in.operands[1]);
}

void read_first_lane(Wave& wave, const Instruction& in) {
    write_scalar(wave, in.operands[0], Source<u32>(wave, in.operands[1])[std::countr_zero(wave.exec()) % LANES]);
}

// __shfl. An idle lane gives 0, as on a card. That is hardly ever meant, so it is counted for a warning.
void permute_backwards(Wave& wave, const Instruction& in) {
    Source<u32> addresses(wave, in.operands[1]), values(wave, in.operands[2]);
    Lanes<u32> results, active = spread(wave.exec());
    u32 last = settings().is_rdna() ? 31 : 63, idle = 0;
    FOR_EACH_LANE(lane) {
        u32 from = (lane & ~last) | ((addresses[lane] + in.offset) / 4 & last);
        results[lane] = values[from] & active[from];
        idle += active[lane] & ~active[from] & 1;
    }
    in.idle_lanes_read += idle;
    write_result(wave, in, results);
}

void swap_registers(Wave& wave, const Instruction& in) {
    Lanes<u32> first = wave.v[in.operands[0].index];
    write_lanes(wave, in.operands[0].index, wave.v[in.operands[1].index]);
    write_lanes(wave, in.operands[1].index, first);
}

// An array in vector registers, with the index in M0. Beyond the last register it reads the first and writes none.
template <bool writes> void move_relative(Wave& wave, const Instruction& in) {
    Operand to = in.operands[0], from = in.operands[1], &moved = writes ? to : from;
    bool is_inside = u64(moved.index) + wave.s[M0] < wave.v.size();
    moved.index = is_inside ? moved.index + wave.s[M0] : 0;
    Lanes<u32> spare;
    if (is_inside || !writes) write_lanes(wave, to.index, read_lanes(wave, from, spare));
}

// RDNA 3's two instructions in one. Both read before either writes.
void run_both(Wave& wave, const Instruction& in) {
    const Instruction &x = in.halves[0], &y = in.halves[1];
    Lanes<u32>&result = wave.v[x.operands[0].index], aside = result;
    x.action(wave, x);
    std::swap(result, aside);
    y.action(wave, y);
    result = aside;
}

}  // namespace

void define_lane_instructions() {
    define("v_cndmask_b32, v_cndmask_b16", select_by_mask, SDWA);
    define("v_mbcnt_lo_u32_b32", count_earlier<0>);
    define("v_mbcnt_hi_u32_b32", count_earlier<1>);
    define("v_readlane_b32", read_lane);
    define("v_writelane_b32", write_lane);
    define("v_readfirstlane_b32", read_first_lane);
    define("ds_bpermute_b32", permute_backwards, " offset ");
    define("v_swap_b32", swap_registers);
    define("v_movrels_b32", move_relative<false>);
    define("v_movreld_b32", move_relative<true>);
    define("v_dual", run_both);
}
