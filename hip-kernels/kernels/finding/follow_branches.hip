//            .-- o
// parent ---+--- o      a lane to each parent, then to each cluster in a window, and then to each child:
//            '-- .      one of a parent's few best clusters on the next layer, or a hole
//
// Follows fit_roads, or itself on the layer before.

DEVICE its_Choice wave_read_choice(its_Choice choice, u32 lane) {
    choice.cluster = wave_read(choice.cluster, lane);
    choice.against = wave_read_f32(choice.against, lane);
    choice.chi2 = wave_read_f32(choice.chi2, lane);
    return choice;
}

// What a lane has for the others to read: first its parent's prediction, and then its choices. In registers they
// would leave gfx906 room for one wavefront alone.
typedef union {
    its_Prediction expected;
    its_Choices choices;
    u32 words[sizeof(its_Prediction) / sizeof(u32) | 1];  // an odd number, so that lanes use different banks
} LaneShare;

// What a find is to its owner; it has no cluster if a hole is likelier.
DEVICE its_Choice weigh_find(its_EventView view, LOCAL const LaneShare* lanes, WaveSearch find) {
    its_Layer layer = view.layers[wave_read(find.area.layer, find.owner)];
    return its_consider(layer, lanes[find.owner].expected, find.index, view.clusters[find.index]);
}

DEVICE its_Choices find_choices(its_EventView view, its_Branch parent, bool is_real, WorkCounter counter, LOCAL u64* words,
                                LOCAL LaneShare* lanes) {
    u32 layer = parent.layers_left - 1;
    its_Prediction expected = its_predict(its_target_layer_of(view, parent.config, layer),
                                          its_inner_moment(view, parent.layers_left), its_approach_of(view, parent));
    expected.crossing = its_crossing_at(view, layer, expected);
    barrier_wave();  // the last batch's choices have been read
    lanes[lane_index()].expected = expected;
    barrier_wave();  // this one's predictions are written
    its_Choices choices = its_no_choices();
    its_Area area = make_area(layer, its_rofs_during(view, parent.time), expected.patch);
    WaveSearch find = start_search(area, is_real, counter, ITS_CHOICE_WORK, words);
    FOR_EACH_FIND(find, view, its_Prediction, lanes[find.owner].expected, its_is_expected(owners, tested)) {
        its_Choice choice = weigh_find(view, lanes, find);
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
    return its_settle_choices(its_target_layer_of(view, parent.config, layer), parent.length, parent.holes,
                              lanes[lane_index()].expected.crossing, choices);
}

RAISED_OCCUPANCY_KERNEL(follow_branches) {
    SHARED u64 words[SEARCH_WORDS];
    SHARED LaneShare all_lanes[BLOCK];
    LOCAL LaneShare* lanes = all_lanes + WAVE * wave_index();
    VIEW(view);
    u32 count = COUNT(parents);
    FOR_EACH_BATCH(first, count) {
        bool is_real = first + lane_index() < count;
        its_Branch own = load_branch(view, parents, is_real ? first + lane_index() : first);
        its_Choices own_choices = find_choices(view, own, is_real, WORK_COUNTER(work, own.seed_rof), words, lanes);
        barrier_wave();  // the predictions have been read
        lanes[lane_index()].choices = own_choices;
        barrier_wave();  // the choices are written
        for (LoadBalance children = balance_load(is_real ? own_choices.count : 0); has_items(children);) {
            WorkItem child = next_item(&children);
            its_Branch parent = load_branch(view, parents, first + child.owner);
            Appending onward = begin_append(CAPACITY(branches), wave_read(own.layers_left, child.owner) > 1 && child.is_real);
            LOCAL const its_Choices* choices = &lanes[child.owner].choices;
            its_Branch branch = its_follow(view, parent, choices->items[child.nth], choices->holes);
            keep_branch(view, branch, child.is_real, onward, branches, CAPACITY(branches), candidates, CAPACITY(candidates));
        }
    }
}
