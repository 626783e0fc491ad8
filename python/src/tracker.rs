//! An open device, which Python's threads may share.

use crate::errors::exception;
use crate::options::{Reading, Settings, choice};
use crate::process::Unforkable;
use crate::result::Outcome;
use crate::tables::{Batches, batches};
use crate::waiting::{interruptibly, pool};
use itstrack::{Backend, Clusters, Device, KernelOptions, ReadOptions};
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use pyo3::types::PyString;
use rayon::ThreadPool;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

/// A device's back end, number and name.
type Described = (String, usize, String);

fn describe(device: &Device) -> Described {
    (device.backend.to_string(), device.number, device.name.clone())
}

#[pyfunction]
pub fn devices(py: Python<'_>, backend: &str) -> PyResult<Vec<Described>> {
    let backend: Backend = choice("backend", backend)?;
    Ok(py.detach(|| backend.devices()).map_err(exception)?.iter().map(describe).collect())
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Kernels {
    kernels: Option<PathBuf>,
    cache: bool,
    specialise: bool,
    block_size: Option<u32>,
    profile: bool,
}

enum Source {
    File(PathBuf),
    Memory(Batches),
}

impl Source {
    fn read(self, options: &ReadOptions, vertices: Option<Batches>) -> itstrack::Result<Clusters> {
        let clusters = match self {
            Source::File(path) => Clusters::read(path, options)?,
            Source::Memory(table) => Clusters::from_arrow(table, options)?,
        };
        vertices.into_iter().try_fold(clusters, Clusters::with_vertices)
    }
}

#[pyclass(frozen, module = "itstrack._native")]
pub struct Tracker {
    inner: Unforkable<Arc<Mutex<itstrack::Tracker>>>,
    pool: Unforkable<Arc<ThreadPool>>,
    #[pyo3(get)]
    device: Described,
}

#[pymethods]
impl Tracker {
    #[new]
    fn new(
        py: Python<'_>,
        settings: &Settings,
        backend: &str,
        device: usize,
        how: Kernels,
    ) -> PyResult<Tracker> {
        let (settings, backend) = (settings.0.clone(), choice("backend", backend)?);
        let mut kernels = KernelOptions::default();
        kernels.bundle = how.kernels;
        kernels.cache = how.cache;
        kernels.specialise = how.specialise;
        kernels.block_size = how.block_size;
        kernels.profile = how.profile;
        interruptibly(py, move |_| {
            let pool = pool(settings.threads)?;
            let open = || itstrack::Tracker::with_kernels(settings, backend, device, &kernels);
            let tracker = pool.install(open).map_err(exception)?;
            Ok(Tracker {
                device: describe(tracker.device()),
                inner: Unforkable::new(Arc::new(Mutex::new(tracker))),
                pool: Unforkable::new(Arc::new(pool)),
            })
        })
    }

    /// `clusters` is a path as a string, or else has `__arrow_c_stream__`, as `vertices` has.
    fn reconstruct(
        &self,
        clusters: &Bound<'_, PyAny>,
        vertices: Option<&Bound<'_, PyAny>>,
        reading: &Reading,
        settings: &Settings,
        artefacts: bool,
    ) -> PyResult<Outcome> {
        if self.inner.is_inherited() {
            let problem = "a Tracker does not survive a fork; make it in the process that uses it";
            return Err(PyRuntimeError::new_err(problem));
        }
        let path: Option<PathBuf> =
            clusters.is_instance_of::<PyString>().then(|| clusters.extract()).transpose()?;
        let source = match &path {
            Some(path) => Source::File(path.clone()),
            None => Source::Memory(batches(clusters)?),
        };
        let vertices = vertices.map(batches).transpose()?;
        let (reading, settings) = (reading.0.clone(), settings.0.clone());
        let (inner, pool) = (self.inner.clone(), self.pool.clone());
        interruptibly(clusters.py(), move |caller| {
            let clusters = pool.install(|| source.read(&reading, vertices)).map_err(exception)?;
            // Never locked from within the pool, whose threads take up other jobs while they wait.
            let mut guard = inner.lock().unwrap_or_else(PoisonError::into_inner);
            caller.still_waits()?;
            let tracker = &mut *guard;
            let result = pool.install(|| {
                tracker.set_settings(settings)?;
                tracker.keep_artefacts(artefacts);
                let frame = tracker.load(&clusters)?;
                tracker.reconstruct(&frame)
            });
            drop(guard);
            let result = result.map_err(exception)?;
            Ok(pool.install(|| Outcome::new(clusters, result, path.filter(|_| artefacts))))
        })
    }
}
