// lines  ->  votes: each adds 1 to the bins of the transverse plane that it crosses
//
// Follows find_lines around the detector's axis. Needs `votes` cleared.

KERNEL(vote_for_beam) {
    FOR_EACH_THREAD(place, COUNT(lines)) {
        its_Line line = lines[place];
        for (u32 step = 0; step < ITS_BEAM_STEPS; ++step) {
            u32 bin = its_beam_bin(line, step);
            if (bin != ITS_NONE) atomic_add_u32(votes + bin, 1);
        }
    }
}
