// a --- b            a thread to each tracklet
// a --- b --- c      its cells
//
// On a route of two layers the origin stands in for c. Follows find_tracklets.

KERNEL(find_cells) {
    SCENE(scene);
    Level level = make_level(cells, 0, ROOM(cells), road_ends, ROOM(road_ends));
    FOR_EACH_THREAD(i, COUNT(tracklets)) {
        its_Cell with_origin = its_origin_cell(tracklets[i]);
        if (its_ends_road(scene, with_origin)) add_cell(scene, with_origin, level);
        else continue_tracklet(scene, tracklets[i], 1, ITS_NONE, level);
    }
}
