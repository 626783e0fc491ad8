// tracks[i]  ->  daughters[i], negatives[i], kept[i]; a thread to each
//
// Follows the last find_vertices. If a list has overflowed the vertices may be missing, and no track is a daughter.

KERNEL(make_daughters) {
    VIEW(view);
    bool is_void = overflowed_before(first_counts, first_slot);
    FOR_EACH_THREAD(i, COUNT(order)) {
        negatives[i] = ITS_NONE;
        kept[i] = 1;
        claims[i] = 0;
        daughters[i].charge = 0;
        if (is_void) continue;
        its_Candidate candidate = sources[order[i]];
        its_Daughter daughter =
            its_daughter_of(view, vertex_starts, ALIGNED(tracks)[i], its_hits_of(candidate), candidate.score);
        daughters[i] = daughter;
        if (daughter.charge < 0) negatives[i] = i;
        its_Seeding seeding = view.configs[candidate.config].seeding;
        kept[i] = its_stands_alone(seeding, candidate.score, daughter, links[i] != ITS_NONE) ? 1 : 0;
    }
}
