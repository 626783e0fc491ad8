// cell - cell - cell  ->  a branch, a candidate or nothing; a thread to each chain's last cell
//
// Follows the last level of cells.

KERNEL(fit_roads) {
    SCENE(scene);
    cells = ALIGNED(cells);
    u32 count = COUNT(road_ends);
    FOR_EACH_BATCH(first, count) {
        its_Branch road = its_fit_road(scene, cells, cells[road_ends[min_u32(first + lane_index(), count - 1)]]);
        bool is_road = first + lane_index() < count && road.length != 0;
        WAVE_TALLY(roads, is_road);
        keep_branch(scene, road, is_road, branches, ROOM(branches), candidates, ROOM(candidates));
    }
}
