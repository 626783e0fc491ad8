// Lists that kernels append to, and the overflow rule.
//
// Each list of a frame has a count of its own, numbered in the order of the chain. It goes on counting
// when the list is full, so the host learns how much room to make before it redoes the frame.
// counts[0] is the sticky overflow flag: 0, or the complement of the earliest slot that overflowed.

// Counts stop here, so that none wraps round.
#define SATURATED_COUNT 0x80000000u

typedef struct {
    GLOBAL u32* counts;
    u32 slot;
    u32 limit;
} Capacity;

DEVICE Capacity make_capacity(GLOBAL u32* counts, u32 slot, u32 limit) {
    Capacity capacity;
    capacity.counts = counts;
    capacity.slot = slot;
    capacity.limit = limit;
    return capacity;
}

#define CAPACITY(list) make_capacity(list##_counts, list##_slot, list##_limit)
#define TALLY(tally, amount) atomic_add_u32(tally##_counts + tally##_slot, amount)

// Counts the lanes for which `condition` holds. Every lane must make the call.
#define WAVE_TALLY(tally, condition) wave_tally(tally##_counts + tally##_slot, wave_ballot(condition))

DEVICE void wave_tally(GLOBAL u32* tally, u64 lanes) {
    if (lanes && lane_index() == 0) atomic_add_u32(tally, count_ones_u64(lanes));
}

DEVICE void flag_overflow(Capacity capacity) { atomic_max_u32(capacity.counts, ~capacity.slot); }

// Whether a list before that of `slot` has overflowed. The frame will be redone then.
// Other threads may be flagging a later list meanwhile, so the flag is read atomically.
DEVICE bool overflowed_before(GLOBAL u32* counts, u32 slot) { return ~atomic_load_u32(counts) < slot; }

DEVICE u32 place_if_room(Capacity capacity, u32 place) {
    if (place < capacity.limit) return place;
    if (place == capacity.limit) flag_overflow(capacity);
    if (place >= SATURATED_COUNT) atomic_min_u32(capacity.counts + capacity.slot, SATURATED_COUNT);
    return ITS_NONE;
}

// The place for one more item, or ITS_NONE if the list is full.
DEVICE u32 append(Capacity capacity) { return place_if_room(capacity, atomic_add_u32(capacity.counts + capacity.slot, 1)); }

// The first of `count` places, each of which has yet to pass place_if_room. Only lane 0 gets it.
DEVICE u32 reserve_places(Capacity capacity, u32 count) {
    return count != 0 && lane_index() == 0 ? atomic_add_u32(capacity.counts + capacity.slot, count) : 0;
}

// As append for each lane that has an item, in one atomic operation. Every lane must make both calls. The device
// takes long to answer, so other work may go between them.
typedef struct {
    u64 lanes;
    u32 first;
} Appending;

DEVICE Appending begin_append(Capacity capacity, bool has_item) {
    Appending appending;
    appending.lanes = wave_ballot(has_item);
    appending.first = reserve_places(capacity, count_ones_u64(appending.lanes));
    return appending;
}

DEVICE u32 end_append(Capacity capacity, Appending appending) {
    u32 place = wave_read(appending.first, 0) + lanes_before(appending.lanes);
    return appending.lanes >> lane_index() & 1 ? place_if_room(capacity, place) : ITS_NONE;
}

DEVICE u32 wave_append(Capacity capacity, bool has_item) { return end_append(capacity, begin_append(capacity, has_item)); }

// The run that holds `item`, of `runs` that begin at `starts`. Some may be empty.
DEVICE u32 run_holding(GLOBAL const u32* starts, u32 runs, u32 item) {
    u32 low = 0;
    u32 high = runs;
    while (high - low > 1) {
        u32 middle = low + (high - low) / 2;
        if (starts[middle] <= item) low = middle;
        else high = middle;
    }
    return low;
}
