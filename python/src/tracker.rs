//! An open device, which Python's threads may share.

use crate::alignment::{Aligned, Aligning, round};
use crate::errors::exception;
use crate::frames::{ChipTables, Frame, Pending};
use crate::options::{Reading, Settings, choice};
use crate::process::Unforkable;
use crate::result::Outcome;
use crate::tables::{Batches, batches};
use crate::waiting::{interruptibly, pool};
use itstrack::{
    AlignmentRound, Backend, Clusters, Device, Error, FrameInput, FrameLayout, KernelOptions, ReadOptions,
};
use pyo3::prelude::*;
use pyo3::types::PyString;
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
    graphs: bool,
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Layout {
    kind: String,
    rows: usize,
    rofs: usize,
    alpha: bool,
    errors: bool,
    chip: bool,
    pattern_bytes: usize,
    chip_tables: Option<ChipTables>,
}

/// What is done with a frame beyond its reconstruction.
#[derive(Clone, Copy, FromPyObject)]
#[pyo3(from_item_all)]
struct Extras {
    artefacts: bool,
    tables: bool,
    keep_clusters: bool,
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
    threads: usize,
    #[pyo3(get)]
    device: Described,
}

impl Tracker {
    /// Does something brief with the tracker. It may have to wait for an alignment.
    fn briefly<T: Send>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(&mut itstrack::Tracker) -> itstrack::Result<T> + Send,
    ) -> PyResult<T> {
        let inner = self.inner.own("Tracker")?;
        py.detach(|| work(&mut inner.lock().unwrap_or_else(PoisonError::into_inner))).map_err(exception)
    }

    /// `read` gives the input, and any clusters that the result is to keep.
    fn start(
        &self,
        py: Python<'_>,
        settings: &Settings,
        extras: Extras,
        labels: Option<PathBuf>,
        read: impl FnOnce() -> itstrack::Result<(FrameInput, Option<Arc<Clusters>>)> + Send + 'static,
    ) -> PyResult<Pending> {
        let finish = move |result, clusters| {
            let outcome = Outcome::new(clusters, result, labels.filter(|_| extras.artefacts));
            if extras.tables { outcome.with_tables() } else { outcome }
        };
        self.briefly(py, |tracker| {
            tracker.set_settings(settings.0.clone())?;
            tracker.keep_artefacts(extras.artefacts);
            Ok(Pending::new(tracker.submit_with(read, finish)))
        })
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
        kernels.graphs = how.graphs;
        interruptibly(py, move |_| {
            let threads = settings.threads;
            let open = || itstrack::Tracker::with_kernels(settings, backend, device, &kernels);
            let tracker = pool(1)?.install(open).map_err(exception)?;
            Ok(Tracker {
                device: describe(tracker.device()),
                inner: Unforkable::new(Arc::new(Mutex::new(tracker))),
                threads,
            })
        })
    }

    fn frames_in_flight(&self, py: Python<'_>) -> PyResult<usize> {
        self.briefly(py, |tracker| Ok(tracker.frames_in_flight()))
    }

    /// Of `reading`, only the detector and its field count.
    fn new_frame(&self, py: Python<'_>, given: Layout, reading: &Reading) -> PyResult<Frame> {
        let mut layout = FrameLayout::new(given.rows, given.rofs);
        (layout.kind, layout.pattern_bytes) = (choice("kind", &given.kind)?, given.pattern_bytes);
        (layout.has_alpha, layout.has_errors, layout.has_chip) = (given.alpha, given.errors, given.chip);
        (layout.detector, layout.tables) =
            (reading.0.detector.clone(), given.chip_tables.map(|tables| tables.0));
        if let Some(map) = &reading.0.field {
            layout.detector = Some(layout.detector.unwrap_or_default().with_field(map).map_err(exception)?);
        }
        self.briefly(py, |tracker| tracker.new_frame(&layout)).map(Frame::new)
    }

    fn submit_frame(
        &self,
        py: Python<'_>,
        frame: &Frame,
        settings: &Settings,
        extras: Extras,
    ) -> PyResult<Pending> {
        let frame = frame.buffer()?.clone();
        self.start(py, settings, extras, None, move || {
            let clusters = extras.keep_clusters.then(|| frame.to_clusters()).transpose()?;
            Ok(((&frame).into(), clusters.map(Arc::new)))
        })
    }

    /// `clusters` is a path as a string, or else has `__arrow_c_stream__`, as `vertices` has.
    fn submit(
        &self,
        clusters: &Bound<'_, PyAny>,
        vertices: Option<&Bound<'_, PyAny>>,
        reading: &Reading,
        settings: &Settings,
        extras: Extras,
    ) -> PyResult<Pending> {
        let (source, vertices, reading) =
            (Source::of(clusters)?, vertices.map(batches).transpose()?, reading.0.clone());
        self.start(clusters.py(), settings, extras, source.path(), move || {
            let clusters = Arc::new(source.read(&reading, vertices)?);
            Ok((clusters.clone().into(), extras.keep_clusters.then_some(clusters)))
        })
    }

    /// Each of `inputs` is as the `clusters` of `submit`.
    fn align(
        &self,
        py: Python<'_>,
        inputs: Vec<Bound<'_, PyAny>>,
        reading: &Reading,
        settings: &Settings,
        how: Aligning,
    ) -> PyResult<Aligned> {
        let (sources, options) =
            (inputs.iter().map(Source::of).collect::<PyResult<Vec<_>>>()?, how.options()?);
        let (mut reading, settings) = (reading.0.clone(), settings.0.clone());
        reading.keep_chips = true;
        let (inner, threads) = (self.inner.own("Tracker")?.clone(), self.threads);
        interruptibly(py, move |caller| {
            let pool = pool(threads)?;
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
