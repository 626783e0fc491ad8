//! The operations on which the languages disagree. The portability header has its own version of each.

/// The correctly rounded square root.
#[inline(always)]
pub fn sqrt(x: f32) -> f32 {
    #[cfg(feature = "std")]
    return x.sqrt();
    #[cfg(not(feature = "std"))]
    return libm::sqrtf(x);
}

/// The lesser value; `b` if either is NaN.
#[inline(always)]
pub fn min(a: f32, b: f32) -> f32 {
    if a < b { a } else { b }
}

/// The greater value; `b` if either is NaN.
#[inline(always)]
pub fn max(a: f32, b: f32) -> f32 {
    if a > b { a } else { b }
}

/// `x` with its sign bit cleared.
#[inline(always)]
pub fn abs(x: f32) -> f32 {
    x.abs()
}

/// Rounds towards zero and saturates; NaN gives 0.
#[inline(always)]
pub fn to_i32(x: f32) -> i32 {
    // This is `x as i32`, for which the compiler has no vector instructions on x86.
    let bits = x.to_bits();
    let exponent = (bits >> 23) & 0xff;
    let shift = 158u32.wrapping_sub(exponent);
    let magnitude = if shift < 32 { ((bits << 8) | 1 << 31) >> (shift & 31) } else { 0 };
    let sign = bits as i32 >> 31;
    let beyond = if x.is_nan() { 0 } else { i32::MAX ^ sign };
    if exponent < 158 { (magnitude as i32 ^ sign).wrapping_sub(sign) } else { beyond }
}

/// Rounds towards zero and saturates; NaN gives 0.
#[inline(always)]
pub fn to_i64(x: f32) -> i64 {
    x as i64
}

/// The IEEE 754 encoding of `x`.
#[inline(always)]
pub fn float_bits(x: f32) -> u32 {
    x.to_bits()
}

/// The float that `bits` encodes.
#[inline(always)]
pub fn float_from_bits(bits: u32) -> f32 {
    f32::from_bits(bits)
}

/// The number of set bits.
#[inline(always)]
pub fn count_ones(bits: u32) -> u32 {
    bits.count_ones()
}

/// The number of clear bits above the highest set one; 32 for 0.
#[inline(always)]
pub fn leading_zeros(bits: u32) -> u32 {
    bits.leading_zeros()
}

/// `value`, though AMD's compiler cannot tell unless it is a constant. What follows from it is then loaded or computed
/// anew, and takes no registers until here.
#[inline(always)]
pub fn afresh(value: u32) -> u32 {
    value
}

/// `x`, which AMD's compiler must have computed by here, and takes for a new number from here on.
#[inline(always)]
pub fn computed(x: f32) -> f32 {
    x
}
