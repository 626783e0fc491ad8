// Vector instructions on 32-bit floats, in IEEE mode with denormals. The loader refuses kernels in any other.

#include "lanewise.h"

#include <cfloat>
#include <cmath>

using std::string;

namespace {

constexpr u32 SIGN = 1u << 31, QUIET = 1u << 22;

u32 exponent(f32 x) { return bit_cast<u32>(x) >> 23 & 255; }
f32 quieted(f32 x) { return bit_cast<f32>(bit_cast<u32>(x) | QUIET); }
bool is_signalling(f32 x) { return x != x && !(bit_cast<u32>(x) & QUIET); }
f32 flushed(f32 x) { return exponent(x) == 0 ? bit_cast<f32>(bit_cast<u32>(x) & SIGN) : x; }

// A quiet NaN loses to a number, a signalling one wins, and -0 is less than 0.
template <bool is_max> f32 extreme(f32 a, f32 b) {
    if (is_signalling(a)) return quieted(a);
    if (is_signalling(b)) return quieted(b);
    if (a != a || b != b) return a != a ? b : a;
    bool a_is_less = a < b || (a == b && std::signbit(a));
    return a_is_less == is_max ? b : a;
}

constexpr auto minimum = extreme<false>, maximum = extreme<true>;

f32 median(f32 a, f32 b, f32 c) {
    if (a != a || b != b || c != c) return minimum(minimum(a, b), c);
    f32 most = maximum(maximum(a, b), c);
    return most == a ? maximum(b, c) : most == b ? maximum(a, c) : maximum(a, b);
}

// The bit that v_cmp_class tests: NaNs, and then from -infinity up to infinity.
u32 class_of(f32 x) {
    if (x != x) return is_signalling(x) ? 0 : 1;
    u32 size = x == 0 ? 0 : exponent(x) == 0 ? 1 : exponent(x) < 255 ? 2 : 3;
    return std::signbit(x) ? 5 - size : 6 + size;
}

i32 to_i32(f32 x) { return x >= 0x1p31f ? INT32_MAX : x > -0x1p31f ? i32(x) : x < 0 ? INT32_MIN : 0; }

// To between 0 and 1. A NaN gives 0.
f32 clamped(f32 x) { return x > 1 ? 1 : x > 0 ? x : 0; }

// Its third source is its result.
template <class Function> void accumulating(const string& names, Function) {
    define(names, [](Wave& wave, const Instruction& in) {
        Source<f32> sum(wave, in.operands[0]), a(wave, in.operands[1]), b(wave, in.operands[2]);
        Lanes<u32> results;
        FOR_EACH_LANE(lane) results[lane] = bits_of(Function{}(a[lane], b[lane], sum[lane]));
        write_result(wave, in, results);
    });
}

void define_arithmetic() {
    auto fused = [](f32 a, f32 b, f32 c) { return std::fma(a, b, c); };
    auto unfused = [](f32 a, f32 b, f32 c) { return flushed(flushed(flushed(a) * flushed(b)) + flushed(c)); };
    lanewise("v_add_f32", [](f32 a, f32 b) { return a + b; });
    lanewise("v_sub_f32", [](f32 a, f32 b) { return a - b; });
    lanewise("v_subrev_f32", [](f32 a, f32 b) { return b - a; });
    lanewise("v_mul_f32", [](f32 a, f32 b) { return a * b; });
    lanewise("v_fma_f32, v_fmaak_f32, v_fmamk_f32", fused);
    lanewise("v_mad_f32, v_madak_f32, v_madmk_f32", unfused);
    accumulating("v_fmac_f32", fused);
    accumulating("v_mac_f32", unfused);
    lanewise("v_min_f32", [](f32 a, f32 b) { return minimum(a, b); });
    lanewise("v_max_f32", [](f32 a, f32 b) { return maximum(a, b); });
    lanewise("v_min3_f32", [](f32 a, f32 b, f32 c) { return minimum(minimum(a, b), c); });
    lanewise("v_max3_f32", [](f32 a, f32 b, f32 c) { return maximum(maximum(a, b), c); });
    lanewise("v_minmax_f32", [](f32 a, f32 b, f32 c) { return maximum(minimum(a, b), c); });
    lanewise("v_maxmin_f32", [](f32 a, f32 b, f32 c) { return minimum(maximum(a, b), c); });
    lanewise("v_med3_f32", [](f32 a, f32 b, f32 c) { return median(a, b, c); });
    lanewise("v_ldexp_f32", [](f32 a, i32 power) { return std::ldexp(a, power); });
    lanewise("v_trunc_f32", [](f32 a) { return std::trunc(a); });
    lanewise("v_floor_f32", [](f32 a) { return std::floor(a); });
    lanewise("v_ceil_f32", [](f32 a) { return std::ceil(a); });
    lanewise("v_rndne_f32", [](f32 a) { return std::nearbyint(a); });
    lanewise("v_cvt_f32_i32", [](i32 a) { return f32(a); });
    lanewise("v_cvt_f32_u32", [](u32 a) { return f32(a); });
    lanewise("v_cvt_f32_ubyte0", [](u32 a) { return f32(u8(a)); });
    lanewise("v_cvt_f32_ubyte1", [](u32 a) { return f32(u8(a >> 8)); });
    lanewise("v_cvt_f32_ubyte2", [](u32 a) { return f32(u8(a >> 16)); });
    lanewise("v_cvt_f32_ubyte3", [](u32 a) { return f32(u8(a >> 24)); });
    lanewise("v_cvt_u32_f32", [](f32 a) { return a >= 0x1p32f ? ~0u : a > 0 ? u32(a) : 0; });
    lanewise("v_cvt_i32_f32", [](f32 a) { return to_i32(a); });
    lanewise("v_cvt_flr_i32_f32, v_cvt_floor_i32_f32", [](f32 a) { return to_i32(std::floor(a)); });
    lanewise("v_add_f32 clamp", [](f32 a, f32 b) { return clamped(a + b); });
    lanewise("v_sub_f32 clamp", [](f32 a, f32 b) { return clamped(a - b); });
    lanewise("v_mul_f32 clamp", [](f32 a, f32 b) { return clamped(a * b); });
    lanewise("v_max_f32 clamp", [](f32 a, f32 b) { return clamped(maximum(a, b)); });
    lanewise("v_fma_f32 clamp", [](f32 a, f32 b, f32 c) { return clamped(std::fma(a, b, c)); });
}

template <class Test> void comparison_and_opposite(const string& name, const string& opposite, Test test) {
    comparison<f32>(name + "_f32", test);
    comparison<f32>(opposite + "_f32", [](f32 a, f32 b) { return !Test{}(a, b); });
}

void define_comparisons() {
    comparison_and_opposite("eq", "neq", std::equal_to());
    comparison_and_opposite("lt", "nlt", std::less());
    comparison_and_opposite("le", "nle", std::less_equal());
    comparison_and_opposite("gt", "ngt", std::greater());
    comparison_and_opposite("ge", "nge", std::greater_equal());
    comparison_and_opposite("lg", "nlg", [](f32 a, f32 b) { return a < b || a > b; });
    comparison_and_opposite("o", "u", [](f32 a, f32 b) { return a == a && b == b; });
    comparison<f32, u32>("class_f32", [](f32 a, u32 classes) { return classes >> class_of(a) & 1; });
}

// AMD promises one unit in the last place, and flushes denormals. --approximate chooses between the two floats
// around the true value. Its `random` depends on the argument and the seed alone, as a card's choice would.
//
// The compiler's division needs more of v_rcp in one case: 1 / 0x1.fffffep-1 comes out wrong if the reciprocal of a
// mantissa of all ones is rounded down. A card that divides correctly cannot do that, so only `harsh` does.
template <bool is_reciprocal, class Function> void approximate(const string& names, Function) {
    define(names, [](Wave& wave, const Instruction& in) {
        Source<f32> arguments(wave, in.operands[1]);
        Rounding rounding = settings().rounding;
        u32 salt = u32(settings().seed) * 0x85ebca6b;
        Lanes<u32> results;
        FOR_EACH_LANE(lane) {
            f64 exact = Function{}(flushed(arguments[lane]));
            f32 nearest = f32(exact);
            u32 argument = bit_cast<u32>(arguments[lane]);
            bool coin = (argument ^ salt) * 0x9e3779b1 >> 31;
            bool up = (rounding == Rounding::Up) | ((rounding == Rounding::Random) & coin);
            bool is_spared = is_reciprocal & (rounding != Rounding::Harsh) & (~argument << 9 == 0);
            bool down = (rounding != Rounding::Nearest) & !up & !is_spared;
            u32 step = (up & (std::abs(nearest) < std::abs(exact))) - (down & (std::abs(nearest) > std::abs(exact)));
            results[lane] = bits_of(flushed(bit_cast<f32>(bit_cast<u32>(nearest) + step)));
        }
        write_result(wave, in, results);
    }, SDWA);
}

// A quotient is v_div_scale on each operand, v_rcp, Newton's steps, v_div_fmas and v_div_fixup.

// Scales `value`, which is one of the other two, so that no step leaves the normal range.
// Sets `is_rescaled` if that changes the quotient.
f32 scale_for_division(f32 value, f32 denominator, f32 numerator, bool& is_rescaled) {
    if (numerator == 0 || denominator == 0) return NAN;
    auto scale_only = [&](f32 chosen, f32 factor) {
        is_rescaled = true;
        return value == chosen ? value * factor : value;
    };
    if (i32(exponent(numerator) - exponent(denominator)) >= 96) return scale_only(denominator, 0x1p64f);
    if (exponent(denominator) == 0) return value * 0x1p64f;
    bool reciprocal_is_tiny = std::abs(denominator) > 0x1p126f;
    bool quotient_is_tiny = std::abs(f64(numerator)) < std::abs(f64(denominator)) * FLT_MIN;
    if (reciprocal_is_tiny && quotient_is_tiny) return scale_only(denominator, 0x1p-64f);
    if (reciprocal_is_tiny) return value * 0x1p-64f;
    if (quotient_is_tiny) return scale_only(numerator, 0x1p64f);
    return exponent(numerator) <= 23 ? value * 0x1p64f : value;
}

// The lanes in which either is so large, small or odd that a division needs care.
u64 unusual_lanes(const Source<f32>& a, const Source<f32>& b) {
    Lanes<u32> truths;
    FOR_EACH_LANE(lane) truths[lane] = std::max(exponent(a[lane]) - 87, exponent(b[lane]) - 87) > 80 ? ~0u : 0;
    return gather(truths);
}

void div_scale(Wave& wave, const Instruction& in) {
    Source<f32> value(wave, in.operands[2]), denominator(wave, in.operands[3]), numerator(wave, in.operands[4]);
    Lanes<u32> results;
    FOR_EACH_LANE(lane) results[lane] = bits_of(value[lane]);
    u64 rescaled = 0;
    FOR_EACH_LANE_IN(lane, unusual_lanes(denominator, numerator)) {
        bool is_rescaled = false;
        results[lane] = bits_of(scale_for_division(value[lane], denominator[lane], numerator[lane], is_rescaled));
        rescaled |= u64(is_rescaled) << lane;
    }
    write_result(wave, in, results);
    write_mask(wave, in.operands[1], rescaled);
}

// (a * b + c) * scale, rounded once. An inexact sum is made odd, so that the last rounding is the right one.
f32 scaled_fma(f32 a, f32 b, f32 c, f64 scale) {
    f64 product = f64(a) * b, sum = product + c, part = sum - product;
    f64 error = (product - (sum - part)) + (c - part);
    if (std::isfinite(sum) && error != 0 && !(bit_cast<u64>(sum) & 1)) sum = std::nextafter(sum, error * INFINITY);
    return f32(sum * scale);
}

void div_fmas(Wave& wave, const Instruction& in) {
    Source<f32> a(wave, in.operands[1]), b(wave, in.operands[2]), c(wave, in.operands[3]);
    Lanes<u32> results;
    FOR_EACH_LANE(lane) results[lane] = bits_of(std::fma(a[lane], b[lane], c[lane]));
    FOR_EACH_LANE_IN(lane, wave.mask_at(VCC) & wave.exec())
        results[lane] = bits_of(scaled_fma(a[lane], b[lane], c[lane], exponent(c[lane]) >= 127 ? 0x1p64 : 0x1p-64));
    write_result(wave, in, results);
}

f32 fix_quotient(f32 quotient, f32 denominator, f32 numerator) {
    if (numerator != numerator) return quieted(numerator);
    if (denominator != denominator) return quieted(denominator);
    if ((numerator == 0 && denominator == 0) || (std::isinf(numerator) && std::isinf(denominator))) return -NAN;
    f32 sign = std::signbit(numerator) != std::signbit(denominator) ? -1 : 1;
    if (denominator == 0 || std::isinf(numerator)) return sign * INFINITY;
    if (numerator == 0 || std::isinf(denominator)) return sign * 0;
    if (i32(exponent(numerator) - exponent(denominator)) < -150) return sign * 0;
    return sign * (exponent(quotient) == 255 ? INFINITY : std::abs(quotient));
}

template <bool clamps>
void div_fixup(Wave& wave, const Instruction& in) {
    Source<f32> quotient(wave, in.operands[1]), denominator(wave, in.operands[2]), numerator(wave, in.operands[3]);
    Lanes<u32> results;
    FOR_EACH_LANE(lane) {
        u32 sign = (bits_of(denominator[lane]) ^ bits_of(numerator[lane])) & SIGN;
        results[lane] = (bits_of(quotient[lane]) & ~SIGN) | sign;
    }
    FOR_EACH_LANE_IN(lane, unusual_lanes(denominator, numerator))
        results[lane] = bits_of(fix_quotient(quotient[lane], denominator[lane], numerator[lane]));
    if constexpr (clamps) FOR_EACH_LANE(lane) results[lane] = bits_of(clamped(bit_cast<f32>(results[lane])));
    write_result(wave, in, results);
}

// The half of the `nth` source that `selects` picks, negated if `negates` says so.
Source<f32> half_of(const Wave& wave, const Instruction& in, u32 nth, u32 selects, u32 negates) {
    Operand operand = in.operands[1 + nth];
    if (selects >> nth & 1) {
        if (operand.kind == Operand::Constant && operand.value32) throw Fault{"the upper half of a constant is used"};
        operand.index += 1;
    }
    operand.negated = negates >> nth & 1;
    return Source<f32>(wave, operand);
}

void write_halves(Wave& wave, const Instruction& in, const Lanes<u32>& low, const Lanes<u32>& high) {
    write_lanes(wave, in.operands[0].index, low);
    write_lanes(wave, in.operands[0].index + 1, high);
}

// Two floats in each pair of registers.
template <class Function> void packed(const string& name, Function) {
    define(name, [](Wave& wave, const Instruction& in) {
        auto half = [&](u32 selects, u32 negates) {
            Source<f32> a = half_of(wave, in, 0, selects, negates), b = half_of(wave, in, 1, selects, negates);
            Source<f32> c = half_of(wave, in, 2, selects, negates);
            Lanes<u32> results;
            FOR_EACH_LANE(lane) results[lane] = bits_of(Function{}(a[lane], b[lane], c[lane]));
            return results;
        };
        write_halves(wave, in, half(in.op_sel, in.neg_lo), half(in.op_sel_hi, in.neg_hi));
    }, " op_sel op_sel_hi neg_lo neg_hi ");
}

// Unlike the others, it takes one half from each source, and op_sel picks both.
void packed_move(Wave& wave, const Instruction& in) {
    Source<f32> a = half_of(wave, in, 0, in.op_sel, 0), b = half_of(wave, in, 1, in.op_sel, 0);
    Lanes<u32> low, high;
    FOR_EACH_LANE(lane) low[lane] = bits_of(a[lane]), high[lane] = bits_of(b[lane]);
    write_halves(wave, in, low, high);
}

}  // namespace

void define_float_instructions() {
    define_arithmetic();
    define_comparisons();
    approximate<true>("v_rcp_f32, v_rcp_iflag_f32", [](f64 x) { return 1 / x; });
    approximate<false>("v_sqrt_f32", [](f64 x) { return std::sqrt(x); });
    approximate<false>("v_rsq_f32", [](f64 x) { return 1 / std::sqrt(x); });
    define("v_div_scale_f32", div_scale);
    define("v_div_fmas_f32", div_fmas);
    define("v_div_fixup_f32", div_fixup<false>);
    define("v_div_fixup_f32 clamp", div_fixup<true>);
    packed("v_pk_add_f32", [](f32 a, f32 b, f32) { return a + b; });
    packed("v_pk_mul_f32", [](f32 a, f32 b, f32) { return a * b; });
    packed("v_pk_fma_f32", [](f32 a, f32 b, f32 c) { return std::fma(a, b, c); });
    define("v_pk_mov_b32", packed_move, " op_sel op_sel_hi ");
}
