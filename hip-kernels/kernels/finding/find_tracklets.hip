// outer layer   next layer       origin
//      * ---------- o - - - - - - - x     a lane to each opening *, and then to each cluster o
//
// Follows open_tracklets.

DEVICE bool is_in_owners_wedge(its_Wedge wedge, WaveSearch search) {
    wedge.x = wave_read_f32(wedge.x, search.owner);
    wedge.y = wave_read_f32(wedge.y, search.owner);
    wedge.cos = wave_read_f32(wedge.cos, search.owner);
    wedge.sin = wave_read_f32(wedge.sin, search.owner);
    wedge.length = wave_read_f32(wedge.length, search.owner);
    wedge.slope = wave_read_f32(wedge.slope, search.owner);
    return its_is_in_wedge(wedge, search.tested);
}

HIGH_OCCUPANCY_KERNEL(find_tracklets) {
    SHARED u64 words[SEARCH_WORDS];
    VIEW(view);
    u32 count = COUNT(openings);
    FOR_EACH_BATCH(first, count) {
        bool is_real = first + lane_index() < count;
        its_Tracklet own = openings[is_real ? first + lane_index() : first];
        WorkCounter counter = WORK_COUNTER(work, own.seed_rof);
        its_TrackletCuts cuts = its_tracklet_cuts_of(view, own.config);
        its_Wedge wedge = its_wedge_of(cuts, its_origin_of(view, cuts.seeding, own.vertex), view.clusters[own.outer]);
        WaveSearch inner = start_search(its_tracklet_area(view, own), is_real, counter, ITS_FIND_WORK, words);
        FOR_EACH_FIND(inner, view, is_in_owners_wedge(wedge, inner)) {
            its_Tracklet tracklet = its_close_tracklet(view, openings[first + inner.owner], inner.index);
            u32 place = wave_append(CAPACITY(tracklets), inner.is_real && tracklet.inner != ITS_NONE);
            if (place != ITS_NONE) tracklets[place] = tracklet;
        }
    }
}
