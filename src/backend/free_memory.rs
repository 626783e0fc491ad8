//! How much of the host's memory a frame may take.

use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System};

/// Three quarters of what is free, in the machine and in the job's control group. The rest is left for the
/// results, and for the next input.
pub fn spare_bytes() -> u64 {
    let Ok(mut system) = System::new() else { return u64::MAX };
    system.refresh_memory();
    let in_machine = (system.total_memory() > 0).then(|| system.available_memory());
    let in_group = sysinfo::get_current_pid().ok().and_then(|own| {
        let nothing = ProcessRefreshKind::nothing().without_tasks();
        system.refresh_processes_specifics(ProcessesToUpdate::Some(&[own]), false, nothing);
        // The group's cached files count as used, but give way.
        system.process(own)?.cgroup_limits().map(|limits| limits.total_memory.saturating_sub(limits.rss))
    });

    in_group.into_iter().chain(in_machine).min().map_or(u64::MAX, |free| free / 4 * 3)
}
