//! Threads for the host's parallel loops.

use super::error::{Error, Result};
use super::memory;
use rayon::{ThreadPool, ThreadPoolBuilder};
use std::sync::OnceLock;

/// A pool that starts when it is first needed. Rayon's global one would not keep to the setting `threads`, and hangs
/// in a forked process.
pub struct Threads {
    wanted: usize,
    pool: OnceLock<Result<ThreadPool, String>>,
}

impl Threads {
    /// 0 is one for each core.
    pub fn new(wanted: usize) -> Threads {
        Threads { wanted, pool: OnceLock::new() }
    }

    pub fn pool(&self) -> Result<&ThreadPool> {
        let start = || ThreadPoolBuilder::new().num_threads(memory::threads(self.wanted)).build();
        let pool = self.pool.get_or_init(|| start().map_err(|error| error.to_string()));
        pool.as_ref().map_err(not_started)
    }
}

pub fn not_started(cause: impl std::fmt::Display) -> Error {
    Error::Backend(format!("the CPU's threads did not start: {cause}"))
}
