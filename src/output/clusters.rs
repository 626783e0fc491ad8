//! The tables of a result that was made from pixels. `docs/operation.md` explains each column.

use super::tables::Builder;
use crate::result::Reconstruction;
use arrow_array::RecordBatch;

/// The table that gives each pixel's cluster. It is an artefact.
pub const PIXEL_CLUSTERS: &str = "pixel_clusters";

impl Reconstruction {
    /// The clusters that were made of its pixels, as the table that [`Reconstruction::write`] stores. The tracks'
    /// clusters are its rows. There is none if the input was clusters.
    pub fn cluster_table(&self) -> Option<RecordBatch> {
        let clusters = self.made_clusters()?;
        let mut table = Builder::new(&clusters);
        table.column("rof", |cluster| cluster.rof as i64);
        table.column("layer", |cluster| cluster.layer);
        for (axis, name) in ["x", "y", "z"].into_iter().enumerate() {
            table.column(name, move |cluster| cluster.position[axis]);
        }
        table.column("chip", |cluster| i32::from(cluster.chip));
        table.column("size", |cluster| cluster.size as i32);
        table.column("alpha", |cluster| cluster.alpha);
        table.column("sigma_rphi", |cluster| cluster.sigma_rphi);
        table.column("sigma_z", |cluster| cluster.sigma_z);
        table.column("last_rof", |cluster| cluster.last_rof as i64);
        Some(table.finish(|_| false))
    }

    /// Each input pixel's row in that table, or -1, if artefacts were kept.
    pub(super) fn pixel_table(&self) -> Option<RecordBatch> {
        let mut table = Builder::new(self.artefacts.as_ref()?.pixel_clusters.as_ref()?);
        table.column("cluster", |&cluster| cluster as i32);
        Some(table.finish(|_| false))
    }
}
