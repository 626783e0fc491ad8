//! A particle's path, in double precision.
//!
//! Simulation and evaluation share nothing with the reconstruction's own propagation, so that a
//! mistake there cannot hide by being made twice.

/// The curvature (1/cm) of a unit charge of 1 GeV/c in 1 T.
const CURVATURE_PER_TESLA: f64 = 0.002_997_924_58;

/// The change of azimuth per cm of transverse path. In a positive field, a positive charge turns clockwise as
/// seen from +z.
pub fn curvature(q_over_pt: f64, bz: f64) -> f64 {
    -q_over_pt * bz * CURVATURE_PER_TESLA
}

/// A point on a helix about z, and the direction there.
#[derive(Clone, Copy, Debug)]
pub struct Helix {
    pub position: [f64; 3],
    /// Azimuth of the direction.
    pub phi: f64,
    /// pz / pT.
    pub tan_lambda: f64,
    /// The change of `phi` per cm of transverse path.
    pub curvature: f64,
}

impl Helix {
    pub fn new(position: [f64; 3], [px, py, pz]: [f64; 3], charge: f64, bz: f64) -> Helix {
        let pt = px.hypot(py);
        Helix { position, phi: py.atan2(px), tan_lambda: pz / pt, curvature: curvature(charge, bz) / pt }
    }

    /// The same helix after a transverse `path` (cm).
    pub fn advanced(self, path: f64) -> Helix {
        let half_turn = 0.5 * self.curvature * path;
        let chord = if half_turn == 0.0 { path } else { path * half_turn.sin() / half_turn };
        let (sin, cos) = (self.phi + half_turn).sin_cos();
        let [x, y, z] = self.position;
        let position = [x + chord * cos, y + chord * sin, z + path * self.tan_lambda];
        Helix { position, phi: self.phi + 2.0 * half_turn, ..self }
    }

    /// The position along and across the axis of azimuth `alpha`.
    pub fn local(&self, alpha: f64) -> [f64; 2] {
        let ((sin, cos), [x, y, _]) = (alpha.sin_cos(), self.position);
        [x * cos + y * sin, y * cos - x * sin]
    }

    /// Where it crosses, heading along the normal, the plane at `distance` whose normal has azimuth `alpha`.
    pub fn at_plane(self, alpha: f64, distance: f64) -> Option<Helix> {
        let depth = distance - self.local(alpha)[0];
        let (sin, cos) = (self.phi - alpha).sin_cos();
        let sin_there = sin + self.curvature * depth;
        if cos <= 0.0 || sin_there.abs() >= 1.0 {
            return None;
        }
        let turn = sin_there.asin() - sin.asin();
        Some(self.advanced(if turn.abs() < 1e-7 { depth / cos } else { turn / self.curvature }))
    }

    /// Where it next crosses the cylinder of this `radius` outward; `None` if it is outside, or curls up inside.
    pub fn at_radius(self, radius: f64) -> Option<Helix> {
        self.path_to_radius(radius).map(|path| self.advanced(path))
    }

    /// The transverse path (cm) to [`Helix::at_radius`].
    pub fn path_to_radius(self, radius: f64) -> Option<f64> {
        let [along, across] = self.local(self.phi);
        let gap = radius * radius - along * along - across * across;
        // With t = 2 tan(turn / 2) / curvature, the crossing solves a t² + 2 along t = gap.
        let a = 1.0 + self.curvature * across - 0.25 * self.curvature * self.curvature * gap;
        let denominator = along + (along * along + a * gap).sqrt();
        if gap <= 0.0 || denominator.is_nan() || denominator <= 0.0 {
            return None;
        }
        let t = gap / denominator;
        let tangent = 0.5 * self.curvature * t;
        Some(if tangent == 0.0 { t } else { t * tangent.atan() / tangent })
    }

    /// The signed transverse path (cm) to where it is nearest to the point `[x, y]`, within half a turn.
    pub fn path_to_nearest(self, [x, y]: [f64; 2]) -> f64 {
        let offset = [x - self.position[0], y - self.position[1], 0.0];
        let [ahead, left] = Helix { position: offset, ..self }.local(self.phi);
        let turn = (self.curvature * ahead).atan2(1.0 - self.curvature * left);
        if self.curvature == 0.0 { ahead } else { turn / self.curvature }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_positive_particle_follows_the_textbook_circle() {
        // 0.3 GeV/c in 0.5 T: a circle of 200.14 cm about (0, -200.14).
        let there = Helix::new([0.0; 3], [0.3, 0.0, 0.6], 1.0, 0.5).at_radius(40.0).unwrap();
        let [x, y, z] = there.position;
        assert!((x.hypot(y) - 40.0).abs() < 1e-9);
        assert!((x.hypot(y + 200.1385) - 200.1385).abs() < 1e-4);
        assert!((z - 2.0 * 2.0 * 200.1385 * (20.0_f64 / 200.1385).asin()).abs() < 1e-4);
    }

    #[test]
    fn crossings_lie_on_their_surfaces_with_and_without_a_field() {
        for bz in [0.0, -2.0] {
            let start = Helix::new([1.0, -2.0, 3.0], [0.1, 0.2, 0.1], 1.0, bz);
            let [x, y, _] = start.at_radius(25.0).unwrap().position;
            assert!((x.hypot(y) - 25.0).abs() < 1e-9);
            assert!((start.at_plane(1.3, 20.0).unwrap().local(1.3)[0] - 20.0).abs() < 1e-9);
        }
    }

    #[test]
    fn a_slow_particle_curls_up_inside() {
        let slow = Helix::new([0.0; 3], [0.029, 0.0, 0.0], -1.0, 0.5);
        assert!(slow.at_radius(38.0).is_some() && slow.at_radius(39.0).is_none());
    }
}
