//! Numbers, written so that every compiler reads the same value and type.

use crate::types::Scalar;
use core::f32::consts;

/// Hexadecimal, since OpenCL does not promise to round decimal digits correctly.
pub(crate) fn float(value: f32) -> String {
    let bits = value.to_bits();
    if !value.is_finite() {
        return format!("its_float_from_bits({bits:#x}u)");
    }
    let (exponent, fraction) = ((bits >> 23 & 0xff) as i32, (bits & 0x7f_ffff) << 1);
    let magnitude = match (exponent, fraction) {
        (0, 0) => "0.0f".to_owned(),
        (0, _) => format!("0x0.{fraction:06x}p-126f"),
        _ => format!("0x1.{fraction:06x}p{:+}f", exponent - 127),
    };
    if value.is_sign_negative() { format!("(-{magnitude})") } else { magnitude }
}

pub(crate) fn integer(value: i128, scalar: Scalar) -> String {
    // C has no negative literals, and the least value has no positive counterpart.
    let signed = |suffix: &str| match value {
        0.. => format!("{value}{suffix}"),
        _ if value == -(1 << (scalar.bits() - 1)) => format!("({}{suffix} - 1)", value + 1),
        _ => format!("({value}{suffix})"),
    };
    // `long long` has 128 bits in OpenCL, so 64-bit literals are `long` and then cast.
    match scalar {
        Scalar::I32 => signed(""),
        Scalar::I64 => format!("((i64){})", signed("l")),
        Scalar::U64 | Scalar::Usize => format!("((u64){value}ul)"),
        _ => format!("{value}u"),
    }
}

/// A constant of `core::f32::consts`.
pub(crate) fn mathematical(name: &str) -> Option<f32> {
    macro_rules! by_name {
        ($($constant:ident)*) => {
            match name { $(stringify!($constant) => Some(consts::$constant),)* _ => None }
        };
    }
    by_name!(
        E FRAC_1_PI FRAC_1_SQRT_2 FRAC_2_PI FRAC_2_SQRT_PI FRAC_PI_2 FRAC_PI_3 FRAC_PI_4 FRAC_PI_6 FRAC_PI_8
        LN_10 LN_2 LOG10_2 LOG10_E LOG2_10 LOG2_E PI SQRT_2 TAU
    )
}

/// A constant such as `u32::MAX` or `f32::EPSILON`.
pub(crate) fn limit(scalar: Scalar, name: &str) -> Option<String> {
    if scalar == Scalar::F32 {
        return Some(float(match name {
            "MAX" => f32::MAX,
            "MIN" => f32::MIN,
            "MIN_POSITIVE" => f32::MIN_POSITIVE,
            "EPSILON" => f32::EPSILON,
            "INFINITY" => f32::INFINITY,
            "NEG_INFINITY" => f32::NEG_INFINITY,
            _ => return None,
        }));
    }
    let span = 1i128 << (scalar.bits() - u32::from(scalar.is_signed()));
    match name {
        "MAX" => Some(integer(span - 1, scalar)),
        "MIN" => Some(integer(if scalar.is_signed() { -span } else { 0 }, scalar)),
        _ => None,
    }
}
