//! The GPU pipeline: the whole chain as kernels, over all readout frames at once.
//!
//! The host queues a frame's uploads, kernels and downloads, and then waits once. If a list has overflowed,
//! it makes room and redoes the frame, so nothing is ever truncated.

mod capacities;
mod chain;
mod clock;
mod index;
mod ledger;
mod passes;
mod pool;
mod recovery;
mod replay;
mod vertices;
mod witness;
mod workspace;

pub use pool::{Pool, Pooled};
pub use workspace::Need;

use crate::{Device, Error, Event, HostBuffer, Module, Queue, Result, probe_arithmetic};
use capacities::{Capacities, Kind};
use chain::{Chain, Sizes};
use clock::StageClock;
use itstrack_core::{
    beam::Beam,
    frame::{Frame, Stage, StageCosts, Summary},
    plan::Plan,
    results::{Track, Vertex},
    scene::{RofRange, rof_is_wanted},
    setup::Route,
};
use ledger::{Ledger, SLOTS};
use passes::SELECTION_ROUNDS;
use replay::{Replay, Shape, Turns};
use std::sync::Arc;
use workspace::Workspace;

/// Frames in flight together: more than this keep a device no busier.
const MOST_IN_FLIGHT: usize = 4;
/// Beyond two, frames are put in flight only while all their buffers fit into this many bytes.
const IN_FLIGHT_BYTES: usize = 1_000_000_000;

/// A reconstructed time frame.
#[derive(Debug)]
pub struct Output {
    /// The tracks, by readout frame.
    pub tracks: Pooled<Track>,
    /// The vertices, by readout frame.
    pub vertices: Pooled<Vertex>,
    /// Counts, and the beam position.
    pub summary: Summary,
    /// Each stage's time on the device, and the size of its buffers.
    pub costs: StageCosts,
    /// Whether the kernels were replayed as a graph. The stages have no times then.
    pub replayed: bool,
    /// How often a buffer had to grow, and the frame to be redone.
    pub redone: u32,
    /// Each launch's name and milliseconds, if [`Pipeline::time_kernels`] is on.
    pub kernel_times: Vec<(&'static str, f64)>,
}

/// A stream and its buffers, which are kept from frame to frame.
pub struct Pipeline {
    /// Declared first, to be released before what its graph names. It is there while frames are replayed.
    replay: Option<Replay>,
    turns: Option<Turns>,
    queue: Queue,
    workspace: Workspace,
    capacities: Capacities,
    /// The sizes of the last frame, and the room that would do for it.
    last_frame: Option<(Sizes, Capacities)>,
    clock: StageClock,
    counts: HostBuffer<u32>,
    beam: HostBuffer<Beam>,
    track_pool: Pool<Track>,
    vertex_pool: Pool<Vertex>,
    /// Tracks per cluster in the last frame. The copy of the tracks is queued before their number is known.
    track_share: f64,
    selection_rounds: u32,
}

/// What the host works out from a plan and the list of readout frames.
struct Tables {
    routes: Vec<Route>,
    reach: Vec<RofRange>,
    beam: [Beam; 1],
    known_vertices: Vec<Vertex>,
}

impl Pipeline {
    /// Compiles the kernels for `device`, and checks its arithmetic.
    pub fn new(device: &Device) -> Result<Pipeline> {
        Pipeline::checked(Module::new(device)?)
    }

    /// A pipeline with these kernels, once their arithmetic has been checked.
    pub fn checked(module: Module) -> Result<Pipeline> {
        let pipeline = Pipeline::with_module(Arc::new(module))?;
        probe_arithmetic(&pipeline.queue)?;
        Ok(pipeline)
    }

    /// A pipeline with kernels that are compiled already.
    pub fn with_module(module: Arc<Module>) -> Result<Pipeline> {
        let device = module.device();
        Ok(Pipeline {
            replay: None,
            turns: None,
            last_frame: None,
            queue: Queue::new(module.clone())?,
            workspace: Workspace::new(device)?,
            capacities: Capacities::guessing(),
            clock: StageClock::default(),
            counts: HostBuffer::pinned(device, SLOTS)?,
            beam: HostBuffer::pinned(device, 1)?,
            track_pool: Pool::new(device),
            vertex_pool: Pool::new(device),
            track_share: 1.0,
            selection_rounds: SELECTION_ROUNDS,
        })
    }

