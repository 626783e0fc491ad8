// target[i] = value

KERNEL(fill) {
    FOR_EACH_THREAD(i, COUNT(items)) target[i] = value;
}
