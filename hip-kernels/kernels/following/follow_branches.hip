//            .-- o
// parent ---+--- o      a thread to each parent: its few best clusters on the next layer, or a hole
//            '-- .
//
// Follows fit_roads, or itself on the layer before.

KERNEL(follow_branches) {
    SCENE(scene);
    FOR_EACH_THREAD(i, COUNT(parents)) {
        its_Branch parent = parents[i];
        its_Choices choices = its_choices_for(scene, parent);
        for (u32 choice = 0; choice < choices.count; ++choice) {
            its_Branch branch = its_follow(scene, parent, choices.items[choice], choices.holes);
            keep_branch(scene, branch, branches, ROOM(branches), candidates, ROOM(candidates));
        }
    }
}
