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
} Room;

DEVICE Room make_room(GLOBAL u32* counts, u32 slot, u32 limit) {
    Room room;
    room.counts = counts;
    room.slot = slot;
    room.limit = limit;
    return room;
}

#define ROOM(list) make_room(list##_counts, list##_slot, list##_limit)
#define TALLY(tally, amount) atomic_add_u32(tally##_counts + tally##_slot, amount)

DEVICE void flag_overflow(Room room) { atomic_max_u32(room.counts, ~room.slot); }

// Whether a list that is filled before this one has overflowed. The frame will be redone then.
DEVICE bool overflowed_before(Room room) { return ~room.counts[0] < room.slot; }

// The place for one more item, or ITS_NONE if the list is full.
DEVICE u32 append(Room room) {
    u32 place = atomic_add_u32(room.counts + room.slot, 1);
    if (place < room.limit) return place;
    if (place == room.limit) flag_overflow(room);
    if (place >= SATURATED_COUNT) atomic_min_u32(room.counts + room.slot, SATURATED_COUNT);
    return ITS_NONE;
}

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
