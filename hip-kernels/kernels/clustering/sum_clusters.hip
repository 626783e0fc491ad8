// Launched twice: first the runs that start with a root open their clusters' sums, and then the others add theirs.
//
// Needs `numbers`, the scan of mark_roots' marks. Clusters beyond `room` are left out, and the frame is redone.

DEVICE void add_to_cluster(GLOBAL its_PixelSums* all, its_PixelSums own) {
    atomic_add_u64(&all->rows, own.rows);
    atomic_add_u64(&all->columns, own.columns);
    atomic_add_u32(&all->pixels, own.pixels);
    if (own.repeats != 0) atomic_add_u32(&all->repeats, own.repeats);
    atomic_min_u32(&all->top, own.top);
    atomic_max_u32(&all->bottom, own.bottom);
    atomic_min_u32(&all->left, own.left);
    atomic_max_u32(&all->right, own.right);
    atomic_max_u32(&all->last_rof, own.last_rof);
}

KERNEL(sum_clusters) {
    u32 count = COUNT(items);
    FOR_EACH_BATCH(first, count) {
        u32 item = first + lane_index();
        u32 root = item < count && parents[item] != ITS_NONE ? settled_root_of_item(parents, item) : ITS_NONE;
        // The second launch then finds it at once.
        if (of_roots && root != ITS_NONE) parents[item] = root;
        // The first lane of each run of one cluster's items sums the run.
        bool starts_run = wave_read(root, lane_index() - 1) != root || lane_index() == 0;
        u32 length = min_u32(1 + first_lane(wave_ballot(starts_run) >> lane_index() >> 1), WAVE - lane_index());
        if (!starts_run || root == ITS_NONE || (root == item) != (of_roots != 0) || numbers[root] >= room) continue;
        its_PixelSums own = sums_of_item(keys, decoded, repeats, item);
        for (u32 nth = 1; nth < length; ++nth) own = its_joined_sums(own, sums_of_item(keys, decoded, repeats, item + nth));
        if (root == item) {
            sums[numbers[root]] = own;
            sources[numbers[root]].first = item;
        } else {
            add_to_cluster(sums + numbers[root], own);
        }
    }
}
