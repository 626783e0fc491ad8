// Each compact cluster is united with those of its chip, in the readout frame before, with which it shares a pixel.
//
// Follows decode_clusters.

KERNEL(link_clusters) {
    FOR_EACH_THREAD(item, COUNT(items)) {
        if (item_is_masked(parents, item)) continue;
        u32 rof = its_pixel_rof(keys[item]);
        u32 all_shared = 0;
        if (follows && follows[rof]) {
            its_PixelBox own = boxes[item];
            u64 chip_before = keys[item] - ITS_NEXT_ROF;
            u32 other = first_key_from(keys, starts[rof - 1], starts[rof], chip_before);
            for (; keys[other] == chip_before; ++other) {
                u32 in_both = its_shared_pixels(own, boxes[other], patterns, mask);
                if (in_both == 0 || item_is_masked(parents, other)) continue;
                all_shared = min_u32(all_shared + in_both, decoded[item].pixels);
                unite_items(parents, item, other);
            }
        }
        repeats[item] = all_shared;
    }
}
