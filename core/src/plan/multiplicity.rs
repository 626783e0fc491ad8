//! O2's quick estimate of the particles in a readout frame, which decides whether that is tracked.

use crate::data::MAX_LAYERS;

/// The chips of ITS2's outer four layers. Each layer counts in inverse proportion to them, as its noise grows so.
const CHIPS: [f64; 4] = [2688.0, 3360.0, 8232.0, 9408.0];
/// The noise clusters of a chip in one readout frame: 10⁻⁹ of its pixels.
const NOISE_PER_CHIP: f64 = 1e-9 * 512.0 * 1024.0;

/// Limits on that estimate.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct MultiplicityCut {
    /// The clusters that a particle leaves on each of the outer four layers, innermost first.
    pub acceptance: [f64; 4],
    /// The least that is tracked.
    pub least: f64,
    /// The most.
    pub most: f64,
}

impl MultiplicityCut {
    /// Whether a readout frame whose clusters are on `layers`, of a detector's `layer_count`, is within the limits.
    pub fn admits(&self, layers: &[u8], layer_count: usize) -> bool {
        let mut counts = [0_u32; MAX_LAYERS];
        layers.iter().for_each(|&layer| counts[usize::from(layer)] += 1);
        let (mut signal, mut weight) = (0.0, 0.0);
        for ((&count, acceptance), chips) in counts[layer_count - 4..].iter().zip(self.acceptance).zip(CHIPS)
        {
            // An empty layer may be dead, and has no say.
            if count > 0 {
                signal += acceptance * (f64::from(count) / chips - NOISE_PER_CHIP);
                weight += acceptance * acceptance / chips;
            }
        }
        // With no layer to go by, O2's estimate is -1, which no limit admits.
        weight > 0.0 && (self.least..=self.most).contains(&(signal / weight).max(0.0))
    }
}
