// What the two kernels that fit accepted candidates share. It uses their parameters by name.

#define FIT_ACCEPTED(view)                                                                     \
    FIT_VIEW(tables, view, rows, alpha, errors);                                               \
    FOR_EACH_THREAD(i, COUNT(accepted)) {                                                      \
        its_Candidate candidate = ALIGNED(candidates)[(u32)accepted[i]];                       \
        if (its_is_clone(view, its_hits_of(candidate), view.configs[candidate.config].pass)) { \
            TALLY(clones, 1);                                                                  \
            continue;                                                                          \
        }                                                                                      \
        u32 place = append(CAPACITY(tracks));                                                  \
        if (place == ITS_NONE) continue;                                                       \
        u32 anchor = (u32)(accepted[i] >> 32);                                                 \
        ALIGNED(tracks)[place] = its_fit_track(tables, view.configs, candidate, anchor);       \
        track_of_anchor[anchor] = place;                                                       \
        if (sources) sources[place] = ALIGNED(candidates)[(u32)accepted[i]];                   \
    }
