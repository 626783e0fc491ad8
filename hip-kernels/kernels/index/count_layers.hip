// rows: | readout frame 0 | 1 | ...  ->  grid_of_row = rof * layer_count + layer, and each grid's size
//
// Needs `grid_sizes` cleared. A block takes a run of rows, which touch few grids: it counts those in
// shared memory, or every thread of the device would queue at the same few counters.

#define ROWS_PER_RUN (8 * BLOCK)

KERNEL(count_layers) {
    SHARED u32 nearby[BLOCK];
    u32 count = COUNT(rows);
    FOR_EACH_BLOCK(run, (count + ROWS_PER_RUN - 1) / ROWS_PER_RUN) {
        u32 first_row = run * ROWS_PER_RUN;
        u32 rof = run_holding(rof_starts, rofs, first_row);
        u32 first_grid = rof * layer_count;
        nearby[thread_index()] = 0;
        barrier_shared();  // the counters are cleared
        FOR_EACH_IN_BLOCK(offset, min_u32(ROWS_PER_RUN, count - first_row)) {
            u32 row = first_row + offset;
            if (row >= rof_starts[rof + 1]) rof = run_holding(rof_starts, rofs, row);
            u32 grid = rof * layer_count + layer[row];
            grid_of_row[row] = grid;
            if (grid - first_grid < BLOCK) atomic_add_u32(nearby + (grid - first_grid), 1);
            else atomic_add_u32(grid_sizes + grid, 1);
            if (its_z_is_impossible(layers[layer[row]], z[row])) TALLY(impossible_z, 1);
        }
        barrier_shared();  // the run is counted
        u32 size = nearby[thread_index()];
        if (size != 0) atomic_add_u32(grid_sizes + first_grid + thread_index(), size);
    }
}
