// pairs, fits  ->  prongs; a thread to each pair under each mother
//
// Follows fit_daughters. One kernel for the whole fit would not keep to the registers.

KERNEL(meet_daughters) {
    VIEW(view);
    FIT_VIEW(tables, view, 0, 0, 0);
    FOR_EACH_THREAD(i, ITS_MOTHERS * COUNT(pairs)) {
        its_Pair pair = pairs[i / ITS_MOTHERS];
        if ((pair.mothers >> i % ITS_MOTHERS & 1) != 0) prongs[i] = its_meet_as(tables, i % ITS_MOTHERS, pair, fits, 2 * i);
    }
}
