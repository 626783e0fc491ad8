//! The GPU pipeline: the whole chain as kernels, over all readout frames at once.
//!
//! The host queues a frame's uploads, kernels and downloads, and then waits once. If a list has overflowed,
//! it makes room and redoes the frame, so nothing is ever truncated. If there is no such room, it splits the frame.

mod arenas;
mod attempt;
mod capacities;
mod chain;
mod clock;
mod clustering;
mod fitting;
mod index;

mod counters;
mod finding;
mod memory;
mod observer;
mod part;
mod pool;
mod recovery;
mod replay;
mod secondary;
mod sizes;
mod splitting;
mod time;
mod turns;
mod vertexing;
mod workspace;

pub use arenas::Need;
pub use itstrack_output::Output;
pub use pool::Pool;

use crate::{Device, Event, HostBuffer, Module, Queue, Result, probe_arithmetic};
use capacities::Capacities;
use clock::StageClock;
use clustering::TablePools;
use finding::SELECTION_ROUNDS;
use itstrack_core::data::{Track, Trail, V0, Vertex};
use itstrack_core::vertexing::Beam;
use memory::Memory;
use replay::Replay;
use sizes::Sizes;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use turns::Turns;

/// A frame with so many clusters fills the device by itself.
const LARGE_FRAME: u32 = 1 << 20;
/// Large frames in flight together, and small ones: more than this keep a device no busier.
const LARGE_IN_FLIGHT: u64 = 4;
const SMALL_IN_FLIGHT: u64 = 8;
/// Small frames go beyond the number of large ones only while all their buffers fit into this many bytes.
const IN_FLIGHT_BYTES: u64 = 1_000_000_000;

/// A stream and its buffers, which are kept from frame to frame.
pub struct Pipeline {
    /// Declared first, to be released before what its graph names. It is there in a stream of frames.
    replay: Option<Replay>,
    turns: Turns,
    /// Whether a large frame has come to a stream of small ones. Its clones share it.
    is_outgrown: Arc<AtomicBool>,
    queue: Queue,
    memory: Memory,
    capacities: Capacities,
    /// Those before any frame.
    first_capacities: Capacities,
    /// The sizes of the last frame, and the room that would do for it.
    last_frame: Option<(Sizes, Capacities)>,
    clock: StageClock,
    beam: HostBuffer<Beam>,
    track_pool: Pool<Track>,
    trail_pool: Pool<Trail>,
    v0_pool: Pool<V0>,
    vertex_pool: Pool<Vertex>,
    count_pool: Pool<u32>,
    work_pool: Pool<u64>,
    table_pools: TablePools,
    /// Clusters per pixel, or per compact cluster, in recent frames that had such.
    cluster_share: Option<f64>,
    /// Tracks per cluster in recent frames. The copy of the tracks is queued before their number is known.
    track_share: Option<f64>,
    selection_rounds: u32,
}

impl Pipeline {
    /// Compiles the kernels for `device`, and checks its arithmetic.
    pub fn new(device: &Device) -> Result<Pipeline> {
        Pipeline::checked(Module::new(device)?)
    }

    /// A pipeline with these kernels, once their arithmetic has been checked.
    pub fn checked(module: impl Into<Arc<Module>>) -> Result<Pipeline> {
        let pipeline = Pipeline::with_module(module.into())?;
        probe_arithmetic(&pipeline.queue)?;
        Ok(pipeline)
    }

    /// A pipeline with kernels that are compiled already.
    pub fn with_module(module: Arc<Module>) -> Result<Pipeline> {
        let device = module.device();
        Ok(Pipeline {
            replay: None,
            turns: Turns::default(),
            is_outgrown: Arc::default(),
            last_frame: None,
            queue: Queue::new(module.clone())?,
            memory: Memory::new(device)?,
            capacities: Capacities::guessing(),
            first_capacities: Capacities::guessing(),
            clock: StageClock::default(),
            beam: HostBuffer::pinned(device, 1)?,
            track_pool: Pool::new(device),
            trail_pool: Pool::new(device),
            v0_pool: Pool::new(device),
            vertex_pool: Pool::new(device),
            count_pool: Pool::new(device),
            work_pool: Pool::new(device),
            table_pools: TablePools::new(device),
            cluster_share: None,
            track_share: None,
            selection_rounds: SELECTION_ROUNDS,
        })
    }

