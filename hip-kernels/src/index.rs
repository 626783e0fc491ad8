//! The kernels of the index stage: a counting sort of the clusters into the bins of their grids.

use crate::arguments::kernels;
use itstrack_core::data::{Cluster, Movement};
use itstrack_core::detector::Layer;
use itstrack_core::index::{Grid, SortItem};
use itstrack_core::vertexing::Beam;

kernels! {
    /// Takes each cluster, and its sensor's plane, to where the alignment says they are.
    MoveClusters = "index/" move_clusters {
        /// The number of rows in the frame's columns.
        rows: Count,
        /// Each sensor's movement.
        movements: In<Movement>,
        /// Each row's sensor.
        sensors: In<u32>,
        /// Each row's global x, which is read and then replaced.
        x: Out<f32>,
        /// The same of y.
        y: Out<f32>,
        /// The same of z.
        z: Out<f32>,
        /// The same of the azimuth of its sensor's normal; absent if the frame has none.
        alpha: Out<f32>,
    }

    /// Finds each row's grid, and counts the rows of each grid.
    CountLayers = "index/" count_layers {
        /// The number of rows in the frame's columns.
        rows: Count,
        /// The number of readout frames.
        rofs: Value<u32>,
        /// The number of layers.
        layer_count: Value<u32>,
        /// The detector.
        layers: In<Layer>,
        /// Where each readout frame starts in the columns.
        rof_starts: In<u32>,
        /// Each row's layer.
        layer: In<u8>,
        /// Each row's z.
        z: In<f32>,
        /// Each row's grid.
        grid_of_row: Out<u32>,
        /// Each grows by its grid's number of rows.
        grid_sizes: Out<u32>,
        /// The rows whose z lies beyond the ends of their layer.
        impossible_z: Tally,
    }

    /// Lays out the bins of each layer in each readout frame.
    MakeGrids = "index/" make_grids {
        /// The number of grids.
        grid_count: Value<u32>,
        /// The number of layers.
        layer_count: Value<u32>,
        /// The detector.
        layers: In<Layer>,
        /// Where each grid's clusters start, and then their number.
        grid_starts: In<u32>,
        /// The grids.
        grids: Out<Grid>,
    }

    /// Finds each row's bin.
    BinClusters = "index/" bin_clusters {
        /// The number of rows.
        rows: Count,
        /// The beam position.
        beam: In<Beam>,
        /// The grids.
        grids: In<Grid>,
        /// Each row's grid.
        grid_of_row: In<u32>,
        /// Each row's global x.
        x: In<f32>,
        /// Each row's global y.
        y: In<f32>,
        /// Each row's z.
        z: In<f32>,
        /// Each row's bin.
        bin_of_row: Out<u32>,
    }

    /// Puts each row into its bin, with the keys that order it there.
    ScatterClusters = "index/" scatter_clusters {
        /// The number of rows.
        rows: Count,
        /// The beam position.
        beam: In<Beam>,
        /// Each row's global x.
        x: In<f32>,
        /// Each row's global y.
        y: In<f32>,
        /// Each row's z.
        z: In<f32>,
        /// Where each bin starts.
        bins: In<u32>,
        /// Each row's bin.
        bin_of_row: In<u32>,
        /// Each row's place within its bin.
        arrivals: In<u32>,
        /// By place: its centred position, and its row.
        items: Out<SortItem>,
    }

    /// Makes the clusters from their sorted keys.
    GatherClusters = "index/" gather_clusters {
        /// The number of rows.
        rows: Count,
        /// The number of layers.
        layer_count: Value<u32>,
        /// Each row's grid.
        grid_of_row: In<u32>,
        /// The items of [`ScatterClusters`], sorted.
        sorted: In<SortItem>,
        /// Optional, by row: the last readout frame, as a place in the whole time frame.
        last_rof: In<u32>,
        /// The place there of readout frame 0.
        first_rof: Value<u32>,
        /// The clusters.
        clusters: Out<Cluster>,
        /// The row of each.
        row_of: Out<u32>,
        /// The last readout frame of each, if the rows have one.
        last_rofs: Out<u32>,
    }
}
