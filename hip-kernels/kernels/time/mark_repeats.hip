// repeats  ->  used clusters, densities; a block to each grid
//
// Follows find_repeats.
KERNEL(mark_repeats) {
    SHARED u32 words[BLOCK_SCAN_WORDS];
    FOR_EACH_BLOCK(place, grid_count) {
        u32 first = grids[place].first_cluster;
        u32 own = 0;
        FOR_EACH_IN_BLOCK(nth, grids[place].count) {
            if (repeats[first + nth] == 0) continue;
            clusters[first + nth].tag |= ITS_USED;
            own += 1;
        }
        u32 all = block_scan(own, words).total;
        if (thread_index() == 0 && all != 0) {
            grids[place].density = its_density_without(layers[place % layer_count], grids[place], all);
            TALLY(total, all);
        }
    }
}
