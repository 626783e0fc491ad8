// trails[i], claims  ->  trails[i], tracks[i]; a thread to each track
//
// Follows claim_overlaps.

KERNEL(fit_trails) {
    VIEW(view);
    FIT_VIEW(tables, view, rows, alpha, errors);
    FOR_EACH_THREAD(i, COUNT(order)) {
        its_Candidate candidate = sources[order[i]];
        its_HitList hits = its_hits_of(candidate);
        its_Trail trail = its_trail_won(hits, trails[i], claims, its_overlap_claim(candidate.score, i));
        if (its_is_longer(trail, hits)) {
            trails[i] = trail;
            // The fit leaves no registers for what is taken afresh.
            tables.setup.fit_charge = its_afresh(view.setup.fit_charge);
            its_FitStart start = its_fit_start_of(tables.setup, view.configs[candidate.config].seeding);
            its_Fitted fitted = its_fit_trail(tables, hits, trails, its_afresh(i), start, view.setup.fit_mass);
            u32 at = its_afresh(i);
            trail = trails[at];
            ALIGNED(tracks)[at] = its_refitted_track(tables, ALIGNED(tracks)[at], hits, trail.count, fitted);
        }
        trails[its_afresh(i)] = its_trail_in_rows(tables, trail);
    }
}
