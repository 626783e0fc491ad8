// sources[order[i]]  ->  tracks[i]; a thread to each
//
// Follows a selection of the anchors' tracks.

HIGH_OCCUPANCY_KERNEL(fit_tracks) {
    VIEW(view);
    view.setup = its_as_plain_barrel(view.setup);
    FIT_VIEW(tables, view, rows, alpha, errors);
    FOR_EACH_THREAD(i, COUNT(order))
        ALIGNED(tracks)[i] = its_fit_track(tables, view.configs, ALIGNED(sources)[order[i]], anchors[order[i]]);
}
