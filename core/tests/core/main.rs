//! `core` against formulas in double precision, and against slow and obvious versions of itself.

mod arithmetic;
mod geometry;
mod grid;
mod kalman;
mod roads;
mod vertexing;
mod wedge;

use fastrand::Rng;
use itstrack_core::config::Setup;
use itstrack_core::data::NONE;
use itstrack_core::detector::{CYLINDER, Layer};

const LAYER: Layer = Layer {
    kind: CYLINDER,
    radius: 20.0,
    z: 0.0,
    radial_spread: 0.3,
    half_length: 40.0,
    thickness: 0.01,
    variance_rphi: 1e-6,
    variance_z: 4e-6,
    systematic_rphi: 0.0,
    systematic_z: 0.0,
    efficiency: 0.97,
    outward: NONE,
    inward: NONE,
};

fn setup() -> Setup {
    Setup {
        layer_count: 1,
        bz: 0.5,
        beam_width: 0.003,
        luminous_half_length: 20.0,
        ..bytemuck::Zeroable::zeroed()
    }
}

fn between(rng: &mut Rng, low: f64, high: f64) -> f64 {
    low + (high - low) * rng.f64()
}

/// Evenly in its logarithm.
fn spread(rng: &mut Rng, low: f64, high: f64) -> f64 {
    between(rng, low.ln(), high.ln()).exp()
}

fn gauss(rng: &mut Rng) -> f64 {
    (-2.0 * (1.0 - rng.f64()).ln()).sqrt() * (std::f64::consts::TAU * rng.f64()).cos()
}

#[track_caller]
fn assert_near(actual: f32, expected: f64, tolerance: f64) {
    assert!(
        (f64::from(actual) - expected).abs() <= tolerance,
        "{actual} is not within {tolerance} of {expected}"
    );
}

/// A helix in double precision, by the textbook's formulas.
#[derive(Clone, Copy, Debug)]
struct Helix {
    position: [f64; 3],
    phi: f64,
    tan_lambda: f64,
    curvature: f64,
}

impl Helix {
    fn random(rng: &mut Rng) -> Self {
        let sign = if rng.bool() { 1.0 } else { -1.0 };
        Self {
            position: [between(rng, -1.0, 1.0), between(rng, -1.0, 1.0), between(rng, -10.0, 10.0)],
            phi: between(rng, -3.2, 3.2),
            tan_lambda: between(rng, -1.5, 1.5),
            curvature: sign * 10f64.powf(between(rng, -4.5, -1.9)),
        }
    }

    fn after(self, arc: f64) -> Self {
        let ([x, y, z], phi) = (self.position, self.phi + self.curvature * arc);
        let position = [
            x + (phi.sin() - self.phi.sin()) / self.curvature,
            y - (phi.cos() - self.phi.cos()) / self.curvature,
            z + self.tan_lambda * arc,
        ];
        Self { position, phi, ..self }
    }

    fn path(self) -> itstrack_core::propagation::Path {
        let [x, y, z] = self.position.map(|value| value as f32);
        let direction =
            itstrack_core::math::Direction { cos: self.phi.cos() as f32, sin: self.phi.sin() as f32 };
        itstrack_core::propagation::Path {
            x,
            y,
            z,
            direction,
            tan_lambda: self.tan_lambda as f32,
            curvature: self.curvature as f32,
        }
    }

    fn cluster(self) -> itstrack_core::data::Cluster {
        let [x, y, z] = self.position.map(|value| value as f32);
        itstrack_core::data::Cluster { x, y, z, tag: 0 }
    }
}
