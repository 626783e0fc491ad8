//! Frames that the caller fills in place, and frames in flight.

use crate::boundary::{Result, Status, borrowed, create, free, guarded, misuse, present};
use crate::growth::{Growing, Prefix};
use crate::results::copy_out;
use crate::{Pixel, Reconstruction, Tracker};
use itstrack::{FrameBuffer, FrameKind, FrameLayout};
use std::ptr::null_mut;
use std::time::Duration;

/// The `kind` of a layout whose rows are clusters with their positions.
pub const KIND_CLUSTERS: u32 = 0;
/// Its rows are pixels, which need the option "chips".
pub const KIND_PIXELS: u32 = 1;
/// Its rows are O2's compact clusters, which need the option "chips".
pub const KIND_COMPACT: u32 = 2;
/// Among a layout's `optional` columns: clusters have `alpha`.
pub const HAS_ALPHA: u32 = 1;
/// Clusters have `errors`.
pub const HAS_ERRORS: u32 = 2;

/// What a new frame is to have room for. Start from all zeros.
#[repr(C)]
pub struct Layout {
    /// sizeof(itstrack_layout).
    pub size: usize,
    /// The number of its clusters, pixels or compact clusters.
    pub rows: usize,
    /// The number of its readout frames. Some may stay empty.
    pub rofs: usize,
    /// One of ITSTRACK_KIND_*.
    pub kind: u32,
    /// Any of ITSTRACK_HAS_*, joined with |.
    pub optional: u32,
    /// The length of compact clusters' `patterns`.
    pub pattern_bytes: usize,
}

/// One of O2's compact clusters.
#[repr(C)]
pub struct CompactCluster {
    /// The corner of its bounding box or, for a group of shapes, the pixel nearest to its centre.
    pub pixel: Pixel,
    /// Its shape in the dictionary, or 2047 if it has none there.
    pub pattern_id: u16,
}

/// A frame's arrays, to be filled: the rows of the first readout frame, then those of the second, and so on.
/// One that the layout lacks is NULL. They last as long as the frame.
#[repr(C)]
pub struct FrameColumns {
    /// Each readout frame's number. They start as 0, 1, 2 and so on.
    pub rof_numbers: *mut i64,
    /// Each readout frame's count of rows. They must add up to the layout's `rows`.
    pub rof_sizes: *mut u32,
    /// A cluster's layer, from 0.
    pub layer: *mut u8,
    /// Its global position.
    pub x: *mut f32,
    pub y: *mut f32,
    pub z: *mut f32,
    /// The azimuth of its sensor's outward normal (rad).
    pub alpha: *mut f32,
    /// Two for each cluster: its own error across the beam, in the sensor plane, and that along the beam.
    pub errors: *mut f32,
    /// They are quickest in order of chip, row and column within each readout frame.
    pub pixels: *mut Pixel,
    /// They are quickest in order of their chips within each readout frame.
    pub compact: *mut CompactCluster,
    /// The bytes that O2 stores for the clusters of groups and of unlisted shapes, in their order.
    pub patterns: *mut u8,
}

// SAFETY, for both: numbers and pointers may be zero.
unsafe impl Growing for Layout {
    const NAME: &str = "itstrack_layout";
    const RELEASED: &[usize] = &[];
}

unsafe impl Growing for FrameColumns {
    const NAME: &str = "itstrack_frame_columns";
    const RELEASED: &[usize] = &[];
}

/// The arrays of one time frame, in the memory that its tracker's device reads: pinned, for a GPU.
pub struct Frame(FrameBuffer);

/// A frame in flight. Each must be given to itstrack_wait, once.
pub struct Pending {
    pub(crate) outcome: itstrack::Pending<itstrack::Reconstruction>,
    /// Those of its tracker.
    pub(crate) warnings: Vec<String>,
}

impl Pending {
    pub(crate) fn wait(self) -> Result<Reconstruction> {
        Ok(Reconstruction::new(self.outcome.wait()?, &self.warnings))
    }
}

