//! The library's one error type.

use std::io;
use std::path::{Path, PathBuf};

const MEGABYTE: u64 = 1_000_000;

/// Why a request failed. Its message says what is wrong, where, and what to do.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file could not be read or written.
    #[error("{}: {cause}", path.display())]
    #[non_exhaustive]
    Io {
        /// The file or folder.
        path: PathBuf,
        /// What the system reported.
        cause: io::Error,
    },
    /// Clusters, truth or stored results cannot be used.
    #[error("{0}")]
    Input(String),
    /// A detector is unknown, or its description is wrong.
    #[error("{0}")]
    Detector(String),
    /// A setting or an option is unknown, or its value is wrong.
    #[error("{0}")]
    Settings(String),
    /// A back end is absent, or cannot do what is asked.
    #[error("{0}")]
    Backend(String),
    /// A call of a GPU's driver failed. The tracker is ready for the next frame.
    #[error("in stage {stage}, {cause}{}", if *is_lost { ", and the device has stopped answering" } else { "" })]
    #[non_exhaustive]
    Device {
        /// The function, by its vendor's name.
        call: &'static str,
        /// One of [`Reconstruction::stage_times`](crate::Reconstruction::stage_times), or a step around them,
        /// such as `opening`, `loading`, `allocation` or `wait`.
        stage: &'static str,
        /// What the driver said.
        cause: String,
        /// Whether it had no memory to give.
        is_out_of_memory: bool,
        /// Whether the device has stopped answering. It is opened afresh for each later frame, but CUDA stays
        /// lost until the process ends.
        is_lost: bool,
    },
    /// A frame cannot be split finely enough for the working memory that it may take.
    #[error("{}", too_little_memory(*needed, *limit))]
    #[non_exhaustive]
    Memory {
        /// The bytes to allow it.
        needed: u64,
        /// The setting `max_memory`, if that was in the way, and not a lack of free memory.
        limit: Option<u64>,
    },
    /// Results cannot be stored where they were asked for.
    #[error("{0}")]
    Output(String),
}

/// A result whose error is this library's.
pub type Result<T, E = Error> = std::result::Result<T, E>;

fn too_little_memory(needed: u64, limit: Option<u64>) -> String {
    let needed = needed / MEGABYTE;
    let obstacle = limit.map_or("which is more than is free".to_owned(), |limit| {
        let given = if limit < 1000 {
            format!("{limit} bytes")
        } else {
            format!("{} MB", limit as f64 / MEGABYTE as f64)
        };
        format!("but max_memory is {given}; pass --max-memory {needed}M or more")
    });
    format!("the frame needs {needed} MB of working memory, even when split, {obstacle}")
}

impl Error {
    /// For a back end that has found it needs `bytes`. The margin is for the passes that it has not reached.
    pub(crate) fn memory(bytes: u64, limit: Option<u64>) -> Error {
        Error::Memory {
            needed: (bytes + bytes / 8).next_multiple_of(MEGABYTE),
            limit: limit.filter(|&limit| limit < bytes),
        }
    }
    /// For `map_err`: names the path that an operation failed on.
    pub(crate) fn io(path: &Path) -> impl Fn(io::Error) -> Error + '_ {
        |cause| Error::Io { path: path.to_owned(), cause }
    }
}

/// The candidate that `word` is most likely a slip for, if any is within `slips` edits; of a tie, the first.
pub(crate) fn nearest<'a>(
    word: &str,
    candidates: impl IntoIterator<Item = &'a str>,
    slips: usize,
) -> Option<&'a str> {
    let plain = |text: &str| text.to_lowercase().replace(['_', '-'], "");
    let word = plain(word);
    let distances = candidates.into_iter().map(|name| (strsim::osa_distance(&word, &plain(name)), name));
    distances
        .min_by_key(|&(distance, _)| distance)
        .filter(|&(distance, _)| distance <= slips)
        .map(|(_, name)| name)
}
