//! Redoing a frame on the CPU when the GPU that `auto` chose has failed.

use super::Tracker;
use crate::backend::frame::TimeFrame;
use crate::backend::{self, Backend};
use crate::base::error::{Error, Result};
use crate::clusters::Clusters;
use crate::result::Reconstruction;
use std::sync::{Arc, Mutex, PoisonError};

/// The permission to use the CPU. Frames that fail together take turns, since each takes all the threads.
#[derive(Clone, Default)]
pub(crate) struct Fallback(Arc<Mutex<()>>);

impl Tracker {
    /// Groups clusters by readout frame, in the memory that this tracker's device reads fastest.
    pub fn load(&self, clusters: &Clusters) -> Result<TimeFrame> {
        match TimeFrame::fill(clusters, &*self.engine) {
            Err(fault @ Error::Device { .. }) if self.fallback.is_some() => {
                let mut frame = TimeFrame::fill(clusters, &*self.on_cpu()?.engine)?;
                frame.fault = Some(fault.to_string());
                Ok(frame)
            }
            filled => filled,
        }
    }

    /// Finds a frame's vertices and tracks.
    ///
    /// If the GPU fails, the error is an [`Error::Device`], and the tracker is ready for the next frame. With
    /// [`Backend::Auto`] the frame is instead redone on the CPU, with a warning, as is one that does not fit the GPU.
    pub fn reconstruct(&mut self, frame: &TimeFrame) -> Result<Reconstruction> {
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
        Ok(self.with_engine(engine))
    }
}
