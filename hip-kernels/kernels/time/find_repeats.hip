// readout frame   n-1    n    n+1
//                  o --- * --- o     a thread to each cluster *
//
// Follows the index.
KERNEL(find_repeats) {
    VIEW(view);
    FOR_EACH_THREAD(index, COUNT(cluster_count)) {
        u32 layer = its_layer_of(view, index);
        bool is_repeat = its_is_repeat(view, follows, index, layer);
        repeats[index] = is_repeat;
        if (!is_repeat && view.setup.has_intervals == 0)
            last_rofs[index] = its_last_appearance(view, follows, rofs, index, layer);
    }
}
