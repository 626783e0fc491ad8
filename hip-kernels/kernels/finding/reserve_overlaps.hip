// accepted  ->  used clusters; a thread to each
//
// Follows keep_tracks, whose test for clones must not see these clusters as used.

KERNEL(reserve_overlaps) {
    VIEW(view);
    FOR_EACH_THREAD(i, COUNT(accepted)) {
        its_Candidate candidate = ALIGNED(candidates)[(u32)accepted[i]];
        its_Trail trail = its_overlaps_of(view, view.configs[candidate.config].seeding, its_hits_of(candidate));
        // Two threads may write one tag, but then they write the same.
#pragma unroll
        for (u32 place = 0; place < ITS_MAX_TRAIL_HITS; ++place) {
            u32 cluster = trail.clusters[place];
            if (cluster != ITS_NONE) clusters[cluster].tag = its_reserved_tag(clusters[cluster], pass);
        }
    }
}
