// The scalar unit: arithmetic, the EXEC mask, branches and barriers.

#include "bits.h"
#include "wave.h"

#include <functional>

using std::string;

namespace {

// The function gets SCC, and the last operands as its other parameters. Its result, if any, goes to the first operand.
// So that is a source too where the operands are few, as in s_addk_i32.
template <class Function, class Result, class... Types>
Action scalar_action(Result (Function::*)(bool&, Types...) const) {
    return [](Wave& wave, const Instruction& in) {
        [&]<size_t... nth>(std::index_sequence<nth...>) {
            const Operand* sources = in.operands + in.operand_count - sizeof...(Types);
            auto call = [&] { return Function{}(wave.scc, read_scalar<Types>(wave, sources[nth])...); };
            if constexpr (std::is_void_v<Result>) call();
            else write_scalar(wave, in.operands[0], call());
        }(std::index_sequence_for<Types...>{});
    };
}

template <class Function> void scalar(const string& names, Function) {
    define(names, scalar_action(&Function::operator()));
}

template <class T> T flag_nonzero(bool& scc, T result) { return scc = result != 0, result; }
u32 flag_carry(bool& scc, u64 result) { return scc = result >> 32 != 0, u32(result); }
i32 flag_overflow(bool& scc, i64 result) { return scc = result != i32(result), i32(result); }

void define_arithmetic() {
    scalar("s_add_u32", [](bool& scc, u32 a, u32 b) { return flag_carry(scc, u64(a) + b); });
    scalar("s_sub_u32", [](bool& scc, u32 a, u32 b) { return flag_carry(scc, u64(a) - b); });
    scalar("s_addc_u32", [](bool& scc, u32 a, u32 b) { return flag_carry(scc, u64(a) + b + scc); });
    scalar("s_subb_u32", [](bool& scc, u32 a, u32 b) { return flag_carry(scc, u64(a) - b - scc); });
    scalar("s_add_i32", [](bool& scc, i32 a, i32 b) { return flag_overflow(scc, i64(a) + b); });
    scalar("s_sub_i32", [](bool& scc, i32 a, i32 b) { return flag_overflow(scc, i64(a) - b); });
    scalar("s_lshl1_add_u32", [](bool& scc, u32 a, u32 b) { return flag_carry(scc, (u64(a) << 1) + b); });
    scalar("s_lshl2_add_u32", [](bool& scc, u32 a, u32 b) { return flag_carry(scc, (u64(a) << 2) + b); });
    scalar("s_lshl3_add_u32", [](bool& scc, u32 a, u32 b) { return flag_carry(scc, (u64(a) << 3) + b); });
    scalar("s_lshl4_add_u32", [](bool& scc, u32 a, u32 b) { return flag_carry(scc, (u64(a) << 4) + b); });
    scalar("s_mul_i32", [](bool&, u32 a, u32 b) { return a * b; });
    scalar("s_mul_hi_u32", [](bool&, u32 a, u32 b) { return u32(u64(a) * b >> 32); });
    scalar("s_mul_hi_i32", [](bool&, i32 a, i32 b) { return i32(i64(a) * b >> 32); });
    scalar("s_min_u32", [](bool& scc, u32 a, u32 b) { return (scc = a < b) ? a : b; });
    scalar("s_max_u32", [](bool& scc, u32 a, u32 b) { return (scc = a > b) ? a : b; });
    scalar("s_min_i32", [](bool& scc, i32 a, i32 b) { return (scc = a < b) ? a : b; });
    scalar("s_max_i32", [](bool& scc, i32 a, i32 b) { return (scc = a > b) ? a : b; });
    scalar("s_abs_i32", [](bool& scc, i32 a) { return flag_nonzero(scc, a < 0 ? -a : a); });
    scalar("s_absdiff_i32", [](bool& scc, i32 a, i32 b) { return flag_nonzero(scc, a - b < 0 ? b - a : a - b); });

    // The constant of a k form has 16 bits.
    scalar("s_movk_i32", [](bool&, u32 k) { return i32(i16(k)); });
    scalar("s_cmovk_i32", [](bool& scc, i32 old, u32 k) { return scc ? i32(i16(k)) : old; });
    scalar("s_addk_i32", [](bool& scc, i32 a, u32 k) { return flag_overflow(scc, i64(a) + i16(k)); });
    scalar("s_mulk_i32", [](bool&, i32 a, u32 k) { return a * i16(k); });

    // The hardware registers that the decoder knows are constants or scalar registers to it.
    scalar("s_getreg_b32, s_setreg_b32", [](bool&, u32 value) { return value; });

    scalar("s_sext_i32_i8", [](bool&, u32 a) { return i32(i8(a)); });
    scalar("s_sext_i32_i16", [](bool&, u32 a) { return i32(i16(a)); });
    scalar("s_brev_b32", [](bool&, u32 a) { return reverse_bits(a); });
    scalar("s_flbit_i32, s_cls_i32", [](bool&, i32 a) { return first_unlike_sign(a); });
    scalar("s_pack_ll_b32_b16", [](bool&, u32 a, u32 b) { return b << 16 | u16(a); });
    scalar("s_pack_lh_b32_b16", [](bool&, u32 a, u32 b) { return b >> 16 << 16 | u16(a); });
    scalar("s_pack_hl_b32_b16", [](bool&, u32 a, u32 b) { return b << 16 | a >> 16; });
    scalar("s_pack_hh_b32_b16", [](bool&, u32 a, u32 b) { return b >> 16 << 16 | a >> 16; });
    scalar("s_brev_b64", [](bool&, u64 a) { return u64(reverse_bits(u32(a))) << 32 | reverse_bits(u32(a >> 32)); });
    scalar("s_flbit_i32_i64, s_cls_i32_i64", [](bool&, i64 a) { return first_one_from_top(u64(a < 0 ? ~a : a)); });
}

// Defines s_NAME_bN, and s_NAME_saveexec_bN, which applies it to EXEC and keeps the old mask.
template <class T, class Logic> void define_logic(std::initializer_list<const char*> names, Logic) {
    for (const char* name : names) {
        scalar(format("s_%s_b%zu", name, 8 * sizeof(T)),
               [](bool& scc, T a, T b) { return flag_nonzero<T>(scc, Logic{}(a, b)); });
        define(format("s_%s_saveexec_b%zu", name, 8 * sizeof(T)), [](Wave& wave, const Instruction& in) {
            T old = load<T>(wave.s + EXEC);
            store(wave.s + EXEC, flag_nonzero<T>(wave.scc, Logic{}(read_scalar<T>(wave, in.operands[1]), old)));
            write_scalar(wave, in.operands[0], old);
        });
    }
}

// What exists for 32 and for 64 bits. A # in a name stands for the width.
template <class T> void define_bitwise() {
    using Signed = std::make_signed_t<T>;
    static constexpr u32 LAST = 8 * sizeof(T) - 1;
    auto sized = [](string names, auto function) {
        for (size_t at; (at = names.find('#')) != string::npos;) names.replace(at, 1, std::to_string(LAST + 1));
        scalar(names, function);
    };
    define_logic<T>({"and"}, [](T a, T b) { return a & b; });
    define_logic<T>({"or"}, [](T a, T b) { return a | b; });
    define_logic<T>({"xor"}, [](T a, T b) { return a ^ b; });
    define_logic<T>({"nand"}, [](T a, T b) { return ~(a & b); });
    define_logic<T>({"nor"}, [](T a, T b) { return ~(a | b); });
    define_logic<T>({"xnor"}, [](T a, T b) { return ~(a ^ b); });
    define_logic<T>({"andn2", "and_not1"}, [](T a, T b) { return a & ~b; });
    define_logic<T>({"orn2", "or_not1"}, [](T a, T b) { return a | ~b; });
    define_logic<T>({"andn1", "and_not0"}, [](T a, T b) { return ~a & b; });
    define_logic<T>({"orn1", "or_not0"}, [](T a, T b) { return ~a | b; });

    sized("s_cmov_b#", [](bool& scc, T old, T a) { return scc ? a : old; });
    sized("s_mov_b#", [](bool&, T a) { return a; });
    sized("s_cselect_b#", [](bool& scc, T a, T b) { return scc ? a : b; });
    sized("s_not_b#", [](bool& scc, T a) { return flag_nonzero(scc, ~a); });
    sized("s_lshl_b#", [](bool& scc, T a, u32 by) { return flag_nonzero(scc, a << (by & LAST)); });
    sized("s_lshr_b#", [](bool& scc, T a, u32 by) { return flag_nonzero(scc, a >> (by & LAST)); });
    sized("s_ashr_i#", [](bool& scc, Signed a, u32 by) { return flag_nonzero(scc, a >> (by & LAST)); });
    sized("s_bfm_b#", [](bool&, u32 width, u32 at) { return ((T(1) << (width & LAST)) - 1) << (at & LAST); });
    sized("s_bfe_u#",
          [](bool& scc, T a, u32 b) { return flag_nonzero(scc, extract_bits(a, b & LAST, b >> 16 & 127)); });
    sized("s_bfe_i#",
          [](bool& scc, Signed a, u32 b) { return flag_nonzero(scc, extract_bits(a, b & LAST, b >> 16 & 127)); });
    sized("s_bcnt1_i32_b#", [](bool& scc, T a) { return flag_nonzero(scc, u32(std::popcount(a))); });
    sized("s_bcnt0_i32_b#", [](bool& scc, T a) { return flag_nonzero(scc, u32(std::popcount(~a))); });
    sized("s_ff0_i32_b#", [](bool&, T a) { return first_one_from_bottom(~a); });
    sized("s_ff1_i32_b#, s_ctz_i32_b#", [](bool&, T a) { return first_one_from_bottom(a); });
    sized("s_flbit_i32_b#, s_clz_i32_u#", [](bool&, T a) { return first_one_from_top(a); });
    sized("s_bitset0_b#", [](bool&, T a, u32 bit) { return a & ~(T(1) << (bit & LAST)); });
    sized("s_bitset1_b#", [](bool&, T a, u32 bit) { return a | T(1) << (bit & LAST); });
    sized("s_bitcmp0_b#", [](bool& scc, T a, u32 bit) { scc = !(a >> (bit & LAST) & 1); });
    sized("s_bitcmp1_b#", [](bool& scc, T a, u32 bit) { scc = a >> (bit & LAST) & 1; });
}

template <class Test> void define_comparison(const string& name, Test) {
    scalar("s_cmp_" + name + "_u32", [](bool& scc, u32 a, u32 b) { scc = Test{}(a, b); });
    scalar("s_cmp_" + name + "_i32", [](bool& scc, i32 a, i32 b) { scc = Test{}(a, b); });
    scalar("s_cmpk_" + name + "_u32", [](bool& scc, u32 a, u32 k) { scc = Test{}(a, u32(u16(k))); });
    scalar("s_cmpk_" + name + "_i32", [](bool& scc, i32 a, u32 k) { scc = Test{}(a, i32(i16(k))); });
}

void define_comparisons() {
    define_comparison("eq", std::equal_to());
    define_comparison("lg", std::not_equal_to());
    define_comparison("lt", std::less());
    define_comparison("le", std::less_equal());
    define_comparison("gt", std::greater());
    define_comparison("ge", std::greater_equal());
    scalar("s_cmp_eq_u64", [](bool& scc, u64 a, u64 b) { scc = a == b; });
    scalar("s_cmp_lg_u64", [](bool& scc, u64 a, u64 b) { scc = a != b; });
}

template <class Condition> void branch(const string& name, Condition) {
    define(name, [](Wave& wave, const Instruction& in) { if (Condition{}(wave)) wave.next = in.target; }, ANYTHING);
}

// A branch that is too long for 16 bits. It stays within the kernel, since there are no calls.
void jump(Wave& wave, const Instruction& in) {
    u64 address = read_scalar<u64>(wave, in.operands[0]);
    auto target = std::ranges::lower_bound(wave.code, address, {}, &Instruction::address);
    if (target == wave.code.end() || target->address != address) throw Fault{"the jump leaves the kernel"};
    wave.next = &*target;
}

// An array in scalar registers, with the index in M0. Beyond the last register it reads the first and writes none.
template <class T, bool writes> void move_relative(Wave& wave, const Instruction& in) {
    Operand to = in.operands[0], from = in.operands[1], &moved = writes ? to : from;
    bool is_inside = u64(moved.index) + wave.s[M0] + moved.count <= VCC;
    moved.index = is_inside ? moved.index + wave.s[M0] : 0;
    if (is_inside || !writes) write_scalar(wave, to, read_scalar<T>(wave, from));
}

void define_indexing() {
    define("s_movrels_b32", move_relative<u32, false>);
    define("s_movrels_b64", move_relative<u64, false>);
    define("s_movreld_b32", move_relative<u32, true>);
    define("s_movreld_b64", move_relative<u64, true>);
    // The loader turns the moves between these two into v_movrels and v_movreld.
    define("s_set_gpr_idx_on",
           [](Wave& wave, const Instruction& in) { wave.s[M0] = u8(read_scalar<u32>(wave, in.operands[0])); },
           " gpr_idx(SRC0) gpr_idx(DST) ");
    define("s_set_gpr_idx_off", [](Wave&, const Instruction&) {});
}

void define_control() {
    branch("s_branch", [](Wave&) { return true; });
    branch("s_cbranch_scc0", [](Wave& wave) { return !wave.scc; });
    branch("s_cbranch_scc1", [](Wave& wave) { return wave.scc; });
    branch("s_cbranch_vccz", [](Wave& wave) { return wave.mask_at(VCC) == 0; });
    branch("s_cbranch_vccnz", [](Wave& wave) { return wave.mask_at(VCC) != 0; });
    branch("s_cbranch_execz", [](Wave& wave) { return wave.exec() == 0; });
    branch("s_cbranch_execnz", [](Wave& wave) { return wave.exec() != 0; });
    define("s_getpc_b64",
           [](Wave& wave, const Instruction& in) { write_scalar(wave, in.operands[0], in.address + 4); });
    define("s_setpc_b64", jump);
    define("s_barrier", [](Wave& wave, const Instruction&) { wave.state = Wave::AtBarrier; });
    define("s_endpgm", [](Wave& wave, const Instruction&) { wave.state = Wave::Ended; });
    define("s_trap", [](Wave&, const Instruction&) { throw Fault{"the kernel trapped"}; });

    // Here every instruction is complete before the next begins, and there are no caches.
    define("s_nop, s_waitcnt, s_waitcnt_vscnt, s_waitcnt_depctr, s_delay_alu, s_clause, s_sleep, s_setprio,"
           "s_inst_prefetch, s_set_inst_prefetch_distance, v_nop, buffer_wbinvl1, buffer_wbinvl1_vol, buffer_gl0_inv,"
           "buffer_gl1_inv, buffer_invl2, buffer_inv, buffer_wbl2",
           [](Wave&, const Instruction&) {}, ANYTHING);
    define("s_sendmsg", [](Wave&, const Instruction&) {}, " sendmsg(MSG_DEALLOC_VGPRS) ");
}

}  // namespace

void define_scalar_instructions() {
    define_arithmetic();
    define_bitwise<u32>();
    define_bitwise<u64>();
    define_comparisons();
    define_indexing();
    define_control();
}
