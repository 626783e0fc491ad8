// found  ->  v0s; a thread to each
//
// Follows a scan of the tracks that are kept.

KERNEL(gather_v0s) {
    FOR_EACH_THREAD(i, COUNT(found)) {
        its_V0 v0 = found[i];
        u32 positive = kept_before[v0.positive];
        u32 negative = kept_before[v0.negative];
        if (kept_before[v0.positive + 1] == positive || kept_before[v0.negative + 1] == negative) continue;
        if (!its_holds_daughters(v0, claims)) v0.pdg = 0;
        v0.positive = positive;
        v0.negative = negative;
        u32 place = append(CAPACITY(v0s));
        if (place != ITS_NONE) v0s[place] = v0;
    }
}
