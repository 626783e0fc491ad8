// rows  ->  | bin 0 | bin 1 | ...   in no set order within a bin
//
// Follows a histogram of bin_clusters' bins and its scan. A segmented sort comes next.

KERNEL(scatter_clusters) {
    FOR_EACH_THREAD(row, COUNT(rows)) {
        // Rows go to places near their own, and a scattered store is slow if it misses the cache.
        warm_cache(items + min_u32(row + block_count() * BLOCK, COUNT(rows) - 1));
        its_Cluster cluster = its_centred_cluster(x[row], y[row], z[row], beam->x, beam->y, 0);
        its_SortItem item = {(u64)its_float_bits(cluster.z) << 32 | its_float_bits(cluster.x), its_float_bits(cluster.y), row};
        ALIGNED(items)[bins[bin_of_row[row]] + arrivals[row]] = item;
    }
}
