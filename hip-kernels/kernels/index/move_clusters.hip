// x, y, z, alpha  ->  the same, in place
//
// Follows the upload, and runs only for a frame with an alignment.

KERNEL(move_clusters) {
    FOR_EACH_THREAD(row, COUNT(rows)) {
        its_SensorPoint point;
        point.x = x[row];
        point.y = y[row];
        point.z = z[row];
        point.alpha = alpha ? alpha[row] : 0.0f;
        point = its_moved_point(movements[sensors[row]], point);
        x[row] = point.x;
        y[row] = point.y;
        z[row] = point.z;
        if (alpha) alpha[row] = point.alpha;
    }
}
