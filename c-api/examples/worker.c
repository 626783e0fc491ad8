// Keeps a GPU busy, as a framework's worker would. A few threads fill frames and submit them, and each reads a result
// only when it has further frames in flight. It is both C and C++.
//
//     worker FRAMES [KEY VALUE]... < clusters.csv
//
// The clusters stand in for the framework's data: a header, then lines of "rof,layer,x,y,z,alpha" in order of rof.

#define _POSIX_C_SOURCE 200809L
#include <inttypes.h>
#include <itstrack.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

// One thread copies a large frame more slowly than a GPU reconstructs it.
enum { THREADS = 4, MOST_IN_FLIGHT = 8 };

typedef struct {
    size_t rows, rofs;
    int64_t *rof_numbers;
    uint32_t *rof_sizes;
    uint8_t *layer;
    float *x, *y, *z, *alpha;
} source;

typedef struct {
    itstrack_tracker *tracker;
    const source *clusters;
    size_t frames, in_flight, tracks, stiff_tracks;
} worker;

static void check(itstrack_status status) {
    if (status == ITSTRACK_STATUS_OK) return;
    fprintf(stderr, "error: %s\n", itstrack_last_error());
    exit(1);
}

static itstrack_pending *submit(itstrack_tracker *tracker, const source *from) {
    itstrack_layout layout = {sizeof layout, from->rows, from->rofs, ITSTRACK_KIND_CLUSTERS, ITSTRACK_HAS_ALPHA, 0};
    itstrack_frame *frame;
    itstrack_frame_columns to;
    check(itstrack_new_frame(tracker, &layout, &frame));
    check(itstrack_frame_get_columns(frame, &to, sizeof to));

    // A framework's decoder would write its clusters straight here.
    memcpy(to.rof_numbers, from->rof_numbers, from->rofs * sizeof *to.rof_numbers);
    memcpy(to.rof_sizes, from->rof_sizes, from->rofs * sizeof *to.rof_sizes);
    memcpy(to.layer, from->layer, from->rows * sizeof *to.layer);
    memcpy(to.x, from->x, from->rows * sizeof *to.x);
    memcpy(to.y, from->y, from->rows * sizeof *to.y);
    memcpy(to.z, from->z, from->rows * sizeof *to.z);
    memcpy(to.alpha, from->alpha, from->rows * sizeof *to.alpha);

    itstrack_pending *pending;
    check(itstrack_submit(tracker, frame, &pending));
    itstrack_frame_free(frame);
    return pending;
}

static void consume(worker *self, itstrack_pending *pending) {
    itstrack_result *result;
    itstrack_view pt;
    check(itstrack_wait(pending, &result));
    check(itstrack_result_view(result, "tracks.pt", &pt, sizeof pt));
    for (size_t row = 0; row < pt.rows; row++)
        self->stiff_tracks += *(const float *)((const char *)pt.data + row * pt.stride) > 1.0f;
    self->tracks += pt.rows;
    itstrack_result_free(result);
}

static void *work(void *argument) {
    worker *self = (worker *)argument;
    itstrack_pending *ring[MOST_IN_FLIGHT];
    for (size_t nth = 0; nth < self->frames + self->in_flight; nth++) {
        itstrack_pending **place = &ring[nth % self->in_flight];
        if (nth >= self->in_flight) consume(self, *place);
        if (nth < self->frames) *place = submit(self->tracker, self->clusters);
    }
    return NULL;
}

// Shares the frames out, and gives the counts of all threads.
static worker run(itstrack_tracker *tracker, const source *clusters, size_t frames) {
    size_t wanted;
    check(itstrack_frames_in_flight(tracker, &wanted));
    size_t each = wanted / THREADS + 1;
    worker all = {tracker, clusters, frames, each < MOST_IN_FLIGHT ? each : (size_t)MOST_IN_FLIGHT, 0, 0};
    worker workers[THREADS];
    pthread_t threads[THREADS];
    for (size_t i = 0; i < THREADS; i++) {
        workers[i] = all;
        workers[i].frames = (frames + i) / THREADS;
        if (pthread_create(&threads[i], NULL, work, &workers[i]) != 0) abort();
    }
    for (size_t i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
        all.tracks += workers[i].tracks;
        all.stiff_tracks += workers[i].stiff_tracks;
    }
    return all;
}

static void *resized(void *array, size_t count, size_t size) {
    array = realloc(array, count * size);
    if (!array) abort();
    return array;
}

static source read_input(void) {
    source s;
    memset(&s, 0, sizeof s);
    char line[256];
    for (size_t number = 1, room = 0; fgets(line, sizeof line, stdin); number++) {
        if (number == 1) continue;
        if (s.rows == room) {
            room = 2 * room + 1024;
            s.rof_numbers = (int64_t *)resized(s.rof_numbers, room, sizeof *s.rof_numbers);
            s.rof_sizes = (uint32_t *)resized(s.rof_sizes, room, sizeof *s.rof_sizes);
            s.layer = (uint8_t *)resized(s.layer, room, sizeof *s.layer);
            float **reals[] = {&s.x, &s.y, &s.z, &s.alpha};
            for (size_t i = 0; i < 4; i++) *reals[i] = (float *)resized(*reals[i], room, sizeof(float));
        }
        int64_t rof;
        size_t i = s.rows++;
        if (sscanf(line, "%" SCNd64 ",%" SCNu8 ",%f,%f,%f,%f", &rof, &s.layer[i], &s.x[i], &s.y[i], &s.z[i],
                   &s.alpha[i]) != 6) {
            fprintf(stderr, "error: line %zu is not rof,layer,x,y,z,alpha\n", number);
            exit(1);
        }
        if (s.rofs == 0 || rof != s.rof_numbers[s.rofs - 1]) {
            s.rof_numbers[s.rofs] = rof;
            s.rof_sizes[s.rofs++] = 0;
        }
        s.rof_sizes[s.rofs - 1]++;
    }
    return s;
}

static double milliseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return 1e3 * (double)now.tv_sec + 1e-6 * (double)now.tv_nsec;
}

int main(int argc, char **argv) {
    long frames = argc % 2 == 0 ? atol(argv[1]) : 0;
    source clusters;
    if (frames <= 0 || (clusters = read_input()).rows == 0) {
        fprintf(stderr, "usage: %s FRAMES [KEY VALUE]... < clusters.csv\n", argv[0]);
        return 2;
    }
    itstrack_options *options;
    check(itstrack_options_create(&options));
    for (int i = 2; i < argc; i += 2) check(itstrack_options_set(options, argv[i], argv[i + 1]));
    itstrack_tracker *tracker;
    check(itstrack_tracker_create(options, &tracker));
    itstrack_options_free(options);

    // The first frames pin the memory, size the buffers and record the graphs.
    run(tracker, &clusters, (size_t)frames / 4);
    double start = milliseconds();
    worker all = run(tracker, &clusters, (size_t)frames);
    printf("%ld frames gave %zu tracks, %zu of them above 1 GeV/c, in %.3f ms a frame\n", frames, all.tracks,
           all.stiff_tracks, (milliseconds() - start) / (double)frames);
    itstrack_tracker_free(tracker);
    return 0;
}
