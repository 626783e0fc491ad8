// anchors  ->  track_of_anchor; a thread to each
//
// Needs `track_of_anchor` set to NONE. No two tracks have one anchor.

KERNEL(mark_anchors) {
    FOR_EACH_THREAD(place, COUNT(anchors)) track_of_anchor[anchors[place]] = place;
}
