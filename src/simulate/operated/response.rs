//! The pixels that a crossing fires, and when. The figures are those of an ALPIDE chip.

use super::Effect;
use super::faults::any_pixel;
use super::layout::{Crossing, Layout};
use crate::simulate::{Random, Simulation, gaussian, poisson};
use std::ops::RangeInclusive;

/// The depth from which charge is collected, and the width of its spread, in pixel pitches.
const DEPTH: f64 = 0.9;
const DIFFUSION: f64 = 0.42;
/// A steeper track fires no longer a cluster.
const MAX_SLOPE: f64 = 10.0;
/// The median charge at normal incidence, in thresholds, and the width of its logarithm.
const CHARGE: f64 = 17.0;
const STRAGGLING: f64 = 0.3;
/// The relative width of the thresholds.
const THRESHOLD_SPREAD: f64 = 0.2;

/// A pixel at its threshold comes on this late, and goes off this much sooner than `PULSE_NS` after that. Both
/// shrink as one over the charge.
const TIME_WALK_NS: f64 = 2000.0;
const PULSE_LOSS_NS: f64 = 4000.0;
const PULSE_NS: f64 = 8000.0;
/// The relative width of the delay and of the pulse's length.
const JITTER: f64 = 0.12;
/// The start of a readout frame, in which nothing is seen.
const BLIND_NS: f64 = 100.0;

#[derive(Clone, Copy, Debug)]
pub struct Pixel {
    pub rof: u32,
    /// Its chip's place in the layout, its row and its column.
    pub address: [u16; 3],
    /// The one that gave it most charge, or -1.
    pub particle: i32,
    /// In thresholds.
    charge: f32,
}

pub struct Readout<'a> {
    simulation: &'a Simulation,
    layout: &'a Layout,
    random: Random,
    pixels: Vec<Pixel>,
}

impl<'a> Readout<'a> {
    pub fn new(simulation: &'a Simulation, layout: &'a Layout, random: Random) -> Readout<'a> {
        Readout { simulation, layout, random, pixels: Vec::new() }
    }

    /// `time_ns` counts from the start of readout frame 0, and lies in `rof`.
    pub fn add_crossing(&mut self, crossing: &Crossing, particle: i32, rof: u32, time_ns: f64) {
        let slopes = crossing.slopes.map(|slope| slope.abs().min(MAX_SLOPE));
        let path = (1.0 + slopes[0] * slopes[0] + slopes[1] * slopes[1]).sqrt();
        let total = CHARGE * path * gaussian(STRAGGLING, &mut self.random).exp();
        let counts = [self.layout.matrix.rows, self.layout.matrix.columns];
        let [rows, cols] = [0, 1].map(|axis| shares(crossing.position[axis], slopes[axis], counts[axis]));
        for &(row, of_row) in &rows {
            for &(col, of_col) in &cols {
                let charge = total * of_row * of_col;
                if charge < 1.0 - 3.0 * THRESHOLD_SPREAD {
                    continue;
                }
                let over = charge / (1.0 + gaussian(THRESHOLD_SPREAD, &mut self.random)).max(0.1);
                if over >= 1.0 {
                    let (address, charge) = ([crossing.chip as u16, row, col], charge as f32);
                    let pulse = self.pulse(over, time_ns);
                    let rofs = if self.simulation.has(Effect::Time) { pulse } else { rof..=rof };
                    self.pixels.extend(rofs.map(|rof| Pixel { rof, address, particle, charge }));
                }
            }
        }
    }

    /// The readout frames in which a pixel is on whose charge is `over` times its threshold.
    fn pulse(&mut self, over: f64, time_ns: f64) -> RangeInclusive<u32> {
        let mut varied = |time: f64| time * (1.0 + gaussian(JITTER, &mut self.random)).max(0.0);
        let on = time_ns + varied(TIME_WALK_NS / over);
        let off = on + varied(PULSE_NS - PULSE_LOSS_NS / over);
        let length = self.simulation.rof_length_ns();
        (on / length) as u32..=(((off - BLIND_NS) / length) as u32).min(self.simulation.rof_count() - 1)
    }

    pub fn add_noise(&mut self, rof: u32, hot: &[[u16; 3]]) {
        let count = poisson(self.simulation.noise, &mut self.random);
        let noise = (0..count).map(|_| any_pixel(self.layout, &mut self.random));
        for address in noise.chain(hot.iter().copied()) {
            self.pixels.push(Pixel { rof, address, particle: -1, charge: 0.0 });
        }
    }

    /// The pixels of the chips that are alive, each once in a readout frame, by that and by address.
    pub fn finish(mut self, is_alive: impl Fn(u16) -> bool) -> Vec<Pixel> {
        self.pixels.retain(|pixel| is_alive(pixel.address[0]));
        self.pixels.sort_by_cached_key(|&Pixel { rof, address: [chip, row, col], charge, .. }| {
            let place =
                u128::from(rof) << 48 | u128::from(chip) << 32 | u128::from(row) << 16 | u128::from(col);
            // The bits of positive floats are in their order.
            place << 32 | u128::from(!charge.to_bits())
        });
        self.pixels.dedup_by_key(|pixel| (pixel.rof, pixel.address));
        self.pixels
    }
}

/// The share of the charge that falls on each of the `count` rows, or columns, near `position`.
fn shares(position: f64, slope: f64, count: u16) -> Vec<(u16, f64)> {
    let width = (DIFFUSION * DIFFUSION + (DEPTH * slope).powi(2) / 12.0).sqrt();
    // The logistic curve that is nearest to the normal distribution's.
    let below = |edge: f64| 1.0 / (1.0 + (1.702 * (position - edge) / width).exp());
    let [first, last] = [-3.0, 3.0].map(|widths| ((position + widths * width).round() as u16).min(count - 1));
    (first..=last).map(|line| (line, below(f64::from(line) + 0.5) - below(f64::from(line) - 0.5))).collect()
}
