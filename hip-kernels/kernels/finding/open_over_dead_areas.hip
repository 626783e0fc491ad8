// As open_tracklets, for the seedings that step over dead areas.
//
// The look-ups in the map take so many registers that they would slow that kernel by half if the two were one.
KERNEL(open_over_dead_areas) {
    VIEW(view);
    // After an overflow the vertices may be incomplete, and far too many clusters are left unused.
    if (overflowed_before(first_counts, first_slot)) return;
    u64 layers = starting_layers(view, first_config, end_config);
    FOR_EACH_THREAD(nth, (COUNT(cluster_count) + slices - 1 - slice) / slices) {
        u32 cluster = nth * slices + slice;
        if (!starts_tracks(view, cluster, layers, stops, step, work_spent, work_limit)) continue;
        for (u32 config = first_config; config < end_config; ++config)
            open_cluster(view, cluster, config, true, vertex_starts, openings, CAPACITY(openings));
    }
}
