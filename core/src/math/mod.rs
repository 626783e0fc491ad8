//! Arithmetic that gives the same bits on every back end: + − × ÷ and a few primitives.

mod layer_sets;
mod primitives;
pub use layer_sets::*;
pub use primitives::*;

use core::f32::consts::{FRAC_PI_2, FRAC_PI_4, LN_2, PI, SQRT_2};

/// x².
#[inline(always)]
pub fn square(x: f32) -> f32 {
    x * x
}

/// `x`, brought into `low..=high`; `low` if it is NaN.
#[inline(always)]
pub fn clamp(x: f32, low: f32, high: f32) -> f32 {
    min(max(x, low), high)
}

/// `x`, with no sign if it is zero. Some compilers make `0 - x` into `-x`, so whatever reaches a result or a
/// sort key passes through here. It works on the bits, which they may not simplify.
#[inline(always)]
pub fn unsigned_zero(x: f32) -> f32 {
    let bits = float_bits(x);
    float_from_bits(if bits == 0x8000_0000 { 0 } else { bits })
}

/// The length of (x, y).
#[inline(always)]
pub fn hypot(x: f32, y: f32) -> f32 {
    sqrt(x * x + y * y)
}

/// The azimuth of (x, y), -π to π; 0 at the origin.
#[inline(always)]
pub fn atan2(y: f32, x: f32) -> f32 {
    let small = min(abs(x), abs(y));
    let large = max(max(abs(x), abs(y)), 1e-20);
    // Measured from the nearer of 0 and π/4, the tangent stays under tan(π/8), where the series is short.
    let near_diagonal = small > (SQRT_2 - 1.0) * large;
    let rise = if near_diagonal { small - large } else { small };
    let run = if near_diagonal { small + large } else { large };
    let t = rise / run;
    let u = t * t;
    let tail = 1.0 / 9.0 - u * (1.0 / 11.0 - u * (1.0 / 13.0 - u * (1.0 / 15.0)));
    let series = t - t * u * (1.0 / 3.0 - u * (1.0 / 5.0 - u * (1.0 / 7.0 - u * tail)));
    let octant = if near_diagonal { FRAC_PI_4 + series } else { series };
    let quadrant = if abs(y) > abs(x) { FRAC_PI_2 - octant } else { octant };
    let half_turn = if x < 0.0 { PI - quadrant } else { quadrant };
    if y < 0.0 { -half_turn } else { half_turn }
}

/// asin(x) / x: how much longer than its chord an arc is, where `x` is the sine of half its angle.
///
/// A Padé approximant: good to 10⁻⁶ up to x = 0.5, and to 10⁻⁴ up to 0.7.
#[inline(always)]
pub fn asin_over_x(x: f32) -> f32 {
    let u = min(x * x, 1.0);
    (1.0 - u * (0.778_233_2 - u * 0.074_864_47)) / (1.0 - u * (0.944_899_8 - u * 0.157_347_78))
}

/// The natural logarithm of `x`, which is first brought into 10⁻³⁰ to 10³⁰.
#[inline(always)]
pub fn ln(x: f32) -> f32 {
    let bits = float_bits(clamp(x, 1e-30, 1e30));
    let fraction = float_from_bits((bits & 0x007f_ffff) | 0x3f80_0000);
    let halved = fraction > SQRT_2;
    let mantissa = if halved { 0.5 * fraction } else { fraction };
    let exponent = (bits >> 23) as i32 - 127 + halved as i32;
    let s = (mantissa - 1.0) / (mantissa + 1.0);
    let u = s * s;
    exponent as f32 * LN_2 + 2.0 * s * (1.0 + u * (1.0 / 3.0 + u * (1.0 / 5.0 + u * (1.0 / 7.0))))
}

/// The inverse hyperbolic sine.
#[inline(always)]
pub fn asinh(x: f32) -> f32 {
    let magnitude = ln(abs(x) + sqrt(1.0 + x * x));
    if x < 0.0 { -magnitude } else { magnitude }
}

/// A unit vector in the transverse plane.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
pub struct Direction {
    /// Its x component.
    pub cos: f32,
    /// Its y component.
    pub sin: f32,
}

/// The unit vector at an azimuth of a few turns at most.
#[inline(always)]
pub fn direction_of(angle: f32) -> Direction {
    let quarters = to_i32(clamp(angle / FRAC_PI_2, -1000.0, 1000.0) + 1024.5) - 1024;
    let x = clamp(angle - quarters as f32 * FRAC_PI_2, -1.0, 1.0);
    let u = x * x;
    let sin = x - x * u * (1.0 / 6.0 - u * (1.0 / 120.0 - u * (1.0 / 5040.0 - u * (1.0 / 362_880.0))));
    let cos = 1.0 - u * (0.5 - u * (1.0 / 24.0 - u * (1.0 / 720.0 - u * (1.0 / 40320.0))));
    let turned = if quarters & 1 == 0 { Direction { cos, sin } } else { Direction { cos: -sin, sin: cos } };
    if quarters & 2 == 0 { turned } else { Direction { cos: -turned.cos, sin: -turned.sin } }
}

/// `direction`, turned anticlockwise by the angle with this cosine and sine.
#[inline(always)]
pub fn rotate(direction: Direction, cos: f32, sin: f32) -> Direction {
    Direction {
        cos: direction.cos * cos - direction.sin * sin,
        sin: direction.sin * cos + direction.cos * sin,
    }
}
