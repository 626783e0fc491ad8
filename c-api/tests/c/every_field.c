// Passes every column and prints every field, under the names of the command's columns.

#include <assert.h>
#include <inttypes.h>
#include <itstrack.h>
#include <stdio.h>

enum { ROOM = 20000 };
static int64_t rof[ROOM];
static uint8_t layer[ROOM];
static float x[ROOM], y[ROOM], z[ROOM], alpha[ROOM], sigma_rphi[ROOM], sigma_z[ROOM];
static itstrack_track tracks[ROOM];
static itstrack_vertex vertices[ROOM];
static itstrack_vertex_dca dcas[ROOM];
static itstrack_hit hits[ROOM];
static itstrack_v0 v0s[ROOM];

#define REAL(record, field) printf(" " #field "=%.9g", (record)->field)
#define WHOLE(record, field) printf(" " #field "=%d", (int)(record)->field)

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
    size_t n = 0;
    assert(scanf("%*s") == 0);
    while (scanf("%" SCNd64 ",%" SCNu8 ",%f,%f,%f,%f,%f,%f", rof + n, layer + n, x + n, y + n, z + n, alpha + n,
                 sigma_rphi + n, sigma_z + n) == 8)
        assert(++n < ROOM);
    itstrack_clusters clusters = {sizeof clusters, n, x, y, z, rof, layer, alpha, sigma_rphi, sigma_z, NULL};

    itstrack_options *options;
    itstrack_tracker *tracker;
    itstrack_result *first, *result;
    itstrack_summary summary;
    assert(!itstrack_options_create(&options));
    assert(!itstrack_options_set(options, "backend", "cpu"));
    assert(!itstrack_options_set(options, "ITSCATrackerParam.deltaRof", "1"));
    assert(!itstrack_options_set(options, "hits", "true"));
    assert(!itstrack_options_set(options, "v0", "true"));
    assert(!itstrack_tracker_create(options, &tracker));
    assert(!itstrack_tracker_set(tracker, "max_memory", "1000"));
    assert(itstrack_reconstruct(tracker, &clusters, &first) == ITSTRACK_STATUS_MEMORY);
    assert(!itstrack_tracker_set(tracker, "max_memory", "default"));
    assert(!itstrack_tracker_set(tracker, "work_limit", "0.001"));
    assert(!itstrack_reconstruct(tracker, &clusters, &first));
    assert(!itstrack_result_summary(first, &summary, sizeof summary) && summary.cut_rofs > 0);
    assert(!itstrack_tracker_set(tracker, "work_limit", "default"));
    assert(!itstrack_tracker_set(tracker, "bz", "-0.5"));
    assert(!itstrack_reconstruct(tracker, &clusters, &result));
    static float pixels[ROOM], mean_sizes[ROOM];
    for (size_t row = 0; row < n; row++) pixels[row] = 6;
    clusters.pixels = pixels;
    itstrack_result *sized;
    assert(!itstrack_reconstruct(tracker, &clusters, &sized));
    assert(!itstrack_result_tracks(sized, tracks, ROOM, sizeof *tracks));
    assert(!itstrack_result_mean_sizes(sized, mean_sizes, ROOM));
    float tan_lambda = tracks[0].inner.values[3], miss = mean_sizes[0] * mean_sizes[0] * (1 + tan_lambda * tan_lambda) - 36;
    assert(miss > -0.01 && miss < 0.01);
    itstrack_result_free(sized);
    // A result needs none of these.
    itstrack_options_free(options), itstrack_tracker_free(tracker), itstrack_result_free(first);

    assert(!itstrack_result_summary(result, &summary, sizeof summary) && summary.cut_rofs == 0);
    assert(!itstrack_result_tracks(result, tracks, ROOM, sizeof *tracks));
    assert(!itstrack_result_vertices(result, vertices, ROOM, sizeof *vertices));
    assert(itstrack_result_tracks(result, tracks, summary.tracks - 1, sizeof *tracks) == ITSTRACK_STATUS_ARGUMENT);
    assert(itstrack_result_mean_sizes(result, x, ROOM) == ITSTRACK_STATUS_ARGUMENT);
    assert(!itstrack_result_vertex_dcas(result, dcas, ROOM, sizeof *dcas));
    assert(!itstrack_result_hits(result, NULL, 0, sizeof *hits, &n) && n > summary.tracks);
    assert(!itstrack_result_hits(result, hits, ROOM, sizeof *hits, &n));
    for (const itstrack_hit *h = hits; h < hits + n; h++) printf("hit"), WHOLE(h, track), WHOLE(h, cluster), puts("");
    assert(!itstrack_result_v0s(result, v0s, ROOM, sizeof *v0s, &n));
    for (const itstrack_v0 *v = v0s; v < v0s + n; v++) {
        const char *axes[] = {"x", "y", "z"}, *parts[] = {"px", "py", "pz"};
        const char *mothers[] = {"k0s", "lambda", "antilambda", "gamma"};
        printf("v0 rof=%" PRId64, v->rof);
        WHOLE(v, vertex), WHOLE(v, positive), WHOLE(v, negative), WHOLE(v, pdg), WHOLE(v, hypothesis);
        print_estimate("", axes, 3, v->position, v->covariance);
        print_estimate("", parts, 3, v->momentum, v->momentum_covariance);
        for (int i = 0; i < 4; i++) printf(" mass_%s=%.9g", mothers[i], v->masses[i]);
        for (int i = 0; i < 3; i++) printf(" positive_%s=%.9g", parts[i], v->positive_momentum[i]);
        for (int i = 0; i < 3; i++) printf(" negative_%s=%.9g", parts[i], v->negative_momentum[i]);
        REAL(v, mass), REAL(v, sigma_mass), REAL(v, decay_length), REAL(v, cos_pointing), REAL(v, daughter_dca);
        REAL(v, alpha), REAL(v, qt), REAL(v, chi2), REAL(v, pointing_chi2), REAL(v, score), puts("");
    }
    for (const itstrack_vertex *v = vertices; v < vertices + summary.vertices; v++) {
        const char *axes[] = {"x", "y", "z"};
        printf("vertex rof=%" PRId64, v->rof);
        print_estimate("", axes, 3, v->position, v->covariance);
        WHOLE(v, contributors), REAL(v, chi2), puts("");
    }
    for (const itstrack_track *t = tracks; t < tracks + summary.tracks; t++) {
        printf("track rof=%" PRId64, t->rof);
        for (int i = 0; i < 7; i++) printf(" cluster%d=%" PRId32, i, t->clusters[i]);
        for (int i = 7; i < ITSTRACK_MAX_LAYERS; i++) assert(t->clusters[i] == -1);
        REAL(t, pt), REAL(t, eta), REAL(t, phi), REAL(t, dca_xy), REAL(t, z), REAL(t, chi2);
        WHOLE(t, charge), WHOLE(t, ndf), WHOLE(t, vertex), WHOLE(t, pass), WHOLE(t, spans_rofs);
        const itstrack_vertex_dca *d = dcas + (t - tracks);
        printf(" vertex_dca_xy=%.9g vertex_dca_z=%.9g", d->xy, d->z);
        printf(" sigma_vertex_dca_xy=%.9g sigma_vertex_dca_z=%.9g", d->sigma_xy, d->sigma_z);
        print_state("inner_", &t->inner), print_state("outer_", &t->outer), puts("");
    }
    itstrack_result_free(result);
}
