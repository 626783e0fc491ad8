// a --- b --- c            a lane to each cell of the outer level
//       b --- c --- d      and then to each cluster d in a window
//
// Follows find_cells, or itself on the level before.

KERNEL(find_neighbours) {
    SHARED u64 words[SWEEP_WORDS];
    SCENE(scene);
    Level level = make_level(cells, first_inner, ROOM(cells), road_ends, ROOM(road_ends));
    u32 count = COUNT(outer);
    FOR_EACH_BATCH(first, count) {
        bool is_real = first + lane_index() < count;
        its_Cell own = level.cells[first_outer + (is_real ? first + lane_index() : first)];
        Tab tab = TAB(work, own.tracklet.home);
        its_Aim aim = aim_if(scene, own.tracklet, own.level + 1, !its_ends_road(scene, own));
        Sweep third = start_sweep(aim.area, is_real, tab, ITS_FIND_WORK, words);
        FOR_EACH_FIND(third, scene, is_in_owners_window(aim, third)) {
            u32 place = first_outer + first + third.owner;
            its_Cell neighbour = level.cells[place];
            its_Cell cell = its_make_cell(scene, neighbour.tracklet, neighbour.level + 1, place, third.index);
            add_cell(scene, cell, third.is_real && cell.tracklet.inner != ITS_NONE, level);
        }
    }
}
