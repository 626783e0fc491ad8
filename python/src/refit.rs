//! Fitting a stored result again.

use crate::errors::exception;
use crate::options::{Reading, choice};
use crate::result::Outcome;
use crate::tracker::Source;
use crate::waiting::{interruptibly, pool};
use itstrack::{Reconstruction, Species};
use pyo3::prelude::*;
use std::path::PathBuf;

/// The mass and the size of the charge of the particle of this name.
#[pyfunction]
pub fn species(name: &str) -> PyResult<(f64, u32)> {
    choice("particle", name).map(|species: Species| (species.mass(), species.charge()))
}

#[pyfunction]
pub fn refit_stored(
    clusters: &Bound<'_, PyAny>,
    folder: PathBuf,
    reading: &Reading,
    mass: f64,
    charge: u32,
) -> PyResult<Outcome> {
    let (source, reading) = (Source::of(clusters)?, reading.0.clone());
    let refit = move || {
        let clusters = source.read(&reading, None)?;
        let result = Reconstruction::refit_stored(folder, &clusters, mass, charge)?;
        Ok(Outcome::new(Some(clusters.into()), result, None))
    };
    interruptibly(clusters.py(), move |_| pool(0)?.install(refit).map_err(exception))
}
