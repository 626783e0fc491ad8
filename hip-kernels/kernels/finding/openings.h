// What the two kernels that open tracklets share. Every lane must make each call.
//
//   a span of clusters  ->  those that start tracks, side by side  ->  staged openings  ->  the list
//
// Most clusters start nothing, and a device takes its appends to one list in turn. Hence the two stops in shared memory.

#define SPAN (OPENING_SPAN * WAVE)
// OpenCL promises a block no more than 32 kB.
#define STAGED_PER_LANE (BLOCK > 512 ? 2 : 3)

// What a launch opens, and where that goes.
typedef struct {
    u32 first_config;
    u32 end_config;
    bool over_dead_areas;
    GLOBAL const u32* vertex_starts;
    GLOBAL its_Opening* openings;
    Capacity capacity;
    LOCAL its_Opening* staged;
    u32 held;
} Opener;

DEVICE void flush_openings(Opener* opener) {
    u32 first = wave_read(reserve_places(opener->capacity, opener->held), 0);
    barrier_wave();  // the openings are staged
    FOR_EACH_IN_WAVE(i, opener->held) {
        u32 place = place_if_room(opener->capacity, first + i);
        if (place != ITS_NONE) opener->openings[place] = opener->staged[i];
    }
    barrier_wave();  // their places may be used again
    opener->held = 0;
}

DEVICE bool is_worth_opening(its_EventView view, its_Opening opening, u32 azimuth, bool over_dead_areas) {
    if (opening.vertex != ITS_NONE) {
        if (!its_vertex_is_wanted(view.setup, view.vertices[opening.vertex])) return false;
        if (over_dead_areas && !its_may_meet_dead_areas(view, opening.config, opening.outer, azimuth, opening.vertex))
            return false;
    }
    return !its_is_empty(its_open_tracklet(view, opening.config, opening.outer, opening.vertex).time);
}

// Opens a cluster's tracklets of the seedings that start on its layer.
DEVICE void open_cluster(its_EventView view, u32 cluster, bool is_real, Opener* opener) {
    its_RofRange reach = view.reach[its_rof_of(view.clusters[cluster])];
    u32 first_vertex = opener->vertex_starts[reach.first];
    u32 vertices = opener->vertex_starts[reach.end] - first_vertex;
    u32 layer = is_real ? its_layer_of_cluster(view.clusters[cluster]) : ITS_NONE;
    u32 azimuth = opener->over_dead_areas ? its_azimuth_steps(view.clusters[cluster].x, view.clusters[cluster].y) : 0;
    for (u32 config = opener->first_config; config < opener->end_config; ++config) {
        bool points = view.configs[config].seeding.pointing == ITS_POINTS_TO_VERTEX;
        u32 origins = layer != view.configs[config].layers[0] ? 0 : points ? vertices : 1;
        for (u32 nth = 0; wave_ballot(nth < origins); ++nth) {
            its_Opening opening = {config, cluster, points ? first_vertex + nth : ITS_NONE};
            bool opens = nth < origins && is_worth_opening(view, opening, azimuth, opener->over_dead_areas);
            u64 lanes = wave_ballot(opens);
            if (opens) opener->staged[opener->held + lanes_before(lanes)] = opening;
            opener->held += count_ones_u64(lanes);
            if (opener->held > (STAGED_PER_LANE - 1) * WAVE) flush_openings(opener);
        }
    }
}

// The clusters that a launch looks at: `count` of them, which are every `stride`-th from `first` on.
typedef struct {
    u32 first;
    u32 stride;
    u32 count;
    GLOBAL const u32* stops;
    u32 step;
    GLOBAL const u64* spent;
    u64 limit;
} Slice;

// Whether tracks start from a cluster: it is unused, on one of `layers`, and its readout frame is neither skipped nor
// truncated.
DEVICE bool starts_tracks(its_EventView view, its_Cluster cluster, u64 layers, Slice slice) {
    if (its_is_used(cluster) || !(layers >> its_layer_of_cluster(cluster) & 1)) return false;
    u32 rof = its_rof_of(cluster);
    return view.reach[rof].end != 0 && slice.stops[rof] > slice.step && slice.spent[rof] <= slice.limit;
}

// Whether a span may have clusters on `layers`. They are in order of readout frame and layer, so its ends tell.
DEVICE bool may_reach_layers(its_EventView view, Slice slice, u32 span, u64 layers) {
    its_Cluster first = view.clusters[slice.first + span * SPAN * slice.stride];
    its_Cluster last = view.clusters[slice.first + (min_u32(span * SPAN + SPAN, slice.count) - 1) * slice.stride];
    u64 up_to_last = layers & (((u64)2 << its_layer_of_cluster(last)) - 1);
    return its_rof_of(first) != its_rof_of(last) || up_to_last >> its_layer_of_cluster(first) != 0;
}

DEVICE void open_slice(its_EventView view, Slice slice, Opener opener, LOCAL u16* starters) {
    u64 layers = 0;
    for (u32 config = opener.first_config; config < opener.end_config; ++config)
        layers |= (u64)1 << view.configs[config].layers[0];
    FOR_EACH_WAVE(span, (slice.count + SPAN - 1) / SPAN) {
        if (!may_reach_layers(view, slice, span, layers)) continue;
        its_Cluster clusters[OPENING_SPAN];
#pragma unroll
        for (u32 nth = 0; nth < OPENING_SPAN; ++nth) {
            u32 place = span * SPAN + nth * WAVE + lane_index();
            clusters[nth].tag = place < slice.count ? view.clusters[slice.first + place * slice.stride].tag : ITS_USED;
        }
        u32 count = 0;
#pragma unroll
        for (u32 nth = 0; nth < OPENING_SPAN; ++nth) {
            bool starts = starts_tracks(view, clusters[nth], layers, slice);
            u64 lanes = wave_ballot(starts);
            if (starts) starters[count + lanes_before(lanes)] = nth * WAVE + lane_index();
            count += count_ones_u64(lanes);
        }
        barrier_wave();  // they are listed
        for (u32 first = 0; first < count; first += WAVE) {
            u32 place = span * SPAN + starters[min_u32(first + lane_index(), count - 1)];
            open_cluster(view, slice.first + place * slice.stride, first + lane_index() < count, &opener);
        }
        flush_openings(&opener);
    }
}

// The body of both kernels. After an overflow the vertices may be incomplete, and far too many clusters are left unused.
#define OPEN_TRACKLETS(over_dead_areas)                                                                        \
    SHARED u16 starters[OPENING_SPAN * BLOCK];                                                                 \
    SHARED its_Opening staged[STAGED_PER_LANE * BLOCK];                                                        \
    VIEW(view);                                                                                                \
    if (overflowed_before(first_counts, first_slot)) return;                                                   \
    Slice own = {slice, slices, (COUNT(cluster_count) + slices - 1 - slice) / slices, stops, step, work_spent, \
                 work_limit};                                                                                  \
    Opener opener = {first_config, end_config, over_dead_areas, vertex_starts, openings, CAPACITY(openings),   \
                     staged + STAGED_PER_LANE * WAVE * wave_index(), 0};                                       \
    open_slice(view, own, opener, starters + SPAN * wave_index())
