// A user's program of version 0.1, which calls every function and reads every field. Never change it.
// Each struct ends where memory does, so a library that reads or writes past 0.1's sizes stops it.

#define _DEFAULT_SOURCE
#include "itstrack.h"

#include <assert.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define OK(call) assert((call) == ITSTRACK_STATUS_OK)
#define FAILS(call, status) assert((call) == ITSTRACK_STATUS_##status && *itstrack_last_error())
#define REAL(record, field) printf(" " #field "=%.9g", (record)->field)
#define WHOLE(record, field) printf(" " #field "=%" PRId64, (int64_t)(record)->field)

enum { ROOM = 20000 };
static int64_t rof[ROOM];
static uint8_t layer[ROOM];
static float x[ROOM], y[ROOM], z[ROOM], alpha[ROOM], sigma_rphi[ROOM], sigma_z[ROOM];

static void *before_a_guard_page(size_t bytes) {
    size_t page = sysconf(_SC_PAGESIZE), room = (bytes / page + 1) * page;
    char *start = mmap(NULL, room + page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert(start != MAP_FAILED && mprotect(start + room, page, PROT_NONE) == 0);
    return start + room - bytes;
}

static itstrack_clusters *read_clusters(void) {
    size_t n = 0;
    assert(scanf("%*s") == 0);
    while (scanf("%" SCNd64 ",%" SCNu8 ",%f,%f,%f,%f,%f,%f", rof + n, layer + n, x + n, y + n, z + n, alpha + n,
                 sigma_rphi + n, sigma_z + n) == 8)
        assert(++n < ROOM);
    itstrack_clusters *clusters = before_a_guard_page(sizeof *clusters);
    *clusters = (itstrack_clusters){sizeof *clusters, n, x, y, z, rof, layer, alpha, sigma_rphi, sigma_z};
    return clusters;
}

static itstrack_tracker *open_tracker(void) {
    itstrack_options *options;
    itstrack_tracker *tracker;
    OK(itstrack_options_create(&options));
    FAILS(itstrack_options_set(options, NULL, "1"), ARGUMENT);
    FAILS(itstrack_options_set(options, "no_such_setting", "1"), SETTINGS);
    FAILS(itstrack_options_set(options, "detector", "no_such_detector"), DETECTOR);
    FAILS(itstrack_options_set(options, "config", "no_such_file.toml"), FILE);
    OK(itstrack_options_set(options, "backend", "cpu"));
    OK(itstrack_options_set(options, "device", "3"));
    FAILS(itstrack_tracker_create(options, &tracker), BACKEND);
    OK(itstrack_options_set(options, "device", "0"));
    OK(itstrack_options_set(options, "detector", "its2"));
    OK(itstrack_options_set(options, "config", "settings.toml"));
    OK(itstrack_options_set(options, "threads", "2"));
    OK(itstrack_options_set(options, "ITSCATrackerParam.deltaRof", "1"));
    OK(itstrack_tracker_create(options, &tracker));
    itstrack_options_free(options);
    return tracker;
}

static void meet_the_limits(itstrack_tracker *tracker, const itstrack_clusters *clusters, itstrack_summary *summary) {
    itstrack_result *result;
    const char *warning;
    float far = 500;
    itstrack_clusters outside = {.size = sizeof outside, .count = 1, .x = &far, .y = &far, .z = &far};
    FAILS(itstrack_reconstruct(tracker, &outside, &result), INPUT);
    OK(itstrack_tracker_set(tracker, "max_memory", "1000"));
    FAILS(itstrack_reconstruct(tracker, clusters, &result), MEMORY);
    OK(itstrack_tracker_set(tracker, "max_memory", "default"));

    OK(itstrack_tracker_set(tracker, "work_limit", "0.001"));
    OK(itstrack_tracker_set(tracker, "beam", "[0.03, -0.02]"));
    OK(itstrack_reconstruct(tracker, clusters, &result));
    OK(itstrack_result_summary(result, summary, sizeof *summary));
    assert(summary->cut_rofs > 0 && summary->warnings > 0 && strstr(summary->device, "cpu"));
    assert(summary->beam[0] == 0.03f && summary->beam[1] == -0.02f);
    OK(itstrack_result_warning(result, summary->warnings - 1, &warning));
    assert(*warning);
    itstrack_result_free(result);
    OK(itstrack_tracker_set(tracker, "work_limit", "default"));
    OK(itstrack_tracker_set(tracker, "beam", "default"));
}

static void print_estimate(const char *prefix, const char **names, int count, const float *values,
                           const float *covariance) {
    for (int row = 0; row < count; row++) {
        printf(" %s%s=%.9g", prefix, names[row], values[row]);
        for (int column = 0; column <= row; column++)
            printf(" %scov_%s_%s=%.9g", prefix, names[column], names[row], *covariance++);
    }
}

static void print_state(const char *prefix, const itstrack_parameters *state) {
    const char *names[] = {"y", "z", "sin_phi", "tan_lambda", "q_over_pt"};
    printf(" %salpha=%.9g %sx=%.9g", prefix, state->alpha, prefix, state->x);
    print_estimate(prefix, names, 5, state->values, state->covariance);
}

int main(void) {
    assert(strchr(itstrack_version(), '.'));
    itstrack_clusters *clusters = read_clusters();
    itstrack_summary *summary = before_a_guard_page(sizeof *summary);
    itstrack_tracker *tracker = open_tracker();
    meet_the_limits(tracker, clusters, summary);

    itstrack_result *result;
    OK(itstrack_tracker_set(tracker, "bz", "-0.5"));
    OK(itstrack_reconstruct(tracker, clusters, &result));
    itstrack_tracker_free(tracker);
    OK(itstrack_result_summary(result, summary, sizeof *summary));
    itstrack_vertex *vertices = before_a_guard_page(summary->vertices * sizeof *vertices);
    itstrack_track *tracks = before_a_guard_page(summary->tracks * sizeof *tracks);
    OK(itstrack_result_vertices(result, vertices, summary->vertices, sizeof *vertices));
    OK(itstrack_result_tracks(result, tracks, summary->tracks, sizeof *tracks));
    itstrack_result_free(result);

    for (const itstrack_vertex *v = vertices; v < vertices + summary->vertices; v++) {
        const char *axes[] = {"x", "y", "z"};
        printf("vertex"), WHOLE(v, rof), WHOLE(v, contributors), REAL(v, chi2);
        print_estimate("", axes, 3, v->position, v->covariance), puts("");
    }
    for (const itstrack_track *t = tracks; t < tracks + summary->tracks; t++) {
        printf("track"), WHOLE(t, rof);
        for (int i = 0; i < 7; i++) printf(" cluster%d=%" PRId32, i, t->clusters[i]);
        for (int i = 7; i < ITSTRACK_MAX_LAYERS; i++) assert(t->clusters[i] == -1);
        REAL(t, pt), REAL(t, eta), REAL(t, phi), REAL(t, dca_xy), REAL(t, z), REAL(t, chi2);
        WHOLE(t, charge), WHOLE(t, ndf), WHOLE(t, vertex), WHOLE(t, pass), WHOLE(t, spans_rofs);
        print_state("inner_", &t->inner), print_state("outer_", &t->outer), puts("");
    }
}
