// Filled frames in flight, and their results in place. The clusters are those of two straight tracks.

#include <assert.h>
#include <itstrack.h>
#include <stdio.h>
#include <string.h>

#define OK(call) assert((call) == ITSTRACK_STATUS_OK)
#define FAILS(call, status, words) assert((call) == ITSTRACK_STATUS_##status && strstr(itstrack_last_error(), words))

static const void *row_of(const itstrack_result *result, const char *name, uint32_t kind, size_t row) {
    itstrack_view view;
    OK(itstrack_result_view(result, name, &view, sizeof view));
    assert(view.kind == kind && row < view.rows);
    return (const char *)view.data + row * view.stride;
}

int main(void) {
    const float radii[] = {2.34f, 3.15f, 3.93f, 19.6f, 24.55f, 34.39f, 39.34f};
    itstrack_options *options;
    itstrack_tracker *tracker;
    OK(itstrack_options_create(&options));
    OK(itstrack_options_set(options, "backend", "cpu"));
    OK(itstrack_options_set(options, "beam", "0,0"));
    OK(itstrack_tracker_create(options, &tracker));

    itstrack_frame *frame;
    itstrack_frame_columns to;
    itstrack_pending *first, *second;
    itstrack_result *result;
    itstrack_layout layout = {sizeof layout, 14, 3, ITSTRACK_KIND_PIXELS, 0, 0};
    FAILS(itstrack_new_frame(tracker, &layout, &frame), INPUT, "the places of their chips");
    layout.kind = 7;
    FAILS(itstrack_new_frame(tracker, &layout, &frame), ARGUMENT, "`kind` is 7");
    layout.kind = ITSTRACK_KIND_CLUSTERS;
    layout.rows = SIZE_MAX;
    FAILS(itstrack_new_frame(tracker, &layout, &frame), INPUT, "rows");
    layout.rows = 14;
    OK(itstrack_new_frame(tracker, &layout, &frame));
    OK(itstrack_frame_get_columns(frame, &to, sizeof to));
    assert(!to.alpha && !to.pixels);
    for (int row = 0; row < 14; row++) {
        to.layer[row] = (uint8_t)(row % 7);
        to.x[row] = row < 7 ? radii[row] : 0;
        to.y[row] = row < 7 ? 0 : radii[row - 7];
        to.z[row] = 0.5f;
    }
    OK(itstrack_submit(tracker, frame, &first));
    FAILS(itstrack_wait(first, &result), INPUT, "rof_sizes add up to 0");

    to.rof_sizes[0] = to.rof_sizes[2] = 7;
    to.rof_numbers[2] = 40;
    to.layer[9] = 30;
    OK(itstrack_submit(tracker, frame, &first));
    FAILS(itstrack_wait(first, &result), INPUT, "row 9: layer 30");
    assert(!result);

    to.layer[9] = 2;
    OK(itstrack_submit(tracker, frame, &first));
    OK(itstrack_tracker_set(tracker, "min_rof_clusters", "8"));
    OK(itstrack_submit(tracker, frame, &second));
    itstrack_frame_free(frame);
    itstrack_tracker_free(tracker);

    itstrack_view view;
    for (int32_t is_done = 0; !is_done;) OK(itstrack_poll(second, &is_done));
    OK(itstrack_wait(second, &result));
    OK(itstrack_result_view(result, "tracks.pt", &view, sizeof view));
    assert(view.rows == 0 && !view.data);
    FAILS(itstrack_result_view(result, "pt", &view, sizeof view), ARGUMENT, "tracks.pt");
    itstrack_result_free(result);

    itstrack_track tracks[2];
    OK(itstrack_wait(first, &result));
    OK(itstrack_result_tracks(result, tracks, 2, sizeof *tracks));
    const int32_t *rof = row_of(result, "tracks.rof_index", ITSTRACK_INT32, 1);
    const int32_t *clusters = row_of(result, "tracks.clusters", ITSTRACK_INT32, 1);
    assert(*(const int64_t *)row_of(result, "rof_numbers", ITSTRACK_INT64, (size_t)*rof) == 40);
    assert(clusters[0] == 7 && clusters[6] == 13 && clusters[7] == -1);
    assert(!memcmp(row_of(result, "tracks.outer", ITSTRACK_FLOAT32, 1), &tracks[1].outer, sizeof tracks[1].outer));
    itstrack_result_free(result);
    FAILS(itstrack_wait(NULL, &result), ARGUMENT, "`pending` is NULL");
    itstrack_options_free(options);
    puts("done");
    return 0;
}
