// Pixels and compact clusters on the one chip of chips.csv.

#include <assert.h>
#include <itstrack.h>
#include <stdio.h>
#include <string.h>

int main(void) {
    itstrack_options *options;
    itstrack_tracker *tracker;
    itstrack_result *result;
    const itstrack_pixel pixels[] = {{4, 10, 20}, {4, 11, 21}, {4, 10, 20}, {4, 300, 7}};
    const int64_t rof[] = {5, 5, 6, 6};
    itstrack_readout readout = {0};
    readout.size = sizeof readout;
    readout.count = 4;
    readout.pixels = pixels;
    readout.rof = rof;

    assert(itstrack_options_create(&options) == ITSTRACK_STATUS_OK);
    assert(itstrack_options_set(options, "backend", "cpu") == ITSTRACK_STATUS_OK);
    assert(itstrack_tracker_create(options, &tracker) == ITSTRACK_STATUS_OK);
    assert(itstrack_reconstruct_readout(tracker, &readout, &result) == ITSTRACK_STATUS_SETTINGS);
    itstrack_tracker_free(tracker);
    assert(itstrack_options_set(options, "chips", "chips.csv") == ITSTRACK_STATUS_OK);
    assert(itstrack_tracker_create(options, &tracker) == ITSTRACK_STATUS_OK);

    itstrack_made_cluster made[2];
    size_t count;
    assert(itstrack_reconstruct_readout(tracker, &readout, &result) == ITSTRACK_STATUS_OK);
    assert(itstrack_result_clusters(result, NULL, 0, sizeof *made, &count) == ITSTRACK_STATUS_OK && count == 2);
    assert(itstrack_result_clusters(result, made, 1, sizeof *made, &count) == ITSTRACK_STATUS_ARGUMENT);
    assert(itstrack_result_clusters(result, made, 2, sizeof *made, &count) == ITSTRACK_STATUS_OK);
    assert(made[0].rof == 5 && made[0].last_rof == 6 && made[0].pixels == 2 && made[0].chip == 4);
    assert(made[1].rof == 6 && made[1].pixels == 1 && made[1].position[0] == 2.3f);
    assert(itstrack_result_mean_sizes(result, NULL, 0) == ITSTRACK_STATUS_OK);
    itstrack_result_free(result);

    const uint16_t unlisted[] = {2047};
    const uint8_t diagonal[] = {2, 2, 0x90};
    readout.count = 1;
    readout.pattern_id = unlisted;
    assert(itstrack_reconstruct_readout(tracker, &readout, &result) == ITSTRACK_STATUS_INPUT);
    assert(strstr(itstrack_last_error(), "the patterns end"));
    readout.patterns = diagonal;
    readout.pattern_bytes = sizeof diagonal;
    assert(itstrack_reconstruct_readout(tracker, &readout, &result) == ITSTRACK_STATUS_OK);
    itstrack_result_free(result);
    itstrack_tracker_free(tracker);
    itstrack_options_free(options);
    puts("done");
    return 0;
}
