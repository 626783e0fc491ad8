// accepted  ->  sources, anchors; a thread to each
//
// Follows finish_selection.

KERNEL(keep_tracks) {
    VIEW(view);
    FOR_EACH_THREAD(i, COUNT(accepted)) {
        its_Candidate candidate = ALIGNED(candidates)[(u32)accepted[i]];
        if (its_is_clone(view, its_hits_of(candidate), view.configs[candidate.config].pass)) {
            TALLY(clones, 1);
            continue;
        }
        u32 place = append(CAPACITY(sources));
        if (place == ITS_NONE) continue;
        u32 anchor = (u32)(accepted[i] >> 32);
        if (view.configs[candidate.config].borrows) anchor = its_own_anchor(view.clusters, its_hits_of(candidate));
        ALIGNED(sources)[place] = candidate;
        anchors[place] = anchor;
    }
}
