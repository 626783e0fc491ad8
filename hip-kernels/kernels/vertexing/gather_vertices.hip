// found: | a b . . . | . . | c . . |  ->  vertices: a b c
//
// Follows find_vertices and a scan of its sizes.

KERNEL(gather_vertices) {
    u32 count = vertex_starts[rofs];
    if (grid_thread_index() == 0) {
        TALLY(vertices, count);
        if (count > vertices_limit) flag_overflow(CAPACITY(vertices));
    }
    FOR_EACH_THREAD(place, min_u32(count, vertices_limit)) {
        u32 rof = run_holding(vertex_starts, rofs, place);
        its_Vertex vertex = found[first_vertex_place(line_starts[rof]) + (place - vertex_starts[rof])];
        vertices[place] = beam ? its_global_vertex(vertex, beam->x, beam->y) : vertex;
    }
}
