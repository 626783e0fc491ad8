// pairs  ->  fits; a thread to each daughter of each pair under each mother
//
// Follows find_pairs.

KERNEL(fit_daughters) {
    VIEW(view);
    FIT_VIEW(tables, view, rows, alpha, errors);
    FOR_EACH_THREAD(i, 2 * ITS_MOTHERS * COUNT(pairs)) {
        GLOBAL const its_Pair* pair = pairs + i / (2 * ITS_MOTHERS);
        u32 number = i / 2 % ITS_MOTHERS;
        if ((pair->mothers >> number & 1) == 0) continue;
        u32 track = i % 2 == 0 ? pair->positive : pair->negative;
        its_HitList hits = its_hits_of(sources[order[track]]);
        fits[i] = its_fit_daughter(tables, hits, daughters[track], its_daughter_mass(number, i % 2));
    }
}
