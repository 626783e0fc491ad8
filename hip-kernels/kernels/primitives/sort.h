// What the two kernels of the segmented sort share.

// Keys and their values, side by side.
typedef struct {
    GLOBAL u64* keys;
    GLOBAL u32* values;
} Pairs;

DEVICE Pairs pairs_from(GLOBAL u64* keys, GLOBAL u32* values, u32 start) {
    Pairs pairs;
    pairs.keys = keys + start;
    pairs.values = values + start;
    return pairs;
}

// Whether item `a` goes before item `b`: by key, then by ties[value], then by value, then by place.
DEVICE bool goes_before(Pairs pairs, GLOBAL const u32* ties, u32 a, u32 b) {
    if (pairs.keys[a] != pairs.keys[b] || a == b) return pairs.keys[a] < pairs.keys[b];
    u32 value_a = pairs.values[a];
    u32 value_b = pairs.values[b];
    if (ties && ties[value_a] != ties[value_b]) return ties[value_a] < ties[value_b];
    return value_a != value_b ? value_a < value_b : a < b;
}

DEVICE void move_pair(Pairs from, u32 item, Pairs to, u32 place) {
    to.keys[place] = from.keys[item];
    to.values[place] = from.values[item];
}

// Moves `item` to its place in the short run from `first` to `end`, by counting those that go before it.
DEVICE void place_in_run(Pairs from, Pairs to, GLOBAL const u32* ties, u32 item, u32 first, u32 end) {
    u32 place = first;
    for (u32 other = first; other < end; ++other) place += goes_before(from, ties, other, item);
    move_pair(from, item, to, place);
}
