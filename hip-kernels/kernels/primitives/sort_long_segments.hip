// | run | run | run | run |  ->  |   merged  |   merged  |  ->  |        merged         |
//
// A block to a segment, a thread to an item. Follows sort_short_segments.

#define FIRST_RUN 64

// Moves `item` to its place in the merger of its sorted run of `run` items with the neighbouring one.
DEVICE void place_in_merger(GLOBAL const its_SortItem* from, GLOBAL its_SortItem* to, u32 item, u32 run, u32 size) {
    u32 own_first = item & ~(run - 1);
    u32 other_first = min_u32(own_first ^ run, size);
    u32 low = other_first;
    u32 high = min_u32(other_first + run, size);
    while (low < high) {
        u32 middle = low + (high - low) / 2;
        if (goes_before(from[middle], middle, from[item], item)) low = middle + 1;
        else high = middle;
    }
    to[(own_first & ~run) + (item - own_first) + (low - other_first)] = from[item];
}

KERNEL(sort_long_segments) {
    FOR_EACH_BLOCK(entry, long_segments[0]) {
        u32 segment = long_segments[1 + entry];
        u32 size = starts[segment + 1] - starts[segment];
        GLOBAL its_SortItem* spare = items + starts[segment];
        GLOBAL its_SortItem* done = sorted + starts[segment];
        FOR_EACH_IN_BLOCK(item, size) {
            u32 first = item - item % FIRST_RUN;
            place_in_run(spare, done, item, first, min_u32(first + FIRST_RUN, size));
        }
        // Two mergers a round, there and back; one of a single run is a copy.
        for (u64 run = FIRST_RUN; run < size; run *= 4) {
            barrier_all();  // the runs in `done` are complete
            FOR_EACH_IN_BLOCK(item, size) place_in_merger(done, spare, item, (u32)run, size);
            barrier_all();  // the runs in `spare` are complete
            FOR_EACH_IN_BLOCK(item, size) place_in_merger(spare, done, item, (u32)run * 2, size);
        }
    }
}
