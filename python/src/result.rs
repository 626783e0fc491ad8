//! A reconstruction, with the clusters that its report needs.

use crate::errors::exception;
use crate::options::choice;
use crate::process::Unforkable;
use crate::waiting::{interruptibly, pool};
use arrow_array::RecordBatch;
use arrow_pyarrow::PyArrowType;
use itstrack::{Clusters, Reconstruction, Snapshot, ViewType, WriteOptions};
use pyo3::prelude::*;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

enum Source {
    Made(Box<Unforkable<Reconstruction>>, Option<Arc<Clusters>>),
    Unpickled(Snapshot),
}

fn kept(clusters: &Option<Arc<Clusters>>) -> itstrack::Result<&Clusters> {
    let problem = "this result has not kept its clusters; submit them with keep_clusters=True";
    clusters.as_deref().ok_or_else(|| itstrack::Error::Input(problem.into()))
}

type Table = PyArrowType<RecordBatch>;
/// A snapshot's JSON, clusters and tables, and then the warnings and the number of threads.
type Pickle = (String, Table, Vec<(String, Table)>, Vec<String>, usize);

#[pyclass(frozen, module = "itstrack._native")]
pub struct Outcome {
    source: Arc<Source>,
    threads: usize,
    tracks: OnceLock<RecordBatch>,
    vertices: OnceLock<RecordBatch>,
    #[pyo3(get)]
    warnings: Vec<String>,
}

impl Outcome {
    /// With an input to take `labels` from, its tables say which particles and collisions they are of.
    pub fn new(
        clusters: Option<Arc<Clusters>>,
        mut result: Reconstruction,
        labels: Option<PathBuf>,
    ) -> Outcome {
        let mut warnings = result.warnings().to_vec();
        if let Some(Err(error)) = labels.map(|input| result.add_labels(input)) {
            warnings.push(format!("the tables have no labels: {error}"));
        }
        let threads = result.settings().threads;
        let source = Arc::new(Source::Made(Box::new(Unforkable::new(result)), clusters));
        Outcome { source, threads, tracks: OnceLock::new(), vertices: OnceLock::new(), warnings }
    }

    /// Makes the tables now, on the current threads, and not when they are asked for.
    pub fn with_tables(self) -> Outcome {
        let Source::Made(result, _) = &*self.source else { return self };
        Outcome { tracks: result.track_table().into(), vertices: result.vertex_table().into(), ..self }
    }

    /// A table that every result has, unless it is `made` already.
    fn table(
        &self,
        py: Python<'_>,
        made: &OnceLock<RecordBatch>,
        stem: &'static str,
        make: fn(&Reconstruction) -> RecordBatch,
    ) -> PyResult<Table> {
        let derive = || {
            self.derive(py, move |source| match source {
                Source::Made(result, _) => Ok(make(result)),
                Source::Unpickled(snapshot) => snapshot.table(stem).cloned(),
            })
        };
        let table = made.get().cloned().map_or_else(derive, Ok)?;
        Ok(PyArrowType(made.get_or_init(|| table).clone()))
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
        let table = |stem| snapshot.table(stem).cloned().map(OnceLock::from).map_err(exception);
        let (tracks, vertices) = (table("tracks")?, table("vertices")?);
        Ok(Outcome { source: Arc::new(Source::Unpickled(snapshot)), threads, tracks, vertices, warnings })
    }

    fn __getnewargs__(&self, py: Python<'_>) -> PyResult<(Pickle,)> {
        let Snapshot { json, clusters, tables } = self.derive(py, |source| match source {
            Source::Made(result, clusters) => Ok(Snapshot::of(result, kept(clusters)?)),
            Source::Unpickled(snapshot) => Ok(snapshot.clone()),
        })?;
        let tables = tables.into_iter().map(|(stem, table)| (stem, PyArrowType(table))).collect();
        Ok(((json, PyArrowType(clusters), tables, self.warnings.clone(), self.threads),))
    }

    fn tracks(&self, py: Python<'_>) -> PyResult<Table> {
        self.table(py, &self.tracks, "tracks", Reconstruction::track_table)
    }

    fn vertices(&self, py: Python<'_>) -> PyResult<Table> {
        self.table(py, &self.vertices, "vertices", Reconstruction::vertex_table)
    }

    #[getter]
    fn has_clusters(&self) -> bool {
        !matches!(*self.source, Source::Made(_, None))
    }

    /// The address, NumPy's type, the rows, the width and the stride of a field, which lasts as long as this does.
    fn view(&self, name: &str) -> PyResult<(usize, &'static str, usize, usize, usize)> {
        let Source::Made(result, _) = &*self.source else {
            return Err(exception(itstrack::Error::Input("a pickled result has only its tables".into())));
        };
        let view = result.view(name).map_err(exception)?;
        let kind = match view.kind {
            ViewType::Float32 => "float32",
            ViewType::Int32 => "int32",
            ViewType::Int64 => "int64",
        };
        Ok((view.bytes.as_ptr().expose_provenance(), kind, view.rows, view.width, view.stride))
    }

    fn clusters(&self, py: Python<'_>) -> PyResult<Option<Table>> {
        self.optional_table(py, "clusters", Reconstruction::cluster_table)
    }

    fn hits(&self, py: Python<'_>) -> PyResult<Option<Table>> {
        self.optional_table(py, "hits", Reconstruction::hit_table)
    }

    fn v0s(&self, py: Python<'_>) -> PyResult<Option<Table>> {
        self.optional_table(py, "v0s", Reconstruction::v0_table)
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
                Ok(Outcome::new(clusters.clone(), result.refit(kept(clusters)?, mass, charge)?, None))
            }
            Source::Unpickled(_) => Err(itstrack::Error::Input(
                "a pickled result keeps too little of its clusters for a refit; write it, and use itstrack.refit".into(),
            )),
        })
    }

    fn quality(&self, py: Python<'_>) -> PyResult<String> {
        self.derive(py, |source| match source {
            Source::Made(result, clusters) => result.quality_json(kept(clusters)?),
            Source::Unpickled(snapshot) => snapshot.quality_json(),
        })
    }

    fn report(&self, py: Python<'_>, rofs: Vec<i64>) -> PyResult<Report> {
        let rofs: Vec<_> = rofs.into_iter().map(|rof| rof..=rof).collect();
        let report = self.derive(py, move |source| match source {
            Source::Made(result, clusters) => result.report(kept(clusters)?, &rofs),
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
