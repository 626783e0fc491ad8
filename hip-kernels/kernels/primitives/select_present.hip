// input: 7 NONE NONE 4 9  ->  output: 7 4 9, counts[slot]: 3
//
// Needs `states` prepared as tiles.h says.

KERNEL(select_present) {
    SHARED u32 words[BLOCK_SCAN_WORDS];
    u32 count = COUNT(items);
    for (u32 tile = next_tile(states, words); tile < tile_count(count); tile = next_tile(states, words)) {
        Quad quads[QUADS_PER_THREAD];
        QuadSums sums;
#pragma unroll
        for (u32 q = 0; q < QUADS_PER_THREAD; ++q) {
            quads[q] = load_quad(input, quad_start(tile, q), count, ITS_NONE);
            sums.quad[q] = 0;
#pragma unroll
            for (u32 i = 0; i < 4; ++i) sums.quad[q] += quads[q].item[i] != ITS_NONE;
        }
        sums = scan_quads(sums, states, tile, words);
#pragma unroll
        for (u32 q = 0; q < QUADS_PER_THREAD; ++q) {
            u32 place = sums.quad[q];
#pragma unroll
            for (u32 i = 0; i < 4; ++i) {
                if (quad_start(tile, q) + i == count) counts[slot] = place;
                if (quads[q].item[i] == ITS_NONE) continue;
                if (place < capacity) output[place] = quads[q].item[i];
                ++place;
            }
        }
    }
}
