// sources[order[i]]  ->  trails[i], claims; a thread to each track
//
// Follows the ordering of the tracks. Needs `claims` set to 0.

KERNEL(claim_overlaps) {
    VIEW(view);
    FOR_EACH_THREAD(i, COUNT(order)) {
        its_Candidate candidate = sources[order[i]];
        its_HitList hits = its_hits_of(candidate);
        for (u32 place = 0; place < ITS_MAX_HITS; ++place)
            if (hits.clusters[place] != ITS_NONE) atomic_max_u64(claims + hits.clusters[place], ITS_OWN_CLAIM);
        its_Trail trail = its_trail_of(view, view.configs[candidate.config].seeding, hits);
        trails[i] = trail;
        if (!its_is_longer(trail, hits)) continue;
        for (u32 place = 0; place < trail.count; ++place)
            atomic_max_u64(claims + trails[i].clusters[place], its_overlap_claim(candidate.score, i));
    }
}
