// itstrack's C interface: vertices and fitted tracks from the clusters of a silicon tracker.
// Lengths are in cm, momenta in GeV/c and the field in T. MIT or Apache-2.0, at your choice.
//
// A function that returns a status checks its pointers for NULL, and on failure leaves a message for
// itstrack_last_error(). Any other pointer must be valid for what it is said to hold. Text is UTF-8, ending in a zero.
// Later versions only add: functions, statuses, keys, and fields at the end of a struct whose size is passed.

#ifndef ITSTRACK_H
#define ITSTRACK_H

// Made by cbindgen from the Rust source; ITSTRACK_WRITE_HEADER=1 cargo test -p itstrack-c renews it.

#include <stddef.h>
#include <stdint.h>

// The `kind` of a layout whose rows are clusters with their positions.
#define ITSTRACK_KIND_CLUSTERS 0

// Its rows are pixels, which need the option "chips".
#define ITSTRACK_KIND_PIXELS 1

// Its rows are O2's compact clusters, which need the option "chips".
#define ITSTRACK_KIND_COMPACT 2

// Among a layout's `optional` columns: clusters have `alpha`.
#define ITSTRACK_HAS_ALPHA 1

// Clusters have `errors`.
#define ITSTRACK_HAS_ERRORS 2

// The layers that a track's `clusters` has room for. It will never change.
#define ITSTRACK_MAX_LAYERS 16

// The `kind` of a view whose numbers are `float`.
#define ITSTRACK_FLOAT32 0

// They are `int32_t`.
#define ITSTRACK_INT32 1

// They are `int64_t`.
#define ITSTRACK_INT64 2

// How a call ended. Take any value that is not listed for a failure.
enum itstrack_status
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : int32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    ITSTRACK_STATUS_OK = 0,
    // A null pointer, a wrong size, or text that is not UTF-8.
    ITSTRACK_STATUS_ARGUMENT = 1,
    // An option or a setting is unknown, or its value is wrong.
    ITSTRACK_STATUS_SETTINGS = 2,
    // The detector is unknown, or its description is wrong.
    ITSTRACK_STATUS_DETECTOR = 3,
    // The clusters cannot be used.
    ITSTRACK_STATUS_INPUT = 4,
    // A file could not be read or written.
    ITSTRACK_STATUS_FILE = 5,
    // The back end is absent, or cannot do what is asked.
    ITSTRACK_STATUS_BACKEND = 6,
    // A call of the GPU's driver failed. The tracker is ready for the next frame.
    ITSTRACK_STATUS_DEVICE = 7,
    // The device, or the limit that was set, has too little memory for this frame.
    ITSTRACK_STATUS_MEMORY = 8,
    // A fault in itstrack itself.
    ITSTRACK_STATUS_INTERNAL = 9,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum itstrack_status itstrack_status;
#else
typedef int32_t itstrack_status;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// The arrays of one time frame, in the memory that its tracker's device reads: pinned, for a GPU.
typedef struct itstrack_frame itstrack_frame;

// The device, the detector and the settings for a tracker. Only one thread may change it at a time.
typedef struct itstrack_options itstrack_options;

// A frame in flight. Each must be given to itstrack_wait, once.
typedef struct itstrack_pending itstrack_pending;

// The vertices and tracks of one time frame. Any number of threads may read it.
typedef struct itstrack_result itstrack_result;

// An open device with its kernels and buffers. Keep it for many frames. Any number of threads may share it.
typedef struct itstrack_tracker itstrack_tracker;

// What a new frame is to have room for. Start from all zeros.
typedef struct itstrack_layout {
    // sizeof(itstrack_layout).
    size_t size;
    // The number of its clusters, pixels or compact clusters.
    size_t rows;
    // The number of its readout frames. Some may stay empty.
    size_t rofs;
    // One of ITSTRACK_KIND_*.
    uint32_t kind;
    // Any of ITSTRACK_HAS_*, joined with |.
    uint32_t optional;
    // The length of compact clusters' `patterns`.
    size_t pattern_bytes;
} itstrack_layout;

