// | 3 1 | | 9 | 5 ... a long one ... 2 |  ->  | 1 3 | | 9 | ... |, long_segments: 1, 3
//
// A lane to each segment, and then to each item. Needs long_segments[0] cleared.

KERNEL(sort_short_segments) {
    u32 count = COUNT(segments);
    FOR_EACH_BATCH(batch, count) {
        u32 segment = batch + lane_index();
        u32 first = starts[min_u32(segment, count)];
        u32 size = starts[min_u32(segment + 1, count)] - first;
        if (size > SHORT_SEGMENT) long_segments[1 + atomic_add_u32(long_segments, 1)] = segment;
        for (LoadBalance short_ones = balance_load(size > SHORT_SEGMENT ? 0 : size); has_items(short_ones);) {
            WorkItem item = next_item(&short_ones);
            u32 run = wave_read(first, item.owner);
            u32 end = run + wave_read(size, item.owner);
            if (item.is_real) place_in_run(items, sorted, run + item.nth, run, end);
        }
    }
}
