// rows  ->  | bin 0 | bin 1 | ...   in no set order within a bin
//
// Follows a histogram of bin_clusters' bins and its scan. A segmented sort comes next.

KERNEL(scatter_clusters) {
    FOR_EACH_THREAD(row, COUNT(rows)) {
        its_Cluster cluster = its_centred_cluster(x[row], y[row], z[row], beam->x, beam->y, 0);
        u32 place = bins[bin_of_row[row]] + arrivals[row];
        keys[place] = (u64)its_float_bits(cluster.z) << 32 | its_float_bits(cluster.x);
        values[place] = row;
        ties[row] = its_float_bits(cluster.y);
    }
}
