// layer   0     1     2
//         o --- * --- o     a thread to each sampled cluster *
//
// Follows size_samples and a scan of its sizes.

KERNEL(find_lines) {
    SCENE(scene);
    FOR_EACH_THREAD(place, line_starts[rofs]) {
        u32 rof = run_holding(line_starts, rofs, place);
        its_Grid grid = its_grid_of(scene, rof, 1);
        u32 first = line_starts[rof];
        u32 cluster = grid.first_cluster + its_sampled(grid.count, line_starts[rof + 1] - first, place - first);
        its_Line line = its_find_line(scene, cluster, beam_doubt);
        lines[place] = line;
        if (line.rof != ITS_NONE) TALLY(found, 1);
    }
}
