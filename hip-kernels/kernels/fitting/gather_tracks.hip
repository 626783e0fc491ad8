// tracks[i]  ->  ordered, each with its vertex and its trail, unless it is dropped
//
// A wavefront to a track and a lane to a word, so that memory is read and written in whole lines.
// Follows the last find_vertices.

KERNEL(gather_tracks) {
    FOR_EACH_WAVE(i, COUNT(tracks)) {
        GLOBAL const its_Track* track = tracks + i;
        u32 row = kept_before ? kept_before[i] : i;
        if (kept_before && kept_before[i + 1] == row) {
            if (lane_index() == 0) atomic_add_u32(dropped_counts + dropped_slot + track->pass, 1);
            continue;
        }
        if (trails)
            FOR_EACH_IN_WAVE(word, sizeof(its_Trail) / sizeof(u32))
                ((GLOBAL u32*)(ordered_trails + row))[word] = ((GLOBAL const u32*)(trails + i))[word];
        GLOBAL const u32* from = (GLOBAL const u32*)track;
        GLOBAL u32* to = (GLOBAL u32*)(ordered + row);
        u32 vertex = links && links[i] != ITS_NONE ? vertex_starts[track->rof] + links[i] : ITS_NONE;
        FOR_EACH_IN_WAVE(word, sizeof(its_Track) / sizeof(u32))
            to[word] = from + word == &track->vertex ? vertex : from[word];
    }
}
