// lines  ->  votes along z  ->  the highest peak  ->  fit, perhaps as two  ->  withdraw its lines' votes
//                                      ^-----------------------------------------------'
//
// A block, which may be small, to a readout frame. Each thread keeps a list of the voters that are left of its share,
// interleaved with the others' in `voters`, so later peaks cost only what the earlier ones left. A voter is a copy
// of its line, with the line's place for its readout frame.

// Adds a line's votes to the histogram, or with a `sign` of -1 takes them out.
DEVICE void cast_votes(its_Setup setup, its_Line line, LOCAL u32* histogram, i32 sign) {
    its_Votes bins = its_votes_of(setup, line);
    for (u32 bin = bins.first; bin < bins.end; ++bin)
        atomic_add_u32(histogram + bin, (u32)sign * its_vote(bins, bin));
}

// A thread's walk back along its voters. It loads ahead, since a lone block has little else to do while it waits.
typedef struct {
    u32 nth;
    its_Line line;
    its_Line next;
} Walk;

DEVICE bool step_back(Walk* walk, GLOBAL const its_Line* own) {
    if (walk->nth == 0) return false;
    walk->nth -= 1;
    walk->line = walk->next;
    if (walk->nth != 0) walk->next = own[block_size() * (walk->nth - 1)];
    return true;
}

DEVICE Walk start_walk(GLOBAL const its_Line* own, u32 count) {
    Walk walk = {0};
    walk.nth = count + 1;
    step_back(&walk, own);
    return walk;
}

// A vertex after an iteration with the lines that prefer it to `other`. Every thread of the block must call it.
DEVICE its_Vertex solve_against(its_Setup setup, LOCAL const its_Vertex* vertex, LOCAL const its_Vertex* other,
                                GLOBAL const its_Line* own, u32 own_count, LOCAL u64* words) {
    its_Sums sums = its_no_sums();
    for (Walk walk = start_walk(own, own_count); step_back(&walk, own);)
        if (its_prefers(walk.line, *vertex, *other)) sums = its_add_sums(sums, its_line_sums(its_usual_cuts(), walk.line, *vertex));
    return its_solve_vertex(setup, *vertex, block_add_sums(sums, words));
}

// Replaces the `fit` to one vertex if the lines are those of two. Every thread of the block must call it.
DEVICE void try_split(its_Setup setup, LOCAL its_PeakFit* fit, LOCAL its_PeakFit* pair, LOCAL its_Vertex* solved,
                      GLOBAL const its_Line* own, u32 own_count, LOCAL u64* words) {
    if (thread_index() == 0) *pair = its_start_split(fit->lower);
    for (u32 turn = 0; turn < 2 * ITS_SPLIT_ITERATIONS; ++turn) {
        barrier_shared();  // the pair is written
        bool is_lower = turn % 2 == 0;
        its_Vertex vertex = solve_against(setup, is_lower ? &pair->lower : &pair->upper, is_lower ? &pair->upper : &pair->lower,
                                          own, own_count, words);
        barrier_shared();  // it has been read
        if (thread_index() == 0 && is_lower) *solved = vertex;
        if (thread_index() == 0 && !is_lower) {
            // This is `its_continue_split` in place. ROCm 5 would copy the pair to scratch memory for the call.
            pair->lower_before = pair->lower;
            pair->upper_before = pair->upper;
            pair->lower = *solved;
            pair->upper = vertex;
        }
    }
    if (thread_index() == 0 && its_are_two(*pair, fit->lower)) *fit = *pair;
    barrier_shared();  // the fit is decided
}

// A block's shared memory. The histogram comes last, since on AMD's cards each high address takes a register.
typedef struct {
    u64 words[ITS_SUM_TERMS];
    // They are the same for all threads, and would take many registers.
    its_PeakFit fit;
    its_PeakFit pair;
    its_Vertex solved;
    u32 histogram[ITS_Z_BINS];
} Peaks;

