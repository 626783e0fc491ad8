// What the roads and the following share.
//
// Branches lie in groups of BRANCH_GROUP: the first word of each, then the second, and so on. So the lanes
// of a wavefront touch neighbouring words.

#define BRANCH_WORDS (sizeof(its_Branch) / sizeof(u32))

typedef union {
    its_Branch branch;
    u32 words[BRANCH_WORDS];
} BranchWords;

DEVICE u64 first_word_of_branch(u32 place) {
    return (u64)(place / BRANCH_GROUP) * (BRANCH_GROUP * BRANCH_WORDS) + place % BRANCH_GROUP;
}

DEVICE its_Branch load_branch(GLOBAL const its_Branch* branches, u32 place) {
    GLOBAL const u32* first = (GLOBAL const u32*)branches + first_word_of_branch(place);
    BranchWords loaded;
#pragma unroll
    for (u32 word = 0; word < BRANCH_WORDS; ++word) loaded.words[word] = first[word * BRANCH_GROUP];
    return loaded.branch;
}

DEVICE void store_branch(GLOBAL its_Branch* branches, u32 place, its_Branch branch) {
    GLOBAL u32* first = (GLOBAL u32*)branches + first_word_of_branch(place);
    BranchWords stored;
    stored.branch = branch;
#pragma unroll
    for (u32 word = 0; word < BRANCH_WORDS; ++word) first[word * BRANCH_GROUP] = stored.words[word];
}

// Keeps a new branch as a candidate, as a branch to follow further, as both or as neither.
// Every lane must make the call.
DEVICE void keep_branch(its_EventView view, its_Branch branch, bool is_real, GLOBAL its_Branch* branches,
                        Capacity branch_capacity, GLOBAL its_Candidate* candidates, Capacity candidate_capacity) {
    u32 place = wave_append(candidate_capacity, is_real && its_is_candidate(view, branch));
    if (place != ITS_NONE) ALIGNED(candidates)[place] = its_candidate_of(branch);
    place = wave_append(branch_capacity, is_real && its_goes_on(branch));
    if (place != ITS_NONE) store_branch(branches, place, branch);
}
