// a --- b --- c            a thread to each cell of the outer level
//       b --- c --- d      its neighbours
//
// Follows find_cells, or itself on the level before.

KERNEL(find_neighbours) {
    SCENE(scene);
    Level level = make_level(cells, first_inner, ROOM(cells), road_ends, ROOM(road_ends));
    FOR_EACH_THREAD(i, COUNT(outer)) {
        its_Cell cell = cells[first_outer + i];
        if (!its_ends_road(scene, cell)) continue_tracklet(scene, cell.tracklet, cell.level + 1, first_outer + i, level);
    }
}
