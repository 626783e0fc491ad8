// pairs, judged  ->  v0s, claims; a thread to each pair
//
// Follows judge_v0s.

KERNEL(select_v0s) {
    FOR_EACH_THREAD(i, COUNT(pairs)) {
        its_Verdict verdict = its_verdict_of(pairs[i].mothers, judged, ITS_MOTHERS * i);
        if (verdict.mother == ITS_NONE) continue;
        GLOBAL const its_V0* v0 = &judged[ITS_MOTHERS * i + verdict.mother].v0;
        u32 place = append(CAPACITY(v0s));
        if (place != ITS_NONE) {
            v0s[place] = *v0;
            v0s[place].pdg = verdict.pdg;
        }
        if (verdict.pdg == 0) continue;
        atomic_max_u64(claims + v0->positive, its_daughter_claim(*v0, v0->negative));
        atomic_max_u64(claims + v0->negative, its_daughter_claim(*v0, v0->positive));
    }
}
