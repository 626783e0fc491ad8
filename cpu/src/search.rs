//! Finding the clusters in an area, as `core`'s cursor does but without a branch for each cluster.

use itstrack_core::index::Cluster;
use itstrack_core::scene::Scene;
use itstrack_core::search::{Area, first_bin_in, is_visited, rows_in};

/// Clusters that were found, each with the number of the search that found it.
#[derive(Default)]
pub struct Finds {
    /// Longer than `len`, so that a cluster can be written before it is known whether it stays.
    slots: Vec<(u32, u32)>,
    len: usize,
}

impl Finds {
    pub fn clear(&mut self) {
        self.len = 0;
    }

    pub fn as_slice(&self) -> &[(u32, u32)] {
        &self.slots[..self.len]
    }

    /// Adds the clusters that are visited in `area` and that `wanted` accepts.
    #[inline(always)]
    pub fn search(&mut self, scene: Scene, area: Area, number: u32, wanted: impl Fn(Cluster) -> bool) {
        let mut len = self.len;
        for rof in area.rofs.first..area.rofs.end {
            let rows = rows_in(scene, area, rof);
            for row in rows.first..rows.first + rows.count {
                let bin = first_bin_in(rows, row) as usize;
                let (first, end) = (scene.bins[bin], scene.bins[bin + rows.width as usize]);
                let clusters = &scene.clusters[first as usize..end as usize];
                if self.slots.len() < len + clusters.len() {
                    self.slots.resize(2 * (len + clusters.len()), (0, 0));
                }
                let slots = self.slots.as_mut_slice();
                for (index, &cluster) in (first..).zip(clusters) {
                    slots[len] = (number, index);
                    len += usize::from(is_visited(area.patch, cluster) & wanted(cluster));
                }
            }
        }
        self.len = len;
    }
}
