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

DEVICE its_LineAim wave_read_line_aim(its_LineAim aim, u32 lane) {
    aim.path = wave_read_path(aim.path, lane);
    aim.variance_y = wave_read_f32(aim.variance_y, lane);
    aim.variance_z = wave_read_f32(aim.variance_z, lane);
    return aim;
}

// Each lane has the find `first` on layer 0, and gets back `best` with the matches of its own sample.
DEVICE its_Match match_tracklets(its_Scene scene, its_Gauge gauge, its_Cluster middle, Sweep first, its_Match best,
                                 LOCAL u64* words) {
    its_Cluster inner = scene.clusters[first.index];
    its_LineAim aim = its_aim_outward(gauge, inner, middle);
    its_RofRange rofs = its_narrow(scene, scene.reach[its_rof_of(middle)], its_rof_of(inner));
    Tab tab = open_tab(first.tab.spent, first.tab.limit, its_rof_of(middle), ITS_LINE_WEIGHT);
    Sweep second = start_sweep(make_area(2, rofs, aim.patch), first.is_real, tab, ITS_FIND_WORK, words);
    FOR_EACH_FIND(second, scene, its_is_match(wave_read_line_aim(aim, second.owner), second.tested)) {
        its_Match found = its_better_match(scene, its_no_match(), wave_read_line_aim(aim, second.owner),
                                           wave_read(first.index, second.owner), second.index);
        u32 sample = wave_read(first.owner, second.owner);
        bool may_win = found.against <= wave_read_f32(best.against, sample);
        u64 mail = lanes_with_mail(second.is_real && may_win, sample);
        for (; wave_ballot(mail != 0); mail &= mail - 1) {
            its_Match offered;
            offered.inner = wave_read(found.inner, first_lane(mail));
            offered.outer = wave_read(found.outer, first_lane(mail));
            offered.against = wave_read_f32(found.against, first_lane(mail));
            if (mail != 0) best = its_better_of(best, offered);
        }
    }
    return best;
}

KERNEL(find_lines) {
    SHARED u64 inner_words[SWEEP_WORDS];
    SHARED u64 outer_words[SWEEP_WORDS];
    SCENE(scene);
    its_Gauge gauge = its_gauge_of(scene, beam_doubt);
    u32 count = line_starts[rofs];
    u32 batches = min_u32(count, max_u32(block_count() * WAVES_PER_BLOCK, (count + WAVE - 1) / WAVE));
    FOR_EACH_WAVE(batch, batches) {
        bool is_real = lane_index() * batches + batch < count;
        u32 place = is_real ? lane_index() * batches + batch : batch;
        u32 rof = run_holding(line_starts, rofs, place);
        its_Grid grid = its_grid_of(scene, rof, 1);
        u32 size = line_starts[rof + 1] - line_starts[rof];
        u32 own = grid.first_cluster + its_sampled(grid.count, size, place - line_starts[rof]);
        its_Cluster middle = scene.clusters[own];

        its_Match best = its_no_match();
        its_Area area = make_area(0, scene.reach[rof], its_inner_patch(gauge, middle));
        Tab tab = open_tab(work_spent, work_limit, rof, ITS_LINE_WEIGHT);
        Sweep first = start_sweep(area, is_real, tab, ITS_FIND_WORK, inner_words);
        FOR_EACH_FIND(first, scene, its_is_inner_tracklet(gauge, first.tested, wave_read_position(middle, first.owner)))
            best = match_tracklets(scene, gauge, scene.clusters[wave_read(own, first.owner)], first, best, outer_words);
        if (is_real) ALIGNED(lines)[place] = its_line_of_match(scene, gauge, middle, best);
        WAVE_TALLY(found, best.inner != ITS_NONE);
    }
}
