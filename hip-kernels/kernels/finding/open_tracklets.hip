// unused cluster x seeding that starts on its layer x origin  ->  openings
//
// Starts a slice of a pass, after begin_step. Listing the searches first gives each thread of find_tracklets exactly one.

DEVICE void add_opening(its_Tracklet open, GLOBAL its_Tracklet* openings, Capacity capacity) {
    if (its_is_empty(open.time)) return;
    u32 place = append(capacity);
    if (place != ITS_NONE) openings[place] = open;
}

KERNEL(open_tracklets) {
    VIEW(view);
    // After an overflow the vertices may be incomplete, and far too many clusters are left unused.
    if (overflowed_before(first_counts, first_slot)) return;
    FOR_EACH_THREAD(nth, (COUNT(cluster_count) + slices - 1 - slice) / slices) {
        u32 cluster = nth * slices + slice;
        if (its_is_used(view.clusters[cluster])) continue;
        u32 rof = its_rof_of(view.clusters[cluster]);
        its_RofRange reach = view.reach[rof];
        if (reach.end == 0 || stops[rof] <= step || work_spent[rof] > work_limit) continue;
        for (u32 config = first_config; config < end_config; ++config) {
            its_Grid grid = its_grid_of(view, rof, view.configs[config].layers[0]);
            if (cluster - grid.first_cluster >= grid.count) continue;
            if (view.configs[config].seeding.pointing != ITS_POINTS_TO_VERTEX) {
                add_opening(its_open_tracklet(view, config, cluster, ITS_NONE), openings, CAPACITY(openings));
                continue;
            }
            for (u32 vertex = vertex_starts[reach.first]; vertex < vertex_starts[reach.end]; ++vertex) {
                if (its_vertex_is_wanted(view.setup, view.vertices[vertex]))
                    add_opening(its_open_tracklet(view, config, cluster, vertex), openings, CAPACITY(openings));
            }
        }
    }
}
