//! What tells one compiler from another, and what a compiler gives back.

use super::libraries::{entries_starting, mapped_file};
use std::{path::Path, time::UNIX_EPOCH};

/// A compiler's output.
pub struct Compiled {
    /// What the driver loads.
    pub code: Vec<u8>,
    /// Its warnings.
    pub log: String,
}

/// Everything of a compiler on which its output depends.
pub struct Toolchain {
    /// Its version, and its files where the version is not enough.
    pub identity: String,
    pub options: Vec<String>,
}

/// Names the library that holds `address`, or else `opened_as`, by its real name, size and date.
pub(super) fn library_identity(address: usize, opened_as: &Path) -> String {
    let library = mapped_file(address).unwrap_or_else(|| opened_as.to_owned());
    let mut files = vec![describe(&library)];
    // hiprtc leaves the work to this library, which can be updated without it.
    if let Some(folder) = library.parent() {
        files.extend(entries_starting(folder, "libamd_comgr.so.").iter().map(|path| describe(path)));
    }
    files.dedup();
    files.join("; ")
}

/// The folder is left out, so that nodes which mount one installation in different places agree.
fn describe(path: &Path) -> String {
    let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let name = path.file_name().unwrap_or_default().display();
    let Ok(metadata) = path.metadata() else { return name.to_string() };
    let date = metadata.modified().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok());
    format!("{name}, {} bytes, time {}", metadata.len(), date.unwrap_or_default().as_secs())
}
