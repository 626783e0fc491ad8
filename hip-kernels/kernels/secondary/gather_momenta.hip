// daughters[negatives[i]]  ->  momenta[i]; a thread to each
//
// Follows a selection of the negative daughters. Every positive one reads these, so they are put side by side.

KERNEL(gather_momenta) {
    FOR_EACH_THREAD(i, COUNT(negatives)) ALIGNED(momenta)[i] = daughters[negatives[i]].momenta;
}
