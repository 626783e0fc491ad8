//! The GPU pipeline as a back end.

use super::{Backend, Buffer, Device, Engine, Output};
use crate::error::{Error, Result};
use itstrack_core::frame::Frame;
use itstrack_core::plan::Plan;
use itstrack_hip_host::{Api, DeviceInfo, HostBuffer, Pipeline};
use std::sync::mpsc;
use std::thread;

struct Gpu {
    pipeline: Pipeline,
    device: Device,
}

fn failed(error: itstrack_hip_host::Error) -> Error {
    Error::Backend(error.to_string())
}

fn describe(info: &DeviceInfo) -> Device {
    let backend =
        Backend::REAL.into_iter().find(|backend| backend.api() == Some(info.api)).unwrap_or_default();
    let mut name = format!("{}, {}, {:.0} GB", info.name, info.architecture, info.memory as f64 / 1e9);
    name.extend(info.unusable.iter().map(|reason| format!("; unusable: {reason}")));
    Device { backend, number: info.index, name }
}

pub fn devices(api: Api) -> Result<Vec<Device>> {
    Ok(itstrack_hip_host::devices(api).map_err(failed)?.iter().map(describe).collect())
}

pub fn open(api: Api, number: usize) -> Result<Box<dyn Engine>> {
    let device = itstrack_hip_host::Device::open(api, number).map_err(failed)?;
    Ok(Box::new(Gpu { pipeline: Pipeline::new(&device).map_err(failed)?, device: describe(device.info()) }))
}

/// The first GPU of this `number` that opens, if any. Each that does not adds a warning.
pub fn open_usable(number: usize, warnings: &mut Vec<String>) -> Option<Box<dyn Engine>> {
    let found = Api::ALL.into_iter().flat_map(itstrack_hip_host::devices).flatten();
    found.filter(|info| info.index == number && !info.is_cpu).find_map(|info| {
        let passed_over =
            |error: &Error| warnings.push(format!("{} is passed over: {error}", describe(&info)));
        open(info.api, number).inspect_err(passed_over).ok()
    })
}

impl Engine for Gpu {
    fn device(&self) -> &Device {
        &self.device
    }

    fn allocate_bytes(&self, count: usize) -> Result<Buffer<u8>> {
        Ok(Box::new(HostBuffer::pinned(self.pipeline.device(), count).map_err(failed)?))
    }

    fn allocate_reals(&self, count: usize) -> Result<Buffer<f32>> {
        Ok(Box::new(HostBuffer::pinned(self.pipeline.device(), count).map_err(failed)?))
    }

    fn reconstruct(&mut self, plan: &Plan, frame: Frame) -> Result<Output> {
        let itstrack_hip_host::Output { tracks, vertices, summary, costs, .. } =
            self.pipeline.reconstruct(plan, frame).map_err(failed)?;
        Ok(Output { tracks: Box::new(tracks), vertices: Box::new(vertices), summary, costs })
    }

    /// Two frames are in flight, so that the copies of one overlap the kernels of the other.
    fn sustain(&mut self, plan: &Plan, frame: Frame, count: usize, finished: &mut dyn FnMut()) -> Result<()> {
        let mut twin = self.pipeline.twin().map_err(failed)?;
        thread::scope(|scope| {
            let (sender, results) = mpsc::channel();
            for (pipeline, frames) in [(&mut self.pipeline, count.div_ceil(2)), (&mut twin, count / 2)] {
                let sender = sender.clone();
                // A failure ends the receiving below, and with that both threads.
                let mut run = move |_| sender.send(pipeline.reconstruct(plan, frame).map(drop));
                scope.spawn(move || (0..frames).try_for_each(&mut run));
            }
            drop(sender);
            results.into_iter().try_for_each(|result| result.map(|()| finished())).map_err(failed)
        })
    }
}
