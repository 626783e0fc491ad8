// cell - cell - cell  ->  a branch, a candidate or nothing; a thread to each chain's last cell
//
// Follows the last level of cells.

KERNEL(fit_roads) {
    SCENE(scene);
    FOR_EACH_THREAD(i, COUNT(road_ends)) {
        its_Branch road = its_fit_road(scene, cells, cells[road_ends[i]]);
        if (road.length == 0) continue;
        TALLY(roads, 1);
        keep_branch(scene, road, branches, ROOM(branches), candidates, ROOM(candidates));
    }
}
