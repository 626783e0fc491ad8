// input: 3 1 0 2  ->  output: 0 3 4 4 6
//
// Needs `states` prepared as tiles.h says.

KERNEL(scan) {
    SHARED u32 words[BLOCK_SCAN_WORDS];
    u32 count = COUNT(items);
    for (u32 tile = next_tile(states, words); tile < tile_count(count); tile = next_tile(states, words)) {
        Quad quads[QUADS_PER_THREAD];
        QuadSums sums;
#pragma unroll
        for (u32 q = 0; q < QUADS_PER_THREAD; ++q) quads[q] = load_quad(input, quad_start(tile, q), count, 0);
#pragma unroll
        for (u32 q = 0; q < QUADS_PER_THREAD; ++q)
            sums.quad[q] = quads[q].item[0] + quads[q].item[1] + quads[q].item[2] + quads[q].item[3];
        sums = scan_quads(sums, states, tile, words);
#pragma unroll
        for (u32 q = 0; q < QUADS_PER_THREAD; ++q) {
            Quad scanned;
            scanned.item[0] = sums.quad[q];
#pragma unroll
            for (u32 i = 1; i < 4; ++i) scanned.item[i] = scanned.item[i - 1] + quads[q].item[i - 1];
            u32 start = quad_start(tile, q);
            if (start + 3 <= count) {
                *(GLOBAL Quad*)(output + start) = scanned;
            } else {
#pragma unroll
                for (u32 i = 0; i < 3; ++i)
                    if (start + i <= count) output[start + i] = scanned.item[i];
            }
        }
    }
}