// A fired pixel.
typedef struct itstrack_pixel {
    // Its chip's id.
    uint16_t chip;
    uint16_t row;
    uint16_t col;
} itstrack_pixel;

// One of O2's compact clusters.
typedef struct itstrack_compact_cluster {
    // The corner of its bounding box or, for a group of shapes, the pixel nearest to its centre.
    struct itstrack_pixel pixel;
    // Its shape in the dictionary, or 2047 if it has none there.
    uint16_t pattern_id;
} itstrack_compact_cluster;

// A frame's arrays, to be filled: the rows of the first readout frame, then those of the second, and so on.
// One that the layout lacks is NULL. They last as long as the frame.
typedef struct itstrack_frame_columns {
    // Each readout frame's number. They start as 0, 1, 2 and so on.
    int64_t *rof_numbers;
    // Each readout frame's count of rows. They must add up to the layout's `rows`.
    uint32_t *rof_sizes;
    // A cluster's layer, from 0.
    uint8_t *layer;
    // Its global position.
    float *x;
    float *y;
    float *z;
    // The azimuth of its sensor's outward normal (rad).
    float *alpha;
    // Two for each cluster: its own error across the beam, in the sensor plane, and that along the beam.
    float *errors;
    // They are quickest in order of chip, row and column within each readout frame.
    struct itstrack_pixel *pixels;
    // They are quickest in order of their chips within each readout frame.
    struct itstrack_compact_cluster *compact;
    // The bytes that O2 stores for the clusters of groups and of unlisted shapes, in their order.
    uint8_t *patterns;
} itstrack_frame_columns;

// A cluster that was made of pixels, with its repeats merged into it.
typedef struct itstrack_made_cluster {
    // The readout frames in which it first and last appears.
    int64_t rof;
    int64_t last_rof;
    // The global x, y and z of its centre of gravity.
    float position[3];
    // The azimuth of its chip's outward normal.
    float alpha;
    // Its errors across and along the beam.
    float sigma_rphi;
    float sigma_z;
    // The number of its pixels. One that stays on counts once.
    uint32_t pixels;
    uint16_t chip;
    uint16_t layer;
} itstrack_made_cluster;

// What a result holds.
typedef struct itstrack_summary {
    size_t tracks;
    size_t vertices;
    // The readout frames that met the work limit, and lack some or all of their tracks. A warning names them.
    size_t cut_rofs;
    // What the user should be told, such as that the GPU failed and the CPU did the frame.
    size_t warnings;
    // The device that did the frame, in words. It lives as long as the result.
    const char *device;
    // The beam's x and y, as given or as estimated.
    float beam[2];
} itstrack_summary;

// ALICE's five track parameters, in the frame that is the global one turned by `alpha` about z.
typedef struct itstrack_parameters {
    float alpha;
    // Where along that frame's x axis they hold.
    float x;
    // y, z, sin(phi), tan(lambda) and q/pT. Without a field the last means nothing.
    float values[5];
    // The lower triangle of their covariance, row by row.
    float covariance[15];
} itstrack_parameters;

// A fitted track. Its kinematics hold at its closest approach to the beam line.
typedef struct itstrack_track {
    // Its readout frame; the earliest, if it spans several.
    int64_t rof;
    // For each layer, the place of its cluster in the caller's arrays, or among those made of its pixels; or -1.
    // With the setting `hits` it may have more, which itstrack_result_hits gives.
    int32_t clusters[ITSTRACK_MAX_LAYERS];
    // NaN without a field.
    float pt;
    float eta;
    // The azimuth of the momentum, -pi to pi.
    float phi;
    // +1 or -1; 0 without a field.
    int32_t charge;
    // The signed distance from the beam line.
    float dca_xy;
    float z;
    float chi2;
    uint32_t ndf;
    // The place of its vertex among the result's, or -1.
    int32_t vertex;
    // The pass that found it, from 0.
    uint32_t pass;
    // 1 if its clusters lie in more than one readout frame, else 0.
    uint32_t spans_rofs;
    // Its state at the closest approach to the beam line.
    struct itstrack_parameters inner;
    // Its state at its outermost cluster.
    struct itstrack_parameters outer;
    // 0. It fills the struct, so that a later field changes its size.
    uint32_t reserved;
} itstrack_track;

