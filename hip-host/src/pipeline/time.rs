//! Repeats, and the readout frames that share a collision. Both count as part of the index stage.

use super::{chain::Chain, counters::Report};
use crate::Grid::{Blocks, Threads, Waves};
use crate::Result;
use itstrack_core::data::Stage;
use itstrack_core::finding::Spill;
use itstrack_core::index::may_spill;
use itstrack_hip_kernels::{Absent, In, time::*};

impl Chain<'_> {
    pub fn merge_repeats(&mut self) -> Result<()> {
        let (space, sizes, setup) = (self.space, self.sizes, self.plan.setup);
        self.enter(Stage::Index)?;
        if !sizes.has_last_rof || setup.has_intervals != 0 {
            let (follows, repeats, last_rofs) = (&space.follows, &space.repeats, &space.last_rofs);
            let cluster_count = self.cluster_count();
            let find =
                FindRepeats { view: self.view, cluster_count, rofs: sizes.rofs, follows, repeats, last_rofs };
            self.queue.launch(Threads(sizes.clusters), find)?;
            let mark = MarkRepeats {
                grid_count: sizes.grids,
                layer_count: setup.layer_count,
                layers: &space.layers,
                repeats,
                grids: &space.grids,
                clusters: &space.clusters,
                total: self.tally(Report::Frame(|summary| &mut summary.repeats)),
            };
            self.queue.launch(Blocks(sizes.grids), mark)?;
        }
        self.part_rofs(&Absent)
    }

    pub fn find_spill(&mut self) -> Result<()> {
        let (space, rofs, spills) = (self.space, self.sizes.rofs, &self.space.spills);
        self.enter(Stage::Index)?;
        self.fill(spills, rofs, 0)?;
        let (neighbours, vertex_starts) = (&space.neighbours, &space.vertex_starts);
        let find = FindSpill { view: self.view, rofs, neighbours, vertex_starts, spills };
        self.queue.launch(Waves(rofs * SPILL_PIECES), find)?;
        self.part_rofs(spills)
    }

    /// Parts the readout frames that share no collision. Until there are `spills`, that is every dense one.
    pub fn part_rofs(&self, spills: In<Spill>) -> Result<()> {
        if !may_spill(self.plan.setup) {
            return Ok(());
        }
        let (rofs, neighbours, reach) = (self.sizes.rofs, &self.space.neighbours, &self.space.reach);
        self.queue.launch(Threads(rofs), PartRofs { view: self.view, rofs, neighbours, spills, reach })
    }
}
