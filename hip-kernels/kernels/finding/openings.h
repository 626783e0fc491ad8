// What the two kernels that open tracklets share.

DEVICE void add_opening(its_Tracklet open, GLOBAL its_Tracklet* openings, Capacity capacity) {
    if (its_is_empty(open.time)) return;
    u32 place = append(capacity);
    if (place != ITS_NONE) openings[place] = open;
}

// The layers on which some seedings start, as bits.
DEVICE u64 starting_layers(its_EventView view, u32 first_config, u32 end_config) {
    u64 layers = 0;
    for (u32 config = first_config; config < end_config; ++config) layers |= (u64)1 << view.configs[config].layers[0];
    return layers;
}

// Whether tracks start from a cluster: it is unused, on one of `layers`, and its readout frame is neither skipped nor
// truncated.
DEVICE bool starts_tracks(its_EventView view, u32 cluster, u64 layers, GLOBAL const u32* stops, u32 step,
                          GLOBAL const u64* spent, u64 limit) {
    if (its_is_used(view.clusters[cluster]) || !(layers >> its_layer_of_cluster(view.clusters[cluster]) & 1)) return false;
    u32 rof = its_rof_of(view.clusters[cluster]);
    return view.reach[rof].end != 0 && stops[rof] > step && spent[rof] <= limit;
}

// Opens a cluster's tracklets of one seeding, if that starts on its layer. `over_dead_areas` is a constant.
DEVICE void open_cluster(its_EventView view, u32 cluster, u32 config, bool over_dead_areas,
                         GLOBAL const u32* vertex_starts, GLOBAL its_Tracklet* openings, Capacity capacity) {
    if (its_layer_of_cluster(view.clusters[cluster]) != view.configs[config].layers[0]) return;
    if (view.configs[config].seeding.pointing != ITS_POINTS_TO_VERTEX) {
        add_opening(its_open_tracklet(view, config, cluster, ITS_NONE), openings, capacity);
        return;
    }
    its_RofRange reach = view.reach[its_rof_of(view.clusters[cluster])];
    for (u32 vertex = vertex_starts[reach.first]; vertex < vertex_starts[reach.end]; ++vertex) {
        if (!its_vertex_is_wanted(view.setup, view.vertices[vertex])) continue;
        if (over_dead_areas && !its_may_meet_dead_areas(view, config, cluster, vertex)) continue;
        add_opening(its_open_tracklet(view, config, cluster, vertex), openings, capacity);
    }
}
