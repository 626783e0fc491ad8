//! Gets the kernels onto a device: from a bundle, from the program itself, from the cache or from a compiler.

use crate::store::{Bundle, Cache, CodeObject, Digest, Recipe};
use crate::{Api, Compiler, Device, DeviceInfo, Error, Module, Result};
use itstrack_core::plan::Plan;
use itstrack_hip_kernels::{Baked, HIP_OPTIONS, Tuning, kernels, source, specialised_source};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};
use std::{fmt, thread};

/// A compile that takes longer than this says that it is running.
const PATIENCE: Duration = Duration::from_secs(1);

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

/// Something that a user may want to know.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Notice {
    /// For verbose runs.
    Detail(String),
    /// Why the program is making them wait.
    Progress(String),
    /// Something went wrong that cost time, and nothing else.
    Warning(String),
}

impl fmt::Display for Notice {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Notice::Detail(text) | Notice::Progress(text) | Notice::Warning(text)) = self;
        formatter.write_str(text)
    }
}

/// Takes the notices, perhaps from another thread.
pub type Listener<'a> = &'a (dyn Fn(Notice) + Sync);

/// What is compiled into the kernels, beside their source.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Variant {
    tuning: Tuning,
    baked: Option<Baked>,
}

impl Variant {
    /// The kernels that take the detector and the cuts as arguments.
    pub fn generic(tuning: Tuning) -> Variant {
        Variant { tuning, baked: None }
    }

    /// The kernels that have the detector, the field and the cuts of `plan` compiled in, and serve no other.
    pub fn specialised(tuning: Tuning, plan: &Plan) -> Variant {
        Variant { tuning, baked: Some(Baked::of(plan)) }
    }

    fn source(&self) -> String {
        self.baked
            .as_ref()
            .map_or_else(|| source(self.tuning), |baked| specialised_source(self.tuning, baked))
    }

    fn digest(&self) -> Digest {
        Digest::of(format!("{self:?}"))
    }
}

/// The hash of this program's kernels with their headers, whatever their variant.
pub fn source_digest() -> Digest {
    static DIGEST: LazyLock<Digest> = LazyLock::new(|| {
        let tuning = Tuning { block: 1, wave: 1, look_back: false };
        Digest::of(source(tuning) + &specialised_source(tuning, &Baked::default()))
    });
    *DIGEST
}

/// Describes code that the build script compiled from this program's source.
pub fn embedded_object(architecture: &str, code: &[u8]) -> CodeObject {
    let recipe = Recipe {
        architecture: architecture.to_owned(),
        source: source_digest(),
        settings: Variant::generic(Tuning::of_architecture(architecture)).digest(),
        options: Digest::of(HIP_OPTIONS.join("\n")),
        compiler: "hipcc, when this program was built".to_owned(),
        driver: String::new(),
    };
    CodeObject { recipe, kernels: kernel_names().map(str::to_owned).collect(), code: code.to_vec() }
}

/// What to compile for.
#[derive(Clone, Copy)]
pub enum Target<'a> {
    /// `gfx…` or `sm_…`. No GPU need be present.
    Architecture(&'a str),
    Device(&'a Device),
}

impl Target<'_> {
    /// How the kernels suit it best.
    pub fn tuning(self) -> Tuning {
        match self {
            Target::Architecture(name) => Tuning::of_architecture(name),
            Target::Device(device) => device.info().tuning,
        }
    }

    /// Compiles every kernel of the list.
    pub fn compile(self, variant: &Variant, tell: Listener) -> Result<CodeObject> {
        let recipe = self.recipe(variant)?;
        let source = variant.source();
        let compiled = announced(&recipe.architecture, tell, || match self {
            Target::Architecture(name) => compiler_for(name)?.compile_with_log(&source, name),
            Target::Device(device) => device.compile(&source),
        })?;
        if !compiled.log.is_empty() {
            tell(Notice::Detail(format!("the compiler said:\n{}", compiled.log)));
        }
        Ok(CodeObject { recipe, kernels: kernel_names().map(str::to_owned).collect(), code: compiled.code })
    }

    /// Everything on which the code for `variant` depends.
    pub fn recipe(self, variant: &Variant) -> Result<Recipe> {
        let (architecture, toolchain, driver) = match self {
            Target::Architecture(name) => {
                (name.to_owned(), compiler_for(name)?.toolchain(name)?, String::new())
            }
            Target::Device(device) => {
                (architecture_of(device.info()), device.toolchain()?, device.info().driver_version.clone())
            }
        };
        Ok(Recipe {
            architecture,
            source: source_digest(),
            settings: variant.digest(),
            options: Digest::of(toolchain.options.join("\n")),
            compiler: toolchain.identity,
            driver,
        })
    }
}

