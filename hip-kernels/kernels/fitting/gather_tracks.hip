// tracks[i]  ->  kept, each with its trail, unless it is dropped
//
// A wavefront to a track and a lane to a word, so that memory is read and written in whole lines.
// Follows link_tracks and the V0s.

KERNEL(gather_tracks) {
    FOR_EACH_WAVE(i, COUNT(tracks)) {
        GLOBAL const its_Track* track = tracks + i;
        u32 row = kept_before[i];
        if (kept_before[i + 1] == row) {
            if (lane_index() == 0) atomic_add_u32(dropped_counts + dropped_slot + track->pass, 1);
            continue;
        }
        if (trails)
            FOR_EACH_IN_WAVE(word, sizeof(its_Trail) / sizeof(u32))
                ((GLOBAL u32*)(kept_trails + row))[word] = ((GLOBAL const u32*)(trails + i))[word];
        FOR_EACH_IN_WAVE(word, sizeof(its_Track) / sizeof(u32))
            ((GLOBAL u32*)(kept + row))[word] = ((GLOBAL const u32*)track)[word];
    }
}
