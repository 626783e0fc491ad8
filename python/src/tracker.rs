//! An open device, which Python's threads may share.

use crate::alignment::{Aligned, Aligning, round};
use crate::errors::exception;
use crate::options::{Reading, Settings, choice};
use crate::process::Unforkable;
use crate::result::Outcome;
use crate::tables::{Batches, batches};
use crate::waiting::{interruptibly, pool};
use itstrack::{AlignmentRound, Backend, Clusters, Device, Error, KernelOptions, ReadOptions};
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

pub enum Source {
    File(PathBuf),
    Memory(Batches),
}

impl Source {
    /// `clusters` is a path as a string, or else has `__arrow_c_stream__`.
    pub fn of(clusters: &Bound<'_, PyAny>) -> PyResult<Source> {
        if clusters.is_instance_of::<PyString>() {
            clusters.extract().map(Source::File)
        } else {
            batches(clusters).map(Source::Memory)
        }
    }

    fn path(&self) -> Option<PathBuf> {
        if let Source::File(path) = self { Some(path.clone()) } else { None }
    }

    pub fn read(self, options: &ReadOptions, vertices: Option<Batches>) -> itstrack::Result<Clusters> {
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

impl Tracker {
    fn check_process(&self) -> PyResult<()> {
        let problem = "a Tracker does not survive a fork; make it in the process that uses it";
        if self.inner.is_inherited() { Err(PyRuntimeError::new_err(problem)) } else { Ok(()) }
    }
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
        self.check_process()?;
        let source = Source::of(clusters)?;
        let path = source.path();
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

    /// Each of `inputs` is as the `clusters` of `reconstruct`.
    fn align(
        &self,
        py: Python<'_>,
        inputs: Vec<Bound<'_, PyAny>>,
        reading: &Reading,
        settings: &Settings,
        how: Aligning,
    ) -> PyResult<Aligned> {
        self.check_process()?;
        let (sources, options) =
            (inputs.iter().map(Source::of).collect::<PyResult<Vec<_>>>()?, how.options()?);
        let (mut reading, settings) = (reading.0.clone(), settings.0.clone());
        reading.keep_chips = true;
        let (inner, pool) = (self.inner.clone(), self.pool.clone());
        interruptibly(py, move |caller| {
            // A file is read anew in each round. A table can be read only once, and is in memory anyway.
            let kept = |source: Source| match source {
                Source::File(path) => Ok((path, None)),
                table => Ok((PathBuf::new(), Some(table.read(&reading, None)?))),
            };
            let inputs: itstrack::Result<Vec<_>> = pool.install(|| sources.into_iter().map(kept).collect());
            let inputs = inputs.map_err(exception)?;
            let read = |nth: usize| {
                inputs[nth].1.clone().map_or_else(|| Clusters::read(&inputs[nth].0, &reading), Ok)
            };
            let mut raised = None;
            let progress = |done: &AlignmentRound| {
                let tell = |progress: &Py<PyAny>| {
                    Python::try_attach(|py| progress.call1(py, (round(done),)).map(drop))
                };
                raised = caller
                    .still_waits()
                    .and_then(|()| how.progress.as_ref().and_then(tell).unwrap_or(Ok(())))
                    .err();
                if raised.is_some() { Err(Error::Input("interrupted".into())) } else { Ok(()) }
            };
            let mut guard = inner.lock().unwrap_or_else(PoisonError::into_inner);
            let tracker = &mut *guard;
            let aligned = pool.install(|| {
                tracker.set_settings(settings)?;
                tracker.keep_artefacts(false);
                tracker.align(inputs.len(), read, &options, progress)
            });
            aligned.map(Aligned).map_err(|error| raised.unwrap_or_else(|| exception(error)))
        })
    }
}
