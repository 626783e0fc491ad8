// layer   0     1     2
//         o --- * --- o     a lane to each sampled cluster *, then to each tracklet, and then to each match
//
// A sample of a dense readout frame costs a thousand times one of a sparse. So a wavefront takes as few as the
// grid allows, from all over the time frame. Follows size_samples and a scan of its sizes.

DEVICE its_Cluster wave_read_position(its_Cluster cluster, u32 lane) {
    cluster.x = wave_read_f32(cluster.x, lane);
    cluster.y = wave_read_f32(cluster.y, lane);
    return cluster;
}

DEVICE its_LineWindow wave_read_line_window(its_LineWindow window, u32 lane) {
    window.path = wave_read_path(window.path, lane);
    window.variance_y = wave_read_f32(window.variance_y, lane);
    window.variance_z = wave_read_f32(window.variance_z, lane);
    return window;
}

// Each lane has the find `first` on layer 0, and gets back `best` with the matches of its own sample.
DEVICE its_Match match_tracklets(its_EventView view, its_LineCuts cuts, its_Cluster middle, WaveSearch first, its_Match best,
                                 LOCAL u64* words) {
    its_Cluster inner = view.clusters[first.index];
    its_LineWindow window = its_outer_window(cuts, inner, middle);
    its_RofRange rofs = its_narrow(view, view.reach[its_rof_of(middle)], its_rof_of(inner));
    WorkCounter counter = open_counter(first.counter.spent, first.counter.limit, its_rof_of(middle), ITS_LINE_WEIGHT);
    WaveSearch second = start_search(make_area(2, rofs, window.patch), first.is_real, counter, ITS_FIND_WORK, words);
    FOR_EACH_FIND(second, view, its_LineWindow, wave_read_line_window(window, second.owner), its_is_match(owners, tested)) {
        its_Match found = its_better_match(view, its_no_match(), wave_read_line_window(window, second.owner),
                                           wave_read(first.index, second.owner), second.index);
        u32 sample = wave_read(first.owner, second.owner);
        bool may_win = found.against <= wave_read_f32(best.against, sample);
        u64 senders = lanes_targeting(second.is_real && may_win, sample);
        for (; wave_ballot(senders != 0); senders &= senders - 1) {
            its_Match offered;
            offered.inner = wave_read(found.inner, first_lane(senders));
            offered.outer = wave_read(found.outer, first_lane(senders));
            offered.against = wave_read_f32(found.against, first_lane(senders));
            if (senders != 0) best = its_better_of(best, offered);
        }
    }
    return best;
}

HIGH_OCCUPANCY_KERNEL(find_lines) {
    SHARED u64 inner_words[SEARCH_WORDS];
    SHARED u64 outer_words[SEARCH_WORDS];
    VIEW(view);
    its_LineCuts cuts = its_line_cuts_of(view, beam_uncertainty);
    u32 count = line_starts[rofs];
    u32 batches = min_u32(count, max_u32(block_count() * WAVES_PER_BLOCK, (count + WAVE - 1) / WAVE));
    FOR_EACH_WAVE(batch, batches) {
        bool is_real = lane_index() * batches + batch < count;
        u32 place = is_real ? lane_index() * batches + batch : batch;
        u32 rof = run_holding(line_starts, rofs, place);
        its_Grid grid = its_grid_of(view, rof, 1);
        u32 size = line_starts[rof + 1] - line_starts[rof];
        u32 own = grid.first_cluster + its_sampled(grid.count, size, place - line_starts[rof]);
        its_Cluster middle = view.clusters[own];

        its_Match best = its_no_match();
        its_Area area = make_area(0, view.reach[rof], its_inner_patch(cuts, middle));
        WorkCounter counter = open_counter(work_spent, work_limit, rof, ITS_LINE_WEIGHT);
        WaveSearch first = start_search(area, is_real && !its_is_used(middle), counter, ITS_FIND_WORK, inner_words);
        FOR_EACH_FIND(first, view, its_Cluster, wave_read_position(middle, first.owner),
                      its_is_inner_tracklet(cuts, tested, owners))
            best = match_tracklets(view, cuts, view.clusters[wave_read(own, first.owner)], first, best, outer_words);
        if (is_real) ALIGNED(lines)[place] = its_line_of_match(view, cuts, middle, best);
        WAVE_TALLY(found, best.inner != ITS_NONE);
    }
}
