//   a b c
//   d X      X takes as its parent the X of the readout frame before, or else a neighbour
//
// That needs no atomic operation, and leaves little to unite_pixels. Follows locate_repeats.

DEVICE bool key_is_hot(GLOBAL const u32* mask, u64 key) {
    return its_is_hot(mask, its_pixel_chip(key), its_pixel_row(key), its_pixel_col(key));
}

// How far back the neighbours lie that a pixel needs: the last of a, b and d, and c unless b is on. The others touch one
// of those two.
DEVICE u32 needed_neighbours(GLOBAL const u64* keys, GLOBAL const u32* mask, u32 item) {
    u64 key = keys[item];
    u64 least = its_first_neighbour(key);
    // The row before is seldom more than a few pixels back.
    u32 back = 4;
    while (back < item && keys[item - back] >= least) back *= 4;
    u32 first = first_key_from(keys, item - min_u32(back, item), item, least);
    u32 left = 0;
    u32 right = 0;
    bool has_b = false;
    for (u32 nth = 0; nth < 4 && first + nth < item; ++nth) {
        u32 other = nth < 3 ? first + nth : item - 1;
        if (!its_pixels_touch(keys[other], key) || key_is_hot(mask, keys[other])) continue;
        has_b = has_b || key - keys[other] == ITS_NEXT_ROW;
        if (key - keys[other] != ITS_NEXT_ROW - 1) left = item - other;
        else if (!has_b) right = item - other;
    }
    return left == 0 ? right : right << BACK_BITS | left;
}

KERNEL(link_pixels) {
    FOR_EACH_THREAD(item, COUNT(items)) {
        u64 key = keys[item];
        u32 parent = ITS_NONE;
        u32 left_over = 0;
        if (!key_is_hot(mask, key)) {
            u32 neighbours = needed_neighbours(keys, mask, item);
            u32 same = follows && follows[its_pixel_rof(key)] ? first_key_a_rof_before(keys, places, item) : item;
            bool is_repeat = same != item && keys[same] == key - ITS_NEXT_ROF;
            parent = is_repeat ? same : item - neighbours % (1 << BACK_BITS);
            left_over = is_repeat ? neighbours << 1 | IS_REPEAT : neighbours >> BACK_BITS << 1;
        }
        parents[item] = parent;
        links[item] = left_over;
    }
}
