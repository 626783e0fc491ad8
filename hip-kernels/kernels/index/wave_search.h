// A wavefront searches the areas of all its lanes together, so that no lane waits for another's larger one.
//
//   lanes' areas  -share->  rows of bins  -share->  clusters  -test->  ring  ->  a find to each lane
//
// Each lane's counter is charged for the work of its area, and the rows of a lane past the limit count as empty.
// Every lane must make each call. A lane that is left over repeats another's work, with `is_real` false.

// Spreads the items that the lanes have, each some number, as one item to a lane.
typedef struct {
    u32 before;  // the items of the lanes before this one
    u32 total;
    u32 assigned;
} LoadBalance;

// Item `nth` of lane `owner`.
typedef struct {
    u32 owner;
    u32 nth;
    bool is_real;
} WorkItem;

DEVICE LoadBalance balance_load(u32 items) {
    u32 through = wave_inclusive_sum(items);
    LoadBalance balance;
    balance.before = through - items;
    balance.total = wave_read(through, WAVE - 1);
    balance.assigned = 0;
    return balance;
}

DEVICE bool has_items(LoadBalance balance) { return balance.assigned < balance.total; }

DEVICE WorkItem next_item(LoadBalance* balance) {
    u32 item = min_u32(balance->assigned + lane_index(), balance->total - 1);
    WorkItem work;
    work.owner = 0;
#pragma unroll
    for (u32 step = WAVE / 2; step > 0; step /= 2)
        work.owner += wave_read(balance->before, work.owner + step) <= item ? step : 0;
    work.nth = item - wave_read(balance->before, work.owner);
    work.is_real = balance->assigned + lane_index() < balance->total;
    balance->assigned += WAVE;
    return work;
}

// The words of shared memory that a block needs for one search.
#define SEARCH_WORDS (2 * BLOCK)

typedef struct {
    // A cluster in the area of lane `owner`: the one to test, or a find.
    u32 owner;
    u32 index;
    bool is_real;
    its_Cluster tested;

    its_Area area;  // this lane's own; `rofs` holds the readout frames not yet begun
    its_Rows rows;
    LoadBalance of_rows;
    u32 row_owner;  // of the row that this lane has taken
    u32 row_start;
    LoadBalance of_clusters;
    LOCAL u64* ring;
    u32 kept;
    u32 taken;
    WorkCounter counter;
    u32 find_work;
} WaveSearch;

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
#pragma unroll
    for (u32 bit = 1; bit < WAVE; bit *= 2) {
        u64 set = wave_ballot((target & bit) != 0);
        lanes &= (lane_index() & bit) != 0 ? set : ~set;
    }
    return lanes;
}

DEVICE WaveSearch start_search(its_Area area, bool is_real, WorkCounter counter, u32 find_work, LOCAL u64* words) {
    WaveSearch search = {0};
    search.area = area;
    if (!is_real || !counter.is_open) search.area.rofs.end = 0;
    search.counter = counter;
    search.find_work = find_work;
    search.ring = words + 2 * WAVE * wave_index();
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
    u32 end = view.bins[bin + wave_read(rows.width, row.owner)];
    search->row_owner = row.owner;
    search->row_start = view.bins[bin];
    u32 clusters = row.is_real ? end - search->row_start : 0;
    search->of_clusters = balance_load(clusters);

    // This lane's own rows have gone to the lanes from `low` to before `high`.
    u32 first = search->of_rows.assigned - WAVE;
    u32 low = max_u32(search->of_rows.before, first) - first;
    u32 high = min_u32(max_u32(search->of_rows.before + search->rows.count, first) - first, WAVE);
    u32 own = wave_read(search->of_clusters.before + clusters, high - 1) - wave_read(search->of_clusters.before, low);
    count_work(&search->counter, low < high ? high - low + own : 0);
    u64 closed = wave_ballot(!search->counter.is_open);
    if (closed) search->of_clusters = balance_load(closed >> row.owner & 1 ? 0 : clusters);
}

// Gives each lane a cluster to test, unless there is a find for each already, or nothing is left.
DEVICE bool look_on(its_EventView view, WaveSearch* search) {
    if (search->kept - search->taken >= WAVE) return false;
    while (!has_items(search->of_clusters)) {
        if (has_items(search->of_rows)) begin_rows(view, search);
        else if (!begin_rof(view, search)) return false;
    }
    WorkItem work = next_item(&search->of_clusters);
    search->index = wave_read(search->row_start, work.owner) + work.nth;
    search->tested = view.clusters[search->index];
    search->owner = wave_read(search->row_owner, work.owner);
    its_Patch patch = search->area.patch;
    patch.z_from = wave_read_f32(patch.z_from, search->owner);
    patch.z_to = wave_read_f32(patch.z_to, search->owner);
    if (view.setup.disc_count != 0) patch = its_visited_part(view, wave_read(search->area.layer, search->owner), patch);
    search->is_real = work.is_real && its_is_visited(patch, search->tested);
    return true;
}

DEVICE void keep_if(WaveSearch* search, bool passes) {
    u64 finders = wave_ballot(search->is_real && passes);
    u32 place = (search->kept + lanes_before(finders)) % (2 * WAVE);
    if (search->is_real && passes) search->ring[place] = (u64)search->owner << 32 | search->index;
    search->kept += count_ones_u64(finders);
}

DEVICE bool take_finds(WaveSearch* search) {
    u32 count = min_u32(search->kept - search->taken, WAVE);
    if (count == 0) {
        flush_counter(search->counter);
        return false;
    }
    barrier_wave();  // the finds are in the ring
    u64 find = search->ring[(search->taken + min_u32(lane_index(), count - 1)) % (2 * WAVE)];
    barrier_wave();  // their places may be used again
    search->owner = (u32)(find >> 32);
    search->index = (u32)find;
    search->is_real = lane_index() < count;
    search->taken += count;
    count_work(&search->counter, search->find_work * count_ones_u64(lanes_targeting(search->is_real, search->owner)));
    return true;
}

// Runs a statement on the unused clusters of the areas that pass `test`, an expression in `search.tested`.
#define FOR_EACH_FIND(search, view, test)                 \
    for (;;)                                              \
        if (look_on(view, &search)) keep_if(&search, test); \
        else if (!take_finds(&search)) break;              \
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
