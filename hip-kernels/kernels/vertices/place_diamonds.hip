// diamond  ->  vertices: one for each readout frame
//
// Follows the beam.

KERNEL(place_diamonds) {
    FOR_EACH_THREAD(rof, rofs + 1) {
        vertex_starts[rof] = rof;
        if (rof < rofs) vertices[rof] = its_diamond_in(diamond, rof, beam->x, beam->y);
    }
}
