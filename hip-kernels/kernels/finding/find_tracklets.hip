// outer layer   next layer       origin
//      * ---------- o - - - - - - - x     a lane to each opening *, and then to each cluster o
//
// Follows open_tracklets.

DEVICE its_Tracklet wave_read_open(its_Tracklet open, u32 lane) {
    open.outer = wave_read(open.outer, lane);
    open.config = wave_read(open.config, lane);
    open.vertex = wave_read(open.vertex, lane);
    open.seed_rof = wave_read(open.seed_rof, lane);
    open.time.first = wave_read(open.time.first, lane);
    open.time.end = wave_read(open.time.end, lane);
    return open;
}

HIGHEST_OCCUPANCY_KERNEL(find_tracklets) {
    SHARED u64 words[SEARCH_WORDS];
    // In registers the wedges would leave gfx906 room for one wavefront alone.
    SHARED its_Wedge all_wedges[BLOCK];
    LOCAL its_Wedge* wedges = all_wedges + WAVE * wave_index();
    VIEW(view);
    u32 count = COUNT(openings);
    FOR_EACH_BATCH(first, count) {
        bool is_real = first + lane_index() < count;
        its_Opening opening = openings[is_real ? first + lane_index() : first];
        its_Tracklet own = its_opening_at(view, opening.config, opening.outer, opening.vertex);
        WorkCounter counter = WORK_COUNTER(work, own.seed_rof);
        its_TrackletCuts cuts = its_tracklet_cuts_of(view, own.config);
        barrier_wave();  // the last batch's wedges have been read
        wedges[lane_index()] = its_wedge_of(cuts, its_origin_of(view, cuts.seeding, own.vertex), view.clusters[own.outer]);
        barrier_wave();  // this one's are written
        WaveSearch inner = start_search(its_tracklet_area(view, own), is_real, counter, ITS_FIND_WORK, words);
        FOR_EACH_FIND(inner, view, its_Wedge, wedges[inner.owner], its_is_in_wedge(owners, tested)) {
            its_Tracklet tracklet = its_close_tracklet(view, wave_read_open(own, inner.owner), inner.index);
            u32 place = wave_append(CAPACITY(tracklets), inner.is_real && tracklet.inner != ITS_NONE);
            if (place != ITS_NONE) tracklets[place] = tracklet;
        }
    }
}