fn compiler_for(architecture: &str) -> Result<&'static Compiler> {
    match architecture {
        _ if architecture.starts_with("gfx") => Compiler::get(Api::Hip),
        _ if architecture.starts_with("sm_") => Compiler::get(Api::Cuda),
        _ => Err(Error::Unsupported(format!(
            "`{architecture}` is no architecture; give AMD's as gfx906, NVIDIA's as sm_90, or opencl"
        ))),
    }
}

/// An OpenCL binary is good only for the kind of device that made it.
fn architecture_of(device: &DeviceInfo) -> String {
    if device.api == Api::OpenCl { format!("opencl:{}", device.name) } else { device.architecture.clone() }
}

fn kernel_names<'a>() -> impl Iterator<Item = &'a str> {
    kernels().map(|kernel| kernel.name)
}

/// Runs `compile`, and if that takes long says so at the time and afterwards.
fn announced<T>(architecture: &str, tell: Listener, compile: impl FnOnce() -> Result<T>) -> Result<T> {
    let start = Instant::now();
    let result = thread::scope(|scope| {
        let (_running, finished) = mpsc::channel::<()>();
        scope.spawn(move || {
            if finished.recv_timeout(PATIENCE) == Err(RecvTimeoutError::Timeout) {
                tell(Notice::Progress(format!("compiling the kernels for {architecture}")));
            }
        });
        compile()
    })?;
    let text = format!("compiled the kernels for {architecture} in {:.1} s", start.elapsed().as_secs_f64());
    tell(if start.elapsed() < PATIENCE { Notice::Detail(text) } else { Notice::Progress(text) });
    Ok(result)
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

/// The code object that suits `device` best, or why none does.
fn choose<'a>(
    bundle: &'a Bundle,
    device: &DeviceInfo,
    variant: &Variant,
) -> std::result::Result<&'a CodeObject, String> {
    let wanted = architecture_of(device);
    let (source, settings) = (source_digest(), variant.digest());
    let objection = |recipe: &Recipe| {
        let Recipe { architecture, driver, .. } = recipe;
        if recipe.source != source {
            let (theirs, ours) = (recipe.source.short(), source.short());
            Some(format!("its {architecture} is from other source ({theirs}) than this program's ({ours})"))
        } else if recipe.settings != settings {
            Some(format!(
                "its {architecture} was built with other --specialise settings or another block size"
            ))
        } else if device.api == Api::OpenCl && *driver != device.driver_version {
            Some(format!("its {architecture} is for driver {driver}, not {}", device.driver_version))
        } else {
            None
        }
    };
    let fitting = bundle.objects.iter().filter(|object| runs_on(&object.recipe.architecture, &wanted));
    let judged = fitting.map(|object| (objection(&object.recipe), object));
    match judged.min_by_key(|(objection, object)| (objection.is_some(), object.recipe.architecture != wanted))
    {
        Some((None, object)) => object.flaw().map_or(Ok(object), Err),
        Some((Some(objection), _)) => {
            Err(format!("{objection}; make it again with `itstrack kernels build`"))
        }
        None => {
            let held: Vec<_> =
                bundle.objects.iter().map(|object| object.recipe.architecture.as_str()).collect();
            Err(format!("it has no code for {wanted}, only for [{}]", held.join(", ")))
        }
    }
}

/// Whether code for the architecture `built` runs on a device of the architecture `found`.
fn runs_on(built: &str, found: &str) -> bool {
    let capability = |name: &str| name.strip_prefix("sm_")?.parse::<u32>().ok();
    match (capability(built), capability(found)) {
        // NVIDIA's code runs on the later chips of its generation.
        (Some(built), Some(found)) => built / 10 == found / 10 && built <= found,
        // AMD's runs whatever the state of a feature, such as `xnack`, that it does not name.
        _ if built.starts_with("gfx") => built.split(':').all(|part| found.split(':').any(|has| has == part)),
        _ => built == found,
    }
}

#[cfg(test)]
mod tests {
    use super::runs_on;

    #[test]
    fn code_runs_where_its_vendor_says_that_it_does() {
        assert!(runs_on("gfx90a", "gfx90a:sramecc+:xnack-"));
        assert!(runs_on("gfx90a:xnack-", "gfx90a:sramecc+:xnack-"));
        assert!(!runs_on("gfx90a:xnack+", "gfx90a:sramecc+:xnack-"));
        assert!(!runs_on("gfx906", "gfx908:sramecc+:xnack-"));
        assert!(runs_on("sm_80", "sm_86"));
        assert!(!runs_on("sm_86", "sm_80"));
        assert!(!runs_on("sm_86", "sm_90"));
        assert!(!runs_on("opencl:one", "opencl:another"));
    }
}
