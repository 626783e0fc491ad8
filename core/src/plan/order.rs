//! The order in which tracks cross the layers, and where a straight one does so.

use crate::data::{MAX_LAYERS, NONE};
use crate::detector::{Layer, is_disc};
use heapless::Vec;

/// Whether a track that moves away from the origin can cross layer `a` and then `b`.
fn may_precede(a: &Layer, b: &Layer) -> bool {
    let radii = |layer: &Layer| if is_disc(*layer) { layer.radial_spread } else { 0.0 };
    let lengths = |layer: &Layer| if is_disc(*layer) { 0.0 } else { layer.half_length };
    a.radius - radii(a) < b.radius + radii(b) && a.z.abs() < b.z.abs() + lengths(b) && a.z * b.z >= 0.0
}

/// Links the layers, by `outward` and `inward`, in an order in which every track from the middle of the detector
/// crosses those that it does.
pub fn link_layers(layers: &mut [Layer]) {
    let blocks = |a: usize, b: usize| usize::from(a != b && may_precede(&layers[a], &layers[b]));
    let all = 0..layers.len();
    let mut left: Vec<(usize, usize), MAX_LAYERS> =
        all.clone().map(|layer| (all.clone().map(|other| blocks(other, layer)).sum(), layer)).collect();
    let mut order: Vec<u32, MAX_LAYERS> = Vec::new();
    // Only where layers cut through each other is there none that no other comes before.
    while let Some(&(_, next)) = left.iter().min() {
        left.retain(|&(_, layer)| layer != next);
        left.iter_mut().for_each(|(before, layer)| *before -= blocks(next, *layer));
        order.extend([next as u32]);
    }
    for (place, &index) in order.iter().enumerate() {
        let layer = &mut layers[index as usize];
        layer.inward = place.checked_sub(1).map_or(NONE, |before| order[before]);
        layer.outward = order.get(place + 1).copied().unwrap_or(NONE);
    }
}

/// The numbers of linked layers in that order.
pub fn crossing_order(layers: &[Layer]) -> impl Iterator<Item = usize> + Clone {
    let first = layers.iter().position(|layer| layer.inward == NONE);
    core::iter::successors(first, |&index| {
        Some(layers[index].outward).filter(|&next| next != NONE).map(|next| next as usize)
    })
}

/// The radius at which a straight track from `z` on the beam line crosses a layer, if it does (cm).
pub fn straight_crossing(layer: &Layer, z: f32, tan_lambda: f32) -> Option<f32> {
    if is_disc(*layer) {
        let radius = (layer.z - z) / tan_lambda;
        return (layer.z * tan_lambda > 0.0 && (radius - layer.radius).abs() < layer.radial_spread)
            .then_some(radius);
    }
    ((z + tan_lambda * layer.radius).abs() < layer.half_length).then_some(layer.radius)
}

/// The tan λ of a typical track from the origin through all of some layers; 0 if they are all cylinders.
pub fn typical_slope<'a>(layers: impl Iterator<Item = &'a Layer>) -> f32 {
    let (mut least, mut most, mut side) = (0.0_f32, f32::INFINITY, 0.0_f32);
    for layer in layers {
        if is_disc(*layer) {
            least = least.max(layer.z.abs() / (layer.radius + layer.radial_spread));
            most = most.min(layer.z.abs() / (layer.radius - layer.radial_spread).max(0.05 * layer.radius));
            side = layer.z.signum();
        } else {
            most = most.min(layer.half_length / layer.radius);
        }
    }
    side * libm::sqrtf(least * most)
}
