// What the roads and the following share.

// Keeps a new branch as a candidate, as a branch to follow further, as both or as neither.
DEVICE void keep_branch(its_Scene scene, its_Branch branch, GLOBAL its_Branch* branches, Room branch_room,
                        GLOBAL its_Candidate* candidates, Room candidate_room) {
    if (its_is_candidate(scene, branch)) {
        u32 place = append(candidate_room);
        if (place != ITS_NONE) candidates[place] = its_candidate_of(branch);
    }
    if (its_goes_on(branch)) {
        u32 place = append(branch_room);
        if (place != ITS_NONE) branches[place] = branch;
    }
}
