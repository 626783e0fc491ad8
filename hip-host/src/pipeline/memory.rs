//! The memory behind a pipeline's buffers, and which buffer lies where in it.
//!
//! The lists of the first pass's search are the largest buffers. Frames that [take turns](super::turns) at that search
//! have one set of them in common.

use super::{
    arenas::{Arena, Need, share_memory},
    capacities::{Capacities, Passes},
    sizes::{MOST_ITEMS, Sizes},
    turns::Turns,
    workspace::{SearchLists, Workspace},
};
use crate::{Buffer, Device, Queue, Result, Tuning, primitives};
use itstrack_core::data::StageCosts;
use itstrack_hip_kernels::{Count, DeviceArray};
use std::{mem::take, sync::Arc};

/// The arenas of a frame: its own, and those that it has in common with others.
type Layout = [Vec<Arena>; 2];

/// All buffers of a pipeline.
pub struct Memory {
    pub space: Workspace,
    /// For the first pass, and for the later ones.
    pub lists: [SearchLists; 2],
    /// That of the last frame, and what it follows from.
    layout: Arc<Layout>,
    shape: Option<(Sizes, Capacities)>,
    /// The allocations for those arenas, in the same order.
    held: [Vec<Buffer<u32>>; 2],
    /// Where the buffers point while they have no memory.
    nothing: Buffer<u32>,
}

fn layout_for(tuning: Tuning, takes_offsets: bool, sizes: Sizes, room: &Capacities) -> Layout {
    let mut needs = Workspace::needs(tuning, sizes, room, None);
    for passes in [Passes::First, Passes::Later] {
        needs.extend(SearchLists::needs(tuning, sizes, room, Some(passes)));
    }
    // The candidates outlast the search, and perhaps the turn.
    let is_common =
        |need: &Need| sizes.takes_turns && need.passes == Some(Passes::First) && need.name != "candidates";
    let (common, own) = needs.into_iter().partition(is_common);
    [own, common].map(|needs| share_memory(needs, takes_offsets))
}

/// What a buffer takes of a device's memory. Drivers hand out large ones in whole pages of 2 MiB.
fn footprint(bytes: usize) -> u64 {
    bytes.next_multiple_of(if bytes > 1 << 20 { 2 << 20 } else { 512 }) as u64
}

/// The downloads reach beyond the results, and should not carry off what the memory held before.
fn cleared(queue: &Queue, words: usize) -> Result<Buffer<u32>> {
    let buffer = Buffer::new(queue.device(), words)?;
    primitives::fill(queue, &buffer, Count::Host((words as u64).min(MOST_ITEMS) as u32), 0)?;
    Ok(buffer)
}

fn has_room(held: &[Buffer<u32>], arenas: &[Arena]) -> bool {
    arenas.len() <= held.len() && arenas.iter().zip(held).all(|(arena, held)| arena[0].bytes <= held.bytes())
}

/// The bytes that `held` takes once it has room for `arenas`, at most.
fn bytes_with(held: &[Buffer<u32>], arenas: &[Arena]) -> u64 {
    let larger = |place: usize| {
        held.get(place).map_or(0, Buffer::bytes).max(arenas.get(place).map_or(0, |arena| arena[0].bytes))
    };
    (0..held.len().max(arenas.len())).map(|place| footprint(larger(place))).sum()
}

/// Allocations for `arenas`, among them those of the `old` that are large enough.
fn grown(queue: &Queue, old: Vec<Buffer<u32>>, arenas: &[Arena]) -> Result<Vec<Buffer<u32>>> {
    let mut old = old.into_iter();
    let allocation = |arena: &Arena| {
        // The old memory goes first, so that the two need not fit together.
        let kept = old.next().filter(|memory| memory.bytes() >= arena[0].bytes);
        kept.map_or_else(|| cleared(queue, arena[0].bytes.div_ceil(size_of::<u32>())), Ok)
    };
    arenas.iter().map(allocation).collect()
}

/// The allocations that the frames have in common, with room for `arenas`.
fn common(queue: &Queue, turns: &Turns, arenas: &[Arena]) -> Result<Vec<Buffer<u32>>> {
    let Some(mut common) = turns.common_memory() else { return Ok(Vec::new()) };
    if !has_room(&common, arenas) {
        let larger = grown(queue, take(&mut common), arenas)?;
        // It is cleared on this stream, out of turn.
        queue.stream().synchronise()?;
        *common = larger;
    }
    Ok(common.iter().map(Buffer::words).collect())
}

impl Memory {
    pub fn new(device: &Device) -> Result<Memory> {
        let nothing = Buffer::new(device, 0)?;
        let (space, lists) = (Workspace::empty(&nothing), [&nothing; 2].map(SearchLists::empty));
        Ok(Memory { space, lists, layout: Arc::default(), shape: None, held: Default::default(), nothing })
    }

    fn layout_for(&self, queue: &Queue, sizes: Sizes, room: &Capacities) -> Arc<Layout> {
        match self.shape.as_ref().is_some_and(|last| (last.0, &last.1) == (sizes, room)) {
            true => self.layout.clone(),
            false => layout_for(queue.tuning(), queue.device().has_addresses(), sizes, room).into(),
        }
    }

    /// The bytes that a frame takes.
    pub fn bytes_for(&self, queue: &Queue, sizes: Sizes, room: &Capacities) -> u64 {
        self.layout_for(queue, sizes, room).iter().map(|arenas| bytes_with(&[], arenas)).sum()
    }

    /// The bytes that it holds.
    pub fn bytes(&self) -> u64 {
        self.held.iter().map(|held| bytes_with(held, &[])).sum()
    }

