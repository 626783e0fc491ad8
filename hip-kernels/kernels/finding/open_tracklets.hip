// unused cluster x seeding that starts on its layer x origin  ->  openings
//
// Starts a slice of a pass, after begin_step. Listing the searches first gives each thread of find_tracklets exactly one.
KERNEL(open_tracklets) {
    OPEN_TRACKLETS(false);
}
