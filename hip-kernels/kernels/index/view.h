// core's EventView, from flat parameters: OpenCL allows no pointer in a kernel's struct argument.

// The copies of kernels for simple frames have another: see `source.rs`.
#define SETUP_OF(setup) (setup)

// Declares the variable `s`.
#define VIEW(s)                         \
    its_EventView s;                    \
    s.setup = SETUP_OF(s##_setup);      \
    s.beam_x = s##_beam->x;             \
    s.beam_y = s##_beam->y;             \
    s.layers = s##_layers;              \
    s.configs = s##_configs;            \
    s.grids = ALIGNED(s##_grids);       \
    s.bins = s##_bins;                  \
    s.clusters = ALIGNED(s##_clusters); \
    s.reach = ALIGNED(s##_reach);       \
    s.last_rofs = s##_last_rofs;        \
    s.dead_areas = s##_dead_areas;      \
    s.field = s##_field;                \
    s.vertices = ALIGNED(s##_vertices)
