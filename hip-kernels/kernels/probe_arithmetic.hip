// a, b, c  ->  sqrt(a), a / b, a * b + c, ...
//
// The host compares these with its own results before it trusts a device.

KERNEL(probe_arithmetic) {
    FOR_EACH_THREAD(i, COUNT(items)) {
        f32 a = operands[3 * i];
        f32 b = operands[3 * i + 1];
        f32 c = operands[3 * i + 2];
        GLOBAL u32* result = results + PROBE_RESULTS * i;
        result[0] = its_float_bits(its_sqrt(its_abs(a)));
        result[1] = its_float_bits(a / b);
        result[2] = its_float_bits(a * b + c);
        result[3] = its_float_bits(its_min(a, c));
        result[4] = its_float_bits(its_max(a, c));
        result[5] = (u32)its_to_i32(c);
        result[6] = (u32)its_to_i64(c);
        result[7] = (u32)((u64)its_to_i64(c) >> 32);
        result[8] = its_count_ones(its_float_bits(b));
        result[9] = its_leading_zeros(its_float_bits(b) & 0xffu);
        result[10] = its_float_bits((f32)its_to_i64(a));
    }
}
