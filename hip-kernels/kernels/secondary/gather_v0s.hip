// found  ->  v0s; a thread to each
//
// Follows a scan of the tracks that are kept.

KERNEL(gather_v0s) {
    FOR_EACH_THREAD(i, COUNT(found)) {
        u32 positive = kept_before[found[i].positive];
        u32 negative = kept_before[found[i].negative];
        if (kept_before[found[i].positive + 1] == positive || kept_before[found[i].negative + 1] == negative) continue;
        u32 place = append(CAPACITY(v0s));
        if (place == ITS_NONE) continue;
        v0s[place] = found[i];
        v0s[place].positive = positive;
        v0s[place].negative = negative;
        if (!its_holds_daughters(found[i], claims)) v0s[place].pdg = 0;
    }
}
