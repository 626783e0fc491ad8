// What the scan and the selection share. Each block takes tiles of the input, and needs the sum of all
// the tiles before its own:
//
//   with LOOK_BACK   fill(states, 0) -> the tiles publish their sums and look back at the earlier ones
//   without          sum_tiles -> scan_tile_sums -> the tiles read their start from `states`
//
// states[0] hands out the tiles in order, and states[1 + t] belongs to tile t.

#define TILE (BLOCK * QUADS_PER_THREAD * 4)
#define TILE_HAS_OWN_SUM ((u64)1 << 32)
#define TILE_HAS_FULL_SUM ((u64)2 << 32)

// Four items, moved by one instruction.
typedef struct __attribute__((aligned(16))) {
    u32 item[4];
} Quad;

// One past the input too, where the total goes.
DEVICE u32 tile_count(u32 items) { return items / TILE + 1; }

// A wavefront takes a run of the tile, and its lanes take neighbouring quads.
DEVICE u32 quad_start(u32 tile, u32 quad) {
    return tile * TILE + ((wave_index() * QUADS_PER_THREAD + quad) * WAVE + lane_index()) * 4;
}

DEVICE Quad load_quad(GLOBAL const u32* input, u32 start, u32 items, u32 padding) {
    if (start + 4 <= items) return *(GLOBAL const Quad*)(input + start);
    Quad quad;
#pragma unroll
    for (u32 i = 0; i < 4; ++i) quad.item[i] = start + i < items ? input[start + i] : padding;
    return quad;
}

DEVICE u32 next_tile(GLOBAL u64* states, LOCAL u32* words) {
    if (thread_index() == 0) words[WAVES_PER_BLOCK] = (u32)atomic_add_u64(states, 1);
    barrier_shared();  // the ticket is in, and the last tile is done with `words`
    return words[WAVES_PER_BLOCK];
}

// The sum of the tiles before `tile`, whose own is `sum`. For one wavefront to call.
DEVICE u32 sum_before_tile(GLOBAL u64* states, u32 tile, u32 sum) {
#if LOOK_BACK
    if (lane_index() == 0) atomic_store_u64(states + 1 + tile, TILE_HAS_OWN_SUM | sum);
    u32 before = 0;
    for (u32 back = lane_index();; back += WAVE) {
        // Tiles are handed out in order, so the block that we wait for is already running.
        u64 state;
        do {
            state = back < tile ? atomic_load_u64(states + tile - back) : TILE_HAS_FULL_SUM;
        } while (wave_ballot(state == 0));
        u32 nearest_full = first_lane(wave_ballot(state >= TILE_HAS_FULL_SUM));
        before += wave_sum(lane_index() <= nearest_full ? (u32)state : 0);
        if (nearest_full < WAVE) break;
    }
    if (lane_index() == 0) atomic_store_u64(states + 1 + tile, TILE_HAS_FULL_SUM | (before + sum));
    return before;
#else
    return (u32)states[1 + tile];
#endif
}

typedef struct {
    u32 quad[QUADS_PER_THREAD];
} QuadSums;

// From the sum of each of this thread's quads to the sum of all the input before each.
DEVICE QuadSums scan_quads(QuadSums sums, GLOBAL u64* states, u32 tile, LOCAL u32* words) {
    u32 wave_total = 0;
#pragma unroll
    for (u32 q = 0; q < QUADS_PER_THREAD; ++q) {
        u32 through = wave_inclusive_sum(sums.quad[q]);
        sums.quad[q] = wave_total + through - sums.quad[q];
        wave_total += wave_read(through, WAVE - 1);
    }
    if (lane_index() == 0) words[wave_index()] = wave_total;
    barrier_shared();  // every wavefront's total is in
    if (wave_index() == 0) {
        u32 before = sum_before_tile(states, tile, scan_wave_totals(words));
        FOR_EACH_IN_WAVE(w, WAVES_PER_BLOCK) words[w] += before;
    }
    barrier_shared();  // each has become that wavefront's start
#pragma unroll
    for (u32 q = 0; q < QUADS_PER_THREAD; ++q) sums.quad[q] += words[wave_index()];
    return sums;
}
