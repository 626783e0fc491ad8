//! What a user is told while the kernels are fetched or compiled.

use crate::Result;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};
use std::{fmt, thread};

/// A compile that takes longer than this says that it is running.
const PATIENCE: Duration = Duration::from_secs(1);

/// Something that a user may want to know.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Notice {
    /// For verbose runs.
    Detail(String),
    /// Why the program is making them wait.
    Progress(String),
    /// Something went wrong that cost time, and nothing else.
    Warning(String),
}

impl fmt::Display for Notice {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Notice::Detail(text) | Notice::Progress(text) | Notice::Warning(text)) = self;
        formatter.write_str(text)
    }
}

/// Takes the notices, perhaps from another thread.
pub type Listener<'a> = &'a (dyn Fn(Notice) + Sync);

/// Runs `compile`, and if that takes long says so at the time and afterwards.
pub(super) fn announced<T>(
    architecture: &str,
    tell: Listener,
    compile: impl FnOnce() -> Result<T>,
) -> Result<T> {
    let start = Instant::now();
    let result = thread::scope(|scope| {
        let (_running, finished) = mpsc::channel::<()>();
        scope.spawn(move || {
            if finished.recv_timeout(PATIENCE) == Err(RecvTimeoutError::Timeout) {
                tell(Notice::Progress(format!("compiling the kernels for {architecture}")));
            }
        });
        compile()
    })?;
    let text = format!("compiled the kernels for {architecture} in {:.1} s", start.elapsed().as_secs_f64());
    tell(if start.elapsed() < PATIENCE { Notice::Detail(text) } else { Notice::Progress(text) });
    Ok(result)
}
