// Each wrong call must give its status and say what is wrong, and leave the handles fit for use.

#include <assert.h>
#include <itstrack.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#define FAILS(call, status, words) assert((call) == ITSTRACK_STATUS_##status && strstr(itstrack_last_error(), words))
#define REFUSES_NULL(call, name) FAILS(call, ARGUMENT, "`" name "` is NULL")

int main(void) {
    itstrack_options *options;
    itstrack_tracker *tracker;
    itstrack_result *result;
    assert(strcmp(itstrack_last_error(), "") == 0);
    itstrack_options_free(NULL), itstrack_tracker_free(NULL), itstrack_result_free(NULL);

    REFUSES_NULL(itstrack_options_create(NULL), "options");
    assert(!itstrack_options_create(&options));
    REFUSES_NULL(itstrack_options_set(NULL, "bz", "1"), "options");
    REFUSES_NULL(itstrack_options_set(options, NULL, "1"), "key");
    REFUSES_NULL(itstrack_options_set(options, "bz", NULL), "value");
    FAILS(itstrack_options_set(options, "\xff", "1"), ARGUMENT, "UTF-8");
    FAILS(itstrack_options_set(options, "detla_rof", "1"), SETTINGS, "did you mean `delta_rof`");
    FAILS(itstrack_options_set(options, "backend", "vulkan"), SETTINGS, "expected auto, cpu");
    FAILS(itstrack_options_set(options, "device", "-1"), SETTINGS, "number");
    FAILS(itstrack_options_set(options, "detector", "its9"), DETECTOR, "its9");
    FAILS(itstrack_options_set(options, "config", "absent.toml"), FILE, "absent.toml");

    assert(!itstrack_options_set(options, "backend", "cpu") && !itstrack_options_set(options, "device", "3"));
    FAILS(itstrack_tracker_create(options, &tracker), BACKEND, "device 3");
    assert(tracker == NULL && !itstrack_options_set(options, "device", "0"));
    REFUSES_NULL(itstrack_tracker_create(NULL, &tracker), "options");
    REFUSES_NULL(itstrack_tracker_create(options, NULL), "tracker");
    assert(!itstrack_tracker_create(options, &tracker));
    REFUSES_NULL(itstrack_tracker_set(NULL, "bz", "1"), "tracker");
    REFUSES_NULL(itstrack_tracker_set(tracker, NULL, "1"), "key");
    FAILS(itstrack_tracker_set(tracker, "bz", "500"), SETTINGS, "bz");
    FAILS(itstrack_tracker_set(tracker, "threads", "7"), SETTINGS, "keeps the threads");

    float x[] = {2.3f, 3.1f}, y[] = {0, 0}, z[] = {0, INFINITY};
    itstrack_clusters clusters = {.count = 2, .x = x, .y = y};
    REFUSES_NULL(itstrack_reconstruct(NULL, &clusters, &result), "tracker");
    REFUSES_NULL(itstrack_reconstruct(tracker, NULL, &result), "clusters");
    REFUSES_NULL(itstrack_reconstruct(tracker, &clusters, NULL), "result");
    FAILS(itstrack_reconstruct(tracker, &clusters, &result), ARGUMENT, "pass its sizeof");
    clusters.size = sizeof clusters + 8;
    FAILS(itstrack_reconstruct(tracker, &clusters, &result), ARGUMENT, "header newer");
    clusters.size = sizeof clusters;
    REFUSES_NULL(itstrack_reconstruct(tracker, &clusters, &result), "z");
    clusters.z = z;
    FAILS(itstrack_reconstruct(tracker, &clusters, &result), INPUT, "row 1: z is inf");
    clusters.count = (size_t)-1;
    FAILS(itstrack_reconstruct(tracker, &clusters, &result), ARGUMENT, "`count`");
    assert(result == NULL);

    itstrack_clusters none = {.size = sizeof none};
    itstrack_summary summary;
    itstrack_track track;
    itstrack_vertex vertex;
    const char *text;
    assert(!itstrack_reconstruct(tracker, &none, &result));
    assert(!itstrack_result_summary(result, &summary, sizeof summary) && summary.tracks + summary.vertices == 0);
    assert(!itstrack_result_tracks(result, NULL, 0, sizeof track));
    REFUSES_NULL(itstrack_result_summary(NULL, &summary, sizeof summary), "result");
    REFUSES_NULL(itstrack_result_summary(result, NULL, sizeof summary), "summary");
    REFUSES_NULL(itstrack_result_tracks(NULL, &track, 1, sizeof track), "result");
    REFUSES_NULL(itstrack_result_tracks(result, NULL, 1, sizeof track), "tracks");
    REFUSES_NULL(itstrack_result_vertices(NULL, &vertex, 1, sizeof vertex), "result");
    REFUSES_NULL(itstrack_result_vertices(result, NULL, 1, sizeof vertex), "vertices");
    REFUSES_NULL(itstrack_result_warning(NULL, 0, &text), "result");
    REFUSES_NULL(itstrack_result_warning(result, 0, NULL), "text");
    FAILS(itstrack_result_tracks(result, &track, 1, sizeof vertex), ARGUMENT, "itstrack_track has");
    FAILS(itstrack_result_warning(result, summary.warnings, &text), ARGUMENT, "there is no warning");
    itstrack_result_free(result), itstrack_tracker_free(tracker), itstrack_options_free(options);
    puts("done");
}
