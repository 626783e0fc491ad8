//! Settings and an open device, kept from frame to frame.

mod devices;
mod fallback;
mod luminous_region;
mod rounds;
mod stream;

mod warnings;

use crate::backend::frame::TimeFrame;
use crate::backend::kernels::KernelOptions;
use crate::backend::readout::pixel_clusters;
use crate::backend::{self, Backend, Device, Engine, Output};
use crate::base::error::Result;
use crate::result::Reconstruction;
use crate::result::artefacts::Artefacts;
use crate::settings::Settings;
use fallback::Fallback;

use std::time::Instant;

/// Reconstructs time frames, one after another, on one device.
pub struct Tracker {
    settings: Settings,
    engine: Box<dyn Engine>,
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
        Ok(Tracker { settings, engine, keeps_artefacts: false, fallback, warnings })
    }

    /// A tracker like this one, on another engine.
    fn with_engine(&self, engine: Box<dyn Engine>) -> Tracker {
        let (settings, warnings) = (self.settings.clone(), self.warnings.clone());
        Tracker { settings, engine, fallback: self.fallback.clone(), warnings, ..*self }
    }

    /// The device that it runs on.
    pub fn device(&self) -> &Device {
        self.engine.device()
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

    /// [`Tracker::reconstruct`] with no fallback.
    fn reconstruct_here(&mut self, frame: &TimeFrame) -> Result<Reconstruction> {
        let (settings, mut plan) = self.settings.plan(&frame.info.detector, frame.conditions)?;
        self.engine.prepare(&plan)?;
        let (first, given, start) = (plan.setup, frame.view(), Instant::now());
        let (output, recorder) = self.run(&mut plan, &frame.info.detector, given, self.keeps_artefacts)?;
        let elapsed = start.elapsed();
        let made = output.clusters.clone().map(|table| frame.with_clusters(table));
        let frame = made.as_ref().unwrap_or(frame);
        let artefacts = recorder.as_ref().map(|recorder| Artefacts {
            pixel_clusters: pixel_clusters(frame.info.chip_data.as_deref(), &plan, given),
            ..recorder.finish(&plan, frame.view(), &output)
        });
        let mut warnings = self.warnings.clone();
        warnings.extend(luminous_region::warnings(first, plan.setup));
        warnings.extend(warnings::about_frame(&self.settings, &plan, frame, &output));
        Ok(Reconstruction {
            kernels: self.engine.kernel_report(&output),
            output,
            artefacts,
            truth: None,
            info: frame.info.clone(),
            settings,
            setup: plan.setup,
            device: self.device().clone(),
            elapsed,
            warnings,
        })
    }

    /// What `bench` times: [`Tracker::reconstruct`] without the search for warnings in its result.
    pub(crate) fn reconstruct_quietly(&mut self, frame: &TimeFrame) -> Result<Output> {
        let (_, mut plan) = self.settings.plan(&frame.info.detector, frame.conditions)?;
        Ok(self.run(&mut plan, &frame.info.detector, frame.view(), false)?.0)
    }
}

impl std::fmt::Debug for Tracker {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.debug_struct("Tracker").field("device", self.device()).finish_non_exhaustive()
    }
}
