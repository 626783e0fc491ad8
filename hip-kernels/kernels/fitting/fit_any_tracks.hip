// As fit_tracks, for a detector that is no plain barrel.
//
// Discs and the map of the field take registers that a barrel's fit should not pay for.
KERNEL(fit_any_tracks) {
    VIEW(view);
    FIT_ACCEPTED(view)
}
