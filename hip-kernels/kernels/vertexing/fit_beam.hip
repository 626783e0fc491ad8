// the highest bin  ->  sums of all lines  ->  solve  -+->  beam
//                              ^----------------------'
//
// One block. Follows vote_for_beam.

KERNEL(fit_beam) {
    SHARED u32 histogram[ITS_BEAM_BINS];
    SHARED u64 words[ITS_SUM_TERMS];
    FOR_EACH_IN_BLOCK(bin, ITS_BEAM_BINS) histogram[bin] = votes[bin];
    its_Beam estimate = its_beam_at(block_highest_bin(histogram, ITS_BEAM_BINS, words));
    for (u32 iteration = 0; iteration < ITS_BEAM_ITERATIONS; ++iteration) {
        its_Sums sums = its_no_sums();
        FOR_EACH_IN_BLOCK(place, COUNT(lines)) sums = its_add_sums(sums, its_beam_sums(lines[place], estimate));
        estimate = its_solve_beam(estimate, block_add_sums(sums, words));
    }
    if (thread_index() == 0) *beam = estimate;
}
