//! Carrying a fitted state and its covariance along its helix, through a uniform field and no material.

use crate::geometry::helix::{Helix, curvature};
use crate::result::Parameters;
use std::array::from_fn;

/// The derivatives of the five new parameters by one of the old.
pub(super) type Slopes = [f64; 5];

impl Parameters {
    /// A state from its numbers, as the columns of a stored result give them.
    pub fn new(alpha: f32, x: f32, values: [f32; 5], covariance: [f32; 15]) -> Parameters {
        Parameters { alpha, x, values, covariance }
    }

    /// Its global x, y and z (cm).
    pub fn position(&self) -> [f32; 3] {
        self.helix(0.0).position.map(|length| length as f32)
    }

    /// The state where the track crosses the cylinder of this `radius` (cm) outward, in a field of `bz` (T).
    ///
    /// The cylinder may lie ahead or behind. The new frame's x axis points at the crossing, so x is the radius and y
    /// is 0. `None` if the track does not cross it.
    ///
    /// ```
    /// // 0.3 GeV/c in 0.5 T is a circle of 200 cm, which meets r = 40 cm at an angle whose sine is 0.1.
    /// let start = itstrack::Parameters::new(0.0, 0.0, [0.0, 0.0, 0.0, 0.0, -1.0 / 0.3], [0.0; 15]);
    /// let there = start.at_radius(40.0, 0.5).unwrap();
    /// assert!((there.values[2] - 0.1).abs() < 1e-4);
    /// assert!(start.at_radius(401.0, 0.5).is_none());
    /// ```
    pub fn at_radius(&self, radius: f64, bz: f64) -> Option<Parameters> {
        let start = self.helix(bz);
        let to_axis = start.path_to_nearest([0.0; 2]);
        let path = to_axis + start.advanced(to_axis).path_to_radius(radius)?;
        let end = start.advanced(path);
        self.moved(bz, path, end.position[1].atan2(end.position[0]), [radius, 0.0])
    }

    /// The state at the track's closest approach, across the beam, to the `point` x, y (cm), in a field of `bz` (T).
    ///
    /// That is within half a turn, ahead or behind. The new frame's x axis points along the momentum, so sin φ is 0.
    /// `None` if a number is not finite.
    pub fn nearest_to(&self, point: [f64; 2], bz: f64) -> Option<Parameters> {
        let start = self.helix(bz);
        let path = start.path_to_nearest(point);
        let end = start.advanced(path);
        let mut state = self.moved(bz, path, end.phi.sin().atan2(end.phi.cos()), end.local(end.phi))?;
        state.values[2] = 0.0;
        Some(state)
    }

    pub(super) fn helix(&self, bz: f64) -> Helix {
        self.helix_with(self.values.map(f64::from), bz)
    }

    /// The helix of other parameters on its plane.
    pub(super) fn helix_with(&self, [y, z, sin_phi, tan_lambda, q_over_pt]: [f64; 5], bz: f64) -> Helix {
        let (alpha, x) = (f64::from(self.alpha), f64::from(self.x));
        let (sin, cos) = alpha.sin_cos();
        Helix {
            position: [x * cos - y * sin, x * sin + y * cos, z],
            phi: alpha + sin_phi.asin(),
            tan_lambda,
            curvature: curvature(q_over_pt, bz),
        }
    }

    /// The state after a transverse `path`, which ends at `[x, y]` in the frame of azimuth `alpha`.
    fn moved(&self, bz: f64, path: f64, alpha: f64, [x, y]: [f64; 2]) -> Option<Parameters> {
        let end = self.helix(bz).advanced(path);
        let [y, z, sin_phi] = [y, end.position[2], (end.phi - alpha).sin()].map(|value| value as f32);
        let values = [y, z, sin_phi, self.values[3], self.values[4]];
        let covariance = transformed(&self.covariance, &self.slopes(bz, path, alpha));
        let is_finite = values.iter().chain(&covariance).all(|value| value.is_finite());
        is_finite.then_some(Parameters { alpha: alpha as f32, x: x as f32, values, covariance })
    }

    /// The Jacobian, by columns, from this state's plane to the one of azimuth `alpha` that `path` leads to.
    fn slopes(&self, bz: f64, path: f64, alpha: f64) -> [Slopes; 5] {
        let start = self.helix(bz);
        let half_turn = 0.5 * start.curvature * path;
        let (sin, cos) = (start.phi + 2.0 * half_turn - alpha).sin_cos();
        // A change shifts the end point, along and across an axis of some azimuth, and turns the direction.
        // The path then grows or shrinks until the end is on the plane again.
        let effect = |azimuth: f64, [along, across]: [f64; 2], turn: f64| {
            let (axis_sin, axis_cos) = (azimuth - alpha).sin_cos();
            let extra = (across * axis_sin - along * axis_cos) / cos;
            let y = along * axis_sin + across * axis_cos + extra * sin;
            [y, extra * start.tan_lambda, cos * (turn + extra * start.curvature), 0.0, 0.0]
        };
        let (sinc, sinc_slope) = if half_turn.abs() < 1e-4 {
            (1.0 - half_turn * half_turn / 6.0, -half_turn / 3.0)
        } else {
            let sinc = half_turn.sin() / half_turn;
            (sinc, (half_turn.cos() - sinc) / half_turn)
        };
        let (chord_azimuth, sag) = (start.phi + half_turn, 0.5 * path * path);
        let phi_per_sine = (1.0 - f64::from(self.values[2]).powi(2)).sqrt().recip();
        let mut by_q_over_pt =
            effect(chord_azimuth, [sag * sinc_slope, sag * sinc], path).map(|slope| curvature(slope, bz));
        by_q_over_pt[4] = 1.0;
        [
            effect(self.alpha.into(), [0.0, 1.0], 0.0),
            [0.0, 1.0, 0.0, 0.0, 0.0],
            effect(chord_azimuth, [0.0, path * sinc * phi_per_sine], phi_per_sine),
            [0.0, path, 0.0, 1.0, 0.0],
            by_q_over_pt,
        ]
    }
}

/// J C Jᵀ, for a lower triangle C and the columns of J.
pub(super) fn transformed(covariance: &[f32; 15], slopes: &[Slopes; 5]) -> [f32; 15] {
    let old = |a: usize, b: usize| f64::from(covariance[a.max(b) * (a.max(b) + 1) / 2 + a.min(b)]);
    let half: [Slopes; 5] = from_fn(|a| from_fn(|new| (0..5).map(|b| old(a, b) * slopes[b][new]).sum()));
    let mut triangle = [0.0; 15];
    let places = (0..5).flat_map(|row| (0..=row).map(move |column| (row, column)));
    for (element, (row, column)) in triangle.iter_mut().zip(places) {
        *element = (0..5).map(|a| slopes[a][row] * half[a][column]).sum::<f64>() as f32;
    }
    triangle
}
