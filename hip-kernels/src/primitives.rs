//! The kernels behind the device-wide algorithms, and the arithmetic probe.

use crate::arguments::kernels;
use itstrack_core::index::SortItem;

/// Runs of four items that a thread takes from a tile of the scan or the selection.
pub const QUADS_PER_THREAD: u32 = 8;
/// The longest segment whose items find their places by counting.
pub const SHORT_SEGMENT: u32 = 16;
/// The words that [`ProbeArithmetic`] writes for each item.
pub const PROBE_RESULTS: u32 = 11;

pub(crate) const CONSTANTS: &[(&str, u32)] = &[
    ("QUADS_PER_THREAD", QUADS_PER_THREAD),
    ("SHORT_SEGMENT", SHORT_SEGMENT),
    ("PROBE_RESULTS", PROBE_RESULTS),
];

kernels! {
    /// Sets words to one value.
    Fill = "primitives/" fill {
        /// How many.
        items: Count,
        /// Their new value.
        value: Value<u32>,
        /// The words.
        target: Out<u32>,
    }

    /// Sums each tile of a scan or a selection, where blocks may not wait for one another.
    SumTiles = "primitives/" sum_tiles {
        /// The length of the input.
        items: Count,
        /// The values.
        input: In<u32>,
        /// 1 to count the values that are not `NONE`, 0 to add them up.
        selecting: Value<u32>,
        /// A cleared ticket, and then each tile's sum.
        states: Out<u64>,
    }

    /// Scans what [`SumTiles`] wrote, in one block.
    ScanTileSums = "primitives/" scan_tile_sums {
        /// The length of the input.
        items: Count,
        /// Each tile's sum becomes that of the tiles before it.
        states: Out<u64>,
    }

    /// The exclusive prefix sum.
    Scan = "primitives/" scan {
        /// The length of the input.
        items: Count,
        /// The values.
        input: In<u32>,
        /// The ticket, and each tile's state.
        states: Out<u64>,
        /// The sum before each value, and then the total. May be the input.
        output: Out<u32>,
    }

    /// Keeps the values that are not `NONE`, in order.
    SelectPresent = "primitives/" select_present {
        /// The length of the input.
        items: Count,
        /// The values.
        input: In<u32>,
        /// How many the output holds.
        capacity: Value<u32>,
        /// Which of `counts` to write.
        slot: Value<u32>,
        /// The ticket, and each tile's state.
        states: Out<u64>,
        /// The values kept.
        output: Out<u32>,
        /// How many there are, even if they did not fit.
        counts: Out<u32>,
    }

    /// Adds values up.
    Reduce = "primitives/" reduce {
        /// The length of the input.
        items: Count,
        /// The values.
        input: In<u32>,
        /// Its first element grows by their sum.
        total: Out<u64>,
    }

    /// Counts keys.
    Histogram = "primitives/" histogram {
        /// The number of keys.
        items: Count,
        /// Each item's bin. Keys beyond the last bin are left out.
        keys: In<u32>,
        /// The number of bins.
        bin_count: Count,
        /// Each grows by its number of keys.
        bins: Out<u32>,
        /// Optional: numbers the items of each bin from 0, in no set order.
        arrivals: Out<u32>,
    }

    /// Sorts the segments of at most [`SHORT_SEGMENT`] items, and lists the others.
    SortShortSegments = "primitives/" sort_short_segments {
        /// The number of segments.
        segments: Count,
        /// Where each segment starts, and then where the last ends.
        starts: In<u32>,
        /// The items.
        items: In<SortItem>,
        /// Those of the short segments, in order.
        sorted: Out<SortItem>,
        /// The number of long segments, and then their indices.
        long_segments: Out<u32>,
    }

    /// Sorts the segments that [`SortShortSegments`] listed.
    SortLongSegments = "primitives/" sort_long_segments {
        /// The number of long segments, and then their indices.
        long_segments: In<u32>,
        /// Where each segment starts, and then where the last ends.
        starts: In<u32>,
        /// The items; shuffled within their segments.
        items: Out<SortItem>,
        /// Those of the long segments, in order.
        sorted: Out<SortItem>,
    }

    /// Applies the operations on which devices are known to differ.
    ProbeArithmetic = "" probe_arithmetic {
        /// The number of trials.
        items: Count,
        /// Three for each trial.
        operands: In<f32>,
        /// [`PROBE_RESULTS`] words for each trial.
        results: Out<u32>,
    }
}
