//! The GPU pipeline as a back end.

use super::host_memory::HostMemory;
use super::kernels::{KernelOptions, KernelReport, Loaded};
use super::{Backend, Device, Engine, Output};
use crate::base::error::{Error, Result};
use crate::base::threads::Threads;
use itstrack_core::data::Frame;
use itstrack_core::observer::Observer;
use itstrack_core::plan::Plan;
use itstrack_cpu::after_clustering;
use itstrack_hip_host::{Api, DeviceInfo, Error as HostError};
use std::sync::Arc;

struct Gpu {
    hardware: itstrack_hip_host::Device,
    options: KernelOptions,
    /// Specialised kernels are loaded only once there is a plan.
    loaded: Option<Loaded>,
    device: Device,
    memory: HostMemory,
    /// They make the clusters where the host has to know them.
    threads: Arc<Threads>,
}

impl From<HostError> for Error {
    fn from(error: HostError) -> Error {
        match (error.call(), error.during("opening")) {
            (Some(call), HostError::Fault { stage, cause, is_lost }) => {
                let is_out_of_memory = matches!(*cause, HostError::OutOfMemory { .. });
                Error::Device { call, stage, cause: cause.to_string(), is_out_of_memory, is_lost }
            }
            (_, error) => Error::Backend(error.to_string()),
        }
    }
}

/// How a batch system gives a job its cards. HIP and CUDA heed these, but an OpenCL driver need not, and it numbers
/// the cards in its own way. So while one is set, no GPU of OpenCL's is known to be ours.
pub fn hidden_by(info: &DeviceInfo) -> Option<&'static str> {
    const VARIABLES: [&str; 3] = ["HIP_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES"];
    let is_set = |variable: &&str| std::env::var_os(variable).is_some();
    VARIABLES.into_iter().find(is_set).filter(|_| info.api == Api::OpenCl && !info.is_cpu)
}

fn describe(info: &DeviceInfo) -> Device {
    let backend =
        Backend::REAL.into_iter().find(|backend| backend.api() == Some(info.api)).unwrap_or_default();
    let mut name = format!("{}, {}, {:.0} GB", info.name, info.architecture, info.memory as f64 / 1e9);
    name.extend(info.unusable.iter().map(|reason| format!("; unusable: {reason}")));
    Device {
        backend,
        number: info.index,
        name,
        is_unusable_cpu: info.is_cpu && info.unusable.is_some(),
        hidden_by: hidden_by(info),
    }
}

pub fn devices(api: Api) -> Result<Vec<Device>> {
    Ok(itstrack_hip_host::devices(api)?.iter().map(describe).collect())
}

pub fn open(api: Api, number: usize, threads: usize, options: &KernelOptions) -> Result<Box<dyn Engine>> {
    Ok(Box::new(Gpu::on(options.supply().open(api, number)?, Threads::new(threads).into(), options)?))
}

/// The first GPU of this `number` that opens, if any. Each that does not adds a warning.
/// If there are GPUs and a bundle that none of them takes, that is an error: its user counts on the GPU.
pub fn open_usable(
    number: usize,
    threads: usize,
    options: &KernelOptions,
    warnings: &mut Vec<String>,
) -> Result<Option<Box<dyn Engine>>> {
    let found = Api::ALL.into_iter().flat_map(itstrack_hip_host::devices).flatten();
    let mut first_failure = None;
    for info in found.filter(|info| info.index == number && !info.is_cpu) {
        let device = describe(&info);
        if let Some(reason) = device.why_not_by_default() {
            warnings.push(format!("{device} is passed over: {reason}"));
            continue;
        }
        match open(info.api, number, threads, options) {
            Ok(engine) => return Ok(Some(engine)),
            Err(error @ Error::Settings(_)) => return Err(error),
            Err(error) => {
                warnings.push(format!("{device} is passed over: {error}"));
                first_failure.get_or_insert(error);
            }
        }
    }
    first_failure.filter(|_| options.bundle.is_some()).map_or(Ok(None), Err)
}

