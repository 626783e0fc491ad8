// claims, claimants  ->  accepted, used clusters; a thread to each claimant
//
// Follows claim_clusters. See finding/claims.h.

KERNEL(accept_winners) {
    FOR_EACH_THREAD(i, COUNT(claimants))
        accept_if_winner(clusters, candidates, claims, pass, turn + 1, claimants[i], accepted, CAPACITY(accepted));
}
