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
            its_FitStart start = its_fit_start_of(view.setup, view.configs[candidate.config].seeding);
            ALIGNED(tracks)[i] = its_track_with_trail(tables, ALIGNED(tracks)[i], hits, trail, start);
        }
        trails[i] = its_trail_in_rows(tables, trail);
    }
}
