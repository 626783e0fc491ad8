// outer layer   next layer       origin
//      * ---------- o - - - - - - - x     a lane to each opening *, and then to each cluster o
//
// Follows open_tracklets.

KERNEL(find_tracklets) {
    SHARED u64 words[SWEEP_WORDS];
    SCENE(scene);
    u32 count = COUNT(openings);
    FOR_EACH_BATCH(first, count) {
        bool is_real = first + lane_index() < count;
        its_Tracklet own = openings[is_real ? first + lane_index() : first];
        Tab tab = TAB(work, own.home);
        Sweep inner = start_sweep(its_tracklet_area(scene, own), is_real, tab, ITS_FIND_WORK, words);
        FOR_EACH_FIND(inner, scene, true) {
            its_Tracklet tracklet = its_close_tracklet(scene, openings[first + inner.owner], inner.index);
            u32 place = wave_append(ROOM(tracklets), inner.is_real && tracklet.inner != ITS_NONE);
            if (place != ITS_NONE) tracklets[place] = tracklet;
        }
    }
}
