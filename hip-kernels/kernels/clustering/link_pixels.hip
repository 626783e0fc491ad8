//   a b c
//   d X      X is united with a, b, c and d, and with the X of the readout frame before
//
// Follows mask_pixels.

KERNEL(link_pixels) {
    FOR_EACH_THREAD(item, COUNT(items)) {
        if (item_is_masked(parents, item)) continue;
        u64 key = keys[item];
        u64 least = its_first_neighbour(key);
        // The row before is seldom more than a few pixels back.
        u32 back = 4;
        while (back < item && keys[item - back] >= least) back *= 4;
        u32 first = first_key_from(keys, item - min_u32(back, item), item, least);
        for (u32 nth = 0; nth < 4 && first + nth < item; ++nth) {
            u32 other = nth < 3 ? first + nth : item - 1;
            if (its_pixels_touch(keys[other], key) && !item_is_masked(parents, other)) unite_items(parents, item, other);
        }

        u32 rof = its_pixel_rof(key);
        u32 is_repeat = 0;
        if (follows && follows[rof]) {
            u32 same = first_key_from(keys, starts[rof - 1], starts[rof], key - ITS_NEXT_ROF);
            is_repeat = keys[same] == key - ITS_NEXT_ROF;
            if (is_repeat) unite_items(parents, item, same);
        }
        repeats[item] = is_repeat;
    }
}
