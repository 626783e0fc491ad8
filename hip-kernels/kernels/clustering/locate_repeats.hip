// keys  ->  places: for every REPEAT_STRIDE-th item, where its key would lie in the readout frame before
//
// The searches of the items in between are then short. Follows key_pixels or decode_clusters.

KERNEL(locate_repeats) {
    u32 count = COUNT(items);
    FOR_EACH_THREAD(nth, count / REPEAT_STRIDE + 2) {
        u32 item = nth * REPEAT_STRIDE;
        if (item >= count) places[nth] = count;
        else places[nth] = keys[item] < ITS_NEXT_ROF ? 0 : first_key_from(keys, 0, item, keys[item] - ITS_NEXT_ROF);
    }
}