impl Gpu {
    fn on(
        hardware: itstrack_hip_host::Device,
        threads: Arc<Threads>,
        options: &KernelOptions,
    ) -> Result<Gpu> {
        // Or else the kernels would fail to load on a lost device, and be compiled again for nothing.
        hardware.in_stage("opening", || hardware.ping())?;
        // It has opened, so a missing compiler is no obstacle.
        let device = describe(&DeviceInfo { unusable: None, ..hardware.info().clone() });
        let variant = options.variant(hardware.info().tuning, None)?;
        let loaded = variant.map(|variant| Loaded::new(&hardware, variant, options)).transpose()?;
        let memory = HostMemory::pinned_for(&hardware);
        Ok(Gpu { hardware, options: options.clone(), loaded, device, memory, threads })
    }

    /// The pipeline whose kernels serve `plan`.
    fn loaded_for(&mut self, plan: &Plan) -> Result<&mut Loaded> {
        if self.hardware.is_lost() {
            self.loaded = None;
            *self = Gpu::on(self.hardware.reopen()?, self.threads.clone(), &self.options)?;
        }
        let variant =
            self.options.variant(self.hardware.info().tuning, Some(plan))?.expect("there is a plan");
        let loaded = match self.loaded.take().filter(|loaded| loaded.variant == variant) {
            Some(loaded) => loaded,
            None => Loaded::new(&self.hardware, variant, &self.options)?,
        };
        Ok(self.loaded.insert(loaded))
    }
}

impl Engine for Gpu {
    fn device(&self) -> &Device {
        &self.device
    }

    fn host_memory(&self) -> HostMemory {
        self.memory.clone()
    }

    fn prepare(&mut self, plan: &Plan) -> Result<()> {
        self.loaded_for(plan).map(drop)
    }

    fn reconstruct(&mut self, plan: &Plan, frame: Frame, observer: Option<&dyn Observer>) -> Result<Output> {
        let threads = self.threads.clone();
        let pipeline = &mut self.loaded_for(plan)?.pipeline;
        let mut run = |frame: Frame| pipeline.reconstruct_observed(plan, frame, observer);
        // The host has to know the clusters, to split a frame by them or to skip readout frames by their number.
        let on_device = (frame.readout.is_some() && !plan.counts_clusters()).then(|| run(frame));
        let output = match on_device {
            None if frame.readout.is_none() => run(frame),
            None | Some(Err(HostError::TooLittleMemory { .. })) => {
                after_clustering(threads.pool()?, plan, frame, run)
            }
            Some(output) => output,
        };
        output.map_err(|error| match error {
            HostError::TooLittleMemory { needed } => Error::memory(needed, plan.max_memory),
            error => error.into(),
        })
    }

    fn kernel_report(&self, output: &Output) -> Option<KernelReport> {
        self.loaded.as_ref().map(|loaded| loaded.report(&output.kernel_times))
    }

    fn begin_stream(&mut self) -> Result<Vec<Box<dyn Engine>>> {
        // A profile is of one frame alone.
        let Some(loaded) = self.loaded.as_mut().filter(|_| !self.options.profile) else {
            return Ok(Vec::new());
        };
        let clones = self.hardware.in_stage("allocation", || loaded.pipeline.clone_streams())?;
        loaded.pipeline.replay_frames(self.options.graphs);
        let clones = clones.into_iter().map(|mut pipeline| {
            pipeline.replay_frames(self.options.graphs);
            Box::new(Gpu {
                hardware: self.hardware.clone(),
                options: self.options.clone(),
                loaded: Some(loaded.with_pipeline(pipeline)),
                device: self.device.clone(),
                memory: self.memory.clone(),
                threads: self.threads.clone(),
            }) as Box<dyn Engine>
        });
        Ok(clones.collect())
    }

    fn has_outgrown_stream(&self) -> bool {
        self.loaded.as_ref().is_some_and(|loaded| loaded.pipeline.is_outgrown())
    }

    fn end_stream(&mut self) {
        self.loaded.iter_mut().for_each(|loaded| loaded.pipeline.run_alone());
    }
}
