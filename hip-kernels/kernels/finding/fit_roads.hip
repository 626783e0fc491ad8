// cell - cell - cell  ->  a branch, a candidate or nothing; a thread to each chain's last cell
//
// Follows the last level of cells.

HIGH_OCCUPANCY_KERNEL(fit_roads) {
    VIEW(view);
    cells = ALIGNED(cells);
    u32 count = COUNT(road_ends);
    FOR_EACH_BATCH(first, count) {
        u32 end = road_ends[min_u32(first + lane_index(), count - 1)];
        // Its cell has found no room, so the frame will be redone.
        if (wave_ballot(end == ITS_NONE)) continue;
        its_Cell last = cells[end];
        WorkCounter counter = WORK_COUNTER(work, last.tracklet.seed_rof);
        bool is_real = first + lane_index() < count && counter.is_open;
        if (!wave_ballot(is_real)) continue;
        its_Road chain = its_road_of(view, cells, last);
        count_work(&counter, is_real ? chain.work : 0);
        flush_counter(counter);
        its_Branch road = its_fit_road(view, chain);
        bool is_road = is_real && road.length != 0;
        WAVE_TALLY(roads, is_road);
        Appending onward = begin_append(CAPACITY(branches), is_road && its_goes_on(road));
        keep_branch(view, road, is_road, onward, branches, CAPACITY(branches), candidates, CAPACITY(candidates));
    }
}
