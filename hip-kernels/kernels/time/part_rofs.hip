// neighbours, spills  ->  reach; a thread to each readout frame, which reads no other's reach
//
// Follows the grids, and again mark_repeats and find_spill.
KERNEL(part_rofs) {
    VIEW(view);
    FOR_EACH_THREAD(rof, rofs) reach[rof] = its_reach_by_spill(view, spills, spills ? true : false, rof, neighbours[rof]);
}
