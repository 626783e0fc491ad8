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

DEVICE bool owner_expects(its_Prediction expected, Sweep sweep) {
    expected.path = wave_read_path(expected.path, sweep.owner);
    expected.across = wave_read_f32(expected.across, sweep.owner);
    expected.along_z = wave_read_f32(expected.along_z, sweep.owner);
    return its_is_expected(expected, sweep.tested);
}

// What a find is to its owner; it has no cluster if a hole is likelier.
DEVICE its_Choice weigh_find(its_Scene scene, its_Prediction expected, Sweep find) {
    expected.path = wave_read_path(expected.path, find.owner);
    expected.spread_y = wave_read_spread(expected.spread_y, find.owner);
    expected.spread_z = wave_read_spread(expected.spread_z, find.owner);
    expected.scale = wave_read_f32(expected.scale, find.owner);
    expected.density = wave_read_f32(expected.density, find.owner);
    expected.max_chi2 = wave_read_f32(expected.max_chi2, find.owner);
    its_Layer layer = scene.layers[wave_read(find.area.layer, find.owner)];
    its_Choices alone = its_consider(layer, expected, its_no_choices(), find.index, scene.clusters[find.index]);
    return alone.items[0];
}

DEVICE its_Choices find_choices(its_Scene scene, its_Branch parent, bool is_real, Tab tab, LOCAL u64* words) {
    its_Hurdle hurdle = its_hurdle_of(scene, parent.route, parent.layers_left - 1);
    its_Prediction expected =
        its_predict(hurdle, its_inner_moment(scene, parent.layers_left), its_approach_of(scene, parent));
    its_Choices choices = its_no_choices();
    Sweep find = start_sweep(make_area(hurdle.index, parent.rofs, expected.patch), is_real, tab, ITS_CHOICE_WORK, words);
    FOR_EACH_FIND(find, scene, owner_expects(expected, find)) {
        its_Choice choice = weigh_find(scene, expected, find);
        f32 worst_held = wave_read_f32(choices.items[ITS_MAX_BRANCHES - 1].against, find.owner);
        bool may_do = find.is_real && choice.cluster != ITS_NONE && choice.against <= worst_held;
        for (u64 mail = lanes_with_mail(may_do, find.owner); wave_ballot(mail != 0); mail &= mail - 1) {
            its_Choice offered = wave_read_choice(choice, first_lane(mail));
            if (mail != 0) choices = its_offer(choices, offered);
        }
    }
    return its_settle_choices(hurdle, parent, expected.crossing, choices);
}

KERNEL(follow_branches) {
    SHARED u64 words[SWEEP_WORDS];
    SCENE(scene);
    u32 count = COUNT(parents);
    FOR_EACH_BATCH(first, count) {
        bool is_real = first + lane_index() < count;
        its_Branch own = load_branch(parents, is_real ? first + lane_index() : first);
        its_Choices choices = find_choices(scene, own, is_real, TAB(work, own.home), words);
        for (Deal children = start_deal(is_real ? choices.count : 0); has_cards(children);) {
            Card child = next_card(&children);
            its_Choice choice = wave_read_choice(choices.items[0], child.owner);
#pragma unroll
            for (u32 nth = 1; nth < ITS_MAX_BRANCHES; ++nth) {
                its_Choice later = wave_read_choice(choices.items[nth], child.owner);
                if (nth == child.nth) choice = later;
            }
            u32 holes = wave_read(choices.holes, child.owner);
            its_Branch branch = its_follow(scene, load_branch(parents, first + child.owner), choice, holes);
            keep_branch(scene, branch, child.is_real, branches, ROOM(branches), candidates, ROOM(candidates));
        }
    }
}
