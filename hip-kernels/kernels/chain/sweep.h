// A wavefront searches the areas of all its lanes together, so that no lane waits for another's larger one.
//
//   lanes' areas  -deal->  rows of bins  -deal->  clusters  -test->  ring  ->  a find to each lane
//
// Its work goes on each lane's tab, and the rows of a lane past the limit are dealt as empty.
// Every lane must make each call. A lane that is left over repeats another's work, with `is_real` false.

// Numbers that the lanes have, dealt out again as one item to a lane.
typedef struct {
    u32 before;  // the items of the lanes before this one
    u32 total;
    u32 dealt;
} Deal;

// Item `nth` of lane `owner`.
typedef struct {
    u32 owner;
    u32 nth;
    bool is_real;
} Card;

DEVICE Deal start_deal(u32 items) {
    u32 through = wave_inclusive_sum(items);
    Deal deal;
    deal.before = through - items;
    deal.total = wave_read(through, WAVE - 1);
    deal.dealt = 0;
    return deal;
}

DEVICE bool has_cards(Deal deal) { return deal.dealt < deal.total; }

DEVICE Card next_card(Deal* deal) {
    u32 item = min_u32(deal->dealt + lane_index(), deal->total - 1);
    Card card;
    card.owner = 0;
#pragma unroll
    for (u32 step = WAVE / 2; step > 0; step /= 2)
        card.owner += wave_read(deal->before, card.owner + step) <= item ? step : 0;
    card.nth = item - wave_read(deal->before, card.owner);
    card.is_real = deal->dealt + lane_index() < deal->total;
    deal->dealt += WAVE;
    return card;
}

// The words of shared memory that a block needs for one sweep.
#define SWEEP_WORDS (2 * BLOCK)

typedef struct {
    // A cluster in the area of lane `owner`: the one to test, or a find.
    u32 owner;
    u32 index;
    bool is_real;
    its_Cluster tested;

    its_Area area;  // this lane's own; `rofs` holds the readout frames not yet begun
    its_Rows rows;
    Deal of_rows;
    u32 row_owner;  // of the row that this lane was dealt
    u32 row_start;
    Deal of_clusters;
    LOCAL u64* ring;
    u32 kept;
    u32 taken;
    Tab tab;
    u32 find_work;
} Sweep;

DEVICE its_Area make_area(u32 layer, its_RofRange rofs, its_Patch patch) {
    its_Area area;
    area.layer = layer;
    area.rofs = rofs;
    area.patch = patch;
    return area;
}

// The lanes that have something for this one, as a ballot. Each says whether it has, and for whom.
DEVICE u64 lanes_with_mail(bool has_mail, u32 addressee) {
    u64 lanes = wave_ballot(has_mail);
#pragma unroll
    for (u32 bit = 1; bit < WAVE; bit *= 2) {
        u64 set = wave_ballot((addressee & bit) != 0);
        lanes &= (lane_index() & bit) != 0 ? set : ~set;
    }
    return lanes;
}

DEVICE Sweep start_sweep(its_Area area, bool is_real, Tab tab, u32 find_work, LOCAL u64* words) {
    Sweep sweep = {0};
    sweep.area = area;
    if (!is_real || !tab.is_open) sweep.area.rofs.end = 0;
    sweep.tab = tab;
    sweep.find_work = find_work;
    sweep.ring = words + 2 * WAVE * wave_index();
    return sweep;
}

// Begins each area's next readout frame, if any has one.
DEVICE bool begin_rof(its_Scene scene, Sweep* sweep) {
    bool has_rof = sweep->area.rofs.first < sweep->area.rofs.end;
    if (!wave_ballot(has_rof)) return false;
    sweep->rows.count = 0;
    if (has_rof) sweep->rows = its_rows_in(scene, sweep->area, sweep->area.rofs.first++);
    sweep->of_rows = start_deal(sweep->rows.count);
    return true;
}

