//! The plan's steps, as launches. Nothing here waits for the device, unless the frame has an observer.

use super::{
    capacities::{Capacities, Kind},
    clock::StageClock,
    counters::{Counters, Report},
    memory::Memory,
    part::{Goal, Part},
    sizes::Sizes,
    turns::Turns,
    workspace::{SearchLists, Workspace},
};
use crate::{Buffer, Graph, Grid::Threads, Queue, Result, primitives};
use bytemuck::Pod;
use itstrack_core::config::SeedConfig;
use itstrack_core::data::Stage;
use itstrack_core::finding::Candidate;
use itstrack_core::observer::Observer;
use itstrack_core::plan::{Plan, Step};
use itstrack_hip_kernels::{Count, EventView, List, Tally, Work, finding::BeginStep};
use std::ops::Range;

/// Queues the kernels of one frame. Its stages are in the files beside this one.
pub struct Chain<'a> {
    pub queue: &'a Queue,
    pub space: &'a Workspace,
    /// For the first pass, and for the later ones.
    pub lists: &'a [SearchLists; 2],
    pub part: &'a Part<'a>,
    pub plan: &'a Plan,
    pub configs: &'a [SeedConfig],
    pub sizes: Sizes,
    pub room: &'a Capacities,
    pub view: EventView<'a>,
    pub work: Work<'a>,
    pub observer: Option<&'a dyn Observer>,
    clock: Option<&'a mut StageClock>,
    counters: Counters,
    /// The lists that one step leaves for a later one.
    pub candidates: Option<List<'a, Candidate>>,
    pub sources: Option<List<'a, Candidate>>,
    pub track_order: Option<List<'a, u32>>,
}

impl<'a> Chain<'a> {
    pub fn new(
        queue: &'a Queue,
        Memory { space, lists, .. }: &'a Memory,
        clock: Option<&'a mut StageClock>,
        part: &'a Part<'a>,
        sizes: Sizes,
        room: &'a Capacities,
    ) -> Self {
        let Part { plan, configs, .. } = part;
        let view = EventView {
            setup: plan.setup,
            beam: &space.beam,
            layers: &space.layers,
            configs: &space.configs,
            grids: &space.grids,
            bins: &space.bins,
            clusters: &space.clusters,
            reach: &space.reach,
            last_rofs: &space.last_rofs,
            dead_areas: &space.dead_areas,
            field: &space.field,
            vertices: &space.vertices,
        };
        Chain {
            queue,
            space,
            lists,
            part,
            plan,
            configs,
            sizes,
            room,
            view,
            work: Work { spent: &space.work, limit: plan.max_work },
            observer: None,
            clock,
            counters: Counters::default(),
            candidates: None,
            sources: None,
            track_order: None,
        }
    }

    /// Queues everything, and returns what the frame's counts will stand for.
    pub fn run(mut self, observer: Option<&'a dyn Observer>, turns: &Turns) -> Result<Counters> {
        self.observer = observer;
        let (busy, end) = self.busy_steps_and_end();
        turns.take(self.queue.stream(), || self.begin().and_then(|()| self.queue_steps(&busy)))?;
        self.queue_steps(&end).map(|()| self.counters)
    }

    /// Records the same as two graphs.
    pub fn record(mut self) -> Result<([Graph; 2], Counters)> {
        let (stream, (busy, end)) = (self.queue.stream(), self.busy_steps_and_end());
        let busy = stream.capture(|| self.begin().and_then(|()| self.queue_steps(&busy)))?;
        let end = stream.capture(|| self.queue_steps(&end))?;
        Ok(([busy, end], self.counters))
    }

    /// The steps that a frame takes in its turn, and the rest, which overlap the next frame's. A longer turn leaves the
    /// device idle between its launches, and with a shorter one the frames catch up with each other.
    fn busy_steps_and_end(&self) -> (Vec<Step>, Vec<Step>) {
        let mut steps = Vec::from_iter(self.part.steps());
        let last_busy = match self.plan.passes.len() as u32 {
            0 | 1 => Step::Search(0),
            passes => Step::Select((passes - 2) / 3),
        };
        let end = steps.split_off(steps.iter().position(|&step| step == last_busy).map_or(0, |at| at + 1));
        (steps, end)
    }

