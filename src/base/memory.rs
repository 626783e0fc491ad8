//! How much of the host's memory is free. An allocation that fails ends the process, so large ones ask first.

use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System};

const MEGABYTE: u64 = 1_000_000;

/// What is free in the machine, in the job's control group and under `ulimit -v`.
pub fn free_bytes() -> u64 {
    let (Ok(mut system), Ok(own)) = (System::new(), sysinfo::get_current_pid()) else { return u64::MAX };
    system.refresh_memory();
    let memory = ProcessRefreshKind::nothing().without_tasks().with_memory();
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[own]), false, memory);
    let in_machine = (system.total_memory() > 0).then(|| system.available_memory());
    let process = system.process(own);
    // The group's cached files count as used, but give way.
    let in_group = process
        .and_then(|process| process.cgroup_limits())
        .map(|group| group.total_memory.saturating_sub(group.rss));
    let in_address_space =
        process.zip(most_addresses()).map(|(process, most)| most.saturating_sub(process.virtual_memory()));
    [in_machine, in_group, in_address_space].into_iter().flatten().min().unwrap_or(u64::MAX)
}

/// What a frame may take to work in. The rest is left for the results, and for the next input.
pub fn spare_bytes() -> u64 {
    free_bytes() / 4 * 3
}

/// Refuses a step that would take more than half of what is free. The rest is left for the steps after it, and for
/// the other inputs of a batch.
pub fn require(bytes: u64) -> Result<(), String> {
    let free = if bytes < MEGABYTE / 4 { u64::MAX } else { free_bytes() };
    if bytes <= free / 2 {
        return Ok(());
    }
    let (needed, free) = (bytes.div_ceil(MEGABYTE / 2), free / MEGABYTE);
    Err(format!(
        "it needs {needed} MB of memory or more, but {free} MB are free; split it, or give the job more memory"
    ))
}

/// What `ulimit -v` must leave free for each thread of a pool. Their stacks then take a tenth of it.
pub const BYTES_PER_THREAD: u64 = 20 << 20;

/// The `wanted` number of threads, where 0 is one for each core, or fewer if `ulimit -v` has no room for them.
pub fn threads(wanted: usize) -> usize {
    let all = if wanted == 0 { std::thread::available_parallelism().map_or(1, usize::from) } else { wanted };
    most_addresses().map_or(wanted, |_| ((free_bytes() / BYTES_PER_THREAD) as usize).clamp(1, all))
}

pub fn most_addresses() -> Option<u64> {
    cfg_select! {
        unix => rustix::process::getrlimit(rustix::process::Resource::As).current,
        _ => None,
    }
}
