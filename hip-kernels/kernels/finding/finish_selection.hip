// undecided  ->  claim  ->  accept  -+->  accepted
//                  ^-----------------'    until none is left
//
// One block, whose barriers part the halves of a round. Each thread keeps what is left of its share at
// every BLOCK-th place of `undecided`. Follows the last accept_winners.

KERNEL(finish_selection) {
    SHARED u32 words[BLOCK_SCAN_WORDS];
    GLOBAL u32* own = undecided + thread_index();
    u32 own_count = (COUNT(undecided) + BLOCK - 1 - thread_index()) / BLOCK;
    // The best claimant of all always wins, so each round decides at least one.
    while (block_scan(own_count, words).total != 0) {
        u32 left = 0;
        for (u32 i = 0; i < own_count; ++i) {
            u32 candidate = own[BLOCK * i];
            if (make_claims(setup, clusters, candidates, claims, LAST_STAMP, candidate))
                own[BLOCK * left++] = candidate;
        }
        own_count = left;
        barrier_all();  // all claims are in
        for (u32 i = 0; i < own_count; ++i)
            accept_if_winner(clusters, candidates, claims, pass, LAST_STAMP, own[BLOCK * i], accepted, CAPACITY(accepted));
        barrier_all();  // the winners' clusters are used
        // These rounds may be many, so they share one stamp.
        for (u32 i = 0; i < own_count; ++i)
            for (u32 slot = 0; slot < ITS_MAX_HITS; ++slot) {
                u32 cluster = candidates[own[BLOCK * i]].clusters[slot];
                if (cluster != ITS_NONE) atomic_store_u64(claims + cluster, 0);
            }
        barrier_all();  // the claims are cleared
    }
}
