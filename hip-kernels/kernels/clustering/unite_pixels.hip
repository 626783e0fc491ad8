// Unites each pixel with the neighbours that link_pixels has left over.

KERNEL(unite_pixels) {
    FOR_EACH_THREAD(item, COUNT(items)) {
        u32 own = links[item];
        for (u32 neighbours = own >> 1; neighbours != 0; neighbours >>= BACK_BITS) {
            u32 other = item - neighbours % (1 << BACK_BITS);
            // Two repeats that touch have touched before.
            if (!(own & links[other] & IS_REPEAT)) unite_items(parents, item, other);
        }
    }
}
