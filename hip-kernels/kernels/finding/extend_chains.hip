// cell - cell  ->  inward to the beam line  ->  outward  ->  a candidate or nothing; a thread to each chain's last cell
//
// Follows the last level of cells, in place of fit_roads and follow_branches.

KERNEL(extend_chains) {
    VIEW(view);
    cells = ALIGNED(cells);
    u32 count = COUNT(road_ends);
    FOR_EACH_BATCH(first, count) {
        u32 end = road_ends[min_u32(first + lane_index(), count - 1)];
        // Its cell has found no room, so the frame will be redone.
        if (wave_ballot(end == ITS_NONE)) continue;
        its_Cell last = cells[end];
        WorkCounter counter = WORK_COUNTER(work, last.tracklet.seed_rof);
        its_Extension made = {{0}};
        if (first + lane_index() < count && counter.is_open) made = its_extend_chain(view, cells, last);
        count_work(&counter, made.work);
        flush_counter(counter);
        WAVE_TALLY(roads, made.is_road != 0);
        u32 place = wave_append(CAPACITY(candidates), made.is_whole != 0);
        if (place != ITS_NONE) ALIGNED(candidates)[place] = made.candidate;
    }
}
