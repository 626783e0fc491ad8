//! The work limit: what searching costs a readout frame, in units of one cluster looked at.
//!
//! A search costs 1 for each row of bins that its area touches and for each cluster in those, and more for
//! each that lies in its window. It is charged to `seed_rof`, the readout frame of the cluster that its chain
//! started from. A back end may stop a readout frame's searches once they pass the limit. So its sum passes the limit
//! exactly if the whole sum would have, in whatever order the searches are made.
//!
//! The frame is then done again, and that readout frame starts nothing from that step on.

use crate::config::POINTS_TO_VERTEX;
use crate::index::{EventView, grid_of};

/// The step that estimates the beam. It has a limit to itself, so that giving the beam changes no other sum.
pub const BEAM_STEP: u32 = 0;
/// The step that finds the seeding lines.
pub const LINES_STEP: u32 = 1;
/// The step of pass 0. The other passes follow.
pub const FIRST_PASS_STEP: u32 = 2;

/// All work for lines counts this many times. Collisions need little of it, and it is slow.
pub const LINE_WEIGHT: u32 = 8;
/// What it costs to try a cluster with an origin.
const OPENING_WORK: u64 = 16;
/// What a cluster in the window of a line, a tracklet or a cell costs.
pub const FIND_WORK: u32 = 16;
/// What the fit of a road costs.
pub const ROAD_WORK: u32 = 256;
/// What a cluster in the window of a branch costs. It may make a candidate, and those must all be kept.
pub const CHOICE_WORK: u32 = 256;

/// What it costs a readout frame to open the tracklets of a seeding, with this many vertices within reach.
#[inline(always)]
pub fn opening_work(view: EventView, rof: u32, config: u32, vertices: u32) -> u64 {
    let origins =
        if view.configs[config as usize].seeding.pointing == POINTS_TO_VERTEX { vertices } else { 1 };
    let clusters = grid_of(view, rof, view.configs[config as usize].layers[0]).count;
    // The cap keeps the sum over all seedings in range, and is beyond any limit.
    (clusters as u64 * origins as u64).min(1 << 48) * OPENING_WORK
}
