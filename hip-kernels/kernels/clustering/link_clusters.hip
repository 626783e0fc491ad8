// Each compact cluster is united with those of its chip, in the readout frame before, with which it shares a pixel.
//
// Follows locate_repeats and bound_boxes.

// The first box from `other` on that overlaps `own`; `end` or more if none before that does.
DEVICE u32 next_overlap(its_PixelBox own, GLOBAL const its_PixelBox* boxes, GLOBAL const its_PixelBox* bounds, u32 other, u32 end) {
    for (; other < end; ++other) {
        if (!its_boxes_overlap(own, bounds[other / BOX_GROUP])) other |= BOX_GROUP - 1;
        else if (its_boxes_overlap(own, boxes[other])) break;
    }
    return other;
}

HIGH_OCCUPANCY_KERNEL(link_clusters) {
    u32 count = COUNT(items);
    FOR_EACH_BATCH(first, count) {
        u32 item = min_u32(first + lane_index(), count - 1);
        bool is_real = first + lane_index() < count && !item_is_masked(parents, item);
        its_PixelBox own = boxes[item];
        u32 other = 0;
        u32 end = 0;
        if (is_real && follows && follows[its_pixel_rof(keys[item])]) {
            other = first_key_a_rof_before(keys, places, item);
            end = first_key_from(keys, other, item, keys[item] - ITS_NEXT_ROF + 1);
        }
        u32 all_shared = 0;
        for (;; ++other) {
            other = next_overlap(own, boxes, bounds, other, end);
            // Each lane meets its repeat at another time. They wait for each other here, and unite side by side.
            if (!wave_ballot(other < end)) break;
            u32 in_both = other < end ? its_shared_pixels(own, boxes[other], patterns, mask) : 0;
            if (in_both == 0 || item_is_masked(parents, other)) continue;
            all_shared = min_u32(all_shared + in_both, decoded[item].pixels);
            unite_items(parents, item, other);
        }
        if (is_real) repeats[item] = all_shared;
    }
}
