// As open_tracklets, for the seedings that step over dead areas.
//
// The look-ups in the map take so many registers that they would slow that kernel by half if the two were one.
KERNEL(open_over_dead_areas) {
    OPEN_TRACKLETS(true);
}
