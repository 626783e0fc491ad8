// outer layer   next layer       origin
//      * ---------- o - - - - - - - x     a lane to each opening *, and then to each cluster o
//
// Follows open_tracklets.

KERNEL(find_tracklets) {
    SHARED u64 words[SEARCH_WORDS];
    VIEW(view);
    u32 count = COUNT(openings);
    FOR_EACH_BATCH(first, count) {
        bool is_real = first + lane_index() < count;
        its_Tracklet own = openings[is_real ? first + lane_index() : first];
        WorkCounter counter = WORK_COUNTER(work, own.seed_rof);
        WaveSearch inner = start_search(its_tracklet_area(view, own), is_real, counter, ITS_FIND_WORK, words);
        FOR_EACH_FIND(inner, view, true) {
            its_Tracklet tracklet = its_close_tracklet(view, openings[first + inner.owner], inner.index);
            u32 place = wave_append(CAPACITY(tracklets), inner.is_real && tracklet.inner != ITS_NONE);
            if (place != ITS_NONE) tracklets[place] = tracklet;
        }
    }
}
