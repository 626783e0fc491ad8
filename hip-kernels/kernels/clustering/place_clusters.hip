// sums  ->  the frame's columns, and where each readout frame starts in them
//
// Follows sum_clusters. With too little room, the frame ends where the room does, and is flagged to be redone.

KERNEL(place_clusters) {
    u32 count = numbers[starts[rofs]];
    if (grid_thread_index() == 0) {
        TALLY(made, count);
        if (count > room) flag_overflow(make_capacity(made_counts, made_slot, room));
    }
    FOR_EACH_THREAD(rof, rofs + 1) rof_starts[rof] = min_u32(numbers[starts[rof]], room);
    FOR_EACH_THREAD(cluster, min_u32(count, room)) {
        its_PixelSums own = sums[cluster];
        its_ChipPlacement chip = placements[own.chip];
        u32 first = sources[cluster].first;
        its_Errors listed = {0.0f, 0.0f};
        if (compact) listed = shapes[its_packed_shape(compact[first])].errors;
        its_PlacedCluster placed = its_place_cluster(own, chip, listed);
        layer[cluster] = (u8)chip.layer;
        x[cluster] = placed.x;
        y[cluster] = placed.y;
        z[cluster] = placed.z;
        alpha[cluster] = chip.alpha;
        errors[cluster] = placed.errors;
        last_rof[cluster] = covered ? covered[its_covered_slot(own.last_rof, chip.layer)] : own.last_rof;
        sources[cluster] = its_source_of_sums(own, first);
    }
}
