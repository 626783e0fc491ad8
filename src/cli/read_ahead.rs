//! Reading the first inputs of a batch while a GPU is being opened, which leaves the cores idle for half a second.

use super::job::{Files, Task};
use crate::Clusters;
use crate::base::error::Result;
use crate::base::memory;
use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::thread;
use std::time::Duration;

/// A device that opens sooner than this is the CPU, which has no use for so many inputs at once.
const PATIENCE: Duration = Duration::from_millis(30);
/// The free memory that each input in memory should have: a few times what a time frame of Pb-Pb takes.
const INPUT_BYTES: u64 = 1 << 30;

/// The inputs that have been read, by their numbers.
pub type ReadAhead = HashMap<usize, Result<Task<Clusters>>>;

/// The inputs that the free memory has room for.
pub fn inputs_that_fit() -> usize {
    (memory::spare_bytes() / INPUT_BYTES) as usize
}

/// Calls `open`, and reads inputs from the first on for as long as that takes.
pub fn read_during<T>(
    files: &Files,
    inputs: &[PathBuf],
    folders: &[PathBuf],
    open: impl FnOnce() -> T,
) -> (T, ReadAhead) {
    let cores = rayon::current_num_threads();
    // A pipe may never end, and would hide a device that fails to open.
    let ready = inputs.iter().take_while(|input| input.is_file() || input.is_dir()).count();
    let (most, next, is_open) =
        (ready.min(2 * cores).min(inputs_that_fit()), AtomicUsize::new(0), AtomicBool::new(false));
    let read = || {
        let numbers = std::iter::repeat_with(|| next.fetch_add(1, Relaxed));
        let wanted = numbers.take_while(|&number| number < most && !is_open.load(Relaxed));
        wanted.map(|number| (number, files.read(&inputs[number], &folders[number]))).collect::<Vec<_>>()
    };
    thread::scope(|scope| {
        let start = |_| {
            let (opening, news) = channel::<()>();
            let read_unless_open = move || {
                if news.recv_timeout(PATIENCE) == Err(RecvTimeoutError::Timeout) {
                    read()
                } else {
                    Vec::new()
                }
            };
            thread::Builder::new().spawn_scoped(scope, read_unless_open).ok().map(|reader| (opening, reader))
        };
        // Each reads several columns at a time.
        let (openings, readers): (Vec<_>, Vec<_>) = (0..most.min(cores / 3)).filter_map(start).unzip();
        let opened = open();
        is_open.store(true, Relaxed);
        drop(openings);
        let joined = readers.into_iter().map(|reader| reader.join());
        (
            opened,
            joined.flat_map(|read| read.unwrap_or_else(|panic| std::panic::resume_unwind(panic))).collect(),
        )
    })
}
