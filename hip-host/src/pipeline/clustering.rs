//! The clustering stage: its sizes, its launches, and the way of its table back to the host.

use super::{
    Pipeline,
    chain::Chain,
    counters::Report,
    part::Part,
    pool::Pool,
    sizes::{Extent, Sizes},
    workspace::Workspace,
};
use crate::{Copies, Device, Grid::Threads, Result, primitives};
use bytemuck::cast_slice;
use itstrack_core::data::{ClusterSource, Errors, Items, Readout, Stage};
use itstrack_core::index::may_spill;
use itstrack_hip_kernels::{Absent, Count, In, clustering::*};
use itstrack_output::ClusterTable;

/// The clusters for each pixel that the first frame is given room for. ALPIDE's have four pixels or so.
const FIRST_CLUSTER_SHARE: f64 = 0.3;

/// The room for a frame's readout; all 0 if it has none.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct ReadoutSizes {
    pub items: u32,
    pub is_compact: bool,
    pub has_intervals: bool,
    pub patterns: u32,
    pub shapes: u32,
    pub placements: u32,
    pub mask: u32,
}

impl ReadoutSizes {
    pub fn of(readout: Readout, extent: Extent) -> ReadoutSizes {
        let shapes = match readout.items {
            Items::Pixels(_) => 0,
            Items::Compact { shapes, .. } => shapes.len() as u32,
        };
        ReadoutSizes {
            items: extent.items as u32,
            is_compact: shapes > 0,
            has_intervals: !readout.covered.is_empty(),
            patterns: extent.patterns as u32,
            shapes,
            placements: readout.placements.len() as u32,
            mask: readout.mask.len() as u32,
        }
    }

    /// `len` if there is a readout, and else 0.
    pub fn only(self, len: u32) -> u32 {
        if self.items > 0 { len } else { 0 }
    }

    pub fn repeat_places(self) -> u32 {
        self.only(self.items / REPEAT_STRIDE + 2)
    }

    pub fn pixels(self) -> u32 {
        self.items - self.compact()
    }

    pub fn compact(self) -> u32 {
        if self.is_compact { self.items } else { 0 }
    }
}

impl Pipeline {
    /// The clusters that a part has or, if they are still to be made, that it is likely to have.
    pub(super) fn likely_clusters(&self, part: &Part) -> u64 {
        let Some(readout) = part.frame.readout else { return part.rows.len() as u64 };
        let first = if matches!(readout.items, Items::Pixels(_)) { FIRST_CLUSTER_SHARE } else { 1.0 };
        let share = self.cluster_share.map_or(first, |share| 1.06 * share);
        (share.min(1.0) * readout.count() as f64) as u64 + 1
    }
}

impl Chain<'_> {
    /// Fills the frame's columns, and `rof_starts`, from its readout.
    pub fn make_clusters(&mut self) -> Result<()> {
        let Sizes { readout, rofs, clusters: room, .. } = self.sizes;
        if readout.items == 0 {
            return Ok(());
        }
        self.enter(Stage::Clustering)?;
        let (queue, space, all) = (self.queue, self.space, Threads(readout.items));
        let (starts, keys, parents) = (&space.item_starts, &space.item_keys, &space.item_parents);
        let (repeats, numbers) = (&space.item_repeats, &space.cluster_numbers);
        let (mask, shapes, patterns) = (&space.mask, &space.shapes, &space.patterns);
        let (sums, sources) = (&space.cluster_sums, &space.cluster_sources);
        let items = Count::Device { counts: starts, slot: rofs, limit: readout.items };
        let follows: In<u32> = if may_spill(self.plan.setup) { &space.follows } else { &Absent };

        let places = &space.repeat_places;
        let locate = || match may_spill(self.plan.setup) {
            true => queue.launch(Threads(readout.repeat_places()), LocateRepeats { items, keys, places }),
            false => Ok(()),
        };

        let (compact, decoded): (In<_>, In<_>) = if readout.is_compact {
            let (compact, boxes, decoded) = (&space.compact, &space.boxes, &space.decoded);
            let decode = DecodeClusters {
                items,
                rofs,
                starts,
                compact,
                shapes,
                patterns,
                mask,
                boxes,
                decoded,
                keys,
                parents,
            };
            queue.launch(all, decode)?;
            locate()?;
            let bounds = &space.box_bounds;
            if may_spill(self.plan.setup) {
                queue.launch(
                    Threads(readout.items.div_ceil(BOX_GROUP)),
                    BoundBoxes { items, boxes, bounds },
                )?;
            }
            let link = LinkClusters {
                items,
                follows,
                places,
                keys,
                boxes,
                bounds,
                decoded,
                patterns,
                mask,
                parents,
                repeats,
            };
            queue.launch(all, link)?;
            (compact, decoded)
        } else {
            queue.launch(all, KeyPixels { items, rofs, starts, pixels: &space.pixels, keys })?;
            locate()?;
            queue.launch(all, LinkPixels { items, follows, places, keys, mask, parents, links: repeats })?;
            queue.launch(all, UnitePixels { items, links: repeats, parents })?;
            (&Absent, &Absent)
        };
        queue.launch(all, MarkRoots { items, parents, marks: numbers })?;
        primitives::exclusive_scan(queue, &space.scratch, numbers, items, numbers)?;
        for of_roots in [1, 0] {
            queue.launch(
                all,
                SumClusters {
                    items,
                    of_roots,
                    room,
                    keys,
                    decoded,
                    repeats,
                    numbers,
                    parents,
                    sums,
                    sources,
                },
            )?;
        }
        let place = PlaceClusters {
            rofs,
            room,
            starts,
            numbers,
            sums,
            placements: &space.placements,
            compact,
            shapes: if readout.is_compact { shapes } else { &Absent },
            covered: if readout.has_intervals { &space.covered } else { &Absent },
            made: self.tally(Report::Clusters),
            sources,
            rof_starts: &space.rof_starts,
            layer: &space.layer,
            x: &space.x,
            y: &space.y,
            z: &space.z,
            alpha: &space.alpha,
            errors: &space.errors,
            last_rof: &space.last_rof,
        };
        queue.launch(Threads(room.max(rofs + 1)), place)?;
        self.enter(Stage::Index)
    }
}

