// work of the step before  ->  stops; a thread to each readout frame
//
// Follows the beam's lines, and comes before each pass, whose openings it charges.

KERNEL(begin_step) {
    VIEW(view);
    FOR_EACH_THREAD(rof, rofs) {
        if (work_spent[rof] > work_limit) {
            stops[rof] = min_u32(stops[rof], step - 1);
        } else if (step == ITS_LINES_STEP) {
            atomic_max_u64(work_spent + rofs, work_spent[rof]);
            work_spent[rof] = 0;
        } else if (stops[rof] > step && view.reach[rof].end != 0 && !overflowed_before(first_counts, first_slot)) {
            u32 vertices = vertex_starts[view.reach[rof].end] - vertex_starts[view.reach[rof].first];
            for (u32 config = first_config; config < end_config; ++config)
                work_spent[rof] += its_opening_work(view, rof, config, vertices);
        }
    }
}
