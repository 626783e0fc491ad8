// Launched twice: first each root opens its cluster's sums, and then the other items add theirs.
//
// Needs `numbers`, the scan of mark_roots' marks. Clusters beyond `room` are left out, and the frame is redone.

KERNEL(sum_clusters) {
    FOR_EACH_THREAD(item, COUNT(items)) {
        bool is_root = numbers[item + 1] != numbers[item];
        if (is_root != (of_roots != 0) || item_is_masked(parents, item)) continue;
        u32 cluster = numbers[root_of_item(parents, item)];
        if (cluster >= room) continue;
        its_PixelSums own = its_sums_of_pixel(keys[item]);
        if (decoded) own = decoded[item];
        own.repeats = repeats[item];
        if (is_root) {
            sums[cluster] = own;
            sources[cluster].first = item;
            continue;
        }
        GLOBAL its_PixelSums* all = sums + cluster;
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
}
