// A wavefront searches the areas of all its lanes together, so that no lane waits for another's larger one.
//
//   lanes' areas  -share->  rows of bins  -share->  chunks of clusters  -test->  stack  ->  a find to each lane
//
// Each lane's counter is charged for the work of its area, and the rows of a lane past the limit count as empty.
// Every lane must make each call. A lane that is left over repeats another's work, with `is_real` false.

// The neighbouring clusters that a lane tests at once. Their loads overlap, and they share the way to their owner.
#define CHUNK 2

// The words of shared memory that a block needs for one search: under a find for each lane, and a chunk's more.
#define SEARCH_WORDS ((CHUNK + 1) * BLOCK)

typedef struct {
    // A find in the area of lane `owner`, or the first cluster of the chunk to test.
    u32 owner;
    u32 index;
    bool is_real;

    its_Area area;  // this lane's own; `rofs` holds the readout frames not yet begun
    its_Rows rows;
    LoadBalance of_rows;
    u32 row_owner;  // of the row that this lane has taken
    u32 row_start;
    u32 row_end;
    LoadBalance of_chunks;
    LOCAL u64* stack;
    u32 held;
    WorkCounter counter;
    u32 find_work;
} WaveSearch;

typedef struct {
    its_Cluster clusters[CHUNK];  // beyond the end of the row they count as used
    its_Patch limits;
} Chunk;

DEVICE its_Area make_area(u32 layer, its_RofRange rofs, its_Patch patch) {
    its_Area area;
    area.layer = layer;
    area.rofs = rofs;
    area.patch = patch;
    return area;
}

// The lanes whose target is this lane, as a ballot. Each lane says whether it has a target, and which.
DEVICE u64 lanes_targeting(bool has_target, u32 target) {
    u64 lanes = wave_ballot(has_target);
    // Otherwise each of its bits would hold two registers throughout a search.
    u32 lane = its_afresh(lane_index());
#pragma unroll
    for (u32 bit = 1; bit < WAVE; bit *= 2) {
        u64 set = wave_ballot((target & bit) != 0);
        lanes &= (lane & bit) != 0 ? set : ~set;
    }
    return lanes;
}

DEVICE WaveSearch start_search(its_Area area, bool is_real, WorkCounter counter, u32 find_work, LOCAL u64* words) {
    WaveSearch search = {0};
    search.area = area;
    if (!is_real || !counter.is_open) search.area.rofs.end = 0;
    search.counter = counter;
    search.find_work = find_work;
    search.stack = words + (CHUNK + 1) * WAVE * wave_index();
    return search;
}

// Begins each area's next readout frame, if any has one.
DEVICE bool begin_rof(its_EventView view, WaveSearch* search) {
    bool has_rof = search->area.rofs.first < search->area.rofs.end;
    if (!wave_ballot(has_rof)) return false;
    search->rows.count = 0;
    if (has_rof) search->rows = its_rows_in(view, search->area, search->area.rofs.first++);
    search->of_rows = balance_load(search->rows.count);
    return true;
}

DEVICE void begin_rows(its_EventView view, WaveSearch* search) {
    WorkItem row = next_item(&search->of_rows);
    its_Rows rows = search->rows;
    rows.mask = wave_read(rows.mask, row.owner);
    rows.columns = wave_read(rows.columns, row.owner);
    rows.first_bin = wave_read(rows.first_bin, row.owner);
    u32 bin = its_first_bin_in(rows, wave_read(rows.first, row.owner) + row.nth);
    search->row_end = view.bins[bin + wave_read(rows.width, row.owner)];
    search->row_start = view.bins[bin];
    search->row_owner = row.owner;
    u32 clusters = row.is_real ? search->row_end - search->row_start : 0;
    u32 chunks = (clusters + CHUNK - 1) / CHUNK;
    u32 through = wave_inclusive_sum(clusters);
    search->of_chunks = balance_load(chunks);

    // This lane's own rows have gone to the lanes from `low` to before `high`.
    u32 first = search->of_rows.assigned - WAVE;
    u32 low = max_u32(search->of_rows.before, first) - first;
    u32 high = min_u32(max_u32(search->of_rows.before + search->rows.count, first) - first, WAVE);
    u32 own = wave_read(through, high - 1) - wave_read(through - clusters, low);
    count_work(&search->counter, low < high ? high - low + own : 0);
    u64 closed = wave_ballot(!search->counter.is_open);
    if (closed) search->of_chunks = balance_load(closed >> row.owner & 1 ? 0 : chunks);
}

