// tracks[order[i]]  ->  ordered[i], with its vertex
//
// A wavefront to a track and a lane to a word, so that memory is read and written in whole lines.
// Follows the last find_vertices.

KERNEL(gather_tracks) {
    FOR_EACH_WAVE(i, COUNT(order)) {
        GLOBAL const its_Track* track = tracks + order[i];
        GLOBAL const u32* from = (GLOBAL const u32*)track;
        GLOBAL u32* to = (GLOBAL u32*)(ordered + i);
        u32 vertex = links && links[i] != ITS_NONE ? vertex_starts[track->rof] + links[i] : ITS_NONE;
        FOR_EACH_IN_WAVE(word, sizeof(its_Track) / sizeof(u32))
            to[word] = from + word == &track->vertex ? vertex : from[word];
    }
}
