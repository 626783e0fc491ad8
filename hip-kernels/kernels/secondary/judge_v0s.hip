// judged, fits, prongs  ->  judged; a thread to each pair under each mother
//
// Follows fit_v0s.

KERNEL(judge_v0s) {
    VIEW(view);
    FIT_VIEW(tables, view, 0, 0, 0);
    FOR_EACH_THREAD(i, ITS_MOTHERS * COUNT(pairs)) {
        u32 number = i % ITS_MOTHERS;
        if ((pairs[i / ITS_MOTHERS].mothers >> number & 1) == 0) continue;
        // This is `its_odds_as`, but each step reads its inputs anew, since the fit leaves no registers for them.
        its_JointFit fit = its_fit_meeting(prongs[i], number == ITS_PHOTON);
        f32 shift = its_flight_shift(fit);
        for (u32 axis = 0; axis < 2; ++axis) {
            u32 at = its_afresh(i);
            fit = its_take_pointing(prongs[at], fit, shift, its_final_vertex(view, judged[at].v0.vertex), axis);
        }
        its_FitQuality quality = its_quality_of_fit(number, prongs[its_afresh(i)], fit);
        u32 at = its_afresh(i);
        its_Vertex vertex = its_final_vertex(view, judged[at].v0.vertex);
        its_V0Odds odds = its_odds_of_fit(tables, judged[at].v0, fits, 2 * at, prongs[at], quality, vertex);
        judged[at].v0.pointing_chi2 = odds.pointing_chi2;
        judged[at].v0.score = odds.score;
        judged[at].peak_score = odds.peak_score;
    }
}
