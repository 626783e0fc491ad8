// x, y, z  ->  bin_of_row
//
// Follows make_grids, and the beam once that is known.

KERNEL(bin_clusters) {
    FOR_EACH_THREAD(row, COUNT(rows)) {
        its_Cluster cluster = its_centred_cluster(x[row], y[row], z[row], beam->x, beam->y, 0);
        bin_of_row[row] = its_bin_of(ALIGNED(grids)[grid_of_row[row]], cluster);
    }
}
