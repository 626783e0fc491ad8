// pixels: | readout frame 0 | 1 | ...  ->  keys

KERNEL(key_pixels) {
    FOR_EACH_THREAD(item, COUNT(items))
        keys[item] = its_pixel_key(run_holding(starts, rofs, item), pixels[3 * item], pixels[3 * item + 1], pixels[3 * item + 2]);
}
