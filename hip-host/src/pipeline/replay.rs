//! Replaying a frame's kernels as a graph, which spares the host over a hundred launches.

use super::sizes::{Extent, Sizes};
use super::{capacities::Capacities, chain::Chain, counters::Counters, turns::Turns};
use crate::{Graph, Result};
use itstrack_core::plan::Plan;

/// The shapes that are remembered. A frame that takes several rounds has one for each.
const MOST_SHAPES: usize = 6;

/// All that the launches of a frame depend on, beside the places of the buffers.
#[derive(Clone, PartialEq)]
pub struct Shape {
    pub plan: Plan,
    pub sizes: Sizes,
    pub room: Capacities,
}

impl Shape {
    /// The beam's position is uploaded with each frame, so the launches depend only on whether it is given.
    pub fn new(plan: &Plan, sizes: Sizes, room: Capacities) -> Shape {
        Shape { plan: Plan { beam: plan.beam.map(|_| [0.0; 2]), ..plan.clone() }, sizes, room }
    }

    /// Searches in twice as many slices, with half the room for each.
    pub fn slice_finer(&mut self) {
        self.sizes.slices *= 2;
        self.room.halve_search();
    }
}

/// The shapes of recent frames, the latest first, each with its graphs once a second frame has had it.
pub struct Replay {
    shapes: Vec<(Shape, Option<Recording>)>,
    /// A driver that could not record the kernels is not asked again.
    can_record: bool,
}

type Recording = ([Graph; 2], Counters);

impl Replay {
    pub fn new(can_record: bool) -> Replay {
        Replay { shapes: Vec::new(), can_record }
    }

    /// For when a buffer has moved.
    pub fn forget(&mut self) {
        self.shapes.iter_mut().for_each(|(_, recording)| *recording = None);
    }

    /// The extent to make room for. It soon stays the same for frames of about one size.
    pub fn room_for(&self, own: Extent) -> Extent {
        let similar =
            self.shapes.iter().map(|(shape, _)| shape.sizes.extent()).find(|known| known.is_like(own));
        similar.unwrap_or_default().grown_to(own)
    }

    /// Queues the work of `chain` as graphs, unless the shape is new.
    pub fn queue(&mut self, shape: &Shape, chain: Chain, turns: &Turns) -> Result<Option<Counters>> {
        let stream = chain.queue.stream();
        let Some(place) = self.shapes.iter().position(|(known, _)| known == shape) else {
            self.shapes.truncate(MOST_SHAPES - 1);
            self.shapes.insert(0, (shape.clone(), None));
            return Ok(None);
        };
        self.shapes[..=place].rotate_right(1);
        let recording = &mut self.shapes[0].1;
        if recording.is_none() && self.can_record {
            // Nobody is to wait for an event of this stream while it records.
            let _turn = turns.hold();
            *recording = chain.record().ok();
            self.can_record = recording.is_some();
        }
        let Some(([busy, end], counters)) = recording else { return Ok(None) };
        let replayed = turns.take(stream, || stream.replay(busy)).and_then(|()| stream.replay(end));
        replayed.map_err(|error| error.during("replay"))?;
        Ok(Some(counters.clone()))
    }
}
