//! Which buffers share memory. Each says when it is alive, and those that are never alive together may share.

use super::capacities::Passes;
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
    /// The tracks are put in order.
    Order,
    Fit,
    TrackVertices,
    V0s,
    Collect,
}

/// A set of phases, as bits: in the lower half as they come with the first pass, and in the upper with later ones.
pub type Lifetime = u64;

/// Where a buffer may begin, in bytes. A driver's own allocations are no better aligned.
const ALIGNMENT: usize = 256;

/// The lifetime of a buffer that states none.
pub const ALWAYS: Lifetime = !0;

/// The phases from `first` to `last`, both included.
pub const fn during(first: Phase, last: Phase) -> Lifetime {
    let phases = (2 << last as u32) - (1 << first as u32);
    phases << 32 | phases
}

/// All phases, as they come with some passes.
pub const fn with_passes(passes: Passes) -> Lifetime {
    (u32::MAX as Lifetime) << (32 * passes as u32)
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
    /// The passes whose search it serves, if it is a list of one.
    pub passes: Option<Passes>,
    /// When it is alive.
    pub lifetime: Lifetime,
    /// Its size.
    pub bytes: usize,
    /// Where it lies in its arena.
    pub offset: usize,
}

/// Buffers that lie in one allocation. The first is the largest, and fills it.
pub type Arena = Vec<Need>;

/// The first offset in `arena` at which `need` meets no buffer that is alive together with it.
fn place_in(arena: &[Need], need: Need, takes_offsets: bool) -> Option<usize> {
    let rivals = || arena.iter().filter(|other| other.lifetime & need.lifetime != 0);
    let ends = rivals().map(|other| (other.offset + other.bytes).next_multiple_of(ALIGNMENT));
    let is_free = |&offset: &usize| {
        let end = offset + need.bytes;
        end <= arena[0].bytes
            && rivals().all(|other| end <= other.offset || other.offset + other.bytes <= offset)
    };
    [0].into_iter().chain(ends.filter(|_| takes_offsets)).filter(is_free).min()
}

/// Groups the buffers into arenas. The largest go first, each into the smallest arena that has room for it, so that
/// few are needed. Buffers that are alive together lie side by side, if the device `takes_offsets`.
pub fn share_memory(mut needs: Vec<Need>, takes_offsets: bool) -> Vec<Arena> {
    needs.sort_by_key(|need| Reverse((need.bytes, need.lifetime.count_ones())));
    let mut arenas: Vec<Arena> = Vec::new();
    for need in needs {
        let mut smallest_first = arenas.iter_mut().rev();
        match smallest_first.find_map(|arena| Some((place_in(arena, need, takes_offsets)?, arena))) {
            Some((offset, arena)) => arena.push(Need { offset, ..need }),
            None => arenas.push(vec![need]),
        }
    }
    arenas
}
