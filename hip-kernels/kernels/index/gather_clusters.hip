// sorted keys  ->  clusters
//
// Follows the segmented sort.

KERNEL(gather_clusters) {
    FOR_EACH_THREAD(place, COUNT(rows)) {
        f32 x = its_float_from_bits((u32)keys[place]);
        f32 y = its_float_from_bits(ties[values[place]]);
        f32 z = its_float_from_bits((u32)(keys[place] >> 32));
        if (last_rof) last_rofs[place] = last_rof[values[place]] - first_rof;
        u32 grid = grid_of_row[values[place]];
        ALIGNED(clusters)[place] = its_centred_cluster(x, y, z, 0.0f, 0.0f, its_tag_of(grid / layer_count, grid % layer_count));
    }
}