    fn begin(&mut self) -> Result<()> {
        self.enter(Stage::Index)?;
        self.fill(&self.space.counts, self.sizes.slots() as u32, 0)?;
        self.fill(&self.space.work, self.sizes.rofs + 1, 0)
    }

    fn queue_steps(&mut self, steps: &[Step]) -> Result<()> {
        steps.iter().try_for_each(|&step| self.queue_step(step))
    }

    fn queue_step(&mut self, step: Step) -> Result<()> {
        match step {
            Step::Cluster => {
                self.make_clusters()?;
                self.move_clusters()?;
                self.make_grids()
            }
            Step::Beam if self.sizes.goal == Goal::BeamLines => self.find_beam_lines().map(drop),
            Step::Beam => self.estimate_beam(),
            Step::Index => self.enter(Stage::Index).and_then(|()| self.sort_clusters()),
            Step::MergeRepeats => self.merge_repeats(),
            Step::SeedVertices => self.seed_vertices(),
            Step::KnownVertices => self.known_vertices(),
            Step::FindSpill => self.find_spill(),
            Step::RefreshVertices => {
                self.fit_tracks().and_then(|()| self.vertices_of_tracks(Report::Nowhere))
            }
            Step::Lend => self.lend_clusters(false),
            Step::Reclaim => self.lend_clusters(true),
            Step::Search(pass) => self.search(pass),
            Step::Select(pass) => self.select(pass).and_then(|accepted| self.keep_tracks(pass, accepted)),
            Step::Fit => self.fit_tracks(),
            Step::AddHits => self.add_hits(),
            Step::FinalVertices => self.vertices_of_tracks(Report::FinalVertices),
            Step::FindV0s(passes) => self.find_v0s(passes),
            Step::Collect => self.collect_tracks(),
        }
    }

    /// Applies the work limit to the step before, and begins `step`, which searches along `configs`.
    /// Gives the first count of that step.
    pub fn begin_step(&mut self, step: u32, configs: Range<u32>) -> Result<Tally<'a>> {
        let (space, rofs, first) = (self.space, self.sizes.rofs, self.tally(Report::Nowhere));
        let begin = BeginStep {
            view: self.view,
            rofs,
            work: self.work,
            stops: &space.stops,
            step,
            first,
            first_config: configs.start,
            end_config: configs.end,
            vertex_starts: &space.vertex_starts,
        };
        self.queue.launch(Threads(rofs), begin).map(|()| first)
    }

    pub fn enter(&mut self, stage: Stage) -> Result<()> {
        self.clock.as_mut().map_or(Ok(()), |clock| clock.enter(self.queue.stream(), stage))
    }

    /// The number of the frame's clusters.
    pub fn cluster_count(&self) -> Count<'a> {
        Count::Device { counts: &self.space.rof_starts, slot: self.sizes.rofs, limit: self.sizes.clusters }
    }

    /// A new count, which starts at 0.
    pub fn tally(&mut self, report: Report) -> Tally<'a> {
        self.open(None, report)
    }

    /// A new, empty list in `items`.
    pub fn list<T>(&mut self, items: &'a Buffer<T>, kind: Kind, report: Report) -> List<'a, T> {
        List { items, length: self.open(Some(kind), report), limit: self.room[kind] }
    }

    fn open(&mut self, kind: Option<Kind>, report: Report) -> Tally<'a> {
        let slot = self.counters.open(kind, report);
        assert!((slot as usize) < self.sizes.slots(), "a plan's size bounds its counts");
        Tally { counts: &self.space.counts, slot }
    }

    /// Sets every word of the first `len` elements.
    pub fn fill<T: Pod>(&self, buffer: &Buffer<T>, len: u32, word: u32) -> Result<()> {
        let words = len * (size_of::<T>() / size_of::<u32>()) as u32;
        primitives::fill(self.queue, &buffer.words(), Count::Host(words), word)
    }

    /// Turns the sizes of `runs` runs into their starts, and then their total.
    pub fn sizes_to_starts(&self, sizes: &Buffer<u32>, runs: u32) -> Result<()> {
        primitives::exclusive_scan(self.queue, &self.space.scratch, sizes, Count::Host(runs), sizes)
    }
}
