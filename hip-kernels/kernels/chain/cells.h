// What the cells of the first level and their neighbours share. Every lane must make each call.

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
    level.cells = ALIGNED(cells);
    level.first = first;
    level.room = room;
    level.road_ends = road_ends;
    level.road_end_room = road_end_room;
    return level;
}

DEVICE void add_cell(its_Scene scene, its_Cell cell, bool is_real, Level level) {
    u32 place = wave_append(level.room, is_real);
    if (place != ITS_NONE) level.cells[level.first + place] = cell;
    u32 end = wave_append(level.road_end_room, place != ITS_NONE && its_ends_road(scene, cell));
    if (end != ITS_NONE) level.road_ends[end] = level.first + place;
}

// Whether the cluster that a sweep tests lies in the window of its owner's aim.
DEVICE bool is_in_owners_window(its_Aim aim, Sweep sweep) {
    aim.path = wave_read_path(aim.path, sweep.owner);
    aim.across = wave_read_f32(aim.across, sweep.owner);
    aim.along_z = wave_read_f32(aim.along_z, sweep.owner);
    return its_is_in_window(aim, sweep.tested);
}

// Where the cell of level `number` that starts with `tracklet` may end; nowhere if it is not wanted.
DEVICE its_Aim aim_if(its_Scene scene, its_Tracklet tracklet, u32 number, bool is_wanted) {
    its_Aim aim = {{0}};
    if (is_wanted) aim = its_cell_aim(scene, tracklet, number);
    return aim;
}