    /// Whether it has room for a frame already.
    pub fn holds(&self, queue: &Queue, sizes: Sizes, room: &Capacities) -> bool {
        self.held
            .iter()
            .zip(&*self.layout_for(queue, sizes, room))
            .all(|(held, arenas)| has_room(held, arenas))
    }

    /// The arenas of the last frame.
    pub fn arenas(&self) -> impl Iterator<Item = &Arena> {
        self.layout.iter().flatten()
    }

    /// Makes room for a frame that takes no more than `limit` bytes, and tells whether any memory has moved.
    pub fn reserve(
        &mut self,
        queue: &Queue,
        turns: &Turns,
        (sizes, room): (Sizes, &Capacities),
        limit: u64,
    ) -> Result<bool> {
        let layout = self.layout_for(queue, sizes, room);
        let is_over =
            self.held.iter().zip(&*layout).map(|(held, arenas)| bytes_with(held, arenas)).sum::<u64>()
                > limit;
        let handles = |held: &[Buffer<u32>]| held.iter().map(Buffer::handle).collect::<Vec<_>>();
        let common = common(queue, turns, &layout[1])?;
        let moves =
            is_over || !has_room(&self.held[0], &layout[0]) || handles(&common) != handles(&self.held[1]);
        if moves {
            let [mut own, old_common] = self.move_out();
            drop(old_common);
            own.retain(|_| !is_over);
            self.held = [grown(queue, own, &layout[0])?, common];
        }
        (self.layout, self.shape) = (layout, Some((sizes, room.clone())));
        self.move_in();
        Ok(moves)
    }

    /// Takes every buffer out of its memory, which is freed when the result is dropped.
    fn move_out(&mut self) -> [Vec<Buffer<u32>>; 2] {
        (self.space, self.lists) =
            (Workspace::empty(&self.nothing), [&self.nothing; 2].map(SearchLists::empty));
        (self.layout, self.shape) = Default::default();
        take(&mut self.held)
    }

    fn move_in(&mut self) {
        for (arena, memory) in
            self.layout.iter().zip(&self.held).flat_map(|(arenas, held)| arenas.iter().zip(held))
        {
            for need in arena {
                match need.passes {
                    Some(passes) => self.lists[passes as usize].place(need, memory),
                    None => self.space.place(need, memory),
                }
            }
        }
    }

    /// Charges each arena to the stage of its largest buffer, so that the stages add up to what is held.
    pub fn add_bytes(&self, costs: &mut StageCosts) {
        for (arena, memory) in
            self.layout.iter().zip(&self.held).flat_map(|(arenas, held)| arenas.iter().zip(held))
        {
            costs[arena[0].stage as usize].bytes += memory.bytes() as u64;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::capacities::Kind;
    use super::*;

    #[test]
    fn no_two_buffers_that_share_memory_are_alive_together() {
        for (clusters, slices) in [(100, 1), (100_000, 1), (3_000_000, 1), (100_000, 8)] {
            let sizes = Sizes { clusters, bins: clusters, rofs: 10, levels: 2, slices, ..Sizes::default() };
            let room = Capacities::guessing().for_frame(sizes);
            for takes_offsets in [false, true] {
                let [arenas, common] =
                    layout_for(Tuning::of_architecture("gfx906"), takes_offsets, sizes, &room);
                assert!(common.is_empty());
                assert_eq!(arenas.iter().flatten().any(|need| need.offset > 0), takes_offsets);
                let mut sharers = 0;
                for arena in arenas {
                    for (place, a) in arena.iter().enumerate() {
                        assert!(a.offset + a.bytes <= arena[0].bytes && a.offset % 256 == 0, "{a:?}");
                        for b in &arena[..place] {
                            let shares =
                                a.offset.max(b.offset) < (a.offset + a.bytes).min(b.offset + b.bytes);
                            assert!(!shares || a.lifetime & b.lifetime == 0, "{a:?} and {b:?}");
                            sharers += usize::from(shares);
                        }
                    }
                }
                assert!(sharers > 20, "little is shared");
            }
        }
    }

    /// CUDA's context takes 0.33 GB, and the whole process is to hold under 1.1 GB.
    #[test]
    fn four_time_frames_of_lead_in_flight_fit_into_what_the_context_leaves() {
        let (clusters, rofs) = (2_514_323, 216);
        let sizes = Sizes {
            clusters,
            rofs,
            layers: 7,
            grids: 7 * rofs,
            bins: clusters + 7 * rofs,
            sampled_lines: 768 * rofs,
            has_alpha: true,
            takes_turns: true,
            levels: 2,
            slices: 1,
            ..Sizes::default()
        };
        let lists = |passes, thousands: [u32; 7]| {
            use Kind::*;
            let kinds = [Openings, Tracklets, RoadEnds, Branches, Candidates].map(|kind| kind(passes));
            kinds
                .into_iter()
                .chain([Cells(passes, 0), Cells(passes, 1)])
                .zip(thousands.map(|count| 1000 * count))
        };
        let lengths = lists(Passes::First, [778, 473, 429, 393, 328, 448, 288])
            .chain(lists(Passes::Later, [1152, 425, 203, 155, 67, 282, 116]))
            .chain([(Kind::Tracks, 205_000)]);
        let layout = layout_for(
            Tuning::of_architecture("sm_90"),
            true,
            sizes,
            &Capacities::trimmed_to(lengths, clusters),
        );
        let [own, common] = layout.each_ref().map(|arenas| bytes_with(&[], arenas));
        assert!(4 * own + common < 770_000_000, "{own} bytes for each, and {common} in common");
    }
}
