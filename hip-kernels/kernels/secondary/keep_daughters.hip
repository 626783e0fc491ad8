// v0s, claims  ->  kept; a thread to each V0
//
// Follows select_v0s. No two V0s hold the same daughter.

KERNEL(keep_daughters) {
    FOR_EACH_THREAD(i, COUNT(v0s)) {
        if (!its_holds_daughters(v0s[i], claims)) continue;
        kept[v0s[i].positive] = 1;
        kept[v0s[i].negative] = 1;
    }
}
