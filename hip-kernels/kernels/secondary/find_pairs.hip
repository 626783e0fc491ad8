// positive daughters x negatives  ->  pairs; a wavefront to each positive one, and a lane to each partner
//
// Follows a selection of the negative daughters.

// The first of `count` negative daughters that is filed under `rof` or later.
DEVICE u32 first_negative(GLOBAL const its_Daughter* daughters, GLOBAL const u32* negatives, u32 count, u32 rof) {
    u32 low = 0;
    u32 high = count;
    while (low < high) {
        u32 middle = low + (high - low) / 2;
        if (daughters[negatives[middle]].rof < rof) low = middle + 1;
        else high = middle;
    }
    return low;
}

KERNEL(find_pairs) {
    VIEW(view);
    u32 count = COUNT(negatives);
    FOR_EACH_WAVE(positive, COUNT(track_count)) {
        if (daughters[positive].charge <= 0) continue;
        u32 rof = daughters[positive].rof;
        if (stops[rof] <= step) continue;
        WorkCounter counter = WORK_COUNTER(work, rof);
        its_Momenta momenta = daughters[positive].momenta;
        u32 end = first_negative(daughters, negatives, count, view.reach[rof].end);
        u32 at = first_negative(daughters, negatives, count, view.reach[rof].first) + lane_index();
        while (at < end && counter.is_open) {
            // Few partners pass the first test. Each lane goes on to its next one, so that all take the second together.
            u32 mothers = 0;
            u32 negative = 0;
            for (; at < end && mothers == 0; at += WAVE) {
                count_work(&counter, 1);
                negative = negatives[at];
                mothers = its_mothers_of(momenta, daughters[negative].momenta);
            }
            if (mothers == 0) break;
            its_Pair pair = its_pair_of(view, vertex_starts, daughters, positive, negative, mothers);
            if (pair.vertex == ITS_NONE) continue;
            count_work(&counter, ITS_PAIR_WORK);
            u32 place = append(CAPACITY(pairs));
            if (place != ITS_NONE) pairs[place] = pair;
        }
        flush_counter(counter);
    }
}
