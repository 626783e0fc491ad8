// As fit_tracks, for a detector that is no plain barrel.
//
// Discs and the map of the field take registers that a barrel's fit should not pay for.
KERNEL(fit_any_tracks) {
    VIEW(view);
    FIT_VIEW(tables, view, rows, alpha, errors);
    FOR_EACH_THREAD(i, COUNT(order))
        ALIGNED(tracks)[i] = its_fit_track(tables, view.configs, ALIGNED(sources)[order[i]], anchors[order[i]]);
}
