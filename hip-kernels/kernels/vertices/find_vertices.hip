// lines  ->  votes along z  ->  the highest peak  ->  fit  ->  withdraw its lines' votes
//                                      ^-------------------------------'
//
// A block to a readout frame. Each thread keeps a list of the voters that are left of its share, at every
// BLOCK-th place of `voters`, so later peaks cost only what the earlier ones left.

// Adds a line's votes to the histogram, or with a `sign` of -1 takes them out.
DEVICE void cast_votes(its_Setup setup, its_Line line, LOCAL u32* histogram, i32 sign) {
    its_Ballot bins = its_ballot(setup, line);
    for (u32 bin = bins.first; bin < bins.end; ++bin)
        atomic_add_u32(histogram + bin, (u32)sign * its_vote(bins, bin));
}

KERNEL(find_vertices) {
    SHARED u32 histogram[ITS_Z_BINS];
    SHARED u64 words[ITS_SUM_TERMS];
    SHARED u32 scan_words[BLOCK_SCAN_WORDS];
    FOR_EACH_BLOCK(rof, rofs) {
        u32 first = line_starts[rof];
        u32 own_first = first + thread_index();
        u32 own_count = 0;
        FOR_EACH_IN_BLOCK(bin, ITS_Z_BINS) histogram[bin] = 0;
        barrier_shared();  // the histogram is cleared
        FOR_EACH_IN_BLOCK(offset, line_starts[rof + 1] - first) {
            links[first + offset] = ITS_NONE;
            its_Line line = lines[first + offset];
            if (!its_is_voter(setup, line)) continue;
            voters[own_first + BLOCK * own_count++] = first + offset;
            cast_votes(setup, line, histogram, 1);
        }

        // Every peak spends a line, so the vertices fit where the lines are numbered.
        u32 vertex_count = 0;
        for (;;) {
            u32 voter_count = block_scan(own_count, scan_words).total;
            u32 peak = block_highest_bin(histogram, ITS_Z_BINS, words);
            bool goes_on = voter_count != 0 && its_is_peak(histogram[peak], voter_count);
            barrier_all();  // all have read the height, and the last vertex is in `found`
            if (!goes_on) break;

            its_Vertex vertex = its_vertex_at(setup, rof, peak);
            its_Vertex previous = vertex;
            for (u32 iteration = 0; iteration < ITS_VERTEX_ITERATIONS; ++iteration) {
                previous = vertex;
                its_Sums sums = its_no_sums();
                for (u32 i = 0; i < own_count; ++i)
                    sums = its_add_sums(sums, its_line_sums(lines[voters[own_first + BLOCK * i]], vertex));
                vertex = its_solve_vertex(setup, vertex, block_add_sums(sums, words));
            }

            bool kept = its_stands_out(vertex, found, first, first + vertex_count);
            u32 left = 0;
            for (u32 i = 0; i < own_count; ++i) {
                u32 voter = voters[own_first + BLOCK * i];
                its_Line line = lines[voter];
                bool contributed = its_contributes(line, previous);
                if (kept && contributed) links[voter] = vertex_count;
                if (contributed || its_takes(vertex, peak, line, its_ballot(setup, line)))
                    cast_votes(setup, line, histogram, -1);
                else voters[own_first + BLOCK * left++] = voter;
            }
            own_count = left;
            if (kept && thread_index() == 0) found[first + vertex_count] = vertex;
            vertex_count += kept;
        }
        if (thread_index() == 0) sizes[rof] = vertex_count;
    }
}
