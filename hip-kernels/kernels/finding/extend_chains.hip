// cell - cell  ->  inward to the beam line  ->  outward  ->  a candidate or nothing; a thread to each chain's last cell
//
// Follows the last level of cells, in place of fit_roads and follow_branches.

// A thread's list in shared memory, which is interleaved with the others'.
DEVICE void store_steps(LOCAL u32* list, its_Steps steps) {
#pragma unroll
    for (u32 place = 0; place < ITS_MAX_HITS; ++place) list[BLOCK * place] = steps.clusters[place];
}

// This is `its_extend_chain`, but the walks keep their lists of clusters in shared memory, for want of registers.
DEVICE its_Extension extend_chain(its_EventView view, GLOBAL const its_Cell* cells, its_Cell last, LOCAL u32* given,
                                  LOCAL u32* taken) {
    its_Steps steps = its_steps_of_chain(cells, last);
    if (its_is_left_to_overlap(view, view.configs[last.tracklet.config].seeding, steps, last.tracklet.estimate.curvature)) {
        its_Extension left = {{0}};
        left.work = ITS_ROAD_WORK;
        return left;
    }
    its_WalkedChain chain = its_start_chain(view, steps, last);
    // One loop for both walks, so that the kernel has the walk's code once.
#pragma unroll 1
    for (u32 turn = 0; turn < 2; ++turn) {
        store_steps(given, chain.given);
        store_steps(taken, chain.walk.track.taken);
        while (chain.walk.layer != ITS_NONE) {
            its_Given next = {chain.given.count, given[BLOCK * min_u32(chain.walk.next_given, ITS_MAX_HITS - 1)]};
            chain.walk = its_walk_chain_on(view, chain, next, turn);
            u32 place = chain.walk.track.taken.count - 1;
            if (chain.walk.chosen != ITS_NONE && place < ITS_MAX_HITS) taken[BLOCK * place] = chain.walk.chosen;
        }
#pragma unroll
        for (u32 place = 0; place < ITS_MAX_HITS; ++place) chain.walk.track.taken.clusters[place] = taken[BLOCK * place];
        if (turn == 1) break;
        chain = its_turn_chain(view, chain);
    }
    return its_extension_of(view, chain);
}

KERNEL(extend_chains) {
    SHARED u32 given[ITS_MAX_HITS * BLOCK];
    SHARED u32 taken[ITS_MAX_HITS * BLOCK];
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
        if (first + lane_index() < count && counter.is_open)
            made = extend_chain(view, cells, last, given + thread_index(), taken + thread_index());
        counter.seed_rof = its_afresh(counter.seed_rof);  // its address would take two registers
        count_work(&counter, made.work);
        flush_counter(counter);
        WAVE_TALLY(roads, made.is_road != 0);
        u32 place = wave_append(CAPACITY(candidates), made.is_whole != 0);
        if (place != ITS_NONE) ALIGNED(candidates)[place] = made.candidate;
    }
}
