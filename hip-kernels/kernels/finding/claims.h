// The two halves of a round of the selection. Together the rounds accept what a serial best-first loop would.
//
//   claim   every candidate that is not blocked claims its unused clusters; each keeps its best claimant
//   accept  a candidate that holds all its claims becomes a track, and its clusters used
//
// A claim is | stamp | top bits of the score | the candidate's place |, so the higher claim is nearly always the
// better, and none has to be cleared between rounds.

#define STAMP_SHIFT 61
// The rounds that the whole device runs have the stamps from 1 to before this.
#define LAST_STAMP 7

DEVICE u64 claim_of(u32 stamp, f32 score, u32 candidate) {
    return (u64)stamp << STAMP_SHIFT | (u64)(its_rank_of(score) >> (64 - STAMP_SHIFT)) << 32 | candidate;
}

DEVICE bool are_tied(u64 a, u64 b) { return a >> 32 == b >> 32; }

// Whoever meets an equal score, as winner or loser of the maximum, sees to it that the better of the two is held.
DEVICE void settle_tie(GLOBAL const its_Candidate* candidates, GLOBAL u64* place, u64 own, u64 met) {
    u64 best = its_outranks(candidates, (u32)own, (u32)met) ? own : met;
    u64 held = atomic_load_u64(place);
    while (are_tied(held, best) && its_outranks(candidates, (u32)best, (u32)held)) {
        u64 seen = atomic_cas_u64(place, held, best);
        if (seen == held) break;
        held = seen;
    }
}

// Whether the candidate is still in the running. One that was accepted is blocked by its own clusters.
DEVICE bool make_claims(its_Setup setup, GLOBAL const its_Cluster* clusters, GLOBAL const its_Candidate* candidates,
                        GLOBAL u64* claims, u32 stamp, u32 own) {
    its_Candidate candidate = ALIGNED(candidates)[own];
    // At first the candidates hold only unused clusters.
    if (stamp > 1) {
        if (its_is_blocked(setup, clusters, candidate)) return false;
#pragma unroll
        for (u32 slot = 0; slot < ITS_MAX_HITS; ++slot)
            if (candidate.clusters[slot] != ITS_NONE && its_is_used(clusters[candidate.clusters[slot]]))
                candidate.clusters[slot] = ITS_NONE;
    }
    u64 claim = claim_of(stamp, candidate.score, own);
    u64 met[ITS_MAX_HITS];
    // No answer is looked at before all have been asked for, so the waits overlap.
#pragma unroll
    for (u32 slot = 0; slot < ITS_MAX_HITS; ++slot)
        met[slot] = candidate.clusters[slot] != ITS_NONE ? atomic_max_u64(claims + candidate.clusters[slot], claim) : 0;
    u32 ties = 0;
#pragma unroll
    for (u32 slot = 0; slot < ITS_MAX_HITS; ++slot) ties |= (u32)are_tied(met[slot], claim) << slot;
    for (; ties != 0; ties &= ties - 1) {
        u32 tied = its_innermost(ties);
        u64 rival = 0;
#pragma unroll
        for (u32 slot = 0; slot < ITS_MAX_HITS; ++slot) rival = slot == tied ? met[slot] : rival;
        settle_tie(candidates, claims + candidates[own].clusters[tied], claim, rival);
    }
    return true;
}

DEVICE void accept_if_winner(GLOBAL its_Cluster* clusters, GLOBAL const its_Candidate* candidates, GLOBAL u64* claims,
                             u32 pass, u32 stamp, u32 own, GLOBAL u64* accepted, Capacity capacity) {
    its_Candidate candidate = ALIGNED(candidates)[own];
    u64 held[ITS_MAX_HITS];
#pragma unroll
    for (u32 slot = 0; slot < ITS_MAX_HITS; ++slot)
        held[slot] = candidate.clusters[slot] != ITS_NONE ? atomic_load_u64(claims + candidate.clusters[slot]) : 0;
    // Other winners are marking their clusters meanwhile, so only the claims tell which were unused.
    u32 anchor = ITS_NONE;
#pragma unroll
    for (u32 slot = 0; slot < ITS_MAX_HITS; ++slot) {
        if (held[slot] >> STAMP_SHIFT != stamp) continue;
        if ((u32)held[slot] != own) return;
        anchor = min_u32(anchor, candidate.clusters[slot]);
    }
    u32 place = append(capacity);
    if (place != ITS_NONE) accepted[place] = (u64)anchor << 32 | own;
#pragma unroll
    for (u32 slot = 0; slot < ITS_MAX_HITS; ++slot)
        if (held[slot] >> STAMP_SHIFT == stamp) clusters[candidate.clusters[slot]].tag |= its_used_by(pass);
}
