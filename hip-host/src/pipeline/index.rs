//! The index stage.

use super::{chain::Chain, counters::Report};
use crate::{
    Grid::Threads,
    Result,
    primitives::{self, Bins, Segments},
};
use itstrack_hip_kernels::{Absent, Count, Out, index::*};

impl Chain<'_> {
    /// Applies the alignment, if there is one. It works in place, as each run of the chain has its own upload.
    pub fn move_clusters(&self) -> Result<()> {
        if self.sizes.movements == 0 {
            return Ok(());
        }
        let (space, rows) = (self.space, self.cluster_count());
        let (movements, sensors) = (&space.movements, &space.sensors);
        let (x, y, z) = (&space.x, &space.y, &space.z);
        let alpha: Out<f32> = if self.sizes.has_alpha { &space.alpha } else { &Absent };
        self.queue.launch(Threads(rows.limit()), MoveClusters { rows, movements, sensors, x, y, z, alpha })
    }

    /// The part that does not depend on the beam position.
    pub fn make_grids(&mut self) -> Result<()> {
        let (space, sizes, layer_count) = (self.space, self.sizes, self.plan.setup.layer_count);
        let (layers, grid_starts) = (&space.layers, &space.grid_starts);
        self.fill(grid_starts, sizes.grids, 0)?;
        let count = CountLayers {
            rows: self.cluster_count(),
            rofs: sizes.rofs,
            layer_count,
            layers,
            rof_starts: &space.rof_starts,
            layer: &space.layer,
            z: &space.z,
            grid_of_row: &space.grid_of_row,
            grid_sizes: grid_starts,
            impossible_z: self.tally(Report::Frame(|summary| &mut summary.impossible_z)),
        };
        self.queue.launch(Threads(sizes.clusters), count)?;
        self.sizes_to_starts(grid_starts, sizes.grids)?;
        let make =
            MakeGrids { grid_count: sizes.grids, layer_count, layers, grid_starts, grids: &space.grids };
        self.queue.launch(Threads(sizes.grids), make)
    }

    /// Sorts the clusters into their bins, around the beam position that is on the device by then.
    pub fn sort_clusters(&self) -> Result<()> {
        let (queue, space, rows) = (self.queue, self.space, self.cluster_count());
        let (beam, x, y, z) = (&space.beam, &space.x, &space.y, &space.z);
        let (grid_of_row, bin_of_row, arrivals) = (&space.grid_of_row, &space.bin_of_row, &space.arrivals);
        let (bins, bin_count) = (&space.bins, Count::Host(self.sizes.bins));
        let (items, sorted) = (&space.unsorted_clusters, &space.sorted_clusters);

        let grids = &space.grids;
        queue.launch(
            Threads(rows.limit()),
            BinClusters { rows, beam, grids, grid_of_row, x, y, z, bin_of_row },
        )?;
        let histogram = Bins { count: bin_count, sizes: bins, arrivals: Some(arrivals) };
        primitives::histogram(queue, bin_of_row, rows, histogram)?;
        self.sizes_to_starts(bins, self.sizes.bins)?;

        let scatter = ScatterClusters { rows, beam, x, y, z, bins, bin_of_row, arrivals, items };
        queue.launch(Threads(rows.limit()), scatter)?;
        let segments = Segments { count: bin_count, starts: bins };
        primitives::segmented_sort(queue, &space.scratch, segments, items, sorted)?;

        let gather = GatherClusters {
            rows,
            layer_count: self.plan.setup.layer_count,
            grid_of_row,
            sorted,
            last_rof: if self.sizes.has_last_rof { &space.last_rof } else { &Absent },
            first_rof: self.part.rofs.start as u32,
            clusters: &space.clusters,
            row_of: &space.rows,
            last_rofs: &space.last_rofs,
        };
        queue.launch(Threads(rows.limit()), gather)
    }
}
