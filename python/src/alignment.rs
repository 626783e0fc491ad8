//! What `Tracker.align` is given, and what it finds.

use crate::errors::exception;
use crate::result::Report;
use crate::waiting::pool;
use arrow_array::RecordBatch;
use arrow_pyarrow::PyArrowType;
use itstrack::{AlignOptions, AlignedDetector, AlignmentRound};
use pyo3::prelude::*;
use std::path::PathBuf;

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Aligning {
    survey: Vec<(String, f64, f64)>,
    max_rounds: Option<usize>,
    scattering_constraint: bool,
    pub progress: Option<Py<PyAny>>,
}

impl Aligning {
    pub fn options(&self) -> PyResult<AlignOptions> {
        let mut options = AlignOptions::default();
        options.max_rounds = self.max_rounds.unwrap_or(options.max_rounds);
        options.scattering_constraint = self.scattering_constraint;
        for (level, inner, outer) in &self.survey {
            options.survey.set(level, *inner, *outer).map_err(exception)?;
        }
        Ok(options)
    }
}

/// The fields of an [`AlignmentRound`], in its order.
pub type Round = (usize, f64, u64, u64, f64, f64);

pub fn round(round: &AlignmentRound) -> Round {
    (round.number, round.widening, round.tracks, round.vertices, round.chi2_per_ndf, round.step)
}

#[pyclass(frozen, module = "itstrack._native")]
pub struct Aligned(pub AlignedDetector);

#[pymethods]
impl Aligned {
    fn table(&self) -> PyArrowType<RecordBatch> {
        PyArrowType(self.0.alignment().table())
    }

    fn rounds(&self) -> Vec<Round> {
        self.0.rounds().iter().map(round).collect()
    }

    /// For each layer: across the beam before and after, and then along it.
    fn residuals(&self) -> Vec<[f64; 4]> {
        self.0
            .residuals()
            .map(|layer| [layer.before[0], layer.after[0], layer.before[1], layer.after[1]])
            .collect()
    }

    fn weak_modes(&self) -> Vec<(&'static str, f64, f64, f64, f64, bool)> {
        let modes = self.0.weak_modes().iter();
        modes
            .map(|mode| {
                (mode.name, mode.size, mode.error, mode.survey_error, mode.survey_share, mode.is_decided())
            })
            .collect()
    }

    fn warnings(&self) -> Vec<String> {
        self.0.warnings().to_vec()
    }

    fn report(&self, py: Python<'_>) -> Report {
        Report(py.detach(|| self.0.report()))
    }

    fn write(&self, py: Python<'_>, path: PathBuf, overwrite: bool) -> PyResult<()> {
        py.detach(|| pool(1)?.install(|| self.0.write(path, overwrite)).map_err(exception))
    }
}
