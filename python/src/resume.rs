//! What a run over many inputs needs to know of their results.

use crate::errors::exception;
use crate::options::{Reading, Settings, choice};
use itstrack::{Progress, StoredRun};
use pyo3::prelude::*;
use std::path::PathBuf;

#[pyfunction]
pub fn result_folders(inputs: Vec<PathBuf>, output: PathBuf) -> PyResult<Vec<PathBuf>> {
    itstrack::result_folders(&inputs, &output).map_err(exception)
}

/// The `run.json` in `folder`, which must be of a version that this one reads.
#[pyfunction]
pub fn stored_run(folder: PathBuf) -> PyResult<String> {
    StoredRun::read(folder).map(|run| run.to_json()).map_err(exception)
}

/// What `reco --resume` would find in `folder`, and with it `run.json` if that is `done`, or else the reason.
#[pyfunction]
pub fn progress(
    py: Python<'_>,
    input: PathBuf,
    folder: PathBuf,
    settings: &Settings,
    reading: &Reading,
    format: &str,
    artefacts: bool,
) -> PyResult<(&'static str, String)> {
    let format = choice("format", format)?;
    let look = || Progress::of(input, folder, &settings.0, &reading.0, format, artefacts).map_err(exception);
    Ok(match py.detach(|| crate::waiting::pool(1)?.install(look))? {
        Progress::Done(run) => ("done", run.to_json()),
        Progress::Damaged(reason) => ("damaged", reason),
        Progress::Different(reason) => ("different", reason),
        _ => ("to do", String::new()),
    })
}
