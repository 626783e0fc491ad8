//! Visiting the unused clusters in a patch of a layer.
//!
//! ```text
//! let mut cursor = first_in(view, area);
//! while cursor.cluster != NONE {
//!     ...
//!     cursor = next_in(view, cursor);
//! }
//! ```

use crate::data::{Cluster, NONE, RofRange, is_used};
use crate::detector::{Layer, is_disc};
use crate::index::{EventView, Grid, STEPS_PER_RADIAN, azimuth_steps, column_of, grid_of, row_of};
use crate::math::{abs, clamp, hypot, max, min, sqrt, square, to_i32};
use crate::propagation::{Path, angular_arm};
use bytemuck::{Pod, Zeroable};

/// A patch's half width is capped here, so that its two edges never meet round the back (rad).
const MAX_HALF_PHI: f32 = 1.5;

/// A rectangle in azimuth and z. On a disc the radius takes the place of z.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Patch {
    /// The integer azimuth of its clockwise edge.
    pub phi_from: u32,
    /// The integer azimuth of its other edge.
    pub phi_to: u32,
    /// Its least z (cm).
    pub z_from: f32,
    /// Its greatest z (cm).
    pub z_to: f32,
}

/// A patch of a layer, in some readout frames.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Area {
    /// The layer.
    pub layer: u32,
    /// The readout frames.
    pub rofs: RofRange,
    /// The patch.
    pub patch: Patch,
}

/// The radii between which a layer's clusters lie, seen from the beam line.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Shell {
    /// The least (cm).
    pub inner: f32,
    /// The greatest (cm).
    pub outer: f32,
}

/// The bins that a patch touches in one grid.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Rows {
    /// The first row.
    pub first: u32,
    /// How many rows.
    pub count: u32,
    /// The number of rows in the grid, less one.
    pub mask: u32,
    /// Bins in a row of the grid.
    pub columns: u32,
    /// The first bin that the patch would touch in row 0.
    pub first_bin: u32,
    /// The bins that it touches in each row.
    pub width: u32,
}

/// A place in the walk over the bins that an area touches.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Cursor {
    /// The cluster that it stands on, or `NONE` at the end.
    pub cluster: u32,
    /// One past the last cluster of this row.
    pub row_end: u32,
    /// The [work](crate::index::work) of the rows that have been begun.
    pub work: u32,
    /// The rows not yet begun.
    pub rows: Rows,
    /// What is walked; `rofs` holds the readout frames not yet begun.
    pub area: Area,
}

/// The shell of a layer.
#[inline(always)]
pub fn shell_of(view: EventView, layer: u32) -> Shell {
    let radius = view.layers[layer as usize].radius;
    let spread = view.layers[layer as usize].radial_spread + abs(view.beam_x) + abs(view.beam_y);
    Shell { inner: max(radius - spread, 0.1 * radius), outer: radius + spread }
}

/// The patch within `half_phi` (rad) of an integer azimuth, between two values of z.
#[inline(always)]
pub fn patch_around(azimuth: u32, half_phi: f32, z_from: f32, z_to: f32) -> Patch {
    let steps = to_i32(clamp(half_phi, 0.0, MAX_HALF_PHI) * STEPS_PER_RADIAN) as u32;
    Patch { phi_from: azimuth.wrapping_sub(steps), phi_to: azimuth.wrapping_add(steps), z_from, z_to }
}

/// The patch of the clusters that lie within `across` and `along_z` (cm) of a path that stands in `shell`.
#[inline(always)]
pub fn patch_along(shell: Shell, path: Path, across: f32, along_z: f32) -> Patch {
    let arm = abs(angular_arm(path));
    let ahead = path.x * path.direction.cos + path.y * path.direction.sin;
    // How far the path, or a parallel within `across`, runs on before it leaves the shell.
    let forward = sqrt(max(square(shell.outer) - square(max(arm - across, 0.0)), 0.0)) - ahead;
    let backward = sqrt(max(square(shell.inner) - square(arm + across), 0.0)) - ahead;
    let run = max(abs(forward), abs(backward));
    let sideways = across + 0.5 * abs(path.curvature) * run * run;
    let half_phi = 1.05 * (sideways * shell.outer + run * arm) / square(shell.inner);
    let rise = path.tan_lambda * forward;
    let fall = path.tan_lambda * backward;
    let z_from = path.z + min(rise, fall) - along_z;
    let z_to = path.z + max(rise, fall) + along_z;
    patch_around(azimuth_steps(path.x, path.y), half_phi, z_from, z_to)
}

