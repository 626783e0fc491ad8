// a --- b --- c            a lane to each cell of the outer level
//       b --- c --- d      and then to each cluster d in a window
//
// Follows find_cells, or itself on the level before.

HIGH_OCCUPANCY_KERNEL(find_neighbours) {
    SHARED u64 words[SEARCH_WORDS];
    VIEW(view);
    Level level = make_level(cells, first_inner, CAPACITY(cells), road_ends, CAPACITY(road_ends));
    u32 count = COUNT(outer);
    FOR_EACH_BATCH(first, count) {
        bool is_real = first + lane_index() < count;
        its_Cell own = level.cells[first_outer + (is_real ? first + lane_index() : first)];
        WorkCounter counter = WORK_COUNTER(work, own.tracklet.seed_rof);
        its_SearchWindow window = window_if(view, own.tracklet, own.level + 1, !its_ends_road(view, own));
        WaveSearch third = start_search(window.area, is_real, counter, ITS_FIND_WORK, words);
        FOR_EACH_FIND(third, view, its_SearchWindow, wave_read_window(window, third.owner), its_is_in_window(owners, tested)) {
            u32 place = first_outer + first + third.owner;
            its_Cell neighbour = level.cells[place];
            its_Cell cell = its_make_cell(view, neighbour.tracklet, neighbour.level + 1, place, third.index);
            add_cell(view, cell, third.is_real && cell.tracklet.inner != ITS_NONE, level);
        }
    }
}
