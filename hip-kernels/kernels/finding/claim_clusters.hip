// undecided  ->  claims, claimants; a thread to each candidate
//
// Follows the last follow_branches, or accept_winners. See finding/claims.h.

KERNEL(claim_clusters) {
    FOR_EACH_THREAD(i, COUNT(undecided)) {
        u32 candidate = turn == 0 ? i : undecided[i];
        if (!make_claims(setup, clusters, candidates, claims, turn + 1, candidate)) continue;
        u32 place = append(CAPACITY(claimants));
        if (place != ITS_NONE) claimants[place] = candidate;
    }
}
