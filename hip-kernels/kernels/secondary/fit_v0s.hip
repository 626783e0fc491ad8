// pairs, prongs  ->  judged; a thread to each pair under each mother
//
// Follows meet_daughters.

KERNEL(fit_v0s) {
    VIEW(view);
    FIT_VIEW(tables, view, 0, 0, 0);
    FOR_EACH_THREAD(i, ITS_MOTHERS * COUNT(pairs)) {
        its_Pair pair = pairs[i / ITS_MOTHERS];
        if ((pair.mothers >> i % ITS_MOTHERS & 1) == 0) continue;
        judged[i].v0 = its_v0_as(tables, i % ITS_MOTHERS, pair, prongs[i], its_final_vertex(view, pair.vertex));
    }
}
