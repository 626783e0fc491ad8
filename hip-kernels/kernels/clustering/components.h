// Connected components, by a union-find without locks. An item's parent is a lower item of its cluster, itself if
// it is a root, or ITS_NONE if it is masked. Parents only ever fall, so in the end each root is its cluster's first
// item, in whatever order the threads have come.

// Shortens the path as it goes.
DEVICE u32 root_of_item(GLOBAL u32* parents, u32 item) {
    u32 parent = atomic_load_u32(parents + item);
    while (parent != item) {
        u32 grandparent = atomic_load_u32(parents + parent);
        if (grandparent != parent) atomic_min_u32(parents + item, grandparent);
        item = parent;
        parent = grandparent;
    }
    return item;
}

DEVICE void unite_items(GLOBAL u32* parents, u32 a, u32 b) {
    while (a != b) {
        a = root_of_item(parents, a);
        b = root_of_item(parents, b);
        u32 lower = min_u32(a, b);
        u32 higher = max_u32(a, b);
        if (lower == higher) break;
        // If another thread has given `higher` a parent meanwhile, that one has to be united instead.
        u32 former = atomic_min_u32(parents + higher, lower);
        a = lower;
        b = former == higher ? lower : former;
    }
}

DEVICE bool item_is_masked(GLOBAL u32* parents, u32 item) { return atomic_load_u32(parents + item) == ITS_NONE; }

// The first item from `low` on whose key is `wanted` or more; `high` if there is none before that.
DEVICE u32 first_key_from(GLOBAL const u64* keys, u32 low, u32 high, u64 wanted) {
    while (low < high) {
        u32 middle = low + (high - low) / 2;
        if (keys[middle] < wanted) low = middle + 1;
        else high = middle;
    }
    return low;
}

// The first item whose key is a readout frame less than that of `item`, or more. `places` is what locate_repeats has left.
DEVICE u32 first_key_a_rof_before(GLOBAL const u64* keys, GLOBAL const u32* places, u32 item) {
    return first_key_from(keys, places[item / REPEAT_STRIDE], places[item / REPEAT_STRIDE + 1], keys[item] - ITS_NEXT_ROF);
}

// The same as root_of_item, once all are united. Nearly every path is short, and is then walked through the cache.
DEVICE u32 settled_root_of_item(GLOBAL u32* parents, u32 item) {
    for (u32 step = 0; step < 16; ++step) {
        u32 parent = parents[item];
        if (parent == item) return item;
        item = parent;
    }
    return root_of_item(parents, item);
}

// What link_pixels leaves of a pixel is | how far back a neighbour lies | the same of another | whether it is a repeat |.
// The neighbours are those that it has yet to be united with, and 0 stands for none.
#define IS_REPEAT 1u
#define BACK_BITS 15

// The sums of one item, which is a compact cluster if there are `decoded` ones, and else a pixel.
DEVICE its_PixelSums sums_of_item(GLOBAL const u64* keys, GLOBAL const its_PixelSums* decoded, GLOBAL const u32* repeats,
                                  u32 item) {
    its_PixelSums own = its_sums_of_pixel(keys[item]);
    if (decoded) own = decoded[item];
    own.repeats = decoded ? repeats[item] : repeats[item] & IS_REPEAT;
    return own;
}
