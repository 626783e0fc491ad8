//! The CPU pipeline as a back end.

use super::{Backend, Device, Engine, Output};
use crate::base::error::{Error, Result};
use crate::base::{memory, threads::not_started};
use itstrack_core::data::Frame;
use itstrack_core::observer::Observer;
use itstrack_core::plan::Plan;
use itstrack_cpu::{Pipeline, Vectors};
use std::thread::available_parallelism;

pub struct Cpu {
    pipeline: Pipeline,
    device: Device,
}

/// The CPU, when used with this many threads; 0 is one for each core.
pub fn device(threads: usize) -> Device {
    let name = match if threads == 0 { available_parallelism().map_or(1, usize::from) } else { threads } {
        1 => "1 thread".into(),
        threads => format!("{threads} threads"),
    };
    Device {
        backend: Backend::Cpu,
        number: 0,
        name: format!("{name}, {}", Vectors::widest().name()),
        is_unusable_cpu: false,
        hidden_by: None,
    }
}

impl Cpu {
    pub fn open(threads: usize) -> Result<Cpu> {
        let threads = memory::threads(threads);
        let pipeline = Pipeline::new(threads).map_err(not_started)?;
        Ok(Cpu { pipeline, device: device(threads) })
    }
}

impl Engine for Cpu {
    fn device(&self) -> &Device {
        &self.device
    }

    fn reconstruct(&mut self, plan: &Plan, frame: Frame, observer: Option<&dyn Observer>) -> Result<Output> {
        let max_bytes = plan.max_memory.unwrap_or_else(memory::spare_bytes);
        let output = self.pipeline.reconstruct_observed(plan, frame, max_bytes, observer);
        output.map_err(|shortage| Error::memory(shortage.needed, plan.max_memory))
    }
}
