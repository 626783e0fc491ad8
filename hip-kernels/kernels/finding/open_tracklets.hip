// unused cluster x seeding that starts on its layer x origin  ->  openings
//
// Starts a slice of a pass, after begin_step. Listing the searches first gives each thread of find_tracklets exactly one.
KERNEL(open_tracklets) {
    VIEW(view);
    // After an overflow the vertices may be incomplete, and far too many clusters are left unused.
    if (overflowed_before(first_counts, first_slot)) return;
    u64 layers = starting_layers(view, first_config, end_config);
    FOR_EACH_THREAD(nth, (COUNT(cluster_count) + slices - 1 - slice) / slices) {
        u32 cluster = nth * slices + slice;
        if (!starts_tracks(view, cluster, layers, stops, step, work_spent, work_limit)) continue;
        for (u32 config = first_config; config < end_config; ++config)
            open_cluster(view, cluster, config, false, vertex_starts, openings, CAPACITY(openings));
    }
}
