// links  ->  the tracks' vertices; a thread to each
//
// Follows the last find_vertices.

KERNEL(link_tracks) {
    FOR_EACH_THREAD(i, COUNT(tracks))
        if (links[i] != ITS_NONE) tracks[i].vertex = vertex_starts[tracks[i].rof] + links[i];
}
