// boxes  ->  bounds: one box around each BOX_GROUP of them
//
// A chip is read out row by row or column by column, so these are narrow. Follows decode_clusters.

KERNEL(bound_boxes) {
    u32 count = COUNT(items);
    FOR_EACH_THREAD(group, (count + BOX_GROUP - 1) / BOX_GROUP) {
        its_PixelBox around = boxes[group * BOX_GROUP];
#pragma unroll
        for (u32 nth = 1; nth < BOX_GROUP; ++nth)
            around = its_box_around(around, boxes[min_u32(group * BOX_GROUP + nth, count - 1)]);
        bounds[group] = around;
    }
}
