// a --- b            a lane to each tracklet
// a --- b --- c      and then to each cluster c in a window
//
// On a route of two layers the origin stands in for c. Follows find_tracklets.

KERNEL(find_cells) {
    SHARED u64 words[SWEEP_WORDS];
    SCENE(scene);
    Level level = make_level(cells, 0, ROOM(cells), road_ends, ROOM(road_ends));
    u32 count = COUNT(tracklets);
    FOR_EACH_BATCH(first, count) {
        bool is_real = first + lane_index() < count;
        its_Cell own = its_origin_cell(tracklets[is_real ? first + lane_index() : first]);
        Tab tab = TAB(work, own.tracklet.home);
        bool is_whole = its_ends_road(scene, own);
        add_cell(scene, own, is_real && is_whole, level);
        its_Aim aim = aim_if(scene, own.tracklet, 1, !is_whole);
        Sweep third = start_sweep(aim.area, is_real, tab, ITS_FIND_WORK, words);
        FOR_EACH_FIND(third, scene, is_in_owners_window(aim, third)) {
            its_Cell cell = its_make_cell(scene, tracklets[first + third.owner], 1, ITS_NONE, third.index);
            add_cell(scene, cell, third.is_real && cell.tracklet.inner != ITS_NONE, level);
        }
    }
}
