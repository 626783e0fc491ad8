// accepted  ->  tracks, track_of_anchor; a thread to each
//
// Follows finish_selection. Needs `track_of_anchor` set to NONE before the first pass.

KERNEL(fit_tracks) {
    SCENE(scene);
    its_Sensors sensors;
    sensors.rows = rows;
    sensors.alpha = alpha;
    sensors.has_alpha = alpha ? 1 : 0;
    sensors.errors = errors;
    sensors.has_errors = errors ? 1 : 0;
    FOR_EACH_THREAD(i, COUNT(accepted)) {
        u32 place = append(ROOM(tracks));
        if (place == ITS_NONE) continue;
        u32 anchor = (u32)(accepted[i] >> 32);
        ALIGNED(tracks)[place] = its_fit_track(scene, sensors, ALIGNED(candidates)[(u32)accepted[i]], anchor);
        track_of_anchor[anchor] = place;
    }
}