// Whether there are chunks to test, unless there is a find for each lane already.
DEVICE bool look_on(its_EventView view, WaveSearch* search) {
    if (search->held >= WAVE) return false;
    while (!has_items(search->of_chunks)) {
        if (has_items(search->of_rows)) begin_rows(view, search);
        else if (!begin_rof(view, search)) return false;
    }
    return true;
}

DEVICE Chunk take_chunk(its_EventView view, WaveSearch* search) {
    WorkItem work = next_item(&search->of_chunks);
    search->index = wave_read(search->row_start, work.owner) + CHUNK * work.nth;
    u32 end = wave_read(search->row_end, work.owner);
    Chunk chunk;
#pragma unroll
    for (u32 nth = 0; nth < CHUNK; ++nth) {
        bool is_there = work.is_real && search->index + nth < end;
        chunk.clusters[nth] = its_centred_cluster(0.0f, 0.0f, 0.0f, 0.0f, 0.0f, ITS_USED);
        if (is_there) chunk.clusters[nth] = view.clusters[search->index + nth];
    }
    search->owner = wave_read(search->row_owner, work.owner);
    chunk.limits = search->area.patch;
    chunk.limits.z_from = wave_read_f32(chunk.limits.z_from, search->owner);
    chunk.limits.z_to = wave_read_f32(chunk.limits.z_to, search->owner);
    if (view.setup.disc_count != 0)
        chunk.limits = its_visited_part(view, wave_read(search->area.layer, search->owner), chunk.limits);
    return chunk;
}

DEVICE void keep_if(WaveSearch* search, u32 nth, bool is_visited, bool passes) {
    u64 finders = wave_ballot(is_visited && passes);
    if (is_visited && passes)
        search->stack[search->held + lanes_before(finders)] = (u64)search->owner << 32 | (search->index + nth);
    search->held += count_ones_u64(finders);
}

DEVICE bool take_finds(WaveSearch* search) {
    u32 count = min_u32(search->held, WAVE);
    if (count == 0) {
        flush_counter(search->counter);
        return false;
    }
    search->held -= count;
    barrier_wave();  // the finds are on the stack
    u64 find = search->stack[search->held + min_u32(lane_index(), count - 1)];
    barrier_wave();  // their places may be used again
    search->owner = (u32)(find >> 32);
    search->index = (u32)find;
    search->is_real = lane_index() < count;
    count_work(&search->counter, search->find_work * count_ones_u64(lanes_targeting(search->is_real, search->owner)));
    return true;
}

// Runs a statement on the unused clusters of the areas that pass `test`, an expression in the cluster `tested` and in
// `owners`. That is the `Window` which `read` gets from the lane `search.owner`.
#define FOR_EACH_FIND(search, view, Window, read, test)                            \
    for (;;)                                                                       \
        if (look_on(view, &search)) {                                              \
            Chunk chunk = take_chunk(view, &search);                               \
            Window owners = read;                                                  \
            _Pragma("unroll") for (u32 nth = 0; nth < CHUNK; ++nth) {              \
                its_Cluster tested = chunk.clusters[nth];                          \
                keep_if(&search, nth, its_is_visited(chunk.limits, tested), test); \
            }                                                                      \
        } else if (!take_finds(&search)) break;                                    \
        else

DEVICE its_Path wave_read_path(its_Path path, u32 lane) {
    path.x = wave_read_f32(path.x, lane);
    path.y = wave_read_f32(path.y, lane);
    path.z = wave_read_f32(path.z, lane);
    path.direction.cos = wave_read_f32(path.direction.cos, lane);
    path.direction.sin = wave_read_f32(path.direction.sin, lane);
    path.tan_lambda = wave_read_f32(path.tan_lambda, lane);
    path.curvature = wave_read_f32(path.curvature, lane);
    return path;
}