DEVICE void begin_rows(its_Scene scene, Sweep* sweep) {
    Card row = next_card(&sweep->of_rows);
    its_Rows rows = sweep->rows;
    rows.mask = wave_read(rows.mask, row.owner);
    rows.columns = wave_read(rows.columns, row.owner);
    rows.first_bin = wave_read(rows.first_bin, row.owner);
    u32 bin = its_first_bin_in(rows, wave_read(rows.first, row.owner) + row.nth);
    u32 end = scene.bins[bin + wave_read(rows.width, row.owner)];
    sweep->row_owner = row.owner;
    sweep->row_start = scene.bins[bin];
    u32 clusters = row.is_real ? end - sweep->row_start : 0;
    sweep->of_clusters = start_deal(clusters);

    // This lane's own rows have gone to the lanes from `low` to before `high`.
    u32 first = sweep->of_rows.dealt - WAVE;
    u32 low = max_u32(sweep->of_rows.before, first) - first;
    u32 high = min_u32(max_u32(sweep->of_rows.before + sweep->rows.count, first) - first, WAVE);
    u32 own = wave_read(sweep->of_clusters.before + clusters, high - 1) - wave_read(sweep->of_clusters.before, low);
    add_to_tab(&sweep->tab, low < high ? high - low + own : 0);
    u64 closed = wave_ballot(!sweep->tab.is_open);
    if (closed) sweep->of_clusters = start_deal(closed >> row.owner & 1 ? 0 : clusters);
}

// Gives each lane a cluster to test, unless there is a find for each already, or nothing is left.
DEVICE bool look_on(its_Scene scene, Sweep* sweep) {
    if (sweep->kept - sweep->taken >= WAVE) return false;
    while (!has_cards(sweep->of_clusters)) {
        if (has_cards(sweep->of_rows)) begin_rows(scene, sweep);
        else if (!begin_rof(scene, sweep)) return false;
    }
    Card card = next_card(&sweep->of_clusters);
    sweep->index = wave_read(sweep->row_start, card.owner) + card.nth;
    sweep->tested = scene.clusters[sweep->index];
    sweep->owner = wave_read(sweep->row_owner, card.owner);
    its_Patch patch = sweep->area.patch;
    patch.z_from = wave_read_f32(patch.z_from, sweep->owner);
    patch.z_to = wave_read_f32(patch.z_to, sweep->owner);
    sweep->is_real = card.is_real && its_is_visited(patch, sweep->tested);
    return true;
}

DEVICE void keep_if(Sweep* sweep, bool passes) {
    u64 finders = wave_ballot(sweep->is_real && passes);
    u32 place = (sweep->kept + lanes_before(finders)) % (2 * WAVE);
    if (sweep->is_real && passes) sweep->ring[place] = (u64)sweep->owner << 32 | sweep->index;
    sweep->kept += count_ones_u64(finders);
}

DEVICE bool take_finds(Sweep* sweep) {
    u32 count = min_u32(sweep->kept - sweep->taken, WAVE);
    if (count == 0) {
        close_tab(sweep->tab);
        return false;
    }
    barrier_wave();  // the finds are in the ring
    u64 find = sweep->ring[(sweep->taken + min_u32(lane_index(), count - 1)) % (2 * WAVE)];
    barrier_wave();  // their places may be used again
    sweep->owner = (u32)(find >> 32);
    sweep->index = (u32)find;
    sweep->is_real = lane_index() < count;
    sweep->taken += count;
    add_to_tab(&sweep->tab, sweep->find_work * count_ones_u64(lanes_with_mail(sweep->is_real, sweep->owner)));
    return true;
}

// Runs a statement on the unused clusters of the areas that pass `test`, an expression in `sweep.tested`.
#define FOR_EACH_FIND(sweep, scene, test)                 \
    for (;;)                                              \
        if (look_on(scene, &sweep)) keep_if(&sweep, test); \
        else if (!take_finds(&sweep)) break;              \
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
