//! `itstrack kernels build`.

use super::options::CompileOptions;
use crate::KernelOptions;
use crate::base::error::Result;
use crate::base::inputs::Inputs;
use crate::cli::options::{DetectorOption, SettingsOptions};
use itstrack_core::plan::Plan;
use itstrack_hip_host::store::{Bundle, CodeObject};
use itstrack_hip_host::supply::{Target, through_cache};
use itstrack_hip_host::{Api, Device};

#[derive(clap::Args)]
pub struct Build {
    /// Such as gfx906 or sm_90, for which no GPU is needed; `opencl` is this machine's OpenCL device
    #[arg(long, value_name = "ARCH,...", value_delimiter = ',', required = true)]
    arch: Vec<String>,
    #[command(flatten)]
    output: super::Output,
    #[command(flatten)]
    compiling: Compiling,
}

impl Build {
    pub fn run(self) -> Result<()> {
        let named = self.compiling.detector.files().chain(self.compiling.settings.files());
        let file = self.output.destination(Inputs::default().and(named))?;
        super::write(&self.compiling.bundle(&self.arch)?, &file)
    }
}

#[derive(clap::Args)]
pub struct Compiling {
    /// Which OpenCL device, as `itstrack devices` numbers them
    #[arg(long, value_name = "N", default_value_t = 0)]
    device: usize,
    #[command(flatten)]
    how: CompileOptions,
    #[command(flatten)]
    detector: DetectorOption,
    #[command(flatten)]
    settings: SettingsOptions,
}

impl Compiling {
    /// Compiles for each of `architectures`, once.
    pub fn bundle(&self, architectures: &[String]) -> Result<Bundle> {
        let (settings, _) = self.settings.settings()?;
        let (_, plan) = settings.plan(&self.detector.load()?, Default::default())?;
        let mut bundle = Bundle::default();
        for (index, name) in architectures.iter().enumerate() {
            if !architectures[..index].contains(name) {
                let device =
                    (name == "opencl").then(|| Device::open(Api::OpenCl, self.device)).transpose()?;
                let target = device.as_ref().map_or(Target::Architecture(name), Target::Device);
                bundle.objects.push(compile(target, &plan, &self.how.options())?);
            }
        }
        Ok(bundle)
    }
}

fn compile(target: Target, plan: &Plan, options: &KernelOptions) -> Result<CodeObject> {
    let variant = options.variant(target.tuning(), Some(plan))?.expect("the plan is given");
    Ok(match options.supply().cache {
        Some(cache) => through_cache(&cache, target, &variant, &options.listener, Ok)?.0,
        None => target.compile(&variant, &options.listener)?,
    })
}
