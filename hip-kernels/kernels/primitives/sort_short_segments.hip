// | 3 1 | | 9 | 5 ... a long one ... 2 |  ->  | 1 3 | | 9 | ... |, long_segments: 1, 3
//
// A thread to a segment. Needs long_segments[0] cleared.

KERNEL(sort_short_segments) {
    Pairs from = pairs_from(keys, values, 0);
    Pairs to = pairs_from(sorted_keys, sorted_values, 0);
    FOR_EACH_THREAD(segment, COUNT(segments)) {
        u32 first = starts[segment];
        u32 end = starts[segment + 1];
        if (end - first > SHORT_SEGMENT) {
            long_segments[1 + atomic_add_u32(long_segments, 1)] = segment;
        } else {
            for (u32 item = first; item < end; ++item) place_in_run(from, to, ties, item, first, end);
        }
    }
}
