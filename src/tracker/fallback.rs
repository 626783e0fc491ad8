//! Redoing a frame on the CPU when the GPU that `auto` chose has failed.

use super::Tracker;
use super::engines::Engines;
use crate::backend::frame::TimeFrame;
use crate::backend::host_memory::HostMemory;
use crate::backend::{self, Backend};
use crate::base::error::{Error, Result};
use crate::result::Reconstruction;
use std::sync::{Arc, Mutex, PoisonError};

/// The permission to use the CPU. Frames that fail together take turns, since each takes all the threads.
#[derive(Clone, Default)]
pub(crate) struct Fallback(Arc<Mutex<()>>);

impl Tracker {
    /// What `make` puts into the device's host memory or, with the fault, into ordinary memory.
    pub(super) fn in_host_memory<T>(
        &self,
        make: impl Fn(&HostMemory) -> Result<T>,
    ) -> Result<(T, Option<String>)> {
        match make(&self.engines.memory()) {
            Err(fault @ Error::Device { .. }) if self.fallback.is_some() => {
                Ok((make(&HostMemory::default())?, Some(fault.to_string())))
            }
            made => Ok((made?, None)),
        }
    }

    pub(super) fn reconstruct_anywhere(&self, frame: &TimeFrame) -> Result<Reconstruction> {
        let Some(Fallback(turn)) = self.fallback.clone() else { return self.reconstruct_here(frame) };
        let fault = match &frame.fault {
            Some(fault) => fault.clone(),
            None => match self.reconstruct_here(frame) {
                Err(fault @ (Error::Device { .. } | Error::Memory { limit: None, .. })) => fault.to_string(),
                done => return done,
            },
        };
        let _turn = turn.lock().unwrap_or_else(PoisonError::into_inner);
        let mut result = self.on_cpu()?.reconstruct_here(frame)?;
        result.warnings.push(format!("{}: {fault}; the frame was redone on the CPU", self.device()));
        Ok(result)
    }

    fn on_cpu(&self) -> Result<Tracker> {
        let (engine, _) = backend::open(Backend::Cpu, 0, self.settings.threads, &Default::default())?;
        Ok(Tracker { engines: Engines::new(engine).into(), ..self.share() })
    }
}
