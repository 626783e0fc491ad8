// Sums and scans over a wavefront or a block. Every one of its threads must make the call.

DEVICE u32 wave_inclusive_sum(u32 value) {
#pragma unroll
    for (u32 step = 1; step < WAVE; step *= 2) {
        u32 before = wave_read(value, lane_index() - step);
        value += lane_index() >= step ? before : 0;
    }
    return value;
}

DEVICE u32 wave_sum(u32 value) {
#pragma unroll
    for (u32 step = 1; step < WAVE; step *= 2) value += wave_read(value, lane_index() ^ step);
    return value;
}

DEVICE u64 wave_read_u64(u64 value, u32 lane) {
    return (u64)wave_read((u32)(value >> 32), lane) << 32 | wave_read((u32)value, lane);
}

DEVICE f32 wave_read_f32(f32 value, u32 lane) { return its_float_from_bits(wave_read(its_float_bits(value), lane)); }

DEVICE u64 wave_sum_u64(u64 value) {
#pragma unroll
    for (u32 step = 1; step < WAVE; step *= 2) value += wave_read_u64(value, lane_index() ^ step);
    return value;
}

DEVICE u64 wave_max_u64(u64 value) {
#pragma unroll
    for (u32 step = 1; step < WAVE; step *= 2) {
        u64 other = wave_read_u64(value, lane_index() ^ step);
        value = other > value ? other : value;
    }
    return value;
}

// The lowest lane in a ballot; 64 if it is empty.
DEVICE u32 first_lane(u64 ballot) { return count_ones_u64(~ballot & (ballot - 1)); }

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

// The words of shared memory that the block-wide functions need.
#define BLOCK_SCAN_WORDS (WAVES_PER_BLOCK + 1)

// Replaces each wavefront's total in `totals` by the sum of those before it, and returns the sum of all.
// For one wavefront to call, between barriers.
DEVICE u32 scan_wave_totals(LOCAL u32* totals) {
    u32 carry = 0;
    for (u32 first = 0; first < WAVES_PER_BLOCK; first += WAVE) {
        u32 i = first + lane_index();
        u32 own = i < WAVES_PER_BLOCK ? totals[i] : 0;
        u32 through = wave_inclusive_sum(own);
        if (i < WAVES_PER_BLOCK) totals[i] = carry + through - own;
        carry += wave_read(through, WAVE - 1);
    }
    return carry;
}

typedef struct {
    u32 before;  // the sum over the threads before this one
    u32 total;   // the sum over the block
} BlockScan;

DEVICE BlockScan block_scan(u32 value, LOCAL u32* words) {
    u32 through = wave_inclusive_sum(value);
    if (lane_index() == WAVE - 1) words[wave_index()] = through;
    barrier_shared();  // every wavefront's total is in
    if (wave_index() == 0) {
        u32 total = scan_wave_totals(words);
        if (lane_index() == 0) words[WAVES_PER_BLOCK] = total;
    }
    barrier_shared();  // they are scanned
    BlockScan scan;
    scan.before = words[wave_index()] + through - value;
    scan.total = words[WAVES_PER_BLOCK];
    barrier_shared();  // `words` may be used again
    return scan;
}
