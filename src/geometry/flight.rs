//! A particle's path through a field that varies, in double precision, by Runge and Kutta's method.
//!
//! A [`Helix`] here always holds the curvature that it would have in the field at the origin.

use super::field::FieldShape;
use super::helix::Helix;

/// No step is longer than this (cm), or turns by more than this (rad).
const MAX_STEP: f64 = 5.0;
const MAX_TURN: f64 = 0.1;

/// x, y, z, azimuth, tan λ and curvature.
type Point = [f64; 6];

/// How a point changes with the transverse path.
fn slopes(field: &FieldShape, [x, y, z, phi, tan_lambda, curvature]: Point) -> Point {
    let ((sin, cos), radius) = (phi.sin_cos(), x.hypot(y).max(1e-6));
    let [radial, axial] = field.at(radius, z);
    let turning = curvature * (axial - tan_lambda * radial * (x * cos + y * sin) / radius);
    let lifting = curvature * radial * (x * sin - y * cos) / radius;
    [
        cos,
        sin,
        tan_lambda,
        turning,
        lifting * (1.0 + tan_lambda * tan_lambda),
        lifting * tan_lambda * curvature,
    ]
}

impl Helix {
    /// The longest transverse path that one [`Helix::stepped`] takes precisely (cm).
    pub fn longest_step(&self) -> f64 {
        (MAX_STEP / self.tan_lambda.hypot(1.0)).min(MAX_TURN / self.curvature.abs())
    }

    /// The true helix that it follows where it is.
    pub fn local_in(self, field: &FieldShape) -> Helix {
        Helix { curvature: slopes(field, self.point())[3], ..self }
    }

    /// Where it is after a short transverse `path` (cm), forward or back.
    pub fn stepped(self, field: &FieldShape, path: f64) -> Helix {
        if field.is_uniform() {
            return self.advanced(path);
        }
        let start = self.point();
        let after =
            |slopes: Point, share: f64| std::array::from_fn(|part| start[part] + share * path * slopes[part]);
        let a = slopes(field, start);
        let b = slopes(field, after(a, 0.5));
        let c = slopes(field, after(b, 0.5));
        let d = slopes(field, after(c, 1.0));
        let [x, y, z, phi, tan_lambda, curvature] =
            after(std::array::from_fn(|part| a[part] + 2.0 * (b[part] + c[part]) + d[part]), 1.0 / 6.0);
        Helix { position: [x, y, z], phi, tan_lambda, curvature }
    }

    fn point(&self) -> Point {
        let [x, y, z] = self.position;
        [x, y, z, self.phi, self.tan_lambda, self.curvature]
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::geometry::field::Solenoid;

    #[test]
    fn a_particle_that_leaves_a_solenoid_keeps_its_momentum_and_its_canonical_angular_momentum() {
        let field = Solenoid { radius: 120.0, length: 500.0 }.map([100.0, -300.0, 300.0]).unwrap().shape();
        let start = Helix::new([0.0; 3], [0.4, 0.0, 2.0], 1.0, 2.0);
        let end = (0..100).fold(start, |helix, _| helix.stepped(&field, 0.55));
        let momentum = |helix: Helix| helix.tan_lambda.hypot(1.0) / helix.curvature;
        assert!((momentum(end) / momentum(start) - 1.0).abs() < 1e-7);
        // From the axis, the arm of the tangent is the curvature times the flux within the radius, over 2π r.
        let ([x, y, z], arm) = (end.position, -end.local(end.phi)[1]);
        let rings = (0..1000).map(|ring| (f64::from(ring) + 0.5) * x.hypot(y) / 1000.0);
        let flux: f64 = rings.map(|r| field.at(r, z)[1] * r * x.hypot(y) / 1000.0).sum();
        assert!(z > 270.0 && (arm / (end.curvature * flux) - 1.0).abs() < 0.003, "{arm} {flux}");
    }
}
