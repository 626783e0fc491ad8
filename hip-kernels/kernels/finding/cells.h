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
    u32 place = wave_append(level.capacity, is_real);
    if (place != ITS_NONE) level.cells[level.first + place] = cell;
    u32 end = wave_append(level.road_end_capacity, place != ITS_NONE && its_ends_road(view, cell));
    if (end != ITS_NONE) level.road_ends[end] = level.first + place;
}

// Whether the cluster that a search tests lies in its owner's window.
DEVICE bool is_in_owners_window(its_SearchWindow window, WaveSearch search) {
    window.path = wave_read_path(window.path, search.owner);
    window.across = wave_read_f32(window.across, search.owner);
    window.along_z = wave_read_f32(window.along_z, search.owner);
    return its_is_in_window(window, search.tested);
}

// Where the cell of level `number` that starts with `tracklet` may end; nowhere if it is not wanted.
DEVICE its_SearchWindow window_if(its_EventView view, its_Tracklet tracklet, u32 number, bool is_wanted) {
    its_SearchWindow window = {{0}};
    if (is_wanted) window = its_cell_window(view, tracklet, number);
    return window;
}
