// pairs  ->  v0s, claims; a thread to each
//
// Follows find_pairs.

KERNEL(fit_v0s) {
    VIEW(view);
    FIT_VIEW(tables, view, rows, alpha, errors);
    FOR_EACH_THREAD(i, COUNT(pairs)) {
        its_Pair pair = pairs[i];
        its_DaughterTrack positive, negative;
        positive.hits = its_hits_of(sources[order[pair.positive]]);
        positive.daughter = daughters[pair.positive];
        negative.hits = its_hits_of(sources[order[pair.negative]]);
        negative.daughter = daughters[pair.negative];
        its_V0 v0 = its_v0_of(tables, pair, positive, negative, its_final_vertex(view, pair.vertex));
        if (v0.vertex == ITS_NONE) continue;
        u32 place = append(CAPACITY(v0s));
        if (place != ITS_NONE) v0s[place] = v0;
        if (v0.pdg == 0) continue;
        atomic_max_u64(claims + v0.positive, its_daughter_claim(v0, v0.negative));
        atomic_max_u64(claims + v0.negative, its_daughter_claim(v0, v0.positive));
    }
}
