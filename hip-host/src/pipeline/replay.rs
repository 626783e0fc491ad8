//! Replaying a frame's kernels as a graph, which spares the host over a hundred launches.

use super::{capacities::Capacities, chain::Chain, counters::Counters, sizes::Sizes};
use crate::{Event, Graph, Result, Stream};
use itstrack_core::plan::Plan;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// All that the launches of a frame depend on, beside the places of the buffers.
#[derive(Clone, PartialEq)]
pub struct Shape {
    pub plan: Plan,
    pub sizes: Sizes,
    pub room: Capacities,
}

impl Shape {
    /// Searches in twice as many slices, with half the room for each.
    pub fn slice_finer(&mut self) {
        self.sizes.slices *= 2;
        self.room.halve_search();
    }
}

/// Makes frames in flight take turns at the work that fills the device. Side by side, two large frames would
/// finish together, and leave the device idle while both are copied.
#[derive(Clone)]
pub struct Turns(Arc<Mutex<Event>>);

impl Turns {
    pub fn new(end_of_last: Event) -> Turns {
        Turns(Arc::new(Mutex::new(end_of_last)))
    }

    fn hold(&self) -> MutexGuard<'_, Event> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn replay(&self, stream: &Stream, graph: &Graph) -> Result<()> {
        let end_of_last = self.hold();
        stream.wait_for(&end_of_last)?;
        stream.replay(graph)?;
        stream.record(&end_of_last)
    }
}

/// The shape of the last frame, and its graphs once a second frame has had that shape.
#[derive(Default)]
pub struct Replay {
    shape: Option<Shape>,
    recording: Option<([Graph; 2], Counters)>,
    /// A driver that could not record the kernels is not asked again.
    has_failed: bool,
    turns: Option<Turns>,
}

impl Replay {
    pub fn new(turns: Option<Turns>) -> Replay {
        Replay { turns, ..Replay::default() }
    }

    /// For when a buffer has moved.
    pub fn forget(&mut self) {
        (self.shape, self.recording) = (None, None);
    }

    /// The number of clusters to make room for. It stays the same for frames of about one size.
    pub fn room_for_clusters(&self, clusters: u64) -> u64 {
        let last = self.shape.as_ref().map(|shape| u64::from(shape.sizes.clusters));
        last.filter(|&last| (last / 2..=last).contains(&clusters)).unwrap_or(clusters + clusters / 32)
    }

    /// Queues the work of `chain` as graphs, unless the shape is new.
    pub fn queue(&mut self, shape: &Shape, chain: Chain) -> Result<Option<Counters>> {
        let stream = chain.queue.stream();
        if self.shape.as_ref() != Some(shape) {
            (self.shape, self.recording) = (Some(shape.clone()), None);
        } else if self.recording.is_none() && !self.has_failed {
            // Nobody is to wait for an event of this stream while it records.
            let _turn = self.turns.as_ref().map(Turns::hold);
            self.recording = chain.record().ok();
            self.has_failed = self.recording.is_none();
        }
        let Some(([tracks, end], counters)) = &self.recording else { return Ok(None) };
        let first = match &self.turns {
            Some(turns) => turns.replay(stream, tracks),
            None => stream.replay(tracks),
        };
        first.and_then(|()| stream.replay(end)).map_err(|error| error.during("replay"))?;
        Ok(Some(counters.clone()))
    }
}
