//! Ending without leaving unfinished files.

use crate::base::staging;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM, SIGXCPU, SIGXFSZ};
use signal_hook::iterator::Signals;
use std::sync::{Once, mpsc};
use std::thread;

/// From now on, Ctrl-C and its like remove what is unfinished, and then end the process as they would have.
/// A file above the size limit is an error, as on a full disk.
pub fn watch() {
    static WATCH: Once = Once::new();
    WATCH.call_once(|| {
        // A signal that is caught with no thread to act on it would be lost, so that thread does the catching.
        let (ready, wait) = mpsc::channel::<()>();
        let _ = thread::Builder::new().spawn(move || {
            let ignored = ignored();
            let all = [SIGHUP, SIGINT, SIGTERM, SIGXCPU, SIGXFSZ].into_iter();
            let mut signals = Signals::new(all.filter(|signal| ignored >> (signal - 1) & 1 == 0)).ok()?;
            drop(ready);
            let signal = signals.forever().find(|&signal| signal != SIGXFSZ)?;
            staging::clear_all();
            signal_hook::low_level::emulate_default_handler(signal).ok()
        });
        let _ = wait.recv();
    });
}

/// A bit for each signal that the caller has us ignore, as `nohup` does.
fn ignored() -> u64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let mask = status.lines().find_map(|line| line.strip_prefix("SigIgn:"));
    mask.and_then(|mask| u64::from_str_radix(mask.trim(), 16).ok()).unwrap_or(0)
}
