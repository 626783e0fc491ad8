// pairs, fits  ->  prongs, and judged but for its errors and odds; a thread to each pair under each mother
//
// Follows fit_daughters. One kernel for the whole fit would not keep to the registers.

KERNEL(meet_daughters) {
    VIEW(view);
    FIT_VIEW(tables, view, 0, 0, 0);
    FOR_EACH_THREAD(i, ITS_MOTHERS * COUNT(pairs)) {
        u32 number = i % ITS_MOTHERS;
        if ((pairs[i / ITS_MOTHERS].mothers >> number & 1) == 0) continue;
        // This is `its_meet_as`, but each round's prongs are stored at once, which frees their registers for the fit.
        its_DecayPoint point = its_first_decay_point(pairs[i / ITS_MOTHERS]);
        its_JointFit meeting;
        do {
            its_Prongs placed = its_prongs_at(tables, number, fits, 2 * its_afresh(i), point);
            prongs[i] = placed;
            meeting = its_fit_meeting(placed, number == ITS_PHOTON);
            point = its_next_decay_point(placed, meeting, point);
        } while (point.rounds > 0);
        u32 at = its_afresh(i);
        its_Pair pair = pairs[at / ITS_MOTHERS];
        judged[at].v0 = its_v0_of_fit(tables, number, pair, prongs[at], meeting, its_final_vertex(view, pair.vertex));
    }
}
