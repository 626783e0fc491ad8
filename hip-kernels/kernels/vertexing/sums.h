// What the fits of the beam and of the vertices share. Every thread of the block must make each call.
// `words` is shared memory for ITS_SUM_TERMS values.

// The first of the highest bins.
DEVICE u32 block_highest_bin(LOCAL const u32* histogram, u32 bins, LOCAL u64* words) {
    if (thread_index() == 0) words[0] = 0;
    barrier_shared();  // the histogram is complete, and the best so far is cleared
    u64 best = 0;
    FOR_EACH_IN_BLOCK(bin, bins) {
        u64 rank = (u64)histogram[bin] << 32 | ~bin;
        best = rank > best ? rank : best;
    }
    best = wave_max_u64(best);
    if (lane_index() == 0) atomic_max_u64(words, best);
    barrier_shared();  // every wavefront has put its best in
    u32 highest = ~(u32)words[0];
    barrier_shared();  // `words` may be used again
    return highest;
}

// The sum of the threads' counts.
DEVICE u32 block_total(u32 own, LOCAL u64* words) {
    LOCAL u32* total = (LOCAL u32*)words;
    if (thread_index() == 0) *total = 0;
    barrier_shared();  // the total is cleared
    own = wave_sum(own);
    if (lane_index() == 0) atomic_add_u32(total, own);
    barrier_shared();  // every wavefront has added its own
    u32 sum = *total;
    barrier_shared();  // `words` may be used again
    return sum;
}

// Adds to a total in shared memory, half by half: there a GPU has only 32-bit additions, and loops for wider ones.
DEVICE void add_in_halves(LOCAL u64* total, u64 term) {
    LOCAL u32* halves = (LOCAL u32*)total;
    u32 low = (u32)term;
    u32 carry = atomic_add_u32(halves, low) > ~low;
    atomic_add_u32(halves + 1, (u32)(term >> 32) + carry);
}

// Up to this many lanes of a wavefront add their sums sooner one by one than together.
#define FEW_LANES 8

// The sums of all threads together. They are integers, so the order does not matter.
DEVICE its_Sums block_add_sums(its_Sums sums, LOCAL u64* words) {
    FOR_EACH_IN_BLOCK(term, ITS_SUM_TERMS) words[term] = 0;
    barrier_shared();  // the totals are cleared
    // The last term counts the lines, and most lanes have none.
    bool has_lines = sums.terms[ITS_SUM_TERMS - 1] != 0;
    if (count_ones_u64(wave_ballot(has_lines)) > FEW_LANES) {
#pragma unroll
        for (u32 term = 0; term < ITS_SUM_TERMS; ++term) sums.terms[term] = (i64)wave_sum_u64((u64)sums.terms[term]);
        has_lines = lane_index() == 0;
    }
    if (has_lines) {
#pragma unroll
        for (u32 term = 0; term < ITS_SUM_TERMS; ++term) add_in_halves(words + term, (u64)sums.terms[term]);
    }
    barrier_shared();  // every wavefront has added its own
#pragma unroll
    for (u32 term = 0; term < ITS_SUM_TERMS; ++term) sums.terms[term] = (i64)words[term];
    barrier_shared();  // `words` may be used again
    return sums;
}

// Where find_vertices leaves the vertices of the lines from `first_line` on. Each vertex spends two lines or more.
DEVICE u32 first_vertex_place(u32 first_line) { return first_line / 2; }
