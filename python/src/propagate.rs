//! Propagation of many states at once.
//!
//! A state is 22 floats: alpha, x, the five parameters and their covariance. Each comes back followed by its global
//! position, or as NaNs if the track does not get there.

use itstrack::Parameters;
use pyo3::buffer::PyBuffer;
use pyo3::prelude::*;
use std::array::from_fn;

const STATE: usize = 22;
const MOVED: usize = STATE + 3;

#[pyfunction]
pub fn at_radius(py: Python<'_>, states: PyBuffer<f32>, radii: PyBuffer<f64>, bz: f64) -> PyResult<Vec<u8>> {
    let (states, radii) = (states.to_vec(py)?, radii.to_vec(py)?);
    Ok(py.detach(|| move_each(&states, &radii, |state, &radius| state.at_radius(radius, bz))))
}

#[pyfunction]
pub fn nearest_to(
    py: Python<'_>,
    states: PyBuffer<f32>,
    points: PyBuffer<f64>,
    bz: f64,
) -> PyResult<Vec<u8>> {
    let (states, points) = (states.to_vec(py)?, points.to_vec(py)?);
    Ok(py.detach(|| move_each(&states, points.as_chunks().0, |state, &point| state.nearest_to(point, bz))))
}

fn move_each<T>(
    states: &[f32],
    targets: &[T],
    step: impl Fn(Parameters, &T) -> Option<Parameters>,
) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(size_of::<[f32; MOVED]>() * targets.len());
    for (row, target) in states.as_chunks::<STATE>().0.iter().zip(targets) {
        let state = Parameters::new(row[0], row[1], from_fn(|at| row[2 + at]), from_fn(|at| row[7 + at]));
        let mut push = |part: &[f32]| bytes.extend_from_slice(bytemuck::cast_slice(part));
        match step(state, target) {
            Some(moved) => {
                push(&[moved.alpha, moved.x]);
                push(&moved.values);
                push(&moved.covariance);
                push(&moved.position());
            }
            None => push(&[f32::NAN; MOVED]),
        }
    }
    bytes
}