    /// Pipelines with the same kernels, as many as pay for frames like the last. On threads of their own, their
    /// copies and kernels overlap with this one's. All get just the room that such frames need.
    pub fn twins(&mut self) -> Result<Vec<Pipeline>> {
        let mut in_flight = 2;
        if let Some((sizes, room)) = &self.last_frame {
            let bytes = Workspace::bytes_for(&self.queue, *sizes, room);
            self.capacities = room.clone();
            self.workspace = Workspace::new(self.device())?;
            let device = self.device();
            let free = device.free_memory()?.unwrap_or(device.info().memory) as usize;
            in_flight = (IN_FLIGHT_BYTES / bytes).clamp(2, MOST_IN_FLIGHT).min(free / 2 / bytes);
        }
        // Small frames do not fill the device, and run best side by side.
        let are_large = in_flight < MOST_IN_FLIGHT;
        self.turns = are_large.then(|| Event::new(self.device())).transpose()?.map(Turns::new);
        let twin = |_| {
            let twin = Pipeline::with_module(self.queue.module().clone())?;
            let (capacities, turns) = (self.capacities.clone(), self.turns.clone());
            Ok(Pipeline { capacities, turns, track_share: self.track_share, ..twin })
        };
        (1..in_flight).map(twin).collect()
    }

    /// Turns the replay of frames as a graph on or off, where a device has graphs. Nothing is timed in a replay.
    pub fn replay_frames(&mut self, on: bool) {
        self.replay = (on && self.device().has_graphs()).then(|| Replay::new(self.turns.clone()));
    }

    /// The device that it runs on.
    pub fn device(&self) -> &Device {
        self.queue.device()
    }

    /// Starts every list with room for one element, instead of a guess from the number of clusters.
    pub fn start_with_least_room(&mut self) {
        self.capacities = Capacities::least();
    }

    /// Leaves all but the first `rounds` of each selection to its finishing loop. No result depends on it.
    pub fn limit_selection_rounds(&mut self, rounds: u32) {
        self.selection_rounds = rounds.clamp(1, SELECTION_ROUNDS);
    }

    /// Turns the timing of each launch on or off.
    pub fn time_kernels(&mut self, on: bool) {
        self.queue.time_kernels(on);
    }

    /// The buffers on the device, as the last frame needed them.
    pub fn buffers(&self) -> &[Need] {
        &self.workspace.needs
    }

    /// Redoes a frame until everything fits.
    fn run(&mut self, plan: &Plan, frame: Frame) -> Result<Output> {
        let tables = Tables::new(plan, frame);
        let clusters = frame.layer.len() as u64;
        let replay = self.replay.as_ref().filter(|_| frame.witness.is_none());
        let limit = replay.map_or(clusters, |replay| replay.room_for_clusters(clusters));
        let sizes = Sizes::of(plan, frame, limit, tables.known_vertices.len(), self.selection_rounds)?;
        let mut shape = Shape { plan: plan.clone(), sizes, room: self.capacities.for_frame(sizes) };
        let mut redone = 0;
        loop {
            let (mut output, ledger) = self.attempt(&shape, frame, &tables)?;
            if !ledger.make_room(&self.counts, &mut shape.room)? {
                // Only now, so that a frame too large for the device does not hold back the next.
                self.capacities = shape.room;
                self.last_frame =
                    Some((sizes, Capacities::trimmed_to(ledger.lengths(&self.counts), sizes.clusters)));
                self.complete(&mut output, &ledger, clusters)?;
                return Ok(Output { redone, ..output });
            }
            redone += 1;
        }
    }

