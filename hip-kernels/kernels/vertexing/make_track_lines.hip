// tracks, by anchor and so by readout frame  ->  lines, line_starts
//
// Follows fit_tracks.

KERNEL(make_track_lines) {
    u32 count = COUNT(tracks);
    FOR_EACH_THREAD(place, count) ALIGNED(lines)[place] = its_line_of_track(setup, ALIGNED(tracks)[place]);
    FOR_EACH_THREAD(rof, rofs + 1) {
        u32 low = 0;
        u32 high = count;
        while (low < high) {
            u32 middle = low + (high - low) / 2;
            if (tracks[middle].rof < rof) low = middle + 1;
            else high = middle;
        }
        line_starts[rof] = low;
    }
}
