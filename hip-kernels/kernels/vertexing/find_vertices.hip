// lines  ->  votes along z  ->  the highest peak  ->  fit, perhaps as two  ->  withdraw its lines' votes
//                                      ^-----------------------------------------------'
//
// A block to a readout frame. Each thread keeps a list of the voters that are left of its share, at every
// BLOCK-th place of `voters`, so later peaks cost only what the earlier ones left. A voter is a copy of its
// line, with the line's place for its readout frame.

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
    if (walk->nth != 0) walk->next = own[BLOCK * (walk->nth - 1)];
    return true;
}

DEVICE Walk start_walk(GLOBAL const its_Line* own, u32 count) {
    Walk walk = {0};
    walk.nth = count + 1;
    step_back(&walk, own);
    return walk;
}

// The fit of two vertices after an iteration. Every thread of the block must call it.
DEVICE its_PeakFit iterate_split(its_Setup setup, its_PeakFit pair, GLOBAL const its_Line* own, u32 own_count,
                                 LOCAL u64* words) {
    its_Sums lower = its_no_sums();
    its_Sums upper = its_no_sums();
    for (Walk walk = start_walk(own, own_count); step_back(&walk, own);) {
        // The lanes work out their sums together, whichever vertex each is for.
        bool is_lower = its_is_nearer(walk.line, pair.lower, pair.upper);
        if (!is_lower && !its_is_nearer(walk.line, pair.upper, pair.lower)) continue;
        its_Vertex nearer = pair.upper;
        if (is_lower) nearer = pair.lower;
        if (!its_contributes(its_usual_cuts(), walk.line, nearer)) continue;
        its_Sums sums = its_line_sums(its_usual_cuts(), walk.line, nearer);
        if (is_lower) lower = its_add_sums(lower, sums);
        else upper = its_add_sums(upper, sums);
    }
    lower = block_add_sums(lower, words);
    upper = block_add_sums(upper, words);
    return its_continue_split(pair, its_solve_vertex(setup, pair.lower, lower), its_solve_vertex(setup, pair.upper, upper));
}

KERNEL(find_vertices) {
    SHARED u32 histogram[ITS_Z_BINS];
    SHARED u64 words[ITS_SUM_TERMS];
    SHARED u32 scan_words[BLOCK_SCAN_WORDS];
    FOR_EACH_BLOCK(rof, rofs) {
        u32 first = line_starts[rof];
        GLOBAL its_Line* own = ALIGNED(voters) + first + thread_index();
        u32 own_count = 0;
        FOR_EACH_IN_BLOCK(bin, ITS_Z_BINS) histogram[bin] = 0;
        barrier_shared();  // the histogram is cleared
        u32 share = (line_starts[rof + 1] - first + BLOCK - 1 - thread_index()) / BLOCK;
        GLOBAL const its_Line* own_lines = ALIGNED(lines) + first + thread_index();
        for (Walk walk = start_walk(own_lines, share); step_back(&walk, own_lines);) {
            u32 place = first + thread_index() + BLOCK * walk.nth;
            its_Line line = walk.line;
            links[place] = ITS_NONE;
            if (!its_is_voter(setup, line)) continue;
            line.rof = place;
            own[BLOCK * own_count++] = line;
            cast_votes(setup, line, histogram, 1);
        }

        u32 first_found = first_vertex_place(first);
        u32 vertex_count = 0;
        its_PeakCuts cuts = its_usual_cuts();
        for (bool is_first = true;; is_first = false) {
            u32 voter_count = block_scan(own_count, scan_words).total;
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
            its_PeakFit fit = its_unsplit(vertex, previous);
            if (kept && of_tracks && its_may_be_two(cuts, vertex)) {
                its_PeakFit pair = its_start_split(vertex);
                for (u32 iteration = 0; iteration < ITS_SPLIT_ITERATIONS; ++iteration)
                    pair = iterate_split(setup, pair, own, own_count, words);
                if (its_are_two(pair, vertex)) fit = pair;
            }

            for (Walk walk = start_walk(own, own_count); step_back(&walk, own);) {
                its_Line line = walk.line;
                u32 nth = its_vertex_of_line(cuts, fit, line);
                if (kept && nth != ITS_NONE) links[line.rof] = vertex_count + nth;
                if (nth == ITS_NONE && !its_either_takes(cuts, fit, peak, line, its_votes_of(setup, line))) continue;
                cast_votes(setup, line, histogram, -1);
                if (walk.nth != --own_count) own[BLOCK * walk.nth] = own[BLOCK * own_count];
            }
            if (!kept) continue;
            if (thread_index() == 0) {
                found[first_found + vertex_count] = fit.lower;
                if (fit.count == 2) found[first_found + vertex_count + 1] = fit.upper;
            }
            vertex_count += fit.count;
        }
        if (thread_index() == 0) sizes[rof] = vertex_count;
    }
}
