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
    for (u32 turn = first_turn; block_scan(own_count, words).total != 0; ++turn) {
        u32 left = 0;
        for (u32 i = 0; i < own_count; ++i) {
            u32 candidate = own[BLOCK * i];
            if (make_claims(setup, clusters, candidates, claims, claim_of(pass, turn, candidate)))
                own[BLOCK * left++] = candidate;
        }
        own_count = left;
        barrier_all();  // all claims are in
        for (u32 i = 0; i < own_count; ++i)
            accept_if_winner(clusters, candidates, claims, claim_of(pass, turn, own[BLOCK * i]), accepted, CAPACITY(accepted));
        barrier_all();  // the winners' clusters are used
    }
}