/// The same on either kind of layer, whose shell is given.
#[inline(always)]
pub fn patch_on(layer: Layer, shell: Shell, path: Path, across: f32, along_z: f32) -> Patch {
    if !is_disc(layer) {
        return patch_along(shell, path, across, along_z);
    }
    let radius = max(hypot(path.x, path.y), 0.01);
    let sin = abs(angular_arm(path)) / radius;
    let run = (abs(path.z - layer.z) + layer.half_length + along_z) / max(abs(path.tan_lambda), 0.01);
    let sideways = across + 0.5 * abs(path.curvature) * run * run;
    let radial = run + sideways * (sin + 0.5 * sideways / radius);
    let half_phi = 1.05 * (sideways + run * sin) / max(radius - radial, 0.1 * radius);
    patch_around(azimuth_steps(path.x, path.y), half_phi, radius - radial, radius + radial)
}

/// The limits in z of the clusters that are visited in a patch of a layer. A disc has none.
#[inline(always)]
pub fn visited_part(view: EventView, layer: u32, patch: Patch) -> Patch {
    if view.setup.disc_count != 0 && is_disc(view.layers[layer as usize]) {
        return Patch { z_from: f32::MIN, z_to: f32::MAX, ..patch };
    }
    patch
}

/// The bins that a patch touches in a grid.
#[inline(always)]
pub fn rows_of(grid: Grid, patch: Patch) -> Rows {
    let first = row_of(grid, patch.phi_from);
    let mask = (1 << grid.row_bits) - 1;
    let column = column_of(grid, patch.z_from);
    Rows {
        first,
        count: (row_of(grid, patch.phi_to).wrapping_sub(first) & mask) + 1,
        mask,
        columns: grid.columns,
        first_bin: grid.first_bin + column,
        width: column_of(grid, patch.z_to).max(column) + 1 - column,
    }
}

/// The bins that an area touches in one of its readout frames; none if that is skipped.
#[inline(always)]
pub fn rows_in(view: EventView, area: Area, rof: u32) -> Rows {
    let rows = rows_of(grid_of(view, rof, area.layer), area.patch);
    Rows { count: if view.reach[rof as usize].end == 0 { 0 } else { rows.count }, ..rows }
}

/// The first bin that is touched in a row, which may have wrapped round.
#[inline(always)]
pub fn first_bin_in(rows: Rows, row: u32) -> u32 {
    rows.first_bin + (row & rows.mask) * rows.columns
}

/// Whether a cluster of the bins that a patch touches is visited: it is unused, and within the patch's z.
#[inline(always)]
pub fn is_visited(patch: Patch, cluster: Cluster) -> bool {
    let is_outside = max(patch.z_from - cluster.z, cluster.z - patch.z_to) > 0.0;
    is_used(cluster) as u32 | is_outside as u32 == 0
}

/// Moves a cursor on until it stands on a cluster that is visited, or at the end.
#[inline(always)]
fn settle(view: EventView, mut cursor: Cursor) -> Cursor {
    let limits = visited_part(view, cursor.area.layer, cursor.area.patch);
    while cursor.cluster != NONE {
        if cursor.cluster < cursor.row_end {
            if is_visited(limits, view.clusters[cursor.cluster as usize]) {
                break;
            }
            cursor.cluster += 1;
        } else if cursor.rows.count > 0 {
            let bin = first_bin_in(cursor.rows, cursor.rows.first);
            cursor.cluster = view.bins[bin as usize];
            cursor.row_end = view.bins[(bin + cursor.rows.width) as usize];
            cursor.work += 1 + cursor.row_end - cursor.cluster;
            cursor.rows.first += 1;
            cursor.rows.count -= 1;
        } else if cursor.area.rofs.first < cursor.area.rofs.end {
            cursor.rows = rows_in(view, cursor.area, cursor.area.rofs.first);
            cursor.area.rofs.first += 1;
        } else {
            cursor.cluster = NONE;
        }
    }
    cursor
}

/// A cursor on the first cluster that is visited in `area`.
#[inline(always)]
pub fn first_in(view: EventView, area: Area) -> Cursor {
    let rows = Rows { first: 0, count: 0, mask: 0, columns: 0, first_bin: 0, width: 0 };
    settle(view, Cursor { cluster: 0, row_end: 0, work: 0, rows, area })
}

/// The cursor on the next.
#[inline(always)]
pub fn next_in(view: EventView, cursor: Cursor) -> Cursor {
    settle(view, Cursor { cluster: cursor.cluster + 1, ..cursor })
}
