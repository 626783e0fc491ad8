//! Which kernels are compiled for what, and the recipe that says so.

use super::notice::{Listener, Notice, announced};
use crate::store::{CodeObject, Digest, Recipe};
use crate::{Api, Compiler, Device, DeviceInfo, Error, Result};
use itstrack_core::plan::Plan;
use itstrack_hip_kernels::{Baked, HIP_OPTIONS, Tuning, kernels, source, specialised_source};
use std::sync::LazyLock;

/// What is compiled into the kernels, beside their source.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Variant {
    pub(super) tuning: Tuning,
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

    pub(super) fn source(&self) -> String {
        self.baked
            .as_ref()
            .map_or_else(|| source(self.tuning), |baked| specialised_source(self.tuning, baked))
    }

    pub(super) fn digest(&self) -> Digest {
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
            Target::Architecture(name) => {
                compiler_for(name).and_then(|(compiler, target)| compiler.compile_with_log(&source, &target))
            }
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
                let (compiler, target) = compiler_for(name)?;
                (name.to_owned(), compiler.toolchain(&target)?, String::new())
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

fn compiler_for(architecture: &str) -> Result<(&'static Compiler, String)> {
    match architecture {
        _ if architecture.starts_with("gfx") => Compiler::for_card(Api::Hip, architecture, None),
        _ if architecture.starts_with("sm_") => Compiler::for_card(Api::Cuda, architecture, None),
        _ => Err(Error::Unsupported(format!(
            "`{architecture}` is no architecture; give AMD's as gfx906, NVIDIA's as sm_90, or opencl"
        ))),
    }
}

/// An OpenCL binary is good only for the kind of device that made it.
pub(super) fn architecture_of(device: &DeviceInfo) -> String {
    if device.api == Api::OpenCl { format!("opencl:{}", device.name) } else { device.architecture.clone() }
}

pub(super) fn kernel_names<'a>() -> impl Iterator<Item = &'a str> {
    kernels().map(|kernel| kernel.name)
}
