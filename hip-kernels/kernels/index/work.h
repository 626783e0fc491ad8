// The work limit of core's index/work.rs. Each readout frame has a sum on the device, and each lane a counter.

// A lane adds its work to the total once it has this much, so that no sum over a wavefront's counters wraps round.
#define MOST_PENDING 0x10000u

typedef struct {
    GLOBAL u64* spent;
    u64 limit;
    u32 seed_rof;
    u32 weight;  // how many times its work counts
    u32 pending;
    bool is_open;  // as far as this lane knows, its readout frame is within the limit
} WorkCounter;

DEVICE WorkCounter open_counter(GLOBAL u64* spent, u64 limit, u32 seed_rof, u32 weight) {
    WorkCounter counter;
    counter.spent = spent;
    counter.limit = limit;
    counter.seed_rof = seed_rof;
    counter.weight = weight;
    counter.pending = 0;
    counter.is_open = atomic_load_u64(spent + seed_rof) <= limit;
    return counter;
}

#define WORK_COUNTER(work, seed_rof) open_counter(work##_spent, work##_limit, seed_rof, 1)

DEVICE void count_work(WorkCounter* counter, u32 work) {
    if (work < MOST_PENDING - counter->pending) {
        counter->pending += work;
        return;
    }
    u64 sum = ((u64)counter->pending + work) * counter->weight;
    counter->is_open = atomic_add_u64(counter->spent + counter->seed_rof, sum) + sum <= counter->limit;
    counter->pending = 0;
}

// Adds what is pending, once for each run of lanes with one readout frame. Every lane must make the call.
DEVICE void flush_counter(WorkCounter counter) {
    u32 through = wave_inclusive_sum(counter.pending);
    bool starts_run = wave_read(counter.seed_rof, lane_index() - 1) != counter.seed_rof;
    u64 later_starts = wave_ballot(starts_run) >> lane_index() >> 1;
    u32 last = min_u32(lane_index() + first_lane(later_starts), WAVE - 1);
    u32 sum = wave_read(through, last) - through + counter.pending;
    if ((starts_run || lane_index() == 0) && sum != 0) atomic_add_u64(counter.spent + counter.seed_rof, sum * counter.weight);
}
