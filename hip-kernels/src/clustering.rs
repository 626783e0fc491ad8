//! The kernels of the clustering stage.

use crate::arguments::kernels;
use itstrack_core::clustering::{PixelBox, PixelSums};
use itstrack_core::data::{ChipPlacement, ClusterShape, ClusterSource, Errors, PackedCluster};

/// Of so many items, one is looked for among all that come before it. The others are then looked for nearby.
pub const REPEAT_STRIDE: u32 = 32;
/// The compact clusters that are passed over together if the box around them is missed: a power of 2.
pub const BOX_GROUP: u32 = 8;

kernels! {
    /// Gives each pixel its key.
    KeyPixels = "clustering/" key_pixels {
        /// The pixels.
        items: Count,
        /// The number of readout frames.
        rofs: Value<u32>,
        /// Where each readout frame starts among the items.
        starts: In<u32>,
        /// Each pixel's chip, row and column.
        pixels: In<u16>,
        /// The items' keys.
        keys: Out<u64>,
    }

    /// Narrows down where the items may be repeated from.
    LocateRepeats = "clustering/" locate_repeats {
        /// The pixels or compact clusters.
        items: Count,
        /// Their keys, rising.
        keys: In<u64>,
        /// A place among the items for every [`REPEAT_STRIDE`] of them, and two more.
        places: Out<u32>,
    }

    /// Masks the hot pixels, and links each of the others to an earlier one of its cluster.
    LinkPixels = "clustering/" link_pixels {
        /// The pixels.
        items: Count,
        /// Optional, to merge repeats: 1 for each readout frame that directly follows the one before.
        follows: In<u32>,
        /// With that, what [`LocateRepeats`] has left.
        places: In<u32>,
        /// The items' keys, rising.
        keys: In<u64>,
        /// The hot pixels.
        mask: In<u32>,
        /// The items' parents: see `clustering/components.h`.
        parents: Out<u32>,
        /// Whether each is a repeat, and its further links: see the same.
        links: Out<u32>,
    }

    /// Unites the pixels that touch and are not linked yet.
    UnitePixels = "clustering/" unite_pixels {
        /// The pixels.
        items: Count,
        /// What [`LinkPixels`] has left.
        links: In<u32>,
        /// The items' parents.
        parents: Out<u32>,
    }

    /// Decodes compact clusters, and masks their hot pixels.
    DecodeClusters = "clustering/" decode_clusters {
        /// The pixels or compact clusters.
        items: Count,
        /// The number of readout frames.
        rofs: Value<u32>,
        /// Where each readout frame starts among the items.
        starts: In<u32>,
        /// The compact clusters.
        compact: In<PackedCluster>,
        /// The dictionary.
        shapes: In<ClusterShape>,
        /// The bytes of the patterns.
        patterns: In<u32>,
        /// The hot pixels.
        mask: In<u32>,
        /// Each one's box.
        boxes: Out<PixelBox>,
        /// Each one's sums.
        decoded: Out<PixelSums>,
        /// The items' keys.
        keys: Out<u64>,
        /// The items' parents: see `clustering/components.h`.
        parents: Out<u32>,
    }

    /// Puts a box around each group of compact clusters.
    BoundBoxes = "clustering/" bound_boxes {
        /// The compact clusters.
        items: Count,
        /// Each one's box.
        boxes: In<PixelBox>,
        /// The box around each [`BOX_GROUP`] of them.
        bounds: Out<PixelBox>,
    }

    /// Unites compact clusters with their repeats.
    LinkClusters = "clustering/" link_clusters {
        /// The pixels or compact clusters.
        items: Count,
        /// Optional, to merge repeats: 1 for each readout frame that directly follows the one before.
        follows: In<u32>,
        /// With that, what [`LocateRepeats`] has left.
        places: In<u32>,
        /// The items' keys, rising.
        keys: In<u64>,
        /// Each one's box.
        boxes: In<PixelBox>,
        /// To merge repeats, what [`BoundBoxes`] has left.
        bounds: In<PixelBox>,
        /// Each one's sums.
        decoded: In<PixelSums>,
        /// The bytes of the patterns.
        patterns: In<u32>,
        /// The hot pixels.
        mask: In<u32>,
        /// The items' parents: see `clustering/components.h`.
        parents: Out<u32>,
        /// How many of each item's pixels were on in the readout frame before.
        repeats: Out<u32>,
    }

    /// Marks the first item of each cluster.
    MarkRoots = "clustering/" mark_roots {
        /// The pixels or compact clusters.
        items: Count,
        /// The items' parents.
        parents: In<u32>,
        /// 1 for a root, and else 0.
        marks: Out<u32>,
    }

    /// Sums over the items of each cluster.
    SumClusters = "clustering/" sum_clusters {
        /// The pixels or compact clusters.
        items: Count,
        /// Whether it is the roots' turn.
        of_roots: Value<u32>,
        /// How many clusters fit.
        room: Value<u32>,
        /// The items' keys, rising.
        keys: In<u64>,
        /// Optional: each item's sums, if it is a compact cluster.
        decoded: In<PixelSums>,
        /// How many of each item's pixels were on in the readout frame before; of pixels, their links.
        repeats: In<u32>,
        /// The number of roots before each item, and then of all.
        numbers: In<u32>,
        /// The items' parents: see `clustering/components.h`.
        parents: Out<u32>,
        /// Each cluster's sums.
        sums: Out<PixelSums>,
        /// What each cluster was made of.
        sources: Out<ClusterSource>,
    }

    /// Makes the frame's columns from the sums.
    PlaceClusters = "clustering/" place_clusters {
        /// The number of readout frames.
        rofs: Value<u32>,
        /// How many clusters fit.
        room: Value<u32>,
        /// Where each readout frame starts among the items.
        starts: In<u32>,
        /// The number of roots before each item, and then of all.
        numbers: In<u32>,
        /// Each cluster's sums.
        sums: In<PixelSums>,
        /// By chip id.
        placements: In<ChipPlacement>,
        /// Optional: the compact clusters, if the items are such.
        compact: In<PackedCluster>,
        /// Optional, with them: the dictionary.
        shapes: In<ClusterShape>,
        /// Optional: the last readout frame that each interval of time covers.
        covered: In<u32>,
        /// The number of clusters, whether they fit or not.
        made: Tally,
        /// What each cluster was made of.
        sources: Out<ClusterSource>,
        /// Where each readout frame starts in the columns.
        rof_starts: Out<u32>,
        /// Each cluster's layer.
        layer: Out<u8>,
        /// Global x.
        x: Out<f32>,
        /// Global y.
        y: Out<f32>,
        /// Global z.
        z: Out<f32>,
        /// The azimuth of its chip's normal.
        alpha: Out<f32>,
        /// Its errors.
        errors: Out<Errors>,
        /// The readout frame of its last appearance, or the last that its interval covers.
        last_rof: Out<u32>,
    }
}
