// judged, fits, prongs  ->  judged; a thread to each pair under each mother
//
// Follows fit_v0s.

KERNEL(judge_v0s) {
    VIEW(view);
    FIT_VIEW(tables, view, 0, 0, 0);
    FOR_EACH_THREAD(i, ITS_MOTHERS * COUNT(pairs)) {
        if ((pairs[i / ITS_MOTHERS].mothers >> i % ITS_MOTHERS & 1) == 0) continue;
        its_Vertex vertex = its_final_vertex(view, judged[i].v0.vertex);
        its_V0Odds odds = its_odds_as(tables, i % ITS_MOTHERS, judged[i].v0, fits, 2 * i, prongs[i], vertex);
        judged[i].v0.pointing_chi2 = odds.pointing_chi2;
        judged[i].v0.score = odds.score;
        judged[i].peak_score = odds.peak_score;
    }
}
