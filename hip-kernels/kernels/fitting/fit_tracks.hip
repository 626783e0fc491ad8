// accepted  ->  tracks, track_of_anchor; a thread to each
//
// Follows finish_selection. Needs `track_of_anchor` set to NONE before the first pass.

KERNEL(fit_tracks) {
    VIEW(view);
    view.setup = its_as_plain_barrel(view.setup);
    FIT_ACCEPTED(view)
}
