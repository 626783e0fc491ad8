// known  ->  vertices, relative to the beam; vertex_starts
//
// Follows the beam.

KERNEL(place_vertices) {
    FOR_EACH_THREAD(place, count)
        vertices[place] = beam ? its_centred_vertex(known[place], beam->x, beam->y) : known[place];
    FOR_EACH_THREAD(rof, rofs + 1) {
        u32 low = 0;
        for (u32 high = count; low < high;) {
            u32 middle = low + (high - low) / 2;
            if (known[middle].rof < rof) low = middle + 1;
            else high = middle;
        }
        vertex_starts[rof] = low;
    }
}
