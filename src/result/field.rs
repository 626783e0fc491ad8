//! Carrying a fitted state and its covariance through a field that may vary, and no material.

use super::propagate::{Slopes, transformed};
use crate::base::error::Result;
use crate::geometry::detector::Detector;
use crate::geometry::field::FieldShape;
use crate::geometry::field_file;
use crate::geometry::helix::{Helix, curvature};
use crate::result::{Parameters, Reconstruction};
use std::array::from_fn;
use std::path::Path;

/// A track that needs more steps than this does not get there.
const MOST_STEPS: usize = 2000;
/// It has got there once the path that is left is shorter than this (cm).
const ARRIVAL: f64 = 1e-6;
/// The changes of the five parameters from which their effects are taken.
const NUDGES: Slopes = [0.02, 0.02, 5e-4, 1e-3, 2e-3];

/// A magnetic field, in which tracks can be carried to other places. One that varies ends where its map does.
#[derive(Clone, Debug)]
pub struct Field {
    bz: f64,
    shape: FieldShape,
}

impl Reconstruction {
    /// The field that its tracks were fitted in.
    pub fn field(&self) -> Field {
        Field::of(&self.info.detector).with_bz(self.settings.bz.unwrap_or_default())
    }
}

impl Field {
    /// A uniform field of `bz` (T) along z.
    pub fn uniform(bz: f64) -> Field {
        Field { bz, shape: FieldShape::default() }
    }

    /// A detector's own field, at its nominal strength.
    pub fn of(detector: &Detector) -> Field {
        Field { bz: detector.description().nominal_bz, shape: detector.field().clone() }
    }

    /// The whole of a map, such as [`Detector::with_field`] takes.
    pub fn read(path: impl AsRef<Path>) -> Result<Field> {
        let map = field_file::read(path.as_ref(), None)?;
        Ok(Field { bz: map.central_bz(), shape: map.shape() })
    }

    /// The same field, scaled to `bz` (T) at the origin.
    pub fn with_bz(self, bz: f64) -> Field {
        Field { bz, shape: if bz == 0.0 { FieldShape::default() } else { self.shape } }
    }

    /// Its z component at the origin (T).
    pub fn bz(&self) -> f64 {
        self.bz
    }

    /// As [`Parameters::at_radius`], in this field.
    pub fn at_radius(&self, state: &Parameters, radius: f64) -> Option<Parameters> {
        if self.shape.is_uniform() {
            return state.at_radius(radius, self.bz);
        }
        let left = |local: Helix| {
            let to_axis = local.path_to_nearest([0.0; 2]);
            match local.advanced(to_axis).path_to_radius(radius) {
                Some(path) => Some(to_axis + path),
                // It may yet get there, where the field is weaker.
                None => (local.local(local.phi)[0] > 0.0)
                    .then(|| radius - local.position[0].hypot(local.position[1])),
            }
        };
        let mut moved = self.carried(state, left, |end| end.position[1].atan2(end.position[0]))?;
        (moved.x, moved.values[0]) = (radius as f32, 0.0);
        Some(moved)
    }

    /// As [`Parameters::nearest_to`], in this field.
    pub fn nearest_to(&self, state: &Parameters, point: [f64; 2]) -> Option<Parameters> {
        if self.shape.is_uniform() {
            return state.nearest_to(point, self.bz);
        }
        self.carried(state, |local| Some(local.path_to_nearest(point)), heading)
    }

    /// The state where the track crosses the plane of this `z` (cm), ahead or behind; `None` if it does not.
    /// The new frame's x axis points along the momentum, and the covariance holds at that x.
    ///
    /// ```
    /// let start = itstrack::Parameters::new(0.0, 0.0, [0.0, 0.0, 0.0, 4.0, 0.0], [0.0; 15]);
    /// let there = itstrack::Field::uniform(2.0).at_z(&start, 100.0).unwrap();
    /// assert_eq!(there.position(), [25.0, 0.0, 100.0]);
    /// ```
    pub fn at_z(&self, state: &Parameters, z: f64) -> Option<Parameters> {
        self.carried(state, |local| Some((z - local.position[2]) / local.tan_lambda), heading)
    }

    /// The state once no path is `left` on its local helix, in the frame whose azimuth `alpha` gives.
    fn carried(
        &self,
        state: &Parameters,
        left: impl Fn(Helix) -> Option<f64>,
        alpha: impl Fn(Helix) -> f64,
    ) -> Option<Parameters> {
        let (mut end, mut steps) = (state.helix(self.bz), Vec::new());
        loop {
            let path = left(end.local_in(&self.shape)).filter(|path| path.is_finite())?;
            if steps.len() == MOST_STEPS || !self.shape.covers(end.position) {
                return None;
            }
            if path.abs() < ARRIVAL {
                break;
            }
            let longest = if self.shape.is_uniform() { f64::MAX } else { end.longest_step() };
            steps.push(path.abs().min(longest).copysign(path));
            end = end.stepped(&self.shape, steps[steps.len() - 1]);
        }
        let alpha = alpha(end);
        let x = end.local(alpha)[0];
        let values_from = |values: Slopes| -> Slopes {
            let start = state.helix_with(values, self.bz);
            let near = steps.iter().fold(start, |helix, &path| helix.stepped(&self.shape, path));
            let end = near.stepped(&self.shape, (x - near.local(alpha)[0]) / (near.phi - alpha).cos());
            let q_over_pt = if self.bz == 0.0 { values[4] } else { end.curvature / curvature(1.0, self.bz) };
            [end.local(alpha)[1], end.position[2], (end.phi - alpha).sin(), end.tan_lambda, q_over_pt]
        };
        let old = state.values.map(f64::from);
        let slopes = from_fn(|changed| {
            let nudged = |sign: f64| {
                values_from(from_fn(|at| old[at] + if at == changed { sign * NUDGES[at] } else { 0.0 }))
            };
            let (more, less) = (nudged(1.0), nudged(-1.0));
            from_fn(|at| (more[at] - less[at]) / (2.0 * NUDGES[changed]))
        });
        let (values, covariance) =
            (values_from(old).map(|value| value as f32), transformed(&state.covariance, &slopes));
        let is_finite = values.iter().chain(&covariance).all(|value| value.is_finite());
        is_finite.then_some(Parameters { alpha: alpha as f32, x: x as f32, values, covariance })
    }
}

fn heading(helix: Helix) -> f64 {
    helix.phi.sin().atan2(helix.phi.cos())
}
