//! The order of the stages. Nothing here waits for the device, unless the frame has a witness.

use super::{
    capacities::{Capacities, Kind},
    clock::StageClock,
    ledger::{Ledger, Report},
    part::{Goal, Part},
    sizes::Sizes,
    workspace::Workspace,
};
use crate::{Buffer, Graph, Grid::Threads, Queue, Result, primitives};
use bytemuck::Pod;
use itstrack_core::{
    frame::Stage,
    plan::{Plan, Vertexing},
    results::Track,
    setup::{NONE, Route},
    witness::{Made, Witness},
    work::LINES_STEP,
};
use itstrack_hip_kernels::{Count, List, Scene, Tally, Work, tracks::BeginStep};
use std::ops::Range;

/// Queues the kernels of one frame. Its stages are in the files beside this one.
pub struct Chain<'a> {
    pub queue: &'a Queue,
    pub space: &'a Workspace,
    pub part: &'a Part<'a>,
    pub plan: &'a Plan,
    pub routes: &'a [Route],
    pub sizes: Sizes,
    pub room: &'a Capacities,
    pub scene: Scene<'a>,
    pub work: Work<'a>,
    pub witness: Option<&'a dyn Witness>,
    clock: Option<&'a mut StageClock>,
    ledger: Ledger,
    tracks: Option<List<'a, Track>>,
}

impl<'a> Chain<'a> {
    pub fn new(
        queue: &'a Queue,
        space: &'a Workspace,
        clock: Option<&'a mut StageClock>,
        part: &'a Part<'a>,
        sizes: Sizes,
        room: &'a Capacities,
    ) -> Self {
        let Part { plan, routes, .. } = part;
        let scene = Scene {
            setup: plan.setup,
            beam: &space.beam,
            layers: &space.layers,
            routes: &space.routes,
            grids: &space.grids,
            bins: &space.bins,
            clusters: &space.clusters,
            reach: &space.reach,
            vertices: &space.vertices,
        };
        Chain {
            queue,
            space,
            part,
            plan,
            routes,
            sizes,
            room,
            scene,
            work: Work { spent: &space.work, limit: plan.max_work },
            witness: None,
            clock,
            ledger: Ledger::default(),
            tracks: None,
        }
    }

    /// Queues everything, and returns what the frame's counts will stand for.
    pub fn run(mut self, witness: Option<&'a dyn Witness>) -> Result<Ledger> {
        self.witness = witness;
        if self.sizes.goal == Goal::BeamLines {
            self.begin()?;
            self.find_beam_lines()?;
        } else {
            self.first_part()?;
            self.second_part()?;
        }
        Ok(self.ledger)
    }

    /// Records the same as two graphs: the work that fills the device, and the end, which hardly does.
    pub fn record(mut self) -> Result<([Graph; 2], Ledger)> {
        let stream = self.queue.stream();
        Ok(([stream.capture(|| self.first_part())?, stream.capture(|| self.second_part())?], self.ledger))
    }

    fn begin(&mut self) -> Result<()> {
        self.enter(Stage::Index)?;
        self.fill(&self.space.counts, self.sizes.slots() as u32, 0)?;
        self.fill(&self.space.work, self.sizes.rofs + 1, 0)?;
        self.make_grids()
    }

    /// Up to the last of several passes, which has few clusters left.
    fn first_part(&mut self) -> Result<()> {
        let space = self.space;
        self.begin()?;
        if self.plan.beam.is_none() {
            self.estimate_beam()?;
            self.begin_step(LINES_STEP, 0..0)?;
            self.enter(Stage::Index)?;
        }
        self.sort_clusters()?;
        self.seed_vertices()?;
        self.show_by_rof(&space.vertex_starts, &space.vertices, |all| Made::Seeds(all))?;

        self.enter(Stage::Selection)?;
        self.fill(&space.track_of_anchor, self.sizes.clusters, NONE)?;
        self.tracks = Some(self.list(&space.tracks, Kind::Tracks, Report::Nowhere));
        self.run_passes(0..self.early_passes())
    }

    fn second_part(&mut self) -> Result<()> {
        self.run_passes(self.early_passes()..self.plan.passes.len())?;
        self.finish()
    }

    fn early_passes(&self) -> usize {
        let passes = self.plan.passes.len();
        if passes > 1 { passes - 1 } else { passes }
    }

    fn run_passes(&mut self, numbers: Range<usize>) -> Result<()> {
        let tracks = self.tracks.expect("the first part has begun the list");
        for number in numbers {
            if self.plan.passes[number].refresh_vertices && self.plan.vertexing == Vertexing::Seeded {
                self.refresh_vertices()?;
            }
            self.run_pass(number as u32, tracks)?;
        }
        Ok(())
    }

    /// Closes the account of the step before, and opens that of `step`, which searches along `routes`.
    /// Gives the first count of that step.
    pub fn begin_step(&mut self, step: u32, routes: Range<u32>) -> Result<Tally<'a>> {
        let (space, rofs, first) = (self.space, self.sizes.rofs, self.tally(Report::Nowhere));
        let begin = BeginStep {
            scene: self.scene,
            rofs,
            work: self.work,
            stops: &space.stops,
            step,
            first,
            first_route: routes.start,
            end_route: routes.end,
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
        let slot = self.ledger.open(kind, report);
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
