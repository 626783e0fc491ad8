// positive daughters x negatives  ->  pairs; a wavefront to each positive one, and a lane to each partner
//
// Follows gather_momenta.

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

HIGH_OCCUPANCY_KERNEL(find_pairs) {
    SHARED u64 words[2 * BLOCK];
    LOCAL u64* ring = words + 2 * WAVE * wave_index();
    VIEW(view);
    u32 count = COUNT(negatives);
    FOR_EACH_WAVE(positive, COUNT(track_count)) {
        if (daughters[positive].charge <= 0) continue;
        u32 rof = daughters[positive].rof;
        if (stops[rof] <= step) continue;
        WorkCounter counter = WORK_COUNTER(work, rof);
        its_Momenta own = daughters[positive].momenta;
        u32 end = first_negative(daughters, negatives, count, view.reach[rof].end);
        u32 first = first_negative(daughters, negatives, count, view.reach[rof].first);
        // Few partners pass the first test. They wait in a ring until there is one for each lane to give the second.
        for (u32 kept = 0, taken = 0; first < end || taken < kept; first += WAVE) {
            u32 at = first + lane_index();
            u32 mothers = at < end ? its_mothers_of(own, ALIGNED(momenta)[at]) : 0;
            count_work(&counter, at < end);
            u64 finders = wave_ballot(mothers != 0);
            if (mothers != 0) ring[(kept + lanes_before(finders)) % (2 * WAVE)] = (u64)mothers << 32 | at;
            kept += count_ones_u64(finders);
            if (wave_ballot(!counter.is_open)) break;
            if (kept - taken < WAVE && first + WAVE < end) continue;

            bool is_real = taken + lane_index() < kept;
            barrier_wave();  // the partners are in the ring
            u64 partner = is_real ? ring[(taken + lane_index()) % (2 * WAVE)] : 0;
            barrier_wave();  // their places may be used again
            taken = min_u32(taken + WAVE, kept);
            if (!is_real) continue;
            its_Pair pair =
                its_pair_of(view, vertex_starts, daughters, positive, negatives[(u32)partner], (u32)(partner >> 32));
            if (pair.vertex == ITS_NONE) continue;
            count_work(&counter, ITS_PAIR_WORK);
            u32 place = append(CAPACITY(pairs));
            if (place != ITS_NONE) pairs[place] = pair;
        }
        flush_counter(counter);
    }
}
