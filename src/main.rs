//! The `itstrack` command.

use std::env;

fn main() -> std::process::ExitCode {
    // Otherwise PoCL compiles each kernel again at its first launch, even one from the cache or a bundle.
    const POCL_RECOMPILES: &str = "POCL_WORK_GROUP_SPECIALIZATION";
    if env::var_os(POCL_RECOMPILES).is_none() {
        // SAFETY: there is no other thread yet.
        unsafe { env::set_var(POCL_RECOMPILES, "0") };
    }
    itstrack::run_command(env::args_os()).into()
}
