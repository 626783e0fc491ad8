//! Where a layer has no working sensor: a map with a bit for each bin in z and in global azimuth.

use crate::detector::Layer;
use crate::math::{clamp, to_i32};

/// The map has 2 to this power bins round a layer.
pub const DEAD_PHI_BITS: u32 = 9;
/// Its bins along a layer.
pub const DEAD_Z_BINS: u32 = 128;
/// The words of one bin in z.
pub const DEAD_ROW_WORDS: u32 = (1 << DEAD_PHI_BITS) / 32;
/// The words of one layer.
pub const DEAD_LAYER_WORDS: u32 = DEAD_Z_BINS * DEAD_ROW_WORDS;

/// The bin that holds `z`; the outermost ones take in all that lies beyond.
#[inline(always)]
pub fn dead_z_bin(layer: Layer, z: f32) -> u32 {
    let place = (z / layer.half_length + 1.0) * (0.5 * DEAD_Z_BINS as f32);
    to_i32(clamp(place, 0.0, (DEAD_Z_BINS - 1) as f32)) as u32
}

/// The bin that holds an integer azimuth.
#[inline(always)]
pub fn dead_phi_bin(azimuth: u32) -> u32 {
    azimuth >> (32 - DEAD_PHI_BITS)
}

/// Whether any of `count` bins in azimuth, from `first` on round the layer, is dead in one bin of z.
#[inline(always)]
pub fn any_is_dead(map: &[u32], layer: u32, z_bin: u32, first: u32, count: u32) -> bool {
    let row = layer * DEAD_LAYER_WORDS + z_bin * DEAD_ROW_WORDS;
    let end = first + count.min(1 << DEAD_PHI_BITS);
    let mut bin = first;
    let mut dead: u32 = 0;
    while bin < end {
        let width = (32 - bin % 32).min(end - bin);
        dead |= (map[(row + (bin / 32) % DEAD_ROW_WORDS) as usize] >> (bin % 32)) << (32 - width);
        bin += width;
    }
    dead != 0
}
