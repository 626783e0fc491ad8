//! The files that a run reads, which it must never replace.

use crate::base::error::{Error, Result};
use std::collections::HashSet;
use std::fs::Metadata;
use std::path::Path;
use std::sync::Arc;
use std::time::SystemTime;

/// What all the names and links of one file have in common. A new file may get the number of a deleted one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Identity([u64; 2], Option<SystemTime>);

impl Identity {
    pub fn of(file: &Metadata) -> Identity {
        #[cfg(unix)]
        let numbers = [std::os::unix::fs::MetadataExt::dev(file), std::os::unix::fs::MetadataExt::ino(file)];
        #[cfg(not(unix))]
        let numbers = [0, file.len()];
        Identity(numbers, file.created().ok())
    }
}

/// Cheap to clone.
#[derive(Clone, Debug, Default)]
pub struct Inputs(Arc<HashSet<Identity>>);

impl Inputs {
    /// With those of `paths` that exist as well. `-` is whatever standard input comes from.
    pub fn and(mut self, paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Inputs {
        let look = |path: &Path| if path == "-" { Path::new("/dev/stdin") } else { path }.metadata().ok();
        let files = paths.into_iter().filter_map(|path| look(path.as_ref()));
        Arc::make_mut(&mut self.0).extend(files.map(|file| Identity::of(&file)));
        self
    }

    /// With the `others` as well.
    pub fn with(mut self, others: &Inputs) -> Inputs {
        Arc::make_mut(&mut self.0).extend(others.0.iter());
        self
    }

    /// Refuses a `path` that is one of them, under whichever name.
    pub fn spare(&self, path: &Path) -> Result<()> {
        if path.metadata().is_ok_and(|file| self.0.contains(&Identity::of(&file))) {
            return Err(refusal(
                path,
                "is the input, which is never overwritten; choose another place with -o",
            ));
        }
        Ok(())
    }
}

pub fn refusal(path: &Path, problem: &str) -> Error {
    Error::Output(format!("{} {problem}", path.display()))
}
