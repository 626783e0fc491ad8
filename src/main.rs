//! The `itstrack` command, and what only a program may decide for its process.

use std::alloc::{GlobalAlloc, Layout, System};
use std::env;
use std::io::Write;

/// The system's allocator, with an error and the status 1 in place of an abort when it has nothing left.
struct Orderly;

#[global_allocator]
static ALLOCATOR: Orderly = Orderly;

fn granted(memory: *mut u8) -> *mut u8 {
    if memory.is_null() {
        let _ = std::io::stderr()
            .write_all(b"error: the memory has run out; give the job more, or use fewer --threads\n");
        // SAFETY: it only ends the process. The handlers that `exit` runs might wait for this thread.
        unsafe { libc::_exit(1) };
    }
    memory
}

// SAFETY: each call goes to `System` as it is.
unsafe impl GlobalAlloc for Orderly {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        granted(unsafe { System.alloc(layout) })
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        granted(unsafe { System.alloc_zeroed(layout) })
    }

    unsafe fn realloc(&self, memory: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        granted(unsafe { System.realloc(memory, layout, size) })
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        unsafe { System.dealloc(memory, layout) }
    }
}

fn main() -> std::process::ExitCode {
    // Otherwise PoCL compiles each kernel again at its first launch, even one from the cache or a bundle.
    const POCL_RECOMPILES: &str = "POCL_WORK_GROUP_SPECIALIZATION";
    if env::var_os(POCL_RECOMPILES).is_none() {
        // SAFETY: there is no other thread yet.
        unsafe { env::set_var(POCL_RECOMPILES, "0") };
    }
    // glibc reserves 64 MiB of addresses for each thread's arena, which would use up a low `ulimit -v`.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    if let Some(most) = rustix::process::getrlimit(rustix::process::Resource::As).current {
        // SAFETY: there is no other thread yet.
        unsafe { libc::mallopt(libc::M_ARENA_MAX, 1 + (most >> 30).min(1024) as i32) };
    }
    itstrack_hip_host::shrink_stacks();
    itstrack::run_command(env::args_os()).into()
}
