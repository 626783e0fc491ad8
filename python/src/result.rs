//! A reconstruction, with the clusters that its report needs.

use crate::errors::exception;
use crate::options::choice;
use crate::process::Unforkable;
use crate::waiting::{interruptibly, pool};
use arrow_array::RecordBatch;
use arrow_pyarrow::PyArrowType;
use itstrack::{Clusters, Reconstruction, Snapshot, WriteOptions};
use pyo3::prelude::*;
use std::path::PathBuf;
use std::sync::Arc;

enum Source {
    Made(Box<Unforkable<Reconstruction>>, Box<Clusters>),
    Unpickled(Snapshot),
}

type Table = PyArrowType<RecordBatch>;
/// A snapshot's JSON, clusters and tables, and then the warnings and the number of threads.
type Pickle = (String, Table, Vec<(String, Table)>, Vec<String>, usize);

#[pyclass(frozen, module = "itstrack._native")]
pub struct Outcome {
    source: Arc<Source>,
    threads: usize,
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
        let (tracks, vertices, threads) =
            (result.track_table(), result.vertex_table(), result.settings().threads);
        let source = Arc::new(Source::Made(Box::new(Unforkable::new(result)), Box::new(clusters)));
        Outcome { source, threads, tracks, vertices, warnings }
    }

    /// Works out something of the result and its clusters, on as many threads as made it.
    fn derive<T: Send + 'static>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(&Source) -> itstrack::Result<T> + Send + 'static,
    ) -> PyResult<T> {
        let (source, threads) = (self.source.clone(), self.threads);
        interruptibly(py, move |_| pool(threads)?.install(|| work(&source)).map_err(exception))
    }

    /// A table that only some results have.
    fn optional_table(
        &self,
        py: Python<'_>,
        stem: &'static str,
        make: fn(&Reconstruction) -> Option<RecordBatch>,
    ) -> PyResult<Option<Table>> {
        let table = self.derive(py, move |source| match source {
            Source::Made(result, _) => Ok(make(result)),
            Source::Unpickled(snapshot) => Ok(snapshot.table(stem).ok().cloned()),
        });
        Ok(table?.map(PyArrowType))
    }
}

#[pymethods]
impl Outcome {
    #[new]
    fn unpickle(pickle: Pickle) -> PyResult<Outcome> {
        let (json, clusters, tables, warnings, threads) = pickle;
        let tables = tables.into_iter().map(|(stem, table)| (stem, table.0)).collect();
        let snapshot = Snapshot { json, clusters: clusters.0, tables };
        let table = |stem| snapshot.table(stem).cloned().map_err(exception);
        let (tracks, vertices) = (table("tracks")?, table("vertices")?);
        Ok(Outcome { source: Arc::new(Source::Unpickled(snapshot)), threads, tracks, vertices, warnings })
    }

    fn __getnewargs__(&self, py: Python<'_>) -> PyResult<(Pickle,)> {
        let Snapshot { json, clusters, tables } = self.derive(py, |source| match source {
            Source::Made(result, clusters) => Ok(Snapshot::of(result, clusters)),
            Source::Unpickled(snapshot) => Ok(snapshot.clone()),
        })?;
        let tables = tables.into_iter().map(|(stem, table)| (stem, PyArrowType(table))).collect();
        Ok(((json, PyArrowType(clusters), tables, self.warnings.clone(), self.threads),))
    }

    fn tracks(&self) -> Table {
        PyArrowType(self.tracks.clone())
    }

    fn vertices(&self) -> Table {
        PyArrowType(self.vertices.clone())
    }

    fn clusters(&self, py: Python<'_>) -> PyResult<Option<Table>> {
        self.optional_table(py, "clusters", Reconstruction::cluster_table)
    }

    fn hits(&self, py: Python<'_>) -> PyResult<Option<Table>> {
        self.optional_table(py, "hits", Reconstruction::hit_table)
    }

    fn run(&self) -> PyResult<String> {
        match &*self.source {
            Source::Made(result, _) => Ok(result.run_json()),
            Source::Unpickled(snapshot) => snapshot.run_json().map_err(exception),
        }
    }

    /// Ctrl-C waits for it, so that no file appears after the call has ended.
    fn write(&self, py: Python<'_>, folder: PathBuf, format: &str, overwrite: bool) -> PyResult<()> {
        let mut options = WriteOptions::default();
        options.format = choice("format", format)?;
        options.overwrite = overwrite;
        let write = || match &*self.source {
            Source::Made(result, _) => result.write(folder, &options),
            Source::Unpickled(snapshot) => snapshot.write(&folder, &options),
        };
        py.detach(|| pool(self.threads)?.install(write).map_err(exception))
    }

    fn refit(&self, py: Python<'_>, mass: f64, charge: u32) -> PyResult<Outcome> {
        self.derive(py, move |source| match source {
            Source::Made(result, clusters) => {
                Ok(Outcome::new((**clusters).clone(), result.refit(clusters, mass, charge)?, None))
            }
            Source::Unpickled(_) => Err(itstrack::Error::Input(
                "a pickled result keeps too little of its clusters for a refit; write it, and use itstrack.refit".into(),
            )),
        })
    }

    fn quality(&self, py: Python<'_>) -> PyResult<String> {
        self.derive(py, |source| match source {
            Source::Made(result, clusters) => result.quality_json(clusters),
            Source::Unpickled(snapshot) => snapshot.quality_json(),
        })
    }

    fn report(&self, py: Python<'_>, rofs: Vec<i64>) -> PyResult<Report> {
        let rofs: Vec<_> = rofs.into_iter().map(|rof| rof..=rof).collect();
        let report = self.derive(py, move |source| match source {
            Source::Made(result, clusters) => result.report(clusters, &rofs),
            Source::Unpickled(snapshot) => snapshot.report(&rofs),
        });
        report.map(Report)
    }
}

#[pyclass(frozen, module = "itstrack._native")]
pub struct Report(pub itstrack::Report);

#[pymethods]
impl Report {
    fn html(&self) -> String {
        self.0.html()
    }

    fn write(&self, py: Python<'_>, path: PathBuf, overwrite: bool) -> PyResult<()> {
        py.detach(|| self.0.write(path, overwrite)).map_err(exception)
    }
}
