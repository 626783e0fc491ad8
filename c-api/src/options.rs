//! What a tracker is made with.

use crate::boundary::{Failure, Result, Status, create, free, guarded, present, text};
use clap::ValueEnum;
use itstrack::{Backend, Detector, KernelOptions, ReadOptions, Settings};
use std::ffi::c_char;

/// The device, the detector and the settings for a tracker. Only one thread may change it at a time.
#[derive(Default)]
pub struct Options {
    pub(crate) backend: Backend,
    pub(crate) device: usize,
    pub(crate) kernels: KernelOptions,
    pub(crate) detector: Detector,
    /// The files of the chips' tables.
    pub(crate) tables: ReadOptions,
    pub(crate) settings: Settings,
    /// Of O2's keys that have no meaning here.
    pub(crate) warnings: Vec<String>,
}

impl Options {
    fn set(&mut self, key: &str, value: &str) -> Result {
        let wrong = |expected| Failure(Status::Settings, format!("{key}={value}: expected {expected}"));
        match key {
            "backend" => {
                let backend = Backend::from_str(value, true);
                self.backend = backend.map_err(|_| wrong("auto, cpu, hip, cuda or opencl"))?;
            }
            "device" => self.device = value.parse().map_err(|_| wrong("a device's number"))?,
            "kernels" => self.kernels.bundle = Some(value.into()),
            "detector" => self.detector = Detector::load(value)?,
            "field" => self.tables.field = Some(value.into()),
            "chips" => self.tables.chips = Some(value.into()),
            "dead_chips" => self.tables.dead_chips = Some(value.into()),
            "hot_pixels" => self.tables.hot_pixels = Some(value.into()),
            "dictionary" => self.tables.dictionary = Some(value.into()),
            "config" => self.settings = Settings::load(value)?,
            _ => self.warnings.extend(self.settings.set(key, value)?),
        }
        Ok(())
    }
}

/// Makes the default options: the back end `auto`, the detector `its2` and the mode `async`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn itstrack_options_create(options: *mut *mut Options) -> Status {
    // SAFETY: the crate's rules.
    unsafe { create(options, "options", || Ok(Options::default())) }
}

/// Sets "backend", "device", "kernels" (a bundle's path), "detector" (a preset or a file), "config" (a file, which
/// replaces all settings so far), or any setting, such as "bz", by our key or by O2's. A failure changes nothing.
/// "field", "chips", "dead_chips", "hot_pixels" and "dictionary" are paths of tables, which are read as a tracker is made.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn itstrack_options_set(
    options: *mut Options,
    key: *const c_char,
    value: *const c_char,
) -> Status {
    // SAFETY: the crate's rules.
    guarded(|| unsafe { present(options, "options")?.as_mut().set(text(key, "key")?, text(value, "value")?) })
}

/// Frees options, or does nothing with NULL. Trackers that were made with them live on.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn itstrack_options_free(options: *mut Options) {
    // SAFETY: the crate's rules.
    unsafe { free(options) }
}
