// keys: 2 0 2 NONE  ->  bins: 1 0 2, arrivals: 0 0 1 - (or 1 0 0 -)
//
// Needs `bins` cleared. Made for many bins, where few threads meet at one.

KERNEL(histogram) {
    u32 bin_limit = COUNT(bin_count);
    FOR_EACH_THREAD(i, COUNT(items)) {
        u32 key = keys[i];
        if (key >= bin_limit) continue;
        u32 arrival = atomic_add_u32(bins + key, 1);
        if (arrivals) arrivals[i] = arrival;
    }
}