// A collision point.
typedef struct itstrack_vertex {
    int64_t rof;
    // Global x, y and z.
    float position[3];
    // xx, xy, yy, xz, yz and zz.
    float covariance[6];
    // The number of tracks in its fit.
    uint32_t contributors;
    float chi2;
    // 0, as in a track.
    uint32_t reserved;
} itstrack_vertex;

// A cluster of a track.
typedef struct itstrack_hit {
    // The place of the track among the result's.
    int32_t track;
    // The place of the cluster, as in a track's `clusters`.
    int32_t cluster;
} itstrack_hit;

// A track's distance from its vertex, which is fitted without it. All four are NaN if it has none to go by.
typedef struct itstrack_vertex_dca {
    // Across the beam; positive if the track passes to the left.
    float xy;
    // Along the beam; positive if the track passes at a larger z.
    float z;
    // Their standard deviations, from the errors of the track and of the vertex.
    float sigma_xy;
    float sigma_z;
} itstrack_vertex_dca;

// The clusters of one time frame, in any order: arrays of `count` elements. Start from all zeros.
typedef struct itstrack_clusters {
    // sizeof(itstrack_clusters).
    size_t size;
    size_t count;
    // The global position.
    const float *x;
    const float *y;
    const float *z;
    // The readout frame: any number from 0 up. NULL if there is only one.
    const int64_t *rof;
    // The layer, from 0. NULL if it is to follow from the radius.
    const uint8_t *layer;
    // The azimuth of the sensor's outward normal (rad). NULL if the sensors face the axis.
    const float *alpha;
    // A cluster's own error across the beam, in the sensor plane. NULL if its layer's resolution holds.
    const float *sigma_rphi;
    // The same along the beam.
    const float *sigma_z;
    // The number of its pixels, from which tracks get their mean size; NaN where it is unknown. It may be NULL.
    const float *pixels;
} itstrack_clusters;

// The pixels or the compact clusters of one time frame, in any order. Start from all zeros.
typedef struct itstrack_readout {
    // sizeof(itstrack_readout).
    size_t size;
    // The number of elements of `pixels`, and of `rof` and `pattern_id` if they are given.
    size_t count;
    // The pixels; or for each compact cluster, the one that O2 stores with it.
    const struct itstrack_pixel *pixels;
    // The readout frame: any number from 0 up. NULL if there is only one.
    const int64_t *rof;
    // Each compact cluster's shape in the dictionary, or 2047 if it has none there. NULL for pixels.
    const uint16_t *pattern_id;
    // The bytes that O2 stores for the clusters of groups and of unlisted shapes, in their order.
    const uint8_t *patterns;
    size_t pattern_bytes;
} itstrack_readout;

// A neutral particle that shows as two tracks from one point: a K0s, a Lambda, its antiparticle or a photon.
typedef struct itstrack_v0 {
    // The readout frame of its vertex.
    int64_t rof;
    // The place of the vertex that it comes from, among the result's.
    int32_t vertex;
    // The places of its daughters among the result's tracks.
    int32_t positive;
    int32_t negative;
    // What the default selection takes it for: 310, 3122, -3122 or 22; or 0 for nothing.
    int32_t pdg;
    // What it likeliest is, selected or not. The daughters are fitted with the masses of that.
    int32_t hypothesis;
    // Its mass as that, and the standard deviation, which is 0 for a photon.
    float mass;
    float sigma_mass;
    // Its mass as a K0s, a Lambda, an anti-Lambda and a photon.
    float masses[4];
    // The decay point, and its xx, xy, yy, xz, yz and zz.
    float position[3];
    float covariance[6];
    // The same of its momentum.
    float momentum[3];
    float momentum_covariance[6];
    // The daughters' momenta at the decay point.
    float positive_momentum[3];
    float negative_momentum[3];
    // The distance from its vertex, and the cosine of the angle between that way and its momentum.
    float decay_length;
    float cos_pointing;
    // The distance at which the daughters pass each other.
    float daughter_dca;
    // The variables of Armenteros and Podolanski.
    float alpha;
    float qt;
    // The chi-squared of the daughters' meeting, and that of its pointing to the vertex.
    float chi2;
    float pointing_chi2;
    // The log-odds of the hypothesis against two unrelated tracks.
    float score;
    // 0, as in a track.
    uint32_t reserved;
} itstrack_v0;

