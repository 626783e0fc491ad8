// input: 3 1 0 2  ->  total: 6
//
// Needs `total` cleared.

KERNEL(reduce) {
    SHARED u64 wave_totals[WAVES_PER_BLOCK];
    u64 sum = 0;
    FOR_EACH_THREAD(i, COUNT(items)) sum += input[i];
    sum = wave_sum_u64(sum);
    if (lane_index() == 0) wave_totals[wave_index()] = sum;
    barrier_shared();  // every wavefront's total is in
    if (thread_index() == 0) {
        for (u32 w = 1; w < WAVES_PER_BLOCK; ++w) sum += wave_totals[w];
        atomic_add_u64(total, sum);
    }
}
