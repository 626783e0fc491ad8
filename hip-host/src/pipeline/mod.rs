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
mod vertices;
mod witness;
mod workspace;

pub use pool::Pooled;

use crate::{Device, Error, HostBuffer, Module, Queue, Result, probe_arithmetic};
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
use pool::Pool;
use std::sync::Arc;
use workspace::Workspace;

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
    /// How often a buffer had to grow, and the frame to be redone.
    pub redone: u32,
    /// Each launch's name and milliseconds, if [`Pipeline::time_kernels`] is on.
    pub kernel_times: Vec<(&'static str, f64)>,
}

/// A stream and its buffers, which are kept from frame to frame.
pub struct Pipeline {
    queue: Queue,
    workspace: Workspace,
    capacities: Capacities,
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

    /// Another pipeline with the same kernels. On a thread of its own, its frames overlap with this one's.
    pub fn twin(&self) -> Result<Pipeline> {
        let twin = Pipeline::with_module(self.queue.module().clone())?;
        Ok(Pipeline { capacities: self.capacities.clone(), track_share: self.track_share, ..twin })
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

    /// The stage, name and bytes of each buffer on the device.
    pub fn buffer_sizes(&self) -> Vec<(Stage, &'static str, usize)> {
        self.workspace.sizes()
    }

    /// Finds and fits the vertices and tracks of a time frame.
    pub fn reconstruct(&mut self, plan: &Plan, frame: Frame) -> Result<Output> {
        let tables = Tables::new(plan, frame);
        let sizes = Sizes::of(plan, frame, tables.known_vertices.len(), self.selection_rounds)?;
        let mut capacities = self.capacities.for_frame(sizes);
        let mut redone = 0;
        loop {
            let (mut output, ledger) = self.attempt(plan, frame, &tables, sizes, &capacities)?;
            if !ledger.make_room(&self.counts, &mut capacities)? {
                // Only now, so that a frame too large for the device does not hold back the next.
                self.capacities = capacities;
                self.complete(&mut output, &ledger, sizes)?;
                return Ok(Output { redone, ..output });
            }
            redone += 1;
        }
    }

    /// Runs the whole chain once, and waits for it.
    fn attempt(
        &mut self,
        plan: &Plan,
        frame: Frame,
        tables: &Tables,
        sizes: Sizes,
        capacities: &Capacities,
    ) -> Result<(Output, Ledger)> {
        let Pipeline { queue, workspace, clock, counts, beam, .. } = self;
        workspace.reserve(queue, sizes, capacities)?;
        let likely_tracks = (self.track_share * f64::from(sizes.clusters) * 1.03) as usize + 64;
        let mut tracks = self.track_pool.take(likely_tracks.min(capacities[Kind::Tracks] as usize))?;
        let mut vertices = self.vertex_pool.take(capacities[Kind::Vertices] as usize)?;

        let stream = queue.stream();
        let ledger = stream.with_copies(|copies| {
            clock.start(stream, Stage::Transfer)?;
            workspace.upload(copies, plan, frame, tables)?;
            let ledger = Chain::new(queue, workspace, clock, plan, &tables.routes, sizes, capacities)
                .run(frame.witness)?;
            clock.enter(stream, Stage::Transfer)?;
            copies.download(&workspace.counts, counts)?;
            copies.download(&workspace.beam, beam)?;
            copies.download(&workspace.vertices, &mut vertices)?;
            copies.download(&workspace.ordered_tracks, &mut tracks)?;
            clock.stop(stream)?;
            Ok(ledger)
        });
        // Also after a failure, so that the next frame starts with no times.
        let kernel_times = queue.take_kernel_times();
        let (ledger, kernel_times) = (ledger?, kernel_times?);

        let skipped_rofs = tables.reach.iter().filter(|reach| reach.end == 0).count() as u64;
        let Beam { x, y, lines } = beam[0];
        let summary = Summary { beam: [x, y], beam_lines: lines.into(), skipped_rofs, ..Summary::default() };
        let mut costs = StageCosts::default();
        clock.add_times(&mut costs)?;
        workspace.add_bytes(&mut costs);
        Ok((Output { tracks, vertices, summary, costs, redone: 0, kernel_times }, ledger))
    }

    /// Fills in the counts of an attempt in which everything fitted, and cuts its arrays to length.
    fn complete(&mut self, output: &mut Output, ledger: &Ledger, sizes: Sizes) -> Result<()> {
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
        self.track_share = tracks as f64 / f64::from(sizes.clusters.max(1));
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
