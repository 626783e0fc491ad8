//! Device-wide algorithms, in hipCUB's manner: ask for the size of the scratch buffer, then queue the work.
//!
//! None waits for the device. A [`Count`] may be one that earlier kernels leave there; arrays must then
//! have room for its limit. One scratch buffer serves any number of calls on one queue.

use crate::{Buffer, Grid, Queue, Result, Tuning};
use itstrack_core::index::SortItem;
use itstrack_hip_kernels::{Absent, Count, In, Out, primitives::*};

/// Sets the first `items` words of `target` to `value`.
pub fn fill(queue: &Queue, target: Out<u32>, items: Count, value: u32) -> Result<()> {
    assert_room(target, items.limit());
    queue.launch(Grid::Threads(items.limit()), Fill { items, value, target })
}

/// The elements of scratch that [`exclusive_scan`] and [`select`] need for `limit` items.
pub fn scan_scratch_len(tuning: Tuning, limit: u32) -> usize {
    1 + tiles(tuning, limit) as usize
}

/// Writes the sum of the values before each, and then their total: `items + 1` sums, modulo 2³².
/// `output` may be `input`.
pub fn exclusive_scan(
    queue: &Queue,
    scratch: &Buffer<u64>,
    input: In<u32>,
    items: Count,
    output: Out<u32>,
) -> Result<()> {
    assert_room(output, items.limit() + 1);
    let grid = prepare_tiles(queue, scratch, input, items, false)?;
    queue.launch(grid, Scan { items, input, states: scratch, output })
}

/// Where [`select`] puts what it keeps.
#[derive(Clone, Copy)]
pub struct Selected<'a> {
    /// As many of the values as fit.
    pub values: Out<'a, u32>,
    /// `counts[slot]` becomes their number, whether they fit or not.
    pub counts: Out<'a, u32>,
    /// See `counts`.
    pub slot: u32,
}

/// Keeps the values that are not `NONE`, in their order.
pub fn select(
    queue: &Queue,
    scratch: &Buffer<u64>,
    input: In<u32>,
    items: Count,
    kept: Selected,
) -> Result<()> {
    let Selected { values: output, counts, slot } = kept;
    assert_room(counts, slot + 1);
    let capacity = u32::try_from(output.capacity()).unwrap_or(u32::MAX);
    let grid = prepare_tiles(queue, scratch, input, items, true)?;
    queue.launch(grid, SelectPresent { items, input, capacity, slot, states: scratch, output, counts })
}

fn tiles(tuning: Tuning, items: u32) -> u32 {
    items / (tuning.block * QUADS_PER_THREAD * 4) + 1
}

/// Readies the tiles' states, and returns the grid that covers the tiles.
fn prepare_tiles(
    queue: &Queue,
    states: &Buffer<u64>,
    input: In<u32>,
    items: Count,
    selecting: bool,
) -> Result<Grid> {
    let state_count = scan_scratch_len(queue.tuning(), items.limit()) as u32;
    assert_room(input, items.limit());
    assert_room(states, state_count);
    let grid = Grid::Blocks(tiles(queue.tuning(), items.limit()));
    if queue.tuning().look_back {
        fill(queue, &states.words(), Count::Host(2 * state_count), 0)?;
    } else {
        queue.launch(grid, SumTiles { items, input, selecting: selecting.into(), states })?;
        queue.launch(Grid::Blocks(1), ScanTileSums { items, states })?;
    }
    Ok(grid)
}

/// Writes the sum of the values to the first element of `total`.
pub fn reduce(queue: &Queue, input: In<u32>, items: Count, total: &Buffer<u64>) -> Result<()> {
    assert_room(input, items.limit());
    fill(queue, &total.words(), Count::Host(2), 0)?;
    queue.launch(Grid::Threads(items.limit()), Reduce { items, input, total })
}

/// What [`histogram`] fills.
#[derive(Clone, Copy)]
pub struct Bins<'a> {
    /// The number of bins. Keys beyond the last are left out.
    pub count: Count<'a>,
    /// How many keys each has.
    pub sizes: Out<'a, u32>,
    /// Numbers the items of each bin from 0, in no set order: their places in a counting sort.
    pub arrivals: Option<Out<'a, u32>>,
}

/// Counts how often each key occurs.
pub fn histogram(queue: &Queue, keys: In<u32>, items: Count, bins: Bins) -> Result<()> {
    assert_room(keys, items.limit());
    bins.arrivals.inspect(|arrivals| assert_room(*arrivals, items.limit()));
    fill(queue, bins.sizes, bins.count, 0)?;
    let arrivals = bins.arrivals.unwrap_or(&Absent);
    let kernel = Histogram { items, keys, bin_count: bins.count, bins: bins.sizes, arrivals };
    queue.launch(Grid::Threads(items.limit()), kernel)
}

/// Runs of items that follow one another.
#[derive(Clone, Copy)]
pub struct Segments<'a> {
    /// How many there are.
    pub count: Count<'a>,
    /// Where each starts, and then where the last ends.
    pub starts: In<'a, u32>,
}

/// The elements of scratch that [`segmented_sort`] needs for arrays with room for so many `items`.
pub fn sort_scratch_len(items: usize) -> usize {
    // A count and the list of the long segments, in 32-bit words.
    (1 + items / (SHORT_SEGMENT as usize + 1)).div_ceil(2)
}

/// Sorts each segment of `items` into `sorted`. They are left shuffled within their segments.
pub fn segmented_sort(
    queue: &Queue,
    scratch: &Buffer<u64>,
    segments: Segments,
    items: Out<SortItem>,
    sorted: Out<SortItem>,
) -> Result<()> {
    let (Segments { count: segments, starts }, long_segments) = (segments, &scratch.words());
    assert_room(starts, segments.limit() + 1);
    assert_room(scratch, sort_scratch_len(items.capacity()) as u32);

    fill(queue, long_segments, Count::Host(1), 0)?;
    let short = SortShortSegments { segments, starts, items, sorted, long_segments };
    queue.launch(Grid::Threads(segments.limit()), short)?;
    queue.launch(Grid::Blocks(segments.limit()), SortLongSegments { long_segments, starts, items, sorted })
}

#[track_caller]
fn assert_room<T>(array: In<T>, needed: u32) {
    assert!(array.capacity() >= needed as usize, "an array of {} needs room for {needed}", array.capacity());
}
