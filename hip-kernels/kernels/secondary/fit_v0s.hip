// pairs, prongs  ->  the errors in judged; a thread to each pair under each mother
//
// Follows meet_daughters.

KERNEL(fit_v0s) {
    FOR_EACH_THREAD(i, ITS_MOTHERS * COUNT(pairs)) {
        u32 number = i % ITS_MOTHERS;
        if ((pairs[i / ITS_MOTHERS].mothers >> number & 1) == 0) continue;
        its_JointFit meeting = its_fit_meeting(prongs[i], number == ITS_PHOTON);
        // The fit has left no registers for the prongs.
        its_V0Errors errors = its_errors_of_fit(number, prongs[its_afresh(i)], meeting);
        for (u32 place = 0; place < 6; ++place) {
            judged[i].v0.covariance[place] = errors.covariance[place];
            judged[i].v0.momentum_covariance[place] = errors.momentum_covariance[place];
        }
        judged[i].v0.sigma_mass = errors.sigma_mass;
    }
}
