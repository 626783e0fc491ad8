// sources  ->  the tags of their first clusters; a thread to each
//
// Runs before a pass that shares, and again after its keep_tracks. A tag that two tracks have does not change.

KERNEL(lend_clusters) {
    FOR_EACH_THREAD(i, COUNT(sources)) {
        its_HitList hits = its_hits_of(ALIGNED(sources)[i]);
#pragma unroll
        for (u32 nth = 0; nth < ITS_MOST_LENT; ++nth) {
            its_Cluster own = clusters[hits.clusters[nth]];
            u32 tag = reclaims ? its_reclaimed_tag(own) : its_lent_tag(clusters, hits, nth);
            if (tag != own.tag) clusters[hits.clusters[nth]].tag = tag;
        }
    }
}
