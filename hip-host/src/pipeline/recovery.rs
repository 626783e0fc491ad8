//! What becomes of a frame in which a call of the driver fails, and of the frame after it.

use super::{Output, Pipeline, replay::Replay};
use crate::Result;
use itstrack_core::data::Frame;
use itstrack_core::observer::Observer;
use itstrack_core::plan::Plan;

impl Pipeline {
    /// Finds and fits the vertices and tracks of a time frame.
    ///
    /// If a call of the driver fails, the error is an [`Error::Fault`](crate::Error::Fault), no work is in flight
    /// any more, and the next frame owes nothing to this one.
    pub fn reconstruct(&mut self, plan: &Plan, frame: Frame) -> Result<Output> {
        self.reconstruct_observed(plan, frame, None)
    }

    /// The same, showing `observer` the items of each stage.
    pub fn reconstruct_observed(
        &mut self,
        plan: &Plan,
        frame: Frame,
        observer: Option<&dyn Observer>,
    ) -> Result<Output> {
        self.clock.rest();
        let done = self.queue.renew().and_then(|()| self.run(plan, frame, observer));
        let done = done.and_then(|output| self.device().take_failed_release().map(|()| output));
        done.map_err(|error| {
            if error.call().is_some() {
                // What a stream and its graphs are worth after a failure is up to each vendor.
                self.queue.distrust();
                self.replay.iter_mut().for_each(Replay::forget);
            }
            self.device().examine(error.during(self.clock.stage()))
        })
    }
}