    /// Pipelines with the same kernels, as many as pay for frames like the last. On threads of their own, their
    /// copies and kernels overlap with this one's. All get just the room that such frames need.
    pub fn clone_streams(&mut self) -> Result<Vec<Pipeline>> {
        // Small frames do not fill the device, and run best side by side.
        let are_large = self.is_outgrown.swap(false, Relaxed)
            || self.last_frame.as_ref().is_none_or(|(sizes, _)| sizes.clusters >= LARGE_FRAME);
        let mut in_flight = 2;
        if let Some((sizes, room)) = &self.last_frame {
            let bytes = self.memory.bytes_for(&self.queue, *sizes, room);
            self.capacities = room.clone();
            self.memory = Memory::new(self.device())?;
            let device = self.device();
            let free = device.free_memory()?.unwrap_or(device.info().memory);
            let most = if are_large { LARGE_IN_FLIGHT } else { SMALL_IN_FLIGHT };
            in_flight = (IN_FLIGHT_BYTES / bytes).clamp(LARGE_IN_FLIGHT, most).min(free / 2 / bytes);
        }
        self.turns =
            are_large.then(|| Event::new(self.device())).transpose()?.map(Turns::new).unwrap_or_default();
        let clone = |_| {
            let clone = Pipeline::with_module(self.queue.module().clone())?;
            let (capacities, turns) = (self.capacities.clone(), self.turns.clone());
            Ok(Pipeline {
                capacities,
                turns,
                is_outgrown: self.is_outgrown.clone(),
                track_pool: self.track_pool.clone(),
                vertex_pool: self.vertex_pool.clone(),
                table_pools: self.table_pools.clone(),
                track_share: self.track_share,
                cluster_share: self.cluster_share,
                ..clone
            })
        };
        (1..in_flight).map(clone).collect()
    }

    /// Gives the frames to come room that suits them all and, if that is `on` and the device has graphs, replays them as
    /// one. Nothing is timed in a replay.
    pub fn replay_frames(&mut self, on: bool) {
        self.replay = Some(Replay::new(on && crate::probe::may_replay(&self.queue)));
    }

    /// Whether it and its clones were made for small frames, and have had a large one. They should then be made anew.
    pub fn is_outgrown(&self) -> bool {
        self.replay.is_some() && self.is_outgrown.load(Relaxed)
    }

    /// Goes back to single frames, whose stages are timed.
    pub fn run_alone(&mut self) {
        (self.replay, self.turns) = (None, Turns::default());
    }

    /// The device that it runs on.
    pub fn device(&self) -> &Device {
        self.queue.device()
    }

    /// Starts every list with room for one element, instead of a guess from the number of clusters.
    pub fn start_with_least_room(&mut self) {
        (self.capacities, self.first_capacities) = (Capacities::least(), Capacities::least());
        self.cluster_share = Some(0.0);
    }

    /// Leaves all but the first `rounds` of each selection to its finishing loop. No result depends on it.
    pub fn limit_selection_rounds(&mut self, rounds: u32) {
        self.selection_rounds = rounds.clamp(1, SELECTION_ROUNDS);
    }

    /// Turns the timing of each launch on or off.
    pub fn time_kernels(&mut self, on: bool) {
        self.queue.time_kernels(on);
    }

    /// The buffers on the device, as the last frame needed them. Those of one arena share their memory.
    pub fn arenas(&self) -> impl Iterator<Item = &Vec<Need>> {
        self.memory.arenas()
    }
}
