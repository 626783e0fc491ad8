// core's FitView, from an EventView and the frame's optional columns.

// Declares the variable `s`.
#define FIT_VIEW(s, view, row_of, alpha_of, errors_of) \
    its_FitView s;                                     \
    s.setup = view.setup;                              \
    s.beam_x = view.beam_x;                            \
    s.beam_y = view.beam_y;                            \
    s.layers = view.layers;                            \
    s.field = view.field;                              \
    s.clusters = view.clusters;                        \
    s.rows = row_of;                                   \
    s.alpha = alpha_of;                                \
    s.has_alpha = alpha_of ? 1 : 0;                    \
    s.errors = errors_of;                              \
    s.has_errors = errors_of ? 1 : 0
