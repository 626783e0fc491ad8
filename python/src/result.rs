//! A reconstruction, with the clusters that its report needs.

use crate::errors::exception;
use crate::options::choice;
use crate::waiting::{interruptibly, pool};
use arrow_array::RecordBatch;
use arrow_pyarrow::PyArrowType;
use itstrack::{Clusters, Reconstruction, WriteOptions};
use pyo3::prelude::*;
use std::path::PathBuf;
use std::sync::Arc;

#[pyclass(frozen, module = "itstrack._native")]
pub struct Outcome {
    clusters: Arc<Clusters>,
    result: Arc<Reconstruction>,
    tracks: RecordBatch,
    vertices: RecordBatch,
    #[pyo3(get)]
    warnings: Vec<String>,
}

impl Outcome {
    /// With an input to take `labels` from, its tables say which particles and collisions they are of.
    pub fn new(clusters: Clusters, mut result: Reconstruction, labels: Option<PathBuf>) -> Outcome {
        let mut warnings = result.warnings().to_vec();
        if let Some(Err(error)) = labels.map(|input| result.add_labels(input)) {
            warnings.push(format!("the tables have no labels: {error}"));
        }
        let (tracks, vertices) = (result.track_table(), result.vertex_table());
        Outcome { clusters: Arc::new(clusters), result: Arc::new(result), tracks, vertices, warnings }
    }

    /// Works out something of the result and its clusters, on as many threads as made it.
    fn derive<T: Send + 'static>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(&Reconstruction, &Clusters) -> itstrack::Result<T> + Send + 'static,
    ) -> PyResult<T> {
        let (result, clusters) = (self.result.clone(), self.clusters.clone());
        interruptibly(py, move |_| {
            pool(result.settings().threads)?.install(|| work(&result, &clusters)).map_err(exception)
        })
    }
}

#[pymethods]
impl Outcome {
    fn tracks(&self) -> PyArrowType<RecordBatch> {
        PyArrowType(self.tracks.clone())
    }

    fn vertices(&self) -> PyArrowType<RecordBatch> {
        PyArrowType(self.vertices.clone())
    }

    fn run(&self) -> String {
        self.result.run_json()
    }

    /// Ctrl-C waits for it, so that no file appears after the call has ended.
    fn write(&self, py: Python<'_>, folder: PathBuf, format: &str, overwrite: bool) -> PyResult<()> {
        let mut options = WriteOptions::default();
        options.format = choice("format", format)?;
        options.overwrite = overwrite;
        let write = || self.result.write(folder, &options).map_err(exception);
        py.detach(|| pool(self.result.settings().threads)?.install(write))
    }

    fn quality(&self, py: Python<'_>) -> PyResult<String> {
        self.derive(py, Reconstruction::quality_json)
    }

    fn report(&self, py: Python<'_>, rofs: Vec<i64>) -> PyResult<Report> {
        let rofs: Vec<_> = rofs.into_iter().map(|rof| rof..=rof).collect();
        self.derive(py, move |result, clusters| result.report(clusters, &rofs)).map(Report)
    }
}

#[pyclass(frozen, module = "itstrack._native")]
pub struct Report(itstrack::Report);

#[pymethods]
impl Report {
    fn html(&self) -> String {
        self.0.html()
    }

    fn write(&self, py: Python<'_>, path: PathBuf, overwrite: bool) -> PyResult<()> {
        py.detach(|| self.0.write(path, overwrite)).map_err(exception)
    }
}
