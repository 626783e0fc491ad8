// outer layer   next layer       origin
//      * ---------- o - - - - - - - x     a thread to each opening *
//
// Follows open_tracklets.

KERNEL(find_tracklets) {
    SCENE(scene);
    FOR_EACH_THREAD(i, COUNT(openings)) {
        its_Tracklet open = openings[i];
        FOR_EACH_IN_AREA(inner, scene, its_tracklet_area(scene, open)) {
            its_Tracklet tracklet = its_close_tracklet(scene, open, inner.cluster);
            if (tracklet.inner == ITS_NONE) continue;
            u32 place = append(ROOM(tracklets));
            if (place != ITS_NONE) tracklets[place] = tracklet;
        }
    }
}
