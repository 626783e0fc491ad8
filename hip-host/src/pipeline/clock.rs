//! The stage that a frame has reached, and the device's time by stage.

use crate::{Event, Result, Stream};
use itstrack_core::data::{Stage, StageCosts};

/// An event wherever a stream's work passes from one stage to another. The events are kept between frames.
#[derive(Default)]
pub struct StageClock {
    events: Vec<Event>,
    /// The stage that starts at each event.
    stages: Vec<Stage>,
    /// The stage that is being queued, if any.
    current: Option<Stage>,
}

impl StageClock {
    /// What to blame a failure on. Outside the chain, the host calls the driver to make room.
    pub fn stage(&self) -> &'static str {
        self.current.map_or("allocation", Stage::name)
    }

    /// Leaves the stage in which a frame has failed.
    pub fn rest(&mut self) {
        self.current = None;
    }

    pub fn start(&mut self, stream: &Stream, stage: Stage) -> Result<()> {
        self.stages.clear();
        self.enter(stream, stage)
    }

    /// Charges the work that is queued from now on to `stage`.
    pub fn enter(&mut self, stream: &Stream, stage: Stage) -> Result<()> {
        self.current = Some(stage);
        if self.stages.last() != Some(&stage) {
            self.mark(stream)?;
            self.stages.push(stage);
        }
        Ok(())
    }

    /// Ends the current stage.
    pub fn stop(&mut self, stream: &Stream) -> Result<()> {
        self.mark(stream).map(|()| self.rest())
    }

    /// Sleeps until the stream has reached the stop. A wait for the stream itself would keep a core busy.
    pub fn sleep_until_stop(&self) -> Result<()> {
        self.events[self.stages.len()].synchronise().map_err(|error| error.during("wait"))
    }

    fn mark(&mut self, stream: &Stream) -> Result<()> {
        if self.events.len() == self.stages.len() {
            self.events.push(Event::new(stream.device())?);
        }
        stream.record(&self.events[self.stages.len()])
    }

    /// The clock must have been stopped, and its stream have finished.
    pub fn add_times(&self, costs: &mut StageCosts) -> Result<()> {
        for (&stage, ends) in self.stages.iter().zip(self.events.windows(2)) {
            costs[stage as usize].milliseconds += ends[1].milliseconds_since(&ends[0])?;
        }
        Ok(())
    }
}
