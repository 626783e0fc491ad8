//! Settings and an open device, kept from frame to frame.

mod devices;
mod engines;
mod fallback;
mod gate;
mod luminous_region;
mod rounds;
mod stream;
mod submit;
mod warnings;
mod workers;

pub(crate) use stream::Stages;
pub(crate) use submit::FEWEST_IN_FLIGHT;
pub use submit::FrameInput;
pub use workers::Pending;

use crate::backend::frame::TimeFrame;
use crate::backend::frame_buffer::LoadedTables;
use crate::backend::kernels::KernelOptions;
use crate::backend::readout::pixel_clusters;
use crate::backend::{self, Backend, Device, Output};
use crate::base::error::Result;
use crate::result::Reconstruction;
use crate::result::artefacts::Artefacts;
use crate::settings::Settings;
use crate::table::Spares;
use engines::Engines;
use fallback::Fallback;
use rounds::Rounds;
use std::sync::{Arc, Mutex};
use std::time::Instant;
use workers::Workers;

/// Reconstructs time frames on one device, one after another or [several at a time](Tracker::submit).
pub struct Tracker {
    settings: Settings,
    engines: Arc<Engines>,
    workers: Arc<Workers>,
    spares: Arc<Spares>,
    /// Those of the last new frame.
    last_tables: Arc<Mutex<Option<Arc<LoadedTables>>>>,
    keeps_artefacts: bool,
    /// Only a GPU that `auto` chose has one.
    pub(crate) fallback: Option<Fallback>,
    /// What holds for every frame, such as a key that was ignored.
    pub(crate) warnings: Vec<String>,
}

impl Tracker {
    /// Opens the first device of `backend`.
    pub fn new(settings: Settings, backend: Backend) -> Result<Tracker> {
        Tracker::on_device(settings, backend, 0)
    }

    /// Opens the device of this `number` among [`Backend::devices`].
    pub fn on_device(settings: Settings, backend: Backend, number: usize) -> Result<Tracker> {
        Tracker::with_kernels(settings, backend, number, &KernelOptions::default())
    }

    /// As [`Tracker::on_device`], with a say in how a GPU gets its kernels.
    pub fn with_kernels(
        settings: Settings,
        backend: Backend,
        number: usize,
        kernels: &KernelOptions,
    ) -> Result<Tracker> {
        settings.validate()?;
        let (engine, warnings) = backend::open(backend, number, settings.threads, kernels)?;
        let has_fallback = backend == Backend::Auto && engine.device().backend != Backend::Cpu;
        let fallback = has_fallback.then(Fallback::default);
        Ok(Tracker {
            engines: Engines::new(engine).into(),
            workers: Workers::new(settings.threads).into(),
            last_tables: Arc::default(),
            spares: Arc::default(),
            settings,
            keeps_artefacts: false,
            fallback,
            warnings,
        })
    }

    /// A tracker with the same device and workers, and its own copy of the settings.
    fn share(&self) -> Tracker {
        Tracker {
            settings: self.settings.clone(),
            engines: self.engines.clone(),
            workers: self.workers.clone(),
            spares: self.spares.clone(),
            last_tables: self.last_tables.clone(),
            keeps_artefacts: self.keeps_artefacts,
            fallback: self.fallback.clone(),
            warnings: self.warnings.clone(),
        }
    }

    /// Does `work`, whose parallel loops then keep to the setting `threads`.
    fn on_threads<T: Send>(&self, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
        self.threads()?.install(work)
    }

    fn threads(&self) -> Result<&rayon::ThreadPool> {
        self.workers.threads.pool()
    }

    /// The device that it runs on.
    pub fn device(&self) -> &Device {
        &self.engines.device
    }

    /// Its settings.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// Takes other settings for the frames to come, and keeps the device, with its threads, as it is.
    pub fn set_settings(&mut self, settings: Settings) -> Result<()> {
        settings.validate()?;
        self.settings = Settings { threads: self.settings.threads, ..settings };
        Ok(())
    }

    /// Whether [`Reconstruction::write`] is also to store what each stage made, and the unbiased residuals.
    /// Keeping them takes much time and memory, and changes no track.
    pub fn keep_artefacts(&mut self, keep: bool) {
        self.keeps_artefacts = keep;
    }

    /// A frame's result from this tracker's own device. The host's share of the work leaves that free for others.
    fn reconstruct_here(&self, frame: &TimeFrame) -> Result<Reconstruction> {
        let (settings, mut plan) = self.settings.plan(&frame.info.detector, frame.conditions)?;
        let (first, given, start, mut rounds) = (plan.setup, frame.view(), Instant::now(), Rounds::new(self));
        let (output, recorder) = rounds.run(&mut plan, &frame.info.detector, given, self.keeps_artefacts)?;
        let (elapsed, kernels) = (start.elapsed().saturating_sub(rounds.waited), rounds.kernels);
        self.on_threads(|| {
            let made = output.clusters.clone().map(|table| frame.with_clusters(table));
            let frame = made.as_ref().unwrap_or(frame);
            let artefacts = recorder.as_ref().map(|recorder| Artefacts {
                pixel_clusters: pixel_clusters(frame.info.chip_data.as_deref(), &plan, given),
                ..recorder.finish(&plan, frame.view(), &output)
            });
            let mut warnings = self.warnings.clone();
            warnings.extend(self.engines.warning());
            warnings.extend(luminous_region::warnings(first, plan.setup));
            warnings.extend(warnings::about_frame(&self.settings, &plan, frame, &output));
            Ok(Reconstruction {
                kernels,
                output,
                artefacts,
                truth: None,
                info: frame.info.clone(),
                settings,
                setup: plan.setup,
                device: self.device().clone(),
                elapsed,
                spares: Arc::downgrade(&self.spares),
                warnings,
            })
        })
    }

    /// What the back end makes of a frame, on the caller's thread and with no search for warnings.
    pub(crate) fn reconstruct_quietly(&mut self, frame: &TimeFrame) -> Result<Output> {
        let (_, mut plan) = self.settings.plan(&frame.info.detector, frame.conditions)?;
        Ok(Rounds::new(self).run(&mut plan, &frame.info.detector, frame.view(), false)?.0)
    }
}

impl std::fmt::Debug for Tracker {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.debug_struct("Tracker").field("device", self.device()).finish_non_exhaustive()
    }
}
