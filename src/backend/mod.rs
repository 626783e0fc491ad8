//! Finding and choosing the device that does the work.

mod cpu;
pub(crate) mod dead_map;
pub(crate) mod frame;
pub(crate) mod frame_buffer;
mod gpu;
pub(crate) mod host_memory;
mod in_place;
pub(crate) mod kernels;
pub(crate) mod readout;

use crate::base::error::{Error, Result};
use host_memory::HostMemory;
use itstrack_core::data::Frame;
use itstrack_core::observer::Observer;
use itstrack_core::plan::Plan;
use itstrack_hip_host::Api;
pub(crate) use itstrack_output::{Array, Output};
use kernels::{KernelOptions, KernelReport};
use serde::Serialize;
use std::fmt;

/// The way to a processor. Every one gives the same bits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Backend {
    /// A usable GPU if there is one, and else the CPU.
    #[default]
    Auto,
    /// This machine's cores.
    Cpu,
    /// An AMD GPU.
    Hip,
    /// An NVIDIA GPU.
    Cuda,
    /// Any OpenCL device.
    Opencl,
}

impl Backend {
    /// Every one but `Auto`, in the order in which they are listed.
    pub(crate) const REAL: [Backend; 4] = [Backend::Cpu, Backend::Hip, Backend::Cuda, Backend::Opencl];

    /// Its devices on this machine, or why it cannot be used. For `Auto`, those of every back end.
    pub fn devices(self) -> Result<Vec<Device>> {
        match self.api() {
            Some(api) => gpu::devices(api),
            None if self == Backend::Cpu => Ok(vec![cpu::device(0)]),
            None => Ok(Backend::REAL.iter().flat_map(|backend| backend.devices()).flatten().collect()),
        }
    }

    /// The numbers of its GPUs that are not hidden. If it `is_named`, those of all its GPUs, or if it has none, of
    /// its other devices, such as PoCL's.
    pub(crate) fn device_numbers(self, is_named: bool) -> Vec<usize> {
        let found = self.api().and_then(|api| itstrack_hip_host::devices(api).ok()).unwrap_or_default();
        let takes_cpus = is_named && found.iter().all(|device| device.is_cpu);
        let allowed = found.iter().filter(|device| is_named || gpu::hidden_by(device).is_none());
        allowed.filter(|device| takes_cpus || !device.is_cpu).map(|device| device.index).collect()
    }

    fn api(self) -> Option<Api> {
        match self {
            Backend::Auto | Backend::Cpu => None,
            Backend::Hip => Some(Api::Hip),
            Backend::Cuda => Some(Api::Cuda),
            Backend::Opencl => Some(Api::OpenCl),
        }
    }
}

impl fmt::Display for Backend {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(&format!("{self:?}").to_lowercase())
    }
}

/// A processor that a [`Tracker`](crate::Tracker) can run on.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Device {
    /// The way to it; never `Auto`.
    pub backend: Backend,
    /// Its number among that back end's devices.
    pub number: usize,
    /// What it is, in words.
    pub name: String,
    /// Whether it is an OpenCL driver for the CPU that cannot be used, and that nobody needs.
    #[serde(skip)]
    pub(crate) is_unusable_cpu: bool,
    /// The variable that may be meant to hide it from this process, and that its driver need not heed.
    #[serde(skip)]
    pub(crate) hidden_by: Option<&'static str>,
}

impl Device {
    /// Why it is taken only if its back end is named.
    pub(crate) fn why_not_by_default(&self) -> Option<String> {
        self.hidden_by.map(|variable| {
            format!("{variable} is set, so it may be another job's; --backend opencl takes it all the same")
        })
    }
}

impl fmt::Display for Device {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self.backend {
            Backend::Cpu => write!(formatter, "cpu ({})", self.name),
            backend => write!(formatter, "{backend} {} ({})", self.number, self.name),
        }
    }
}

/// A pipeline on an open device. It knows no file format and no truth.
pub(crate) trait Engine: Send {
    fn device(&self) -> &Device;

    /// Where the frames for it are best kept.
    fn host_memory(&self) -> HostMemory {
        HostMemory::default()
    }

    /// Compiles what `plan` needs, so that this is not timed as part of a frame.
    fn prepare(&mut self, _plan: &Plan) -> Result<()> {
        Ok(())
    }

    fn reconstruct(&mut self, plan: &Plan, frame: Frame, observer: Option<&dyn Observer>) -> Result<Output>;

    /// Where the kernels that made `output` came from, and what each took. Only a GPU has any.
    fn kernel_report(&self, _output: &Output) -> Option<KernelReport> {
        None
    }

    /// Readies it for many frames like the last, and gives the engines that should work beside it.
    fn begin_stream(&mut self) -> Result<Vec<Box<dyn Engine>>> {
        Ok(Vec::new())
    }

    /// Whether the frames have become too large for the engines that work beside it.
    fn has_outgrown_stream(&self) -> bool {
        false
    }

    /// Goes back to single frames.
    fn end_stream(&mut self) {}
}

/// Opens device `number` of `backend`. The warnings say which GPUs `Auto` had to pass over.
pub(crate) fn open(
    backend: Backend,
    number: usize,
    threads: usize,
    kernels: &KernelOptions,
) -> Result<(Box<dyn Engine>, Vec<String>)> {
    let mut warnings = Vec::new();
    if let Some(api) = backend.api() {
        return Ok((gpu::open(api, number, threads, kernels)?, warnings));
    }
    let gpu = if backend == Backend::Auto {
        gpu::open_usable(number, threads, kernels, &mut warnings)?
    } else {
        None
    };
    if gpu.is_none() && kernels.need_a_gpu() {
        warnings.push("the CPU back end has no kernels, so the options for them are ignored".to_owned());
    }
    match gpu {
        Some(engine) => Ok((engine, warnings)),
        None if number > 0 => Err(Error::Backend(format!(
            "{backend} has no usable device {number}; `itstrack devices` lists them"
        ))),
        None => Ok((Box::new(cpu::Cpu::open(threads)?), warnings)),
    }
}
