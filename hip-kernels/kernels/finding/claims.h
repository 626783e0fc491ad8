// The two halves of a round of the selection. Together the rounds accept what a serial best-first loop would.
//
//   claim   every candidate that is not blocked claims its unused clusters; each keeps its best claimant
//   accept  a candidate that holds all its claims becomes a track, and its clusters used
//
// A claim is the round's stamp above the candidate's place, so no claim has to be cleared between rounds.

DEVICE u64 claim_of(u32 pass, u32 turn, u32 candidate) {
    return (u64)(turn << 8 | (pass + 1)) << 32 | candidate;
}

DEVICE bool same_round(u64 a, u64 b) { return a >> 32 == b >> 32; }

// Whether the candidate is still in the running. One that was accepted is blocked by its own clusters.
DEVICE bool make_claims(its_Setup setup, GLOBAL const its_Cluster* clusters, GLOBAL const its_Candidate* candidates,
                        GLOBAL u64* claims, u64 claim) {
    u32 own = (u32)claim;
    candidates = ALIGNED(candidates);
    // A pass starts with no claims, and its candidates hold only unused clusters.
    bool is_first_turn = claim >> 40 == 0;
    if (!is_first_turn && its_is_blocked(setup, clusters, candidates[own])) return false;
    for (u32 layer = 0; layer < its_slot_count(setup); ++layer) {
        u32 cluster = candidates[own].clusters[layer];
        if (cluster == ITS_NONE || (!is_first_turn && its_is_used(clusters[cluster]))) continue;
        u64 held = is_first_turn ? 0 : atomic_load_u64(claims + cluster);
        while (!same_round(held, claim) || its_outranks(candidates, own, (u32)held)) {
            u64 seen = atomic_cas_u64(claims + cluster, held, claim);
            if (seen == held) break;
            held = seen;
        }
    }
    return true;
}

DEVICE void accept_if_winner(GLOBAL its_Cluster* clusters, GLOBAL const its_Candidate* candidates, GLOBAL u64* claims,
                             u64 claim, GLOBAL u64* accepted, Capacity capacity) {
    its_Candidate candidate = ALIGNED(candidates)[(u32)claim];
    u32 pass = (u32)(claim >> 32 & 0xff) - 1;
    // Other winners are marking their clusters meanwhile, so only the claims tell which were unused.
#pragma unroll
    for (u32 layer = 0; layer < ITS_MAX_HITS; ++layer) {
        if (candidate.clusters[layer] == ITS_NONE) continue;
        u64 held = atomic_load_u64(claims + candidate.clusters[layer]);
        if (same_round(held, claim) && held != claim) return;
    }
    u32 place = append(capacity);
    if (place != ITS_NONE) accepted[place] = (u64)its_anchor_of(clusters, candidate) << 32 | (u32)claim;
#pragma unroll
    for (u32 layer = 0; layer < ITS_MAX_HITS; ++layer) {
        u32 cluster = candidate.clusters[layer];
        if (cluster != ITS_NONE && !its_is_used(clusters[cluster])) clusters[cluster].tag |= its_used_by(pass);
    }
}
