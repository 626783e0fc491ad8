// pixels: | readout frame 0 | 1 | ...  ->  keys, and parents: each pixel itself, or ITS_NONE if it is hot

KERNEL(mask_pixels) {
    FOR_EACH_THREAD(item, COUNT(items)) {
        u32 chip = pixels[3 * item];
        u32 row = pixels[3 * item + 1];
        u32 col = pixels[3 * item + 2];
        keys[item] = its_pixel_key(run_holding(starts, rofs, item), chip, row, col);
        parents[item] = its_is_hot(mask, chip, row, col) ? ITS_NONE : item;
    }
}
