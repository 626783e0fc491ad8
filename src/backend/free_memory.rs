//! How much of the host's memory a frame may take.

use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System};

/// Three quarters of what is free in the machine, in the job's control group and under `ulimit -v`. The rest is
/// left for the results, and for the next input.
pub fn spare_bytes() -> u64 {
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
    [in_machine, in_group, in_address_space].into_iter().flatten().min().map_or(u64::MAX, |free| free / 4 * 3)
}

fn most_addresses() -> Option<u64> {
    cfg_select! {
        unix => rustix::process::getrlimit(rustix::process::Resource::As).current,
        _ => None,
    }
}