impl Layout {
    unsafe fn read(layout: *const Layout) -> Result<FrameLayout> {
        let layout = present(layout, "layout")?;
        // SAFETY: every version starts with its size, and has that many bytes.
        let Layout { rows, rofs, kind, optional, pattern_bytes, .. } =
            unsafe { Prefix::of_size(layout.cast().read())?.read(layout) };
        let mut layout = FrameLayout::new(rows, rofs);
        layout.kind = match kind {
            KIND_CLUSTERS => FrameKind::Clusters,
            KIND_PIXELS => FrameKind::Pixels,
            KIND_COMPACT => FrameKind::Compact,
            _ => return Err(misuse(format!("`kind` is {kind}, which is no ITSTRACK_KIND_*"))),
        };
        if optional & !(HAS_ALPHA | HAS_ERRORS) != 0 {
            return Err(misuse(format!("`optional` is {optional}, which is not made of ITSTRACK_HAS_*")));
        }
        (layout.has_alpha, layout.has_errors) = (optional & HAS_ALPHA != 0, optional & HAS_ERRORS != 0);
        layout.pattern_bytes = pattern_bytes;
        Ok(layout)
    }
}

/// Makes a frame for the caller to fill. Its memory goes round, so one for each time frame costs next to nothing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn itstrack_new_frame(
    tracker: *mut Tracker,
    layout: *const Layout,
    frame: *mut *mut Frame,
) -> Status {
    // SAFETY: the crate's rules.
    unsafe {
        create(frame, "frame", || borrowed(tracker, "tracker")?.new_frame(Layout::read(layout)?).map(Frame))
    }
}

/// Points `columns` at the frame's arrays, unless it is in flight. `size` is sizeof(itstrack_frame_columns).
#[unsafe(no_mangle)]
pub unsafe extern "C" fn itstrack_frame_get_columns(
    frame: *mut Frame,
    columns: *mut FrameColumns,
    size: usize,
) -> Status {
    fn address<T, U>(column: &mut [T]) -> *mut U {
        if column.is_empty() { null_mut() } else { column.as_mut_ptr().cast() }
    }
    guarded(|| {
        // SAFETY: the crate's rules.
        let Frame(frame) = unsafe { present(frame, "frame")?.as_mut() };
        let own =
            frame.columns().ok_or_else(|| misuse("the frame is in flight; wait for it first".into()))?;
        let addresses = FrameColumns {
            rof_numbers: address(own.rof_numbers),
            rof_sizes: address(own.rof_sizes),
            layer: address(own.layer),
            x: address(own.x),
            y: address(own.y),
            z: address(own.z),
            alpha: address(own.alpha),
            errors: address(own.errors),
            pixels: address(own.pixels),
            compact: address(own.compact),
            patterns: address(own.patterns),
        };
        // SAFETY: the crate's rules.
        unsafe { copy_out([addresses].into_iter(), columns, 1, size, "columns") }
    })
}

/// Frees a frame, or does nothing with NULL. If it is in flight, its arrays last until it is done.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn itstrack_frame_free(frame: *mut Frame) {
    // SAFETY: the crate's rules.
    unsafe { free(frame) }
}

/// Starts on a frame, with the settings of this moment, and returns at once. Its arrays must not be written until it
/// is done; it may then be filled and submitted again. What is wrong with its contents comes from itstrack_wait.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn itstrack_submit(
    tracker: *mut Tracker,
    frame: *const Frame,
    pending: *mut *mut Pending,
) -> Status {
    // SAFETY: the crate's rules.
    unsafe {
        create(pending, "pending", || borrowed(tracker, "tracker")?.submit(&borrowed(frame, "frame")?.0))
    }
}

/// Sets `is_done` to 1 if itstrack_wait would return at once, and else to 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn itstrack_poll(pending: *const Pending, is_done: *mut i32) -> Status {
    guarded(|| {
        // SAFETY: the crate's rules.
        unsafe {
            let outcome = &borrowed(pending, "pending")?.outcome;
            present(is_done, "is_done")?.write(outcome.is_done_within(Duration::ZERO).into());
        }
        Ok(())
    })
}

/// Waits until a frame is done, and frees `pending`, also if the frame has failed. Frames may be waited for in any
/// order, from any thread, and after their tracker has been freed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn itstrack_wait(pending: *mut Pending, result: *mut *mut Reconstruction) -> Status {
    // SAFETY: the crate's rules. It came from `create`, and this is its last use.
    unsafe { create(result, "result", || Box::from_raw(present(pending, "pending")?.as_ptr()).wait()) }
}