impl Workspace {
    pub fn upload_readout<'host>(&self, copies: &Copies<'_, 'host>, part: &'host Part) -> Result<()> {
        let Some(readout) = part.frame.readout else { return Ok(()) };
        copies.upload(&part.item_starts, &self.item_starts)?;
        match readout.items {
            Items::Pixels(pixels) => copies.upload(cast_slice(pixels), &self.pixels)?,
            Items::Compact { clusters, patterns, shapes } => {
                copies.upload(shapes, &self.shapes)?;
                copies.upload(clusters, &self.compact)?;
                copies.upload(patterns, &self.patterns)?;
            }
        }
        copies.upload(readout.covered, &self.covered)?;
        copies.upload(readout.placements, &self.placements)?;
        copies.upload(readout.mask, &self.mask)
    }

    pub fn download_clusters<'host>(
        &self,
        copies: &Copies<'_, 'host>,
        table: &'host mut ClusterTable,
    ) -> Result<()> {
        let ClusterTable { rof_starts, layer, x, y, z, alpha, errors, last_rof, sources } = table;
        copies.download(&self.rof_starts, rof_starts)?;
        copies.download(&self.layer, layer)?;
        for (column, copy) in [(&self.x, x), (&self.y, y), (&self.z, z), (&self.alpha, alpha)] {
            copies.download(column, copy)?;
        }
        copies.download(&self.errors, errors)?;
        copies.download(&self.last_rof, last_rof)?;
        copies.download(&self.cluster_sources, sources)
    }
}

/// Pinned memory for tables of clusters.
#[derive(Clone)]
pub struct TablePools {
    starts: Pool<u32>,
    layers: Pool<u8>,
    reals: Pool<f32>,
    errors: Pool<Errors>,
    rofs: Pool<u32>,
    sources: Pool<ClusterSource>,
}

impl TablePools {
    pub fn new(device: &Device) -> TablePools {
        TablePools {
            starts: Pool::new(device),
            layers: Pool::new(device),
            reals: Pool::new(device),
            errors: Pool::new(device),
            rofs: Pool::new(device),
            sources: Pool::new(device),
        }
    }

    /// A table with all the room that a frame has for clusters, as its copy is queued before their number is known.
    pub fn take(&self, sizes: Sizes) -> Result<ClusterTable> {
        let len = sizes.clusters as usize;
        Ok(ClusterTable {
            rof_starts: self.starts.take(sizes.rofs as usize + 1)?,
            layer: self.layers.take(len)?,
            x: self.reals.take(len)?,
            y: self.reals.take(len)?,
            z: self.reals.take(len)?,
            alpha: self.reals.take(len)?,
            errors: self.errors.take(len)?,
            last_rof: self.rofs.take(len)?,
            sources: self.sources.take(len)?,
        })
    }
}
