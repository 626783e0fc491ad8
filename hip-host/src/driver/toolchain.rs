//! What tells one compiler from another, and what a compiler gives back.

use super::libraries::entries_starting;
use std::{
    fs,
    path::{Path, PathBuf},
    time::UNIX_EPOCH,
};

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

fn mapped_file(address: usize) -> Option<PathBuf> {
    fs::read_to_string("/proc/self/maps").ok()?.lines().find_map(|line| {
        let (start, end) = line.split_once(' ')?.0.split_once('-')?;
        let range = usize::from_str_radix(start, 16).ok()?..usize::from_str_radix(end, 16).ok()?;
        range.contains(&address).then_some(PathBuf::from(&line[line.find('/')?..]))
    })
}

/// The folder is left out, so that nodes which mount one installation in different places agree.
fn describe(path: &Path) -> String {
    let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let name = path.file_name().unwrap_or_default().display();
    let Ok(metadata) = path.metadata() else { return name.to_string() };
    let date = metadata.modified().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok());
    format!("{name}, {} bytes, time {}", metadata.len(), date.unwrap_or_default().as_secs())
}
