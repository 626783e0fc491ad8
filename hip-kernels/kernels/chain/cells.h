// What the cells of the first level and their neighbours share.

// Where the cells of one level go.
typedef struct {
    GLOBAL its_Cell* cells;  // of all levels
    u32 first;               // where this level starts there
    Room room;
    GLOBAL u32* road_ends;
    Room road_end_room;
} Level;

DEVICE Level make_level(GLOBAL its_Cell* cells, u32 first, Room room, GLOBAL u32* road_ends, Room road_end_room) {
    Level level;
    level.cells = cells;
    level.first = first;
    level.room = room;
    level.road_ends = road_ends;
    level.road_end_room = road_end_room;
    return level;
}

DEVICE void add_cell(its_Scene scene, its_Cell cell, Level level) {
    u32 place = append(level.room);
    if (place == ITS_NONE) return;
    level.cells[level.first + place] = cell;
    if (!its_ends_road(scene, cell)) return;
    u32 end = append(level.road_end_room);
    if (end != ITS_NONE) level.road_ends[end] = level.first + place;
}

// Makes every cell of level `number` that starts with `tracklet`, which ends the cell `neighbour`.
DEVICE void continue_tracklet(its_Scene scene, its_Tracklet tracklet, u32 number, u32 neighbour, Level level) {
    its_Aim aim = its_cell_aim(scene, tracklet, number);
    FOR_EACH_IN_AREA(third, scene, aim.area) {
        if (!its_is_in_window(aim, scene.clusters[third.cluster])) continue;
        its_Cell cell = its_make_cell(scene, tracklet, number, neighbour, third.cluster);
        if (cell.tracklet.inner != ITS_NONE) add_cell(scene, cell, level);
    }
}
