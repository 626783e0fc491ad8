//! The order of the stages. Nothing here waits for the device, unless the frame has a witness.

use super::{
    capacities::{Capacities, Kind},
    checked_count,
    clock::StageClock,
    ledger::{Ledger, Report, SLOTS},
    workspace::Workspace,
};
use crate::{Buffer, Graph, Queue, Result, primitives};
use bytemuck::Pod;
use itstrack_core::{
    beam::beam_share,
    frame::{Frame, Stage},
    lines::line_sample,
    plan::{Plan, Vertexing},
    results::Track,
    setup::{NONE, Route},
    witness::{Made, Witness},
};
use itstrack_hip_kernels::{Count, List, Scene, Tally};
use std::ops::Range;

/// The sizes that are known before a frame is run.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Sizes {
    /// No fewer than the frame's. Kernels read the true number on the device, so a graph serves many frames.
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
    pub fn of(
        plan: &Plan,
        frame: Frame,
        clusters: u64,
        known_vertices: usize,
        selection_rounds: u32,
    ) -> Result<Sizes> {
        let rofs = frame.rof_numbers.len() as u64;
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
            sampled_lines: clusters
                .min(rofs * u64::from(line_sample(plan.setup).max(beam_share(rofs as u32))))
                as u32,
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
    clock: Option<&'a mut StageClock>,
    ledger: Ledger,
    tracks: Option<List<'a, Track>>,
}

impl<'a> Chain<'a> {
    pub fn new(
        queue: &'a Queue,
        space: &'a Workspace,
        clock: Option<&'a mut StageClock>,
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
            tracks: None,
        }
    }

    /// Queues everything, and returns what the frame's counts will stand for.
    pub fn run(mut self, witness: Option<&'a dyn Witness>) -> Result<Ledger> {
        self.witness = witness.inspect(|witness| witness.forget());
        self.first_part()?;
        self.second_part()?;
        Ok(self.ledger)
    }

    /// Records the same as two graphs: the work that fills the device, and the end, which hardly does.
    pub fn record(mut self) -> Result<([Graph; 2], Ledger)> {
        let stream = self.queue.stream();
        Ok(([stream.capture(|| self.first_part())?, stream.capture(|| self.second_part())?], self.ledger))
    }

    /// Up to the last of several passes, which has few clusters left.
    fn first_part(&mut self) -> Result<()> {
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

    pub fn enter(&mut self, stage: Stage) -> Result<()> {
        self.clock.as_mut().map_or(Ok(()), |clock| clock.enter(self.queue.stream(), stage))
    }

    /// The number of the frame's clusters.
    pub fn cluster_count(&self) -> Count<'a> {
        Count::Device { counts: &self.space.rof_starts, slot: self.sizes.rofs, limit: self.sizes.clusters }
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
