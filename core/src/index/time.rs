//! When a track's collision took place.
//!
//! A *time* is a range of readout frames. That of a cluster holds those in which its collision may have been, and
//! that of a track is what its clusters and its vertex have in common. A cluster is filed under the readout frame
//! in which it first appears. Its time starts earlier if it may be late, and ends later if it has a long interval.

use crate::config::Setup;
use crate::data::{RofRange, is_empty, rof_of};
use crate::index::EventView;

/// Whether a track may have clusters in several readout frames.
#[inline(always)]
pub fn is_timed(setup: Setup) -> bool {
    setup.delta_rof | setup.has_intervals != 0
}

/// Whether only the tracks can tell which readout frames share a collision.
#[inline(always)]
pub fn may_spill(setup: Setup) -> bool {
    setup.delta_rof > 0 && setup.has_intervals == 0
}

/// What two times have in common.
#[inline(always)]
pub fn common_time(a: RofRange, b: RofRange) -> RofRange {
    RofRange { first: a.first.max(b.first), end: a.end.min(b.end) }
}

/// The widest time of anything that is filed under `rof`; none if that is skipped.
#[inline(always)]
pub fn time_of_rof(view: EventView, rof: u32) -> RofRange {
    let reach = view.reach[rof as usize];
    RofRange {
        first: reach.first.max(rof.saturating_sub(view.setup.delta_rof)),
        end: if view.setup.has_intervals != 0 { reach.end } else { reach.end.min(rof + 1) },
    }
}

/// The time of the cluster with this index.
#[inline(always)]
pub fn time_of_cluster(view: EventView, index: u32) -> RofRange {
    let rof = rof_of(view.clusters[index as usize]);
    let mut time = time_of_rof(view, rof);
    if is_timed(view.setup) {
        let end = view.last_rofs[index as usize] + 1;
        let is_pulse = end > rof + 1 && end - rof <= view.setup.pulse_rofs;
        if view.setup.has_intervals != 0 {
            time.end = time.end.min(end);
        } else if is_pulse {
            // A hit that is still seen so late cannot have begun long before.
            time.first = time.first.max(end.saturating_sub(view.setup.pulse_rofs));
        }
    }
    time
}

/// The time of a track once it has the cluster with this index; none if it cannot have that.
#[inline(always)]
pub fn time_with(view: EventView, time: RofRange, index: u32) -> RofRange {
    if is_timed(view.setup) { common_time(time, time_of_cluster(view, index)) } else { time }
}

/// The readout frames under which clusters and vertices of this time may be filed.
#[inline(always)]
pub fn rofs_during(view: EventView, time: RofRange) -> RofRange {
    let mut rofs = time;
    if is_timed(view.setup) && !is_empty(time) {
        let earliest = view.reach[time.first as usize];
        if view.setup.has_intervals != 0 && !is_empty(earliest) {
            rofs.first = earliest.first;
        }
        rofs.end = view.reach[(time.end - 1) as usize].end.min(time.end + view.setup.delta_rof).max(time.end);
    }
    rofs
}
