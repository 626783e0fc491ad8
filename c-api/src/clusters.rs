//! The caller's arrays.

use crate::boundary::{Result, misuse, present};
use crate::growth::{Growing, Prefix, end_of};
use itstrack::Columns;

/// The clusters of one time frame, in any order: arrays of `count` elements. Start from all zeros.
#[repr(C)]
pub struct Clusters {
    /// sizeof(itstrack_clusters).
    pub size: usize,
    pub count: usize,
    /// The global position.
    pub x: *const f32,
    pub y: *const f32,
    pub z: *const f32,
    /// The readout frame: any number from 0 up. NULL if there is only one.
    pub rof: *const i64,
    /// The layer, from 0. NULL if it is to follow from the radius.
    pub layer: *const u8,
    /// The azimuth of the sensor's outward normal (rad). NULL if the sensors face the axis.
    pub alpha: *const f32,
    /// A cluster's own error across the beam, in the sensor plane. NULL if its layer's resolution holds.
    pub sigma_rphi: *const f32,
    /// The same along the beam.
    pub sigma_z: *const f32,
    /// The number of its pixels, from which tracks get their mean size; NaN where it is unknown. It may be NULL.
    pub pixels: *const f32,
}

// SAFETY: numbers and pointers may be zero.
unsafe impl Growing for Clusters {
    const NAME: &str = "itstrack_clusters";
    const RELEASED: &[usize] = &[end_of!(Clusters, sigma_z)];
}

impl Clusters {
    /// A copy of the arrays.
    pub(crate) unsafe fn read(clusters: *const Clusters) -> Result<Columns> {
        let clusters = present(clusters, "clusters")?;
        // SAFETY: every version starts with its size, and has that many bytes.
        let clusters = unsafe { Prefix::of_size(clusters.cast().read())?.read(clusters) };
        let Clusters { count, x, y, z, rof, layer, alpha, sigma_rphi, sigma_z, pixels, .. } = clusters;
        if count > i32::MAX as usize {
            return Err(misuse(format!("`count` is {count}, which is more than any time frame holds")));
        }
        if count > 0 {
            [(x, "x"), (y, "y"), (z, "z")]
                .into_iter()
                .try_for_each(|(at, name)| present(at, name).map(drop))?;
        }
        let mut columns = Columns::default();
        // SAFETY: each array is null, or has `count` elements.
        unsafe {
            (columns.rof, columns.layer) = (copied(rof, count, "rof")?, copied(layer, count, "layer")?);
            for (column, values, name) in [
                (&mut columns.x, x, "x"),
                (&mut columns.y, y, "y"),
                (&mut columns.z, z, "z"),
                (&mut columns.alpha, alpha, "alpha"),
                (&mut columns.sigma_rphi, sigma_rphi, "sigma_rphi"),
                (&mut columns.sigma_z, sigma_z, "sigma_z"),
                (&mut columns.size, pixels, "pixels"),
            ] {
                *column = copied(values, count, name)?;
            }
        }
        Ok(columns)
    }
}

unsafe fn copied<T: Copy>(values: *const T, count: usize, name: &str) -> Result<Vec<T>> {
    if values.is_null() {
        return Ok(Vec::new());
    }
    // SAFETY: the caller's promise.
    Ok(unsafe { std::slice::from_raw_parts(present(values, name)?.as_ptr(), count) }.to_vec())
}
