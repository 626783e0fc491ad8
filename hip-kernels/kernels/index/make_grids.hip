// grid_starts: 0 40 75 ...  ->  grids
//
// Follows count_layers and a scan of its sizes.

KERNEL(make_grids) {
    FOR_EACH_THREAD(grid, grid_count) {
        u32 first = grid_starts[grid];
        grids[grid] = its_make_grid(layers[grid % layer_count], grid, first, grid_starts[grid + 1] - first);
    }
}