// One field of a result's records. Row n has `width` numbers side by side, from (const char *)data + n * stride on.
typedef struct itstrack_view {
    // It lives as long as the result. NULL if there is no row.
    const void *data;
    size_t rows;
    // In bytes. It may change from release to release.
    size_t stride;
    uint32_t width;
    // ITSTRACK_FLOAT32, ITSTRACK_INT32 or ITSTRACK_INT64.
    uint32_t kind;
} itstrack_view;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// The version of the library, such as "0.1.0".
const char *itstrack_version(void);

// The message of this thread's last failure, or "". It is valid until the thread's next failure.
const char *itstrack_last_error(void);

// Makes a frame for the caller to fill. Its memory goes round, so one for each time frame costs next to nothing.
itstrack_status itstrack_new_frame(struct itstrack_tracker *tracker,
                                   const struct itstrack_layout *layout,
                                   struct itstrack_frame **frame);

// Points `columns` at the frame's arrays, unless it is in flight. `size` is sizeof(itstrack_frame_columns).
itstrack_status itstrack_frame_get_columns(struct itstrack_frame *frame,
                                           struct itstrack_frame_columns *columns,
                                           size_t size);

// Frees a frame, or does nothing with NULL. If it is in flight, its arrays last until it is done.
void itstrack_frame_free(struct itstrack_frame *frame);

// Starts on a frame, with the settings of this moment, and returns at once. Its arrays must not be written until it
// is done; it may then be filled and submitted again. What is wrong with its contents comes from itstrack_wait.
itstrack_status itstrack_submit(struct itstrack_tracker *tracker,
                                const struct itstrack_frame *frame,
                                struct itstrack_pending **pending);

// Sets `is_done` to 1 if itstrack_wait would return at once, and else to 0.
itstrack_status itstrack_poll(const struct itstrack_pending *pending, int32_t *is_done);

// Waits until a frame is done, and frees `pending`, also if the frame has failed. Frames may be waited for in any
// order, from any thread, and after their tracker has been freed.
itstrack_status itstrack_wait(struct itstrack_pending *pending,
                              struct itstrack_result **result);

// Makes the default options: the back end `auto`, the detector `its2` and the mode `async`.
itstrack_status itstrack_options_create(struct itstrack_options **options);

// Sets "backend", "device", "kernels" (a bundle's path), "detector" (a preset or a file), "config" (a file, which
// replaces all settings so far), or any setting, such as "bz", by our key or by O2's. A failure changes nothing.
// "field", "chips", "dead_chips", "hot_pixels" and "dictionary" are paths of tables, which are read as a tracker is made.
itstrack_status itstrack_options_set(struct itstrack_options *options,
                                     const char *key,
                                     const char *value);

// Frees options, or does nothing with NULL. Trackers that were made with them live on.
void itstrack_options_free(struct itstrack_options *options);

// Gives the `count` of the clusters that were made of pixels and, unless `clusters` is NULL, copies them to that array,
// which has room for `capacity`. A track's clusters are places in it. `size` is sizeof(itstrack_made_cluster).
itstrack_status itstrack_result_clusters(const struct itstrack_result *result,
                                         struct itstrack_made_cluster *clusters,
                                         size_t capacity,
                                         size_t size,
                                         size_t *count);

