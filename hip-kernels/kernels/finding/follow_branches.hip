//            .-- o
// parent ---+--- o      a lane to each parent, then to each cluster in a window, and then to each child:
//            '-- .      one of a parent's few best clusters on the next layer, or a hole
//
// Follows fit_roads, or itself on the layer before.

DEVICE its_Spread wave_read_spread(its_Spread spread, u32 lane) {
    spread.position = wave_read_f32(spread.position, lane);
    spread.link = wave_read_f32(spread.link, lane);
    spread.slope = wave_read_f32(spread.slope, lane);
    return spread;
}

DEVICE its_Choice wave_read_choice(its_Choice choice, u32 lane) {
    choice.cluster = wave_read(choice.cluster, lane);
    choice.against = wave_read_f32(choice.against, lane);
    choice.chi2 = wave_read_f32(choice.chi2, lane);
    return choice;
}

DEVICE bool owner_expects(its_Prediction expected, WaveSearch search) {
    expected.path = wave_read_path(expected.path, search.owner);
    expected.across = wave_read_f32(expected.across, search.owner);
    expected.along_z = wave_read_f32(expected.along_z, search.owner);
    return its_is_expected(expected, search.tested);
}

// What a find is to its owner; it has no cluster if a hole is likelier.
DEVICE its_Choice weigh_find(its_EventView view, its_Prediction expected, WaveSearch find) {
    expected.path = wave_read_path(expected.path, find.owner);
    expected.spread_y = wave_read_spread(expected.spread_y, find.owner);
    expected.spread_z = wave_read_spread(expected.spread_z, find.owner);
    expected.scale = wave_read_f32(expected.scale, find.owner);
    expected.density = wave_read_f32(expected.density, find.owner);
    expected.max_chi2 = wave_read_f32(expected.max_chi2, find.owner);
    its_Layer layer = view.layers[wave_read(find.area.layer, find.owner)];
    return its_consider(layer, expected, find.index, view.clusters[find.index]);
}

DEVICE its_Choices find_choices(its_EventView view, its_Branch parent, bool is_real, WorkCounter counter, LOCAL u64* words) {
    its_TargetLayer target = its_target_layer_of(view, parent.config, parent.layers_left - 1);
    its_Prediction expected =
        its_predict(target, its_inner_moment(view, parent.layers_left), its_approach_of(view, parent));
    its_Choices choices = its_no_choices();
    its_Area area = make_area(target.index, its_rofs_during(view, parent.time), expected.patch);
    WaveSearch find = start_search(area, is_real, counter, ITS_CHOICE_WORK, words);
    FOR_EACH_FIND(find, view, owner_expects(expected, find)) {
        its_Choice choice = weigh_find(view, expected, find);
        f32 worst_held = wave_read_f32(choices.items[ITS_MAX_BRANCHES - 1].against, find.owner);
        bool may_do = find.is_real && choice.cluster != ITS_NONE && choice.against <= worst_held;
        if (its_is_timed(view.setup)) {
            its_RofRange time = {wave_read(parent.time.first, find.owner), wave_read(parent.time.end, find.owner)};
            may_do = may_do && !its_is_empty(its_time_with(view, time, find.index));
        }
        for (u64 senders = lanes_targeting(may_do, find.owner); wave_ballot(senders != 0); senders &= senders - 1) {
            its_Choice offered = wave_read_choice(choice, first_lane(senders));
            if (senders != 0) choices = its_offer(choices, offered);
        }
    }
    return its_settle_choices(target, parent.length, parent.holes, its_crossing_at(view, target.index, expected), choices);
}

KERNEL(follow_branches) {
    SHARED u64 words[SEARCH_WORDS];
    VIEW(view);
    u32 count = COUNT(parents);
    FOR_EACH_BATCH(first, count) {
        bool is_real = first + lane_index() < count;
        its_Branch own = load_branch(parents, is_real ? first + lane_index() : first);
        its_Choices choices = find_choices(view, own, is_real, WORK_COUNTER(work, own.seed_rof), words);
        for (LoadBalance children = balance_load(is_real ? choices.count : 0); has_items(children);) {
            WorkItem child = next_item(&children);
            its_Choice choice = wave_read_choice(choices.items[0], child.owner);
#pragma unroll
            for (u32 nth = 1; nth < ITS_MAX_BRANCHES; ++nth) {
                its_Choice later = wave_read_choice(choices.items[nth], child.owner);
                if (nth == child.nth) choice = later;
            }
            u32 holes = wave_read(choices.holes, child.owner);
            its_Branch branch = its_follow(view, load_branch(parents, first + child.owner), choice, holes);
            keep_branch(view, branch, child.is_real, branches, CAPACITY(branches), candidates, CAPACITY(candidates));
        }
    }
}
