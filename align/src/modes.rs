//! The movements of a whole barrel that turn tracks into other tracks, or nearly so.

use crate::algebra::{Six, add_scaled, derivative_along, dot, whiten};
use crate::bodies::{Bodies, Body};
use crate::solver::{Solution, dot_all};
use std::array::from_fn;
use std::io;

/// Enough for an error, whose square converges as χ² does.
const TOLERANCE: f64 = 1e-2;

/// A shape that the survey limits to less than this is one that the bodies cannot take (cm).
const LEAST_ERROR: f64 = 1e-7;

type Shape = fn([f64; 3], f64) -> [f64; 3];

/// Each one's name, and how it moves the point (x, y, z) at radius r.
const SHAPES: [(&str, Shape); 14] = [
    ("shift in x", |_, _| [1.0, 0.0, 0.0]),
    ("shift in y", |_, _| [0.0, 1.0, 0.0]),
    ("shift in z", |_, _| [0.0, 0.0, 1.0]),
    ("rotation about x", |[_, y, z], _| [0.0, -z, y]),
    ("rotation about y", |[x, _, z], _| [z, 0.0, -x]),
    ("rotation about z", |[x, y, _], _| [-y, x, 0.0]),
    ("curl", |[x, y, _], r| [-y * r, x * r, 0.0]),
    ("twist", |[x, y, z], _| [-y * z, x * z, 0.0]),
    ("sagitta in x", |_, r| [r * r, 0.0, 0.0]),
    ("sagitta in y", |_, r| [0.0, r * r, 0.0]),
    ("telescope", |_, r| [0.0, 0.0, r]),
    ("ellipse", |[x, y, _], _| [x, -y, 0.0]),
    ("radial expansion", |[x, y, _], _| [x, y, 0.0]),
    ("stretch in z", |[_, _, z], _| [0.0, 0.0, z]),
];

/// How much of one such movement an alignment has. Each size is the root mean square over the sensors (cm).
pub struct WeakMode {
    /// Such as `curl` or `twist`.
    pub name: &'static str,
    /// What was fitted.
    pub size: f64,
    /// The error of that, from the tracks and the survey.
    pub error: f64,
    /// The error that the survey alone would leave.
    pub survey_error: f64,
    /// The share of what is known of it that comes from the survey: 1 if the error would grow as the survey's do.
    pub survey_share: f64,
}

/// Points that stand for a sensor. One would not do for a whole layer.
fn points_of(sensor: &Body) -> [[f64; 3]; 8] {
    let ([x, y, z], [dx, dy, dz]) = (sensor.extent.centre(), sensor.extent.reach());
    let around = [[x + dx, y], [x, y + dy], [x - dx, y], [x, y - dy]];
    from_fn(|nth| [around[nth / 2][0], around[nth / 2][1], z + (nth as f64 % 2.0 - 0.5) * dz])
}

/// For each shape, the derivatives of its size by the bodies' movements.
fn derivatives_of_shapes(bodies: &Bodies) -> Vec<Vec<Six>> {
    // Each row has a shape's products with all shapes, and then with each sensor's six movements.
    let (shapes, sensors) = (SHAPES.len(), bodies.sensors());
    let (width, share) = (shapes + 6 * sensors.len(), 1.0 / (8 * sensors.len()) as f64);
    let mut matrix = vec![0.0; shapes * width];
    for (nth, sensor) in sensors.iter().enumerate() {
        for point in points_of(sensor) {
            let shifts = SHAPES.map(|(_, shape)| shape(point, dot(&point[..2], &point[..2]).sqrt()));
            for (row, &shift) in matrix.chunks_exact_mut(width).zip(&shifts) {
                add_scaled(row, share, &shifts.map(|other| dot(&shift, &other)));
                add_scaled(&mut row[shapes + 6 * nth..], share, &derivative_along(shift, point));
            }
        }
    }
    // Each shape loses what it shares with those before it, as the curl does with the rotation.
    if whiten(&mut matrix, width).is_none() {
        return Vec::new();
    }
    let of_shape = |row: &[f64]| {
        let mut derivatives = row[shapes..].as_chunks().0.to_vec();
        derivatives.resize(bodies.all().len(), Six::default());
        derivatives
    };
    matrix.chunks_exact(width).map(of_shape).collect()
}

/// The variance that the survey alone leaves to a quantity with these derivatives.
fn survey_variance(bodies: &Bodies, mut derivatives: Vec<Six>) -> f64 {
    let of_body = |(nth, body): (usize, &Body)| {
        // A body takes its parts along.
        let own = derivatives[nth];
        body.parent.iter().for_each(|&parent| add_scaled(&mut derivatives[parent], 1.0, &own));
        body.variance_of(&own)
    };
    bodies.all().iter().enumerate().map(of_body).sum()
}

impl Solution<'_> {
    /// How much of each shape it has, and how well that is known with all bodies free.
    pub fn weak_modes(&self) -> io::Result<Vec<WeakMode>> {
        let (matrix, mut modes) = (&self.matrix, Vec::new());
        for (derivatives, (name, _)) in derivatives_of_shapes(matrix.bodies).into_iter().zip(SHAPES) {
            let survey_error = survey_variance(matrix.bodies, derivatives.clone()).sqrt();
            if survey_error > LEAST_ERROR {
                let solved = matrix.solve(&derivatives, TOLERANCE)?;
                let variance = dot_all(&derivatives, &solved);
                modes.push(WeakMode {
                    name,
                    size: dot_all(&derivatives, &self.movements),
                    error: variance.sqrt(),
                    survey_error,
                    survey_share: dot_all(&matrix.with_survey(Vec::new(), &solved), &solved) / variance,
                });
            }
        }
        Ok(modes)
    }
}