// Fills `summary`. `size` is sizeof(itstrack_summary).
itstrack_status itstrack_result_summary(const struct itstrack_result *result,
                                        struct itstrack_summary *summary,
                                        size_t size);

// Copies all tracks to an array with room for `capacity`. `size` is sizeof(itstrack_track).
itstrack_status itstrack_result_tracks(const struct itstrack_result *result,
                                       struct itstrack_track *tracks,
                                       size_t capacity,
                                       size_t size);

// Copies all vertices to an array with room for `capacity`. `size` is sizeof(itstrack_vertex).
itstrack_status itstrack_result_vertices(const struct itstrack_result *result,
                                         struct itstrack_vertex *vertices,
                                         size_t capacity,
                                         size_t size);

// Gives the `count` of the hits of all tracks and, unless `hits` is NULL, copies them to that array, which has room for
// `capacity`. They come track by track, in order along each. `size` is sizeof(itstrack_hit).
itstrack_status itstrack_result_hits(const struct itstrack_result *result,
                                     struct itstrack_hit *hits,
                                     size_t capacity,
                                     size_t size,
                                     size_t *count);

// Copies each track's distance from its vertex to an array with room for `capacity`. `size` is
// sizeof(itstrack_vertex_dca).
itstrack_status itstrack_result_vertex_dcas(const struct itstrack_result *result,
                                            struct itstrack_vertex_dca *dcas,
                                            size_t capacity,
                                            size_t size);

// Copies each track's mean cluster size, in pixels and corrected for its angle, to an array with room for `capacity`.
// The result must have been made of pixels, of compact clusters, or of clusters with `pixels`.
itstrack_status itstrack_result_mean_sizes(const struct itstrack_result *result,
                                           float *sizes,
                                           size_t capacity);

// Points `text` at a warning, counted from 0. It lives as long as the result.
itstrack_status itstrack_result_warning(const struct itstrack_result *result,
                                        size_t number,
                                        const char **text);

// Frees a result, or does nothing with NULL.
void itstrack_result_free(struct itstrack_result *result);

// Opens the device, and gets the kernels onto it.
itstrack_status itstrack_tracker_create(const struct itstrack_options *options,
                                        struct itstrack_tracker **tracker);

// Changes a setting, such as "bz" or "beam", for the frames to come. A failure changes nothing.
itstrack_status itstrack_tracker_set(struct itstrack_tracker *tracker, const char *key, const char *value);

// Gives the `count` of frames that have to be in flight to keep the device busy. More wait for their turn.
itstrack_status itstrack_frames_in_flight(const struct itstrack_tracker *tracker, size_t *count);

// Finds the vertices and tracks of a time frame. Nothing keeps a pointer to the clusters afterwards.
itstrack_status itstrack_reconstruct(struct itstrack_tracker *tracker,
                                     const struct itstrack_clusters *clusters,
                                     struct itstrack_result **result);

// The same from pixels or from compact clusters, which need the option "chips".
itstrack_status itstrack_reconstruct_readout(struct itstrack_tracker *tracker,
                                             const struct itstrack_readout *readout,
                                             struct itstrack_result **result);

// Frees a tracker, or does nothing with NULL. Its frames and results live on.
void itstrack_tracker_free(struct itstrack_tracker *tracker);

// Gives the `count` of the V0s, which the setting `v0` asks for, and unless `v0s` is NULL copies them to that array,
// which has room for `capacity`. `size` is sizeof(itstrack_v0).
itstrack_status itstrack_result_v0s(const struct itstrack_result *result,
                                    struct itstrack_v0 *v0s,
                                    size_t capacity,
                                    size_t size,
                                    size_t *count);

// Points `view` at the field of this name, such as "tracks.pt", and copies nothing. docs/libraries.md lists the
// names, and so does the message for a wrong one. `size` is sizeof(itstrack_view).
itstrack_status itstrack_result_view(const struct itstrack_result *result,
                                     const char *name,
                                     struct itstrack_view *view,
                                     size_t size);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* ITSTRACK_H */
