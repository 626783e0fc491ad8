// input: | tile 0 | tile 1 | ... |  ->  states: 0, sum 0, sum 1, ...

KERNEL(sum_tiles) {
    SHARED u32 words[BLOCK_SCAN_WORDS];
    u32 count = COUNT(items);
    if (grid_thread_index() == 0) states[0] = 0;
    FOR_EACH_BLOCK(tile, tile_count(count)) {
        u32 sum = 0;
        for (u32 q = 0; q < QUADS_PER_THREAD; ++q) {
            Quad quad = load_quad(input, quad_start(tile, q), count, selecting ? ITS_NONE : 0);
            for (u32 i = 0; i < 4; ++i) sum += selecting ? quad.item[i] != ITS_NONE : quad.item[i];
        }
        u32 total = block_scan(sum, words).total;
        if (thread_index() == 0) states[1 + tile] = total;
    }
}
