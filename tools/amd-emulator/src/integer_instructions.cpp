// Vector instructions on integers and bits.

#include "bits.h"
#include "lanewise.h"

#include <limits>

using std::max, std::min, std::string;

namespace {

template <class T> T median(T a, T b, T c) { return max(min(a, b), min(max(a, b), c)); }

template <class T> T saturated(i64 value) {
    return T(std::clamp<i64>(value, std::numeric_limits<T>::min(), std::numeric_limits<T>::max()));
}

template <class T> T distance(T a, T b) { return max(a, b) - min(a, b); }

void define_arithmetic() {
    lanewise("v_add_u32, v_add_nc_u32", [](u32 a, u32 b) { return a + b; });
    lanewise("v_sub_u32, v_sub_nc_u32", [](u32 a, u32 b) { return a - b; });
    lanewise("v_subrev_u32, v_subrev_nc_u32", [](u32 a, u32 b) { return b - a; });
    lanewise("v_add_u32 clamp, v_add_nc_u32 clamp", [](u32 a, u32 b) { return a + min(b, ~a); });
    lanewise("v_sub_u32 clamp, v_sub_nc_u32 clamp", [](u32 a, u32 b) { return a - min(a, b); });
    lanewise("v_subrev_u32 clamp, v_subrev_nc_u32 clamp", [](u32 a, u32 b) { return b - min(a, b); });
    lanewise("v_add_i32, v_add_nc_i32", [](i32 a, i32 b) { return a + b; });
    lanewise("v_sub_i32, v_sub_nc_i32", [](i32 a, i32 b) { return a - b; });
    lanewise("v_add_i32 clamp, v_add_nc_i32 clamp", [](i32 a, i32 b) { return saturated<i32>(i64(a) + b); });
    lanewise("v_sub_i32 clamp, v_sub_nc_i32 clamp", [](i32 a, i32 b) { return saturated<i32>(i64(a) - b); });
    lanewise("v_sad_u32", [](u32 a, u32 b, u32 c) { return distance(a, b) + c; });
    lanewise("v_add3_u32", [](u32 a, u32 b, u32 c) { return a + b + c; });
    lanewise("v_xad_u32", [](u32 a, u32 b, u32 c) { return (a ^ b) + c; });
    lanewise("v_lshl_add_u32", [](u32 a, u32 by, u32 c) { return (a << (by & 31)) + c; });
    lanewise("v_lshl_add_u64", [](u64 a, u32 by, u64 c) { return (a << (by & 7)) + c; });
    lanewise("v_add_lshl_u32", [](u32 a, u32 b, u32 by) { return (a + b) << (by & 31); });
    lanewise("v_mul_lo_u32", [](u32 a, u32 b) { return a * b; });
    lanewise("v_mul_hi_u32", [](u32 a, u32 b) { return u32(u64(a) * b >> 32); });
    lanewise("v_mul_hi_i32", [](i32 a, i32 b) { return i32(i64(a) * b >> 32); });
    lanewise("v_mul_u32_u24", [](u32 a, u32 b) { return low_24(a) * low_24(b); });
    lanewise("v_mul_i32_i24", [](i32 a, i32 b) { return low_24(a) * low_24(b); });
    lanewise("v_mul_hi_u32_u24", [](u32 a, u32 b) { return u32(u64(low_24(a)) * low_24(b) >> 32); });
    lanewise("v_mul_hi_i32_i24", [](i32 a, i32 b) { return i32(i64(low_24(a)) * low_24(b) >> 32); });
    lanewise("v_mad_u32_u24", [](u32 a, u32 b, u32 c) { return low_24(a) * low_24(b) + c; });
    lanewise("v_mad_i32_i24", [](i32 a, i32 b, i32 c) { return low_24(a) * low_24(b) + c; });
    lanewise("v_mad_u32_u16", [](u16 a, u16 b, u32 c) { return u32(a) * b + c; });
    lanewise("v_mad_i32_i16", [](i16 a, i16 b, i32 c) { return a * b + c; });
}

// Each sum of products of four bytes, or of two halves.
template <class T> u32 dot(u32 a, u32 b, u32 sum) {
    for (u32 shift = 0; shift < 32; shift += 8 * sizeof(T)) sum += u32(T(a >> shift)) * u32(T(b >> shift));
    return sum;
}

// Two numbers of 16 bits in each register. op_sel picks the half of each source for the lower result, and op_sel_hi
// that for the upper one.
template <class T, class Function> void packed(const string& name, Function) {
    define(name, [](Wave& wave, const Instruction& in) {
        for (u32 nth = 0; nth < 3; ++nth) {
            const Operand& source = in.operands[1 + nth];
            bool is_inline = source.kind == Operand::Constant && !source.is_literal;
            if (is_inline && !settings().is_rdna() && (in.op_sel | in.op_sel_hi) >> nth & 1 && source.value32 >> 16)
                throw Fault{"the upper half of a negative constant is used"};
        }
        Source<u32> a(wave, in.operands[1]), b(wave, in.operands[2]), c(wave, in.operands[3]);
        Lanes<u32> results;
        FOR_EACH_LANE(lane) {
            auto half = [&](u32 selects) {
                auto pick = [&](u32 word, u32 nth) { return T(word >> 16 * (selects >> nth & 1)); };
                return u32(u16(Function{}(pick(a[lane], 0), pick(b[lane], 1), pick(c[lane], 2))));
            };
            results[lane] = half(in.op_sel) | half(in.op_sel_hi) << 16;
        }
        write_result(wave, in, results);
    }, " op_sel op_sel_hi ");
}

// Defines `names` for one number of 16 bits, and `packed_name` for two.
template <class T, class Function> void on_halves(const string& names, const string& packed_name, Function) {
    lanewise(names, [](T a, T b) { return u16(Function{}(a, b)); });
    packed<T>(packed_name, [](T a, T b, T) { return Function{}(a, b); });
}

void define_halves() {
    on_halves<u16>("v_add_u16, v_add_nc_u16, v_add_i16, v_add_nc_i16", "v_pk_add_u16, v_pk_add_i16", std::plus());
    on_halves<u16>("v_sub_u16, v_sub_nc_u16, v_sub_i16, v_sub_nc_i16", "v_pk_sub_u16, v_pk_sub_i16", std::minus());
    on_halves<u16>("v_mul_lo_u16", "v_pk_mul_lo_u16", std::multiplies());
    on_halves<u16>("v_add_u16 clamp, v_add_nc_u16 clamp", "v_pk_add_u16 clamp",
                   [](i32 a, i32 b) { return saturated<u16>(a + b); });
    on_halves<u16>("v_sub_u16 clamp, v_sub_nc_u16 clamp", "v_pk_sub_u16 clamp",
                   [](i32 a, i32 b) { return saturated<u16>(a - b); });
    on_halves<i16>("v_add_i16 clamp, v_add_nc_i16 clamp", "v_pk_add_i16 clamp",
                   [](i32 a, i32 b) { return saturated<i16>(a + b); });
    on_halves<i16>("v_sub_i16 clamp, v_sub_nc_i16 clamp", "v_pk_sub_i16 clamp",
                   [](i32 a, i32 b) { return saturated<i16>(a - b); });
    on_halves<u16>("v_lshlrev_b16", "v_pk_lshlrev_b16", [](u16 by, u16 a) { return a << (by & 15); });
    on_halves<u16>("v_lshrrev_b16", "v_pk_lshrrev_b16", [](u16 by, u16 a) { return a >> (by & 15); });
    on_halves<i16>("v_ashrrev_i16", "v_pk_ashrrev_i16", [](i16 by, i16 a) { return a >> (by & 15); });
    packed<u16>("v_pk_min_u16", [](u16 a, u16 b, u16) { return min(a, b); });
    packed<u16>("v_pk_max_u16", [](u16 a, u16 b, u16) { return max(a, b); });
    packed<i16>("v_pk_min_i16", [](i16 a, i16 b, i16) { return min(a, b); });
    packed<i16>("v_pk_max_i16", [](i16 a, i16 b, i16) { return max(a, b); });
    packed<u16>("v_pk_mad_u16, v_pk_mad_i16", [](u16 a, u16 b, u16 c) { return a * b + c; });
    lanewise("v_subrev_u16", [](u16 a, u16 b) { return u16(b - a); });
    lanewise("v_mad_u16, v_mad_i16, v_mad_legacy_u16, v_mad_legacy_i16",
             [](u16 a, u16 b, u16 c) { return u16(a * b + c); });
    lanewise("v_cvt_u32_u16", [](u16 a) { return u32(a); });
    lanewise("v_cvt_i32_i16", [](i16 a) { return i32(a); });
    lanewise("v_cvt_pk_u16_u32", [](u32 a, u32 b) { return min(a, 0xffffu) | min(b, 0xffffu) << 16; });
    lanewise("v_cvt_pk_i16_i32", [](i32 a, i32 b) { return u16(saturated<i16>(a)) | saturated<i16>(b) << 16; });
    lanewise("v_dot4_u32_u8", [](u32 a, u32 b, u32 c) { return dot<u8>(a, b, c); });
    lanewise("v_dot4_i32_i8", [](u32 a, u32 b, u32 c) { return dot<i8>(a, b, c); });
    lanewise("v_dot2_u32_u16", [](u32 a, u32 b, u32 c) { return dot<u16>(a, b, c); });
    lanewise("v_dot2_i32_i16", [](u32 a, u32 b, u32 c) { return dot<i16>(a, b, c); });
}

template <class T> void define_extremes(const string& type) {
    lanewise("v_min_" + type, [](T a, T b) { return min(a, b); });
    lanewise("v_max_" + type, [](T a, T b) { return max(a, b); });
    lanewise("v_min3_" + type, [](T a, T b, T c) { return min(min(a, b), c); });
    lanewise("v_max3_" + type, [](T a, T b, T c) { return max(max(a, b), c); });
    lanewise("v_med3_" + type, [](T a, T b, T c) { return median(a, b, c); });
    lanewise("v_minmax_" + type, [](T a, T b, T c) { return max(min(a, b), c); });
    lanewise("v_maxmin_" + type, [](T a, T b, T c) { return min(max(a, b), c); });
}

// The operands are the result, the carry, two sources, and perhaps a carry in.
template <class Function> void with_carry(const string& names, Function) {
    define(names, [](Wave& wave, const Instruction& in) {
        Source<u32> a(wave, in.operands[2]), b(wave, in.operands[3]);
        Lanes<u32> results, carries = spread(read_mask(wave, in.operands[4]));
        FOR_EACH_LANE(lane) {
            u64 sum = Function{}(a[lane], b[lane], carries[lane] & 1);
            results[lane] = u32(sum);
            carries[lane] = sum >> 32 ? ~0u : 0;
        }
        write_result(wave, in, results);
        write_mask(wave, in.operands[1], gather(carries) & wave.exec());
    }, SDWA);
}

// The operands are the result, its 65th bit, two factors and a term.
template <class Factor, class Wide> void multiply_and_add(Wave& wave, const Instruction& in) {
    Lanes<u64> results;
    u64 carries = 0;
    with_sources<Factor, Factor, Wide>(wave, in, 2, [&](const auto& a, const auto& b, const auto& c) {
        FOR_EACH_LANE(lane) {
            __int128 sum = __int128(Wide(a[lane]) * b[lane]) + c[lane];
            results[lane] = u64(sum);
            carries |= u64(sum >> 64 & 1) << lane;
        }
    });
    write_result(wave, in, results);
    write_mask(wave, in.operands[1], carries & wave.exec());
}

void define_carries() {
    with_carry("v_add_co_u32, v_addc_co_u32, v_add_co_ci_u32", [](u64 a, u64 b, u64 c) { return a + b + c; });
    with_carry("v_sub_co_u32, v_subb_co_u32, v_sub_co_ci_u32", [](u64 a, u64 b, u64 c) { return a - b - c; });
    with_carry("v_subrev_co_u32, v_subbrev_co_u32, v_subrev_co_ci_u32", [](u64 a, u64 b, u64 c) { return b - a - c; });
    define("v_mad_u64_u32", multiply_and_add<u32, u64>);
    define("v_mad_i64_i32", multiply_and_add<i32, i64>);
}

// Each byte of `selectors` picks a byte of `bytes`, the sign of one of its 16-bit words, or a constant.
u32 permute_bytes(u64 bytes, u32 selectors) {
    u32 result = 0;
    for (u32 shift = 0; shift < 32; shift += 8) {
        u8 pick = selectors >> shift;
        u8 byte = pick < 8 ? bytes >> 8 * pick : pick < 12 ? -(bytes >> (16 * (pick - 8) + 15) & 1) : -(pick > 12);
        result |= u32(byte) << shift;
    }
    return result;
}

void define_bitwise() {
    lanewise("v_mov_b32, v_accvgpr_read_b32, v_accvgpr_write_b32, v_accvgpr_mov_b32", [](u32 a) { return a; });
    lanewise("v_mov_b64", [](u64 a) { return a; });
    lanewise("v_not_b32", [](u32 a) { return ~a; });
    lanewise("v_and_b32", [](u32 a, u32 b) { return a & b; });
    lanewise("v_or_b32", [](u32 a, u32 b) { return a | b; });
    lanewise("v_xor_b32", [](u32 a, u32 b) { return a ^ b; });
    lanewise("v_xnor_b32", [](u32 a, u32 b) { return ~(a ^ b); });
    lanewise("v_or3_b32", [](u32 a, u32 b, u32 c) { return a | b | c; });
    lanewise("v_xor3_b32", [](u32 a, u32 b, u32 c) { return a ^ b ^ c; });
    lanewise("v_and_or_b32", [](u32 a, u32 b, u32 c) { return (a & b) | c; });
    lanewise("v_lshl_or_b32", [](u32 a, u32 by, u32 c) { return a << (by & 31) | c; });
    lanewise("v_lshlrev_b32", [](u32 by, u32 a) { return a << (by & 31); });
    lanewise("v_lshrrev_b32", [](u32 by, u32 a) { return a >> (by & 31); });
    lanewise("v_ashrrev_i32", [](u32 by, i32 a) { return a >> (by & 31); });
    lanewise("v_lshlrev_b64", [](u32 by, u64 a) { return a << (by & 63); });
    lanewise("v_lshrrev_b64", [](u32 by, u64 a) { return a >> (by & 63); });
    lanewise("v_ashrrev_i64", [](u32 by, i64 a) { return a >> (by & 63); });
    lanewise("v_mov_b16", [](u16 a) { return a; });
    lanewise("v_and_b16", [](u16 a, u16 b) { return u16(a & b); });
    lanewise("v_or_b16", [](u16 a, u16 b) { return u16(a | b); });
    lanewise("v_xor_b16", [](u16 a, u16 b) { return u16(a ^ b); });
    lanewise("v_not_b16", [](u16 a) { return u16(~a); });
    lanewise("v_alignbyte_b32", [](u32 a, u32 b, u32 by) { return u32((u64(a) << 32 | b) >> 8 * (by & 3)); });
    lanewise("v_alignbit_b32", [](u32 a, u32 b, u32 by) { return u32((u64(a) << 32 | b) >> (by & 31)); });
    lanewise("v_perm_b32", [](u32 a, u32 b, u32 picks) { return permute_bytes(u64(a) << 32 | b, picks); });
    lanewise("v_bfe_u32", [](u32 a, u32 at, u32 width) { return extract_bits(a, at & 31, width & 31); });
    lanewise("v_bfe_i32", [](i32 a, u32 at, u32 width) { return extract_bits(a, at & 31, width & 31); });
    lanewise("v_bfi_b32", [](u32 mask, u32 a, u32 b) { return (mask & a) | (~mask & b); });
    lanewise("v_bfm_b32", [](u32 width, u32 at) { return ((1u << (width & 31)) - 1) << (at & 31); });
    lanewise("v_bfrev_b32", [](u32 a) { return reverse_bits(a); });
    lanewise("v_bcnt_u32_b32", [](u32 a, u32 b) { return std::popcount(a) + b; });
    lanewise("v_ffbh_u32, v_clz_i32_u32", [](u32 a) { return first_one_from_top(a); });
    lanewise("v_ffbl_b32, v_ctz_i32_b32", [](u32 a) { return first_one_from_bottom(a); });
    lanewise("v_ffbh_i32, v_cls_i32", [](i32 a) { return first_unlike_sign(a); });
}

template <class T> void define_comparisons(const string& type) {
    comparison<T>("eq_" + type, std::equal_to());
    comparison<T>("ne_" + type, std::not_equal_to());
    comparison<T>("lt_" + type, std::less());
    comparison<T>("le_" + type, std::less_equal());
    comparison<T>("gt_" + type, std::greater());
    comparison<T>("ge_" + type, std::greater_equal());
}

}  // namespace

void define_integer_instructions() {
    define_arithmetic();
    define_halves();
    define_extremes<u16>("u16");
    define_extremes<i16>("i16");
    define_extremes<u32>("u32");
    define_extremes<i32>("i32");
    define_carries();
    define_bitwise();
    define_comparisons<u16>("u16");
    define_comparisons<i16>("i16");
    define_comparisons<u32>("u32");
    define_comparisons<i32>("i32");
    define_comparisons<u64>("u64");
    define_comparisons<i64>("i64");
}
