// a --- b --- c            within a dense readout frame; a thread to each sampled cluster a
//             c - - d      there, before or after
//
// Follows the seeding vertices. Needs `spills` cleared.
HIGH_OCCUPANCY_KERNEL(find_spill) {
    VIEW(view);
    FOR_EACH_WAVE(piece, rofs * SPILL_PIECES) {
        u32 rof = piece / SPILL_PIECES;
        if (!its_is_dense(view, rof)) continue;
        FOR_EACH_IN_WAVE(offset, ITS_SPILL_SAMPLE / SPILL_PIECES) {
            u32 nth = offset * SPILL_PIECES + piece % SPILL_PIECES;
            its_Spill own = its_spill_of(view, rof, nth, neighbours[rof], vertex_starts[rof], vertex_starts[rof + 1]);
            if (own.in_time != 0) atomic_add_u32(&spills[rof].in_time, 1);
            if (own.early.found != 0) atomic_add_u32(&spills[rof].early.found, 1);
            if (own.early.chance != 0) atomic_add_u32(&spills[rof].early.chance, own.early.chance);
            if (own.late.found != 0) atomic_add_u32(&spills[rof].late.found, 1);
            if (own.late.chance != 0) atomic_add_u32(&spills[rof].late.chance, own.late.chance);
        }
    }
}
