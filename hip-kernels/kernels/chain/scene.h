// core's Scene, from flat parameters: OpenCL allows no pointer in a kernel's struct argument.

// Declares the variable `s`.
#define SCENE(s)               \
    its_Scene s;               \
    s.setup = s##_setup;       \
    s.beam_x = s##_beam->x;    \
    s.beam_y = s##_beam->y;    \
    s.layers = s##_layers;     \
    s.routes = s##_routes;     \
    s.grids = s##_grids;       \
    s.bins = s##_bins;         \
    s.clusters = s##_clusters; \
    s.reach = s##_reach;       \
    s.vertices = s##_vertices

// Walks a cursor over the unused clusters of the bins that an area touches.
#define FOR_EACH_IN_AREA(cursor, scene, area) \
    for (its_Cursor cursor = its_first_in(scene, area); cursor.cluster != ITS_NONE; cursor = its_next_in(scene, cursor))
