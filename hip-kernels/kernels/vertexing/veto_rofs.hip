// seeding vertices  ->  reach
//
// Follows find_vertices and a scan of its sizes.

KERNEL(veto_rofs) {
    FOR_EACH_THREAD(rof, rofs) {
        u32 first = first_vertex_place(line_starts[rof]);
        u32 end = first + (vertex_starts[rof + 1] - vertex_starts[rof]);
        if (reach[rof].end == 0 || !its_vertices_veto_rof(setup, found, first, end)) continue;
        reach[rof].first = 0;
        reach[rof].end = 0;
        TALLY(vetoed, 1);
    }
}
