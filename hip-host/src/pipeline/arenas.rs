//! Which buffers share memory. Each says when it is alive, and those that are never alive together may share.

use itstrack_core::data::Stage;
use std::cmp::Reverse;

/// The moments of a frame at which buffers come and go. Those from `Bin` to `Gather` come again after
/// `BeamLines`, and those from `Tracklets` to `TrackVertices` come again in each pass. A buffer whose content has
/// to last into the next round is alive throughout them.
#[derive(Clone, Copy)]
pub enum Phase {
    /// With the clustering.
    Upload,
    Bin,
    Scatter,
    Sort,
    Gather,
    BeamLines,
    SeedVertices,
    Tracklets,
    Cells,
    Roads,
    Following,
    Selection,
    /// With the fit.
    TrackVertices,
    V0s,
    Collect,
}

/// A set of phases, as bits.
pub type Lifetime = u32;

/// The lifetime of a buffer that states none.
pub const ALWAYS: Lifetime = !0;

/// The phases from `first` to `last`, both included.
pub const fn during(first: Phase, last: Phase) -> Lifetime {
    (2 << last as u32) - (1 << first as u32)
}

/// One phase.
pub const fn only(phase: Phase) -> Lifetime {
    during(phase, phase)
}

/// What a frame asks of one buffer.
#[derive(Clone, Copy, Debug)]
pub struct Need {
    /// The stage that fills it.
    pub stage: Stage,
    /// Its name.
    pub name: &'static str,
    /// When it is alive.
    pub lifetime: Lifetime,
    /// Its size.
    pub bytes: usize,
}

/// Groups the buffers into arenas, each with its largest first. A buffer goes into the first one in which it is
/// alive together with no other, and the largest go first, so that the arenas are small.
pub fn share_memory(mut needs: Vec<Need>) -> Vec<Vec<Need>> {
    needs.sort_by_key(|need| Reverse(need.bytes));
    let mut arenas: Vec<Vec<Need>> = Vec::new();
    for need in needs {
        match arenas.iter_mut().find(|arena| arena.iter().all(|other| other.lifetime & need.lifetime == 0)) {
            Some(arena) => arena.push(need),
            None => arenas.push(vec![need]),
        }
    }
    arenas
}