MEDIUM_OCCUPANCY_KERNEL(find_vertices) {
    SHARED Peaks peaks;
    LOCAL u32* histogram = peaks.histogram;
    LOCAL u64* words = peaks.words;
    FOR_EACH_BLOCK(rof, rofs) {
        u32 first = line_starts[rof];
        GLOBAL its_Line* own = ALIGNED(voters) + first + thread_index();
        u32 own_count = 0;
        FOR_EACH_IN_BLOCK(bin, ITS_Z_BINS) histogram[bin] = 0;
        barrier_shared();  // the histogram is cleared
        u32 share = (line_starts[rof + 1] - first + block_size() - 1 - thread_index()) / block_size();
        GLOBAL const its_Line* own_lines = ALIGNED(lines) + first + thread_index();
        for (Walk walk = start_walk(own_lines, share); step_back(&walk, own_lines);) {
            u32 place = first + thread_index() + block_size() * walk.nth;
            its_Line line = walk.line;
            links[place] = ITS_NONE;
            if (!its_is_voter(setup, line)) continue;
            line.rof = place;
            own[block_size() * own_count++] = line;
            cast_votes(setup, line, histogram, 1);
        }

        u32 first_found = first_vertex_place(first);
        u32 vertex_count = 0;
        its_PeakCuts cuts = its_usual_cuts();
        for (bool is_first = true;; is_first = false) {
            u32 voter_count = block_total(own_count, words);
            u32 peak = block_highest_bin(histogram, ITS_Z_BINS, words);
            bool is_piled_up = !of_tracks && vertex_count == 0 && its_is_piled_up(setup, histogram[peak], voter_count);
            if (of_tracks && is_first) cuts = its_cuts_for_tracks(histogram[peak], voter_count);
            bool goes_on = voter_count != 0 && !is_piled_up && its_is_peak(cuts, histogram[peak], voter_count);
            barrier_all();  // all have read the height, and the last vertex is in `found`
            if (is_piled_up && thread_index() == 0) found[first_found] = its_whole_region(setup, rof);
            vertex_count += is_piled_up;
            if (!goes_on) break;

            its_Vertex vertex = its_vertex_at(setup, rof, peak);
            its_Vertex previous = vertex;
            for (u32 iteration = 0; iteration < ITS_VERTEX_ITERATIONS; ++iteration) {
                previous = vertex;
                its_Sums sums = its_no_sums();
                for (Walk walk = start_walk(own, own_count); step_back(&walk, own);) {
                    if (its_contributes(cuts, walk.line, vertex)) sums = its_add_sums(sums, its_line_sums(cuts, walk.line, vertex));
                }
                vertex = its_solve_vertex(setup, vertex, block_add_sums(sums, words));
            }

            bool kept = its_stands_out(cuts, vertex, found, first_found, first_found + vertex_count);
            if (thread_index() == 0) peaks.fit = its_unsplit(vertex, previous);
            barrier_shared();  // the fit is written
            if (kept && of_tracks && its_may_be_two(cuts, vertex))
                try_split(setup, &peaks.fit, &peaks.pair, &peaks.solved, own, own_count, words);

            for (Walk walk = start_walk(own, own_count); step_back(&walk, own);) {
                its_Line line = walk.line;
                u32 nth = its_vertex_of_line(cuts, peaks.fit, line);
                if (kept && nth != ITS_NONE) links[line.rof] = vertex_count + nth;
                if (nth == ITS_NONE && !its_either_takes(cuts, peaks.fit, peak, line, its_votes_of(setup, line))) continue;
                cast_votes(setup, line, histogram, -1);
                if (walk.nth != --own_count) own[block_size() * walk.nth] = own[block_size() * own_count];
            }
            if (!kept) continue;
            if (thread_index() == 0) {
                found[first_found + vertex_count] = peaks.fit.lower;
                if (peaks.fit.count == 2) found[first_found + vertex_count + 1] = peaks.fit.upper;
            }
            vertex_count += peaks.fit.count;
        }
        if (thread_index() == 0) sizes[rof] = vertex_count;
    }
}
