// The work limit of core's work.rs. Each readout frame has a sum on the device, and each lane a tab.

// A lane pays at once when it owes this much, so that no sum over a wavefront's tabs wraps round.
#define MOST_OWED 0x10000u

typedef struct {
    GLOBAL u64* spent;
    u64 limit;
    u32 home;
    u32 weight;  // how many times its work counts
    u32 owed;
    bool is_open;  // as far as this lane knows, its home is within the limit
} Tab;

DEVICE Tab open_tab(GLOBAL u64* spent, u64 limit, u32 home, u32 weight) {
    Tab tab;
    tab.spent = spent;
    tab.limit = limit;
    tab.home = home;
    tab.weight = weight;
    tab.owed = 0;
    tab.is_open = atomic_load_u64(spent + home) <= limit;
    return tab;
}

#define TAB(work, home) open_tab(work##_spent, work##_limit, home, 1)

DEVICE void add_to_tab(Tab* tab, u32 work) {
    if (work < MOST_OWED - tab->owed) {
        tab->owed += work;
        return;
    }
    u64 sum = ((u64)tab->owed + work) * tab->weight;
    tab->is_open = atomic_add_u64(tab->spent + tab->home, sum) + sum <= tab->limit;
    tab->owed = 0;
}

// Pays what is left, once for each run of lanes with one home. Every lane must make the call.
DEVICE void close_tab(Tab tab) {
    u32 through = wave_inclusive_sum(tab.owed);
    bool starts_run = wave_read(tab.home, lane_index() - 1) != tab.home;
    u64 later_starts = wave_ballot(starts_run) >> lane_index() >> 1;
    u32 last = min_u32(lane_index() + first_lane(later_starts), WAVE - 1);
    u32 sum = wave_read(through, last) - through + tab.owed;
    if ((starts_run || lane_index() == 0) && sum != 0) atomic_add_u64(tab.spent + tab.home, sum * tab.weight);
}
