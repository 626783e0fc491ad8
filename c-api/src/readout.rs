//! Pixels and compact clusters in, and the clusters that were made of pixels out.

use crate::boundary::{Result, Status, borrowed, guarded, misuse, present};
use crate::growth::{Growing, Prefix, end_of};
use crate::results::{Reconstruction, count_and_copy};
use itstrack::{ChipTables, Clusters, CompactCluster};

/// A fired pixel.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Pixel {
    /// Its chip's id.
    pub chip: u16,
    pub row: u16,
    pub col: u16,
}

/// The pixels or the compact clusters of one time frame, in any order. Start from all zeros.
#[repr(C)]
pub struct Readout {
    /// sizeof(itstrack_readout).
    pub size: usize,
    /// The number of elements of `pixels`, and of `rof` and `pattern_id` if they are given.
    pub count: usize,
    /// The pixels; or for each compact cluster, the one that O2 stores with it.
    pub pixels: *const Pixel,
    /// The readout frame: any number from 0 up. NULL if there is only one.
    pub rof: *const i64,
    /// Each compact cluster's shape in the dictionary, or 2047 if it has none there. NULL for pixels.
    pub pattern_id: *const u16,
    /// The bytes that O2 stores for the clusters of groups and of unlisted shapes, in their order.
    pub patterns: *const u8,
    pub pattern_bytes: usize,
}

/// A cluster that was made of pixels, with its repeats merged into it.
#[repr(C)]
pub struct MadeCluster {
    /// The readout frames in which it first and last appears.
    pub rof: i64,
    pub last_rof: i64,
    /// The global x, y and z of its centre of gravity.
    pub position: [f32; 3],
    /// The azimuth of its chip's outward normal.
    pub alpha: f32,
    /// Its errors across and along the beam.
    pub sigma_rphi: f32,
    pub sigma_z: f32,
    /// The number of its pixels. One that stays on counts once.
    pub pixels: u32,
    pub chip: u16,
    pub layer: u16,
}

// SAFETY: numbers and pointers may be zero.
unsafe impl Growing for Readout {
    const NAME: &str = "itstrack_readout";
    const RELEASED: &[usize] = &[end_of!(Readout, pattern_bytes)];
}

// SAFETY: numbers may be zero.
unsafe impl Growing for MadeCluster {
    const NAME: &str = "itstrack_made_cluster";
    const RELEASED: &[usize] = &[end_of!(MadeCluster, layer)];
}

impl Readout {
    /// What makes the library's input of the caller's arrays, which must last until it has.
    pub(crate) unsafe fn read<'a>(
        readout: *const Readout,
    ) -> Result<impl FnOnce(&ChipTables) -> itstrack::Result<Clusters> + Send + 'a> {
        let readout = present(readout, "readout")?;
        // SAFETY: every version starts with its size, and has that many bytes.
        let readout: Readout = unsafe { Prefix::of_size(readout.cast().read())?.read(readout) };
        let Readout { count, pixels, rof, pattern_id, patterns, pattern_bytes, .. } = readout;
        if count.max(pattern_bytes) > i32::MAX as usize {
            return Err(misuse("`count` or `pattern_bytes` is more than any time frame holds".into()));
        }
        let if_given = |is_null: bool| if is_null { 0 } else { count };
        // SAFETY: each array has that many elements, and both kinds of pixel are three 16-bit numbers.
        let (pixels, rof, ids, patterns) = unsafe {
            (
                array(pixels.cast::<itstrack::Pixel>(), count, "pixels")?,
                array(rof, if_given(rof.is_null()), "rof")?,
                array(pattern_id, if_given(pattern_id.is_null()), "pattern_id")?,
                array(patterns, pattern_bytes, "patterns")?,
            )
        };
        let is_compact = !pattern_id.is_null();
        Ok(move |tables: &ChipTables| {
            if !is_compact {
                return Clusters::from_pixels(tables, rof, pixels);
            }
            let compact =
                pixels.iter().zip(ids).map(|(&pixel, &pattern_id)| CompactCluster { pixel, pattern_id });
            Clusters::from_compact(tables, rof, &compact.collect::<Vec<_>>(), patterns)
        })
    }
}

unsafe fn array<'a, T>(values: *const T, count: usize, name: &str) -> Result<&'a [T]> {
    if count == 0 {
        return Ok(&[]);
    }
    // SAFETY: the caller's promise.
    Ok(unsafe { std::slice::from_raw_parts(present(values, name)?.as_ptr(), count) })
}

impl From<itstrack::MadeCluster> for MadeCluster {
    fn from(cluster: itstrack::MadeCluster) -> MadeCluster {
        let itstrack::MadeCluster { position, alpha, sigma_rphi, sigma_z, chip, .. } = cluster;
        let (rof, last_rof) = (cluster.rof as i64, cluster.last_rof as i64);
        let (pixels, layer) = (cluster.size, cluster.layer.into());
        MadeCluster { rof, last_rof, position, alpha, sigma_rphi, sigma_z, pixels, chip, layer }
    }
}

/// Gives the `count` of the clusters that were made of pixels and, unless `clusters` is NULL, copies them to that array,
/// which has room for `capacity`. A track's clusters are places in it. `size` is sizeof(itstrack_made_cluster).
#[unsafe(no_mangle)]
pub unsafe extern "C" fn itstrack_result_clusters(
    result: *const Reconstruction,
    clusters: *mut MadeCluster,
    capacity: usize,
    size: usize,
    count: *mut usize,
) -> Status {
    guarded(|| {
        // SAFETY: the crate's rules.
        unsafe {
            let made = borrowed(result, "result")?.result.made_clusters().unwrap_or_default();
            count_and_copy(
                made.into_iter().map(MadeCluster::from),
                clusters,
                capacity,
                size,
                count,
                "clusters",
            )
        }
    })
}
