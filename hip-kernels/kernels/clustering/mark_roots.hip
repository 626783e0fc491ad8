// parents: 0 0 NONE 3 1  ->  marks: 1 0 0 1 0

KERNEL(mark_roots) {
    FOR_EACH_THREAD(item, COUNT(items)) marks[item] = parents[item] == item;
}
