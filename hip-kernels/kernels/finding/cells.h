// What the cells of the first level and their neighbours share. Every lane must make each call.

// Where the cells of one level go.
typedef struct {
    GLOBAL its_Cell* cells;  // of all levels
    u32 first;               // where this level starts there
    Capacity capacity;
    GLOBAL u32* road_ends;
    Capacity road_end_capacity;
} Level;

DEVICE Level make_level(GLOBAL its_Cell* cells, u32 first, Capacity capacity, GLOBAL u32* road_ends, Capacity road_end_capacity) {
    Level level;
    level.cells = ALIGNED(cells);
    level.first = first;
    level.capacity = capacity;
    level.road_ends = road_ends;
    level.road_end_capacity = road_end_capacity;
    return level;
}

DEVICE void add_cell(its_EventView view, its_Cell cell, bool is_real, Level level) {
    Appending to_cells = begin_append(level.capacity, is_real);
    Appending to_ends = begin_append(level.road_end_capacity, is_real && its_ends_road(view, cell));
    u32 place = end_append(level.capacity, to_cells);
    u32 end = end_append(level.road_end_capacity, to_ends);
    if (place != ITS_NONE) level.cells[level.first + place] = cell;
    if (end != ITS_NONE) level.road_ends[end] = place != ITS_NONE ? level.first + place : ITS_NONE;
}

// As much of it as tells whether a cluster is inside.
DEVICE its_SearchWindow wave_read_window(its_SearchWindow window, u32 lane) {
    window.path = wave_read_path(window.path, lane);
    window.across = wave_read_f32(window.across, lane);
    window.along_z = wave_read_f32(window.along_z, lane);
    return window;
}

// Where the cell of level `number` that starts with `tracklet` may end; nowhere if it is not wanted.
DEVICE its_SearchWindow window_if(its_EventView view, its_Tracklet tracklet, u32 number, bool is_wanted) {
    its_SearchWindow window = {{0}};
    if (is_wanted) window = its_cell_window(view, tracklet, number);
    return window;
}
