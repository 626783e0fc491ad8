// states: each tile's sum  ->  the sum of the tiles before it
//
// One block. Follows sum_tiles.

KERNEL(scan_tile_sums) {
    SHARED u32 words[BLOCK_SCAN_WORDS];
    u32 tiles = tile_count(COUNT(items));
    u32 share = (tiles + BLOCK - 1) / BLOCK;
    u32 first = thread_index() * share;
    u32 end = min_u32(first + share, tiles);
    u32 sum = 0;
    for (u32 tile = first; tile < end; ++tile) sum += (u32)states[1 + tile];
    u32 before = block_scan(sum, words).before;
    for (u32 tile = first; tile < end; ++tile) {
        u32 own = (u32)states[1 + tile];
        states[1 + tile] = before;
        before += own;
    }
}
