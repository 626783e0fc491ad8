// a --- b            a lane to each tracklet
// a --- b --- c      and then to each cluster c in a window
//
// On a seeding of two layers the origin stands in for c. Follows find_tracklets.

HIGH_OCCUPANCY_KERNEL(find_cells) {
    SHARED u64 words[SEARCH_WORDS];
    VIEW(view);
    Level level = make_level(cells, 0, CAPACITY(cells), road_ends, CAPACITY(road_ends));
    u32 count = COUNT(tracklets);
    FOR_EACH_BATCH(first, count) {
        bool is_real = first + lane_index() < count;
        its_Cell own = its_origin_cell(tracklets[is_real ? first + lane_index() : first]);
        WorkCounter counter = WORK_COUNTER(work, own.tracklet.seed_rof);
        bool is_whole = its_ends_road(view, own);
        add_cell(view, own, is_real && is_whole, level);
        its_SearchWindow window = window_if(view, own.tracklet, 1, !is_whole);
        WaveSearch third = start_search(window.area, is_real, counter, ITS_FIND_WORK, words);
        FOR_EACH_FIND(third, view, its_SearchWindow, wave_read_window(window, third.owner), its_is_in_window(owners, tested)) {
            its_Cell cell = its_make_cell(view, tracklets[first + third.owner], 1, ITS_NONE, third.index);
            add_cell(view, cell, third.is_real && cell.tracklet.inner != ITS_NONE, level);
        }
    }
}
