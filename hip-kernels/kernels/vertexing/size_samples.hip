// clusters on layer 1 of each readout frame: 5 9000 0  ->  sizes: 5 768 0
//
// Follows the index.

KERNEL(size_samples) {
    VIEW(view);
    u32 most = COUNT(sample);
    FOR_EACH_THREAD(rof, rofs) sizes[rof] = stops[rof] > step ? min_u32(its_grid_of(view, rof, 1).count, most) : 0;
}
