//! Propagation of many states at once.
//!
//! A state is 22 floats: alpha, x, the five parameters and their covariance. Each comes back followed by its global
//! position, or as NaNs if the track does not get there.

use crate::errors::exception;
use itstrack::{Detector, Parameters};
use pyo3::buffer::PyBuffer;
use pyo3::prelude::*;
use std::array::from_fn;
use std::path::PathBuf;

const STATE: usize = 22;
const MOVED: usize = STATE + 3;

#[pyclass(frozen, module = "itstrack._native")]
pub struct Field(itstrack::Field);

#[pymethods]
impl Field {
    /// The field of a map, or else of a detector, or else a uniform one; scaled to `bz` if that is given.
    #[new]
    fn new(bz: Option<f64>, map: Option<PathBuf>, detector: Option<PathBuf>) -> PyResult<Field> {
        let field = match (map, detector) {
            (Some(map), _) => itstrack::Field::read(map).map_err(exception)?,
            (None, Some(detector)) => itstrack::Field::of(&Detector::load(detector).map_err(exception)?),
            (None, None) => itstrack::Field::uniform(0.0),
        };
        Ok(Field(bz.into_iter().fold(field, itstrack::Field::with_bz)))
    }

    /// That of the detector with this text, scaled to `bz`.
    #[staticmethod]
    fn of_text(detector: &str, bz: f64) -> PyResult<Field> {
        Ok(Field(itstrack::Field::of(&Detector::from_toml(detector).map_err(exception)?).with_bz(bz)))
    }

    #[getter]
    fn bz(&self) -> f64 {
        self.0.bz()
    }
}

#[pyfunction]
pub fn at_z(
    py: Python<'_>,
    states: PyBuffer<f32>,
    planes: PyBuffer<f64>,
    field: &Field,
) -> PyResult<Vec<u8>> {
    let (states, planes) = (states.to_vec(py)?, planes.to_vec(py)?);
    Ok(py.detach(|| move_each(&states, &planes, |state, &z| field.0.at_z(&state, z))))
}

#[pyfunction]
pub fn at_radius(
    py: Python<'_>,
    states: PyBuffer<f32>,
    radii: PyBuffer<f64>,
    field: &Field,
) -> PyResult<Vec<u8>> {
    let (states, radii) = (states.to_vec(py)?, radii.to_vec(py)?);
    Ok(py.detach(|| move_each(&states, &radii, |state, &radius| field.0.at_radius(&state, radius))))
}

#[pyfunction]
pub fn nearest_to(
    py: Python<'_>,
    states: PyBuffer<f32>,
    points: PyBuffer<f64>,
    field: &Field,
) -> PyResult<Vec<u8>> {
    let (states, points) = (states.to_vec(py)?, points.to_vec(py)?);
    Ok(py.detach(|| {
        move_each(&states, points.as_chunks().0, |state, &point| field.0.nearest_to(&state, point))
    }))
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
