// cell - cell - cell  ->  a branch, a candidate or nothing; a thread to each chain's last cell
//
// Follows the last level of cells.

KERNEL(fit_roads) {
    SCENE(scene);
    cells = ALIGNED(cells);
    u32 count = COUNT(road_ends);
    FOR_EACH_BATCH(first, count) {
        its_Cell last = cells[road_ends[min_u32(first + lane_index(), count - 1)]];
        Tab tab = TAB(work, last.tracklet.home);
        bool is_real = first + lane_index() < count && tab.is_open;
        if (!wave_ballot(is_real)) continue;
        its_Road chain = its_road_of(scene, cells, last);
        add_to_tab(&tab, is_real ? chain.work : 0);
        close_tab(tab);
        its_Branch road = its_fit_road(scene, chain);
        bool is_road = is_real && road.length != 0;
        WAVE_TALLY(roads, is_road);
        keep_branch(scene, road, is_road, branches, ROOM(branches), candidates, ROOM(candidates));
    }
}