    /// Runs the whole chain once, and waits for it.
    fn attempt(&mut self, shape: &Shape, frame: Frame, tables: &Tables) -> Result<(Output, Ledger)> {
        let Pipeline { replay, queue, workspace, clock, counts, beam, .. } = self;
        let (Shape { plan, room: capacities, .. }, sizes) = (shape, shape.sizes);
        if workspace.reserve(queue, sizes, capacities)? {
            replay.iter_mut().for_each(Replay::forget);
        }
        let likely_tracks = (self.track_share * frame.layer.len() as f64 * 1.03) as usize + 64;
        let mut tracks = self.track_pool.take(likely_tracks.min(capacities[Kind::Tracks] as usize))?;
        let mut vertices = self.vertex_pool.take(capacities[Kind::Vertices] as usize)?;

        let stream = queue.stream();
        let ledger = stream.with_copies(|copies| {
            clock.start(stream, Stage::Transfer)?;
            workspace.upload(copies, plan, frame, tables)?;
            let chain = |clock| Chain::new(queue, workspace, clock, plan, &tables.routes, sizes, capacities);
            let replayed = match replay {
                Some(replay) if frame.witness.is_none() => replay.queue(shape, chain(None))?,
                _ => None,
            };
            let is_replayed = replayed.is_some();
            let ledger = replayed.map_or_else(|| chain(Some(&mut *clock)).run(frame.witness), Ok)?;
            clock.enter(stream, Stage::Transfer)?;
            copies.download(&workspace.counts, counts)?;
            copies.download(&workspace.beam, beam)?;
            copies.download(&workspace.vertices, &mut vertices)?;
            copies.download(&workspace.ordered_tracks, &mut tracks)?;
            clock.stop(stream)?;
            Ok((ledger, is_replayed))
        });
        // Also after a failure, so that the next frame starts with no times.
        let kernel_times = queue.take_kernel_times();
        let ((ledger, replayed), kernel_times) = (ledger?, kernel_times?);

        let skipped_rofs = tables.reach.iter().filter(|reach| reach.end == 0).count() as u64;
        let Beam { x, y, lines } = beam[0];
        let summary = Summary { beam: [x, y], beam_lines: lines.into(), skipped_rofs, ..Summary::default() };
        let mut costs = StageCosts::default();
        if !replayed {
            clock.add_times(&mut costs)?;
        }
        workspace.add_bytes(&mut costs);
        Ok((Output { tracks, vertices, summary, costs, replayed, redone: 0, kernel_times }, ledger))
    }

    /// Fills in the counts of an attempt in which everything fitted, and cuts its arrays to length.
    fn complete(&mut self, output: &mut Output, ledger: &Ledger, clusters: u64) -> Result<()> {
        ledger.add_to(&mut output.summary, &self.counts);
        output.vertices.truncate(ledger.final_vertices(&self.counts));
        let tracks = output.summary.passes.iter().map(|pass| pass.tracks as usize).sum();
        if tracks > output.tracks.len() {
            output.tracks = self.track_pool.take(tracks)?;
            let stream = self.queue.stream();
            stream
                .with_copies(|copies| copies.download(&self.workspace.ordered_tracks, &mut output.tracks))?;
        }
        output.tracks.truncate(tracks);
        self.track_share = tracks as f64 / clusters.max(1) as f64;
        Ok(())
    }
}

impl Tables {
    fn new(plan: &Plan, frame: Frame) -> Tables {
        let reach = frame.rof_starts.windows(2).enumerate().map(|(rof, ends)| {
            let wanted = rof_is_wanted(plan.setup, ends[1] - ends[0]);
            if wanted { frame.reach(rof, plan.delta_rof) } else { RofRange { first: 0, end: 0 } }
        });
        let [x, y] = plan.beam.unwrap_or_default();
        Tables {
            routes: plan.routes().collect(),
            reach: reach.collect(),
            beam: [Beam { x, y, lines: 0 }],
            known_vertices: (0..frame.rof_numbers.len() as u32)
                .flat_map(|rof| plan.known_vertices(frame, rof))
                .collect(),
        }
    }
}

/// Kernels count in 32 bits, and stride up to a grid beyond their count.
const MOST_ITEMS: u64 = (1 << 31) - 1;

fn checked_count(count: u64, what: &str) -> Result<u32> {
    if count > MOST_ITEMS {
        let advice = "cut the time frame into shorter ones, or use the CPU back end";
        return Err(Error::Unsupported(format!("a GPU cannot hold over {MOST_ITEMS} {what}; {advice}")));
    }
    Ok(count as u32)
}
