//! Sets of layers, in which bit `n` stands for layer `n`.

use crate::math::leading_zeros;

/// The outermost of some layers; 0 if there are none.
#[inline(always)]
pub fn outermost(layers: u32) -> u32 {
    31 - leading_zeros(layers | 1)
}

/// The innermost of them.
#[inline(always)]
pub fn innermost(layers: u32) -> u32 {
    outermost(layers & (!layers).wrapping_add(1))
}

/// Those of them that lie inside `layer`.
#[inline(always)]
pub fn inside(layers: u32, layer: u32) -> u32 {
    layers & ((1 << layer) - 1)
}

/// Those of them that lie outside `layer`.
#[inline(always)]
pub fn outside(layers: u32, layer: u32) -> u32 {
    layers & !((2 << layer) - 1)
}
