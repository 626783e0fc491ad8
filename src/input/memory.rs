//! Clusters and vertices from Arrow tables in memory, by the same rules as from files.

use super::{ReadOptions, vertices};
use crate::base::error::Result;
use crate::clusters::Clusters;
use crate::table::Table;
use arrow_array::RecordBatchReader;

impl Clusters {
    /// As [`Clusters::read`], for a table in memory: the same names, units, types and checks hold.
    ///
    /// ```
    /// use itstrack::arrow_array::{ArrayRef, Float64Array, RecordBatch, RecordBatchIterator};
    /// use std::sync::Arc;
    ///
    /// let column = |values: [f64; 2]| Arc::new(Float64Array::from(values.to_vec())) as ArrayRef;
    /// let columns = [("x_mm", [23.0, 0.0]), ("y_mm", [0.0, 196.0]), ("z_mm", [5.0, 40.0])];
    /// let batch = RecordBatch::try_from_iter(columns.map(|(name, values)| (name, column(values)))).unwrap();
    /// let table = RecordBatchIterator::new([Ok(batch.clone())], batch.schema());
    ///
    /// let clusters = itstrack::Clusters::from_arrow(table, &itstrack::ReadOptions::default())?;
    /// assert_eq!(clusters.columns().z, [0.5, 4.0]);
    /// assert_eq!(clusters.columns().layer, [0, 3]);
    /// # Ok::<(), itstrack::Error>(())
    /// ```
    pub fn from_arrow(table: impl RecordBatchReader, options: &ReadOptions) -> Result<Clusters> {
        let detector = options.detector_for(None)?;
        let table = Table::of_batches("clusters", table)?;
        let (mut clusters, readout) = Clusters::unless_readout(&table, None, options, &detector)?;
        clusters.origin.inputs = clusters.origin.inputs.and(&options.vertices).and(&options.field);
        let of_vertices = options.vertices.as_deref().map(vertices::open).transpose()?;
        let clusters = clusters.calibrated(None, options)?.decoded(readout, None, options)?;
        of_vertices.iter().try_fold(clusters, Clusters::seeded_from)
    }

    /// Gives the vertices to seed tracks from, as [`ReadOptions::vertices`] does with a file.
    pub fn with_vertices(mut self, table: impl RecordBatchReader) -> Result<Clusters> {
        // Files alone no longer say what a result was made from.
        self.origin.made_from = serde_json::Value::Null;
        self.seeded_from(&Table::of_batches("vertices", table)?)
    }
}
