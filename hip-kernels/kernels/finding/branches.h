// What the roads and the following share.
//
// Branches lie in groups of BRANCH_GROUP: the first quad of each, then the second, and so on. So the lanes
// of a wavefront touch neighbouring quads. Those that the detector's layers do not need are left out.

#define MOST_BRANCH_QUADS (sizeof(its_PackedBranch) / sizeof(Quad))

typedef union {
    its_PackedBranch branch;
    Quad quads[MOST_BRANCH_QUADS];
} BranchQuads;

DEVICE u64 first_quad_of_branch(u32 quads, u32 place) {
    return (u64)(place / BRANCH_GROUP) * (BRANCH_GROUP * quads) + place % BRANCH_GROUP;
}

DEVICE its_Branch load_branch(its_EventView view, GLOBAL const u32* branches, u32 place) {
    u32 quads = its_branch_quads(view.setup.layer_count);
    GLOBAL const Quad* first = (GLOBAL const Quad*)branches + first_quad_of_branch(quads, place);
    Quad none = {{ITS_NONE, ITS_NONE, ITS_NONE, ITS_NONE}};
    BranchQuads loaded;
#pragma unroll
    for (u32 quad = 0; quad < MOST_BRANCH_QUADS; ++quad) {
        loaded.quads[quad] = none;
        if (quad < its_branch_quads(1) || quad < quads) loaded.quads[quad] = first[quad * BRANCH_GROUP];
    }
    return its_unpacked_branch(loaded.branch);
}

DEVICE void store_branch(its_EventView view, GLOBAL u32* branches, u32 place, its_Branch branch) {
    u32 quads = its_branch_quads(view.setup.layer_count);
    GLOBAL Quad* first = (GLOBAL Quad*)branches + first_quad_of_branch(quads, place);
    BranchQuads stored;
    stored.branch = its_packed_branch(branch);
#pragma unroll
    for (u32 quad = 0; quad < MOST_BRANCH_QUADS; ++quad)
        if (quad < its_branch_quads(1) || quad < quads) first[quad * BRANCH_GROUP] = stored.quads[quad];
}

// Keeps a new branch as a candidate, as a branch to follow further, as both or as neither. `onward` is its append to
// `branches`, which has been begun. Every lane must make the call.
DEVICE void keep_branch(its_EventView view, its_Branch branch, bool is_real, Appending onward, GLOBAL u32* branches,
                        Capacity branch_capacity, GLOBAL its_Candidate* candidates, Capacity candidate_capacity) {
    Appending whole = begin_append(candidate_capacity, is_real && its_is_candidate(view, branch));
    u32 place = end_append(branch_capacity, onward);
    if (place != ITS_NONE) store_branch(view, branches, place, branch);
    place = end_append(candidate_capacity, whole);
    if (place != ITS_NONE) ALIGNED(candidates)[place] = its_candidate_of(branch);
}
