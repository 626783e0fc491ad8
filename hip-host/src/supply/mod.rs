//! Gets the kernels onto a device: from a bundle, from the program itself, from the cache or from a compiler.

mod choice;
mod notice;
mod target;

pub use notice::{Listener, Notice};
pub use target::{Target, Variant, embedded_object, source_digest};

use crate::store::{Bundle, Cache, CodeObject};
use crate::{Api, Device, DeviceInfo, Error, Module, Result};
use choice::{choose, runs_on};
use notice::announced;
use std::path::{Path, PathBuf};
use target::{architecture_of, kernel_names};

/// Where a run's kernels came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    Compiled,
    Cache,
    Bundle,
    Embedded,
}

impl Origin {
    /// Its name in `run.json`.
    pub fn name(self) -> &'static str {
        match self {
            Origin::Compiled => "compiled",
            Origin::Cache => "cache",
            Origin::Bundle => "bundle",
            Origin::Embedded => "embedded",
        }
    }
}

/// The places where compiled kernels may be found. By default there are none, and each load compiles.
#[derive(Clone, Debug, Default)]
pub struct Supply {
    /// If it is given, nothing else is tried and no compiler is needed.
    pub bundle: Option<PathBuf>,
    /// Architectures with their code, compiled with the program and with their own tuning.
    pub embedded: &'static [(&'static str, &'static [u8])],
    pub cache: Option<Cache>,
}

impl Supply {
    /// Whether `device` can be used, perhaps without a compiler.
    pub fn serves(&self, device: &DeviceInfo) -> bool {
        let has_code = || self.bundle.is_some() || self.embedded_code(device).is_some();
        device.unusable.is_none() || (device.lacks_only_a_compiler && has_code())
    }

    /// Opens the device that has `index` among those of `api`.
    pub fn open(&self, api: Api, index: usize) -> Result<Device> {
        Device::open_if(api, index, |device| self.serves(device))
    }

    /// Loads every kernel of the list.
    pub fn load(&self, device: &Device, variant: &Variant, tell: Listener) -> Result<(Module, Origin)> {
        let load = |code: &[u8]| Module::load(device, variant.tuning, code, kernel_names());
        let info = device.info();
        if let Some(path) = &self.bundle {
            let bundle = Bundle::read(path).map_err(|error| Error::Bundle(error.to_string()))?;
            let object = choose(&bundle, info, variant).map_err(|reason| refusal(path, reason))?;
            let failed =
                |error| format!("the driver does not take its {}: {error}", object.recipe.architecture);
            return Ok((load(&object.code).map_err(|error| refusal(path, failed(error)))?, Origin::Bundle));
        }
        if let Some(code) = self.embedded_code(info)
            && *variant == Variant::generic(info.tuning)
        {
            return Ok((load(code)?, Origin::Embedded));
        }
        let Some(cache) = &self.cache else {
            let compile = || Module::compile(device, variant.tuning, &variant.source(), kernel_names());
            return Ok((announced(&architecture_of(info), tell, compile)?, Origin::Compiled));
        };
        through_cache(cache, Target::Device(device), variant, tell, |object| load(&object.code))
    }

    fn embedded_code(&self, device: &DeviceInfo) -> Option<&'static [u8]> {
        let wanted = architecture_of(device);
        self.embedded.iter().find(|(architecture, _)| runs_on(architecture, &wanted)).map(|&(_, code)| code)
    }
}

/// Hands `load` the code for `target`, which is compiled only if `cache` has none that loads.
pub fn through_cache<T>(
    cache: &Cache,
    target: Target,
    variant: &Variant,
    tell: Listener,
    load: impl Fn(CodeObject) -> Result<T>,
) -> Result<(T, Origin)> {
    let recipe = target.recipe(variant)?;
    let folder = cache.folder.display();
    tell(match cache.load(&recipe).map(|entry| entry.map(&load)) {
        Ok(Some(Ok(loaded))) => {
            tell(Notice::Detail(format!("the kernels come from the cache in {folder}")));
            return Ok((loaded, Origin::Cache));
        }
        Ok(Some(Err(error))) => {
            Notice::Warning(format!("the cached kernels do not load: {error}; rebuilding"))
        }
        Err(error) => Notice::Warning(format!("cannot use the cache entry {error}; rebuilding it")),
        Ok(None) => Notice::Detail(match cache.explain_miss(&recipe) {
            Some(parts) => format!("the cache in {folder} is stale; changed: {}", parts.join(", ")),
            None => format!("the cache in {folder} has no kernels yet"),
        }),
    });
    let object = target.compile(variant, tell)?;
    let loaded = load(object.clone())?;
    if let Err(error) = cache.store(&object) {
        tell(Notice::Warning(format!("cannot keep the kernels for the next run: {error}")));
    }
    Ok((loaded, Origin::Compiled))
}

fn refusal(bundle: &Path, reason: String) -> Error {
    Error::Bundle(format!("{}: {reason}", bundle.display()))
}
