// sorted  ->  clusters, row_of
//
// Follows the segmented sort.

KERNEL(gather_clusters) {
    FOR_EACH_THREAD(place, COUNT(rows)) {
        its_SortItem item = ALIGNED(sorted)[place];
        f32 x = its_float_from_bits((u32)item.key);
        f32 y = its_float_from_bits(item.tie);
        f32 z = its_float_from_bits((u32)(item.key >> 32));
        row_of[place] = item.value;
        if (last_rof) last_rofs[place] = last_rof[item.value] - first_rof;
        u32 grid = grid_of_row[item.value];
        ALIGNED(clusters)[place] = its_centred_cluster(x, y, z, 0.0f, 0.0f, its_tag_of(grid / layer_count, grid % layer_count));
    }
}
