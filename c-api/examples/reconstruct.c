// Reads lines of "rof,layer,x,y,z" from standard input, after a header, and prints the vertices and tracks.
// Arguments are options, in pairs: reconstruct bz 0.5 mode sync < clusters.csv. It is both C and C++.

#include <inttypes.h>
#include <itstrack.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void check(itstrack_status status) {
    if (status == ITSTRACK_STATUS_OK) return;
    fprintf(stderr, "error: %s\n", itstrack_last_error());
    exit(1);
}

static void *resized(void *array, size_t count, size_t size) {
    array = realloc(array, (count + 1) * size);
    if (!array) abort();
    return array;
}

static itstrack_result *reconstruct_input(itstrack_tracker *tracker) {
    size_t count = 0, room = 0;
    int64_t *rof = NULL;
    uint8_t *layer = NULL;
    float *x = NULL, *y = NULL, *z = NULL;
    char line[256];
    for (size_t number = 1; fgets(line, sizeof line, stdin); number++) {
        if (number == 1) continue;
        if (count == room) {
            room = 2 * room + 1024;
            rof = (int64_t *)resized(rof, room, sizeof *rof);
            layer = (uint8_t *)resized(layer, room, sizeof *layer);
            x = (float *)resized(x, room, sizeof *x);
            y = (float *)resized(y, room, sizeof *y);
            z = (float *)resized(z, room, sizeof *z);
        }
        size_t i = count++;
        if (sscanf(line, "%" SCNd64 ",%" SCNu8 ",%f,%f,%f", &rof[i], &layer[i], &x[i], &y[i], &z[i]) != 5) {
            fprintf(stderr, "error: line %zu is not rof,layer,x,y,z\n", number);
            exit(1);
        }
    }

    itstrack_clusters clusters;
    memset(&clusters, 0, sizeof clusters);
    clusters.size = sizeof clusters;
    clusters.count = count;
    clusters.rof = rof;
    clusters.layer = layer;
    clusters.x = x;
    clusters.y = y;
    clusters.z = z;
    itstrack_result *result;
    check(itstrack_reconstruct(tracker, &clusters, &result));
    free(rof), free(layer), free(x), free(y), free(z);
    return result;
}

static void print(const itstrack_result *result) {
    itstrack_summary summary;
    check(itstrack_result_summary(result, &summary, sizeof summary));
    fprintf(stderr, "itstrack %s on %s\n", itstrack_version(), summary.device);
    for (size_t i = 0; i < summary.warnings; i++) {
        const char *warning;
        check(itstrack_result_warning(result, i, &warning));
        fprintf(stderr, "warning: %s\n", warning);
    }

    itstrack_vertex *vertices = (itstrack_vertex *)resized(NULL, summary.vertices, sizeof *vertices);
    check(itstrack_result_vertices(result, vertices, summary.vertices, sizeof *vertices));
    for (const itstrack_vertex *v = vertices; v < vertices + summary.vertices; v++)
        printf("vertex rof=%" PRId64 " z=%.9g contributors=%" PRIu32 "\n", v->rof, v->position[2], v->contributors);

    itstrack_track *tracks = (itstrack_track *)resized(NULL, summary.tracks, sizeof *tracks);
    check(itstrack_result_tracks(result, tracks, summary.tracks, sizeof *tracks));
    for (const itstrack_track *t = tracks; t < tracks + summary.tracks; t++)
        printf("track rof=%" PRId64 " pt=%.9g eta=%.9g phi=%.9g vertex=%" PRId32 " cluster0=%" PRId32 "\n", t->rof,
               t->pt, t->eta, t->phi, t->vertex, t->clusters[0]);
    free(vertices), free(tracks);
}

int main(int argc, char **argv) {
    if (argc % 2 == 0) {
        fprintf(stderr, "usage: %s [KEY VALUE]... < clusters.csv\n", argv[0]);
        return 2;
    }
    itstrack_options *options;
    check(itstrack_options_create(&options));
    for (int i = 1; i < argc; i += 2) check(itstrack_options_set(options, argv[i], argv[i + 1]));
    itstrack_tracker *tracker;
    check(itstrack_tracker_create(options, &tracker));
    itstrack_options_free(options);

    // A real program keeps the tracker, and calls this for frame after frame.
    itstrack_result *result = reconstruct_input(tracker);
    print(result);
    itstrack_result_free(result);
    itstrack_tracker_free(tracker);
    return 0;
}
