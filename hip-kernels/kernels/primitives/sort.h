// What the two kernels of the segmented sort share.

// Whether item `a`, which is in place `a_at`, goes before item `b`. Equal items keep their order.
DEVICE bool goes_before(its_SortItem a, u32 a_at, its_SortItem b, u32 b_at) {
    if (a.key != b.key) return a.key < b.key;
    if (a.tie != b.tie) return a.tie < b.tie;
    return a.value != b.value ? a.value < b.value : a_at < b_at;
}

// Moves an item to its place in the short run from `first` to `end`, by counting those that go before it.
DEVICE void place_in_run(GLOBAL const its_SortItem* from, GLOBAL its_SortItem* to, u32 at, u32 first, u32 end) {
    its_SortItem item = ALIGNED(from)[at];
    u32 place = first;
    for (u32 other = first; other < end; ++other) place += goes_before(ALIGNED(from)[other], other, item, at);
    ALIGNED(to)[place] = item;
}
