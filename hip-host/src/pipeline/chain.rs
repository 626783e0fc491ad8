//! The order of the stages. Nothing here waits for the device, unless the frame has a witness.

use super::{
    capacities::{Capacities, Kind},
    checked_count,
    clock::StageClock,
    ledger::{Ledger, Report, SLOTS},
    workspace::Workspace,
};
use crate::{Buffer, Queue, Result, primitives};
use bytemuck::Pod;
use itstrack_core::{
    beam::beam_share,
    frame::{Frame, Stage},
    lines::LINE_SAMPLE,
    plan::{Plan, Vertexing},
    setup::{NONE, Route},
    witness::{Made, Witness},
};
use itstrack_hip_kernels::{Count, List, Scene, Tally};

/// The sizes that are known before a frame is run.
#[derive(Clone, Copy)]
pub struct Sizes {
    pub clusters: u32,
    pub has_alpha: bool,
    pub has_errors: bool,
    /// The seeding vertices that the host knows.
    pub known_vertices: u32,
    pub rofs: u32,
    pub grids: u32,
    pub bins: u32,
    /// The most clusters that start a line, for the beam or for the vertices.
    pub sampled_lines: u32,
    pub routes: usize,
    /// The levels of cells in the longest route.
    pub levels: usize,
    pub selection_rounds: u32,
}

impl Sizes {
    pub fn of(plan: &Plan, frame: Frame, known_vertices: usize, selection_rounds: u32) -> Result<Sizes> {
        let (clusters, rofs) = (frame.layer.len() as u64, frame.rof_numbers.len() as u64);
        let grids = rofs * plan.layers.len() as u64;
        // The claims are cleared as two words for each cluster.
        checked_count(2 * clusters, "words of claims on clusters")?;
        let bins = checked_count(clusters + grids + 1, "bins")? - 1;
        let seedings = || plan.passes.iter().flat_map(|pass| &pass.seedings);
        Ok(Sizes {
            clusters: clusters as u32,
            has_alpha: !frame.alpha.is_empty(),
            has_errors: !frame.errors.is_empty(),
            known_vertices: checked_count(known_vertices as u64, "vertices")?,
            rofs: rofs as u32,
            grids: grids as u32,
            bins,
            selection_rounds,
            sampled_lines: clusters.min(rofs * u64::from(LINE_SAMPLE.max(beam_share(rofs as u32)))) as u32,
            routes: seedings().count(),
            levels: seedings().map(|seeding| seeding.layers.count_ones() as usize - 2).fold(1, usize::max),
        })
    }
}

/// Queues the kernels of one frame. Its stages are in the files beside this one.
pub struct Chain<'a> {
    pub queue: &'a Queue,
    pub space: &'a Workspace,
    pub plan: &'a Plan,
    pub routes: &'a [Route],
    pub sizes: Sizes,
    pub room: &'a Capacities,
    pub scene: Scene<'a>,
    pub witness: Option<&'a dyn Witness>,
    clock: &'a mut StageClock,
    ledger: Ledger,
}

impl<'a> Chain<'a> {
    pub fn new(
        queue: &'a Queue,
        space: &'a Workspace,
        clock: &'a mut StageClock,
        plan: &'a Plan,
        routes: &'a [Route],
        sizes: Sizes,
        room: &'a Capacities,
    ) -> Self {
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
            plan,
            routes,
            sizes,
            room,
            scene,
            witness: None,
            clock,
            ledger: Ledger::default(),
        }
    }

    /// Returns what the frame's counts will stand for.
    pub fn run(mut self, witness: Option<&'a dyn Witness>) -> Result<Ledger> {
        self.witness = witness.inspect(|witness| witness.forget());
        let (plan, space) = (self.plan, self.space);
        self.enter(Stage::Index)?;
        self.fill(&space.counts, SLOTS as u32, 0)?;
        self.make_grids()?;
        if plan.beam.is_none() {
            self.enter(Stage::Beam)?;
            self.sort_clusters()?;
            self.estimate_beam()?;
            self.enter(Stage::Index)?;
        }
        self.sort_clusters()?;
        self.seed_vertices()?;
        self.show_by_rof(&space.vertex_starts, &space.vertices, |all| Made::Seeds(all))?;

        self.enter(Stage::Selection)?;
        self.fill(&space.claims, self.sizes.clusters, 0)?;
        self.fill(&space.track_of_anchor, self.sizes.clusters, NONE)?;
        let tracks = self.list(&space.tracks, Kind::Tracks, Report::Nowhere);
        for (number, pass) in (0..).zip(&plan.passes) {
            if pass.refresh_vertices && plan.vertexing == Vertexing::Seeded {
                self.refresh_vertices()?;
            }
            self.run_pass(number, tracks)?;
        }
        self.finish()?;
        Ok(self.ledger)
    }

    pub fn enter(&mut self, stage: Stage) -> Result<()> {
        self.clock.enter(self.queue.stream(), stage)
    }

    /// A new count, which starts at 0.
    pub fn tally(&mut self, report: Report) -> Tally<'a> {
        Tally { counts: &self.space.counts, slot: self.ledger.open(None, report) }
    }

    /// A new, empty list in `items`.
    pub fn list<T>(&mut self, items: &'a Buffer<T>, kind: Kind, report: Report) -> List<'a, T> {
        let length = Tally { counts: &self.space.counts, slot: self.ledger.open(Some(kind), report) };
        List { items, length, limit: self.room[kind] }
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
