// compact clusters  ->  their boxes and sums, keys of their chips, and parents: each itself, or ITS_NONE if it is hot

KERNEL(decode_clusters) {
    FOR_EACH_THREAD(item, COUNT(items)) {
        its_PackedCluster cluster = compact[item];
        its_ClusterShape shape = shapes[its_packed_shape(cluster)];
        u32 rof = run_holding(starts, rofs, item);
        its_PixelBox own = its_box_of(cluster, shape, patterns);
        its_PixelSums sums = its_sums_of_box(own, shape, rof, patterns, mask);
        boxes[item] = own;
        decoded[item] = sums;
        keys[item] = its_pixel_key(rof, own.chip, 0, 0);
        parents[item] = sums.pixels == 0 ? ITS_NONE : item;
    }
}
