//! One file that appears whole or not at all.

use super::folder::Folder;
use super::inputs::{Inputs, refusal};
use crate::base::error::{Error, Result};
use std::fmt;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

/// A kind of file that can be made again at any time, so that a new one may replace an earlier one unasked.
pub struct Kind {
    /// What such files are called.
    pub plural: &'static str,
    /// What each has near its start.
    pub mark: &'static str,
}

/// Where a file may be written without loss.
pub struct Destination {
    path: PathBuf,
    kind: Kind,
    overwrite: bool,
    inputs: Inputs,
}

impl Destination {
    /// A file of another `kind` is replaced only with `overwrite`, and one of the `inputs` never.
    pub fn new(path: &Path, kind: Kind, overwrite: bool, inputs: Inputs) -> Result<Destination> {
        let absolute = std::path::absolute(path).map_err(Error::io(path))?;
        let destination = Destination { path: absolute, kind, overwrite, inputs };
        destination.check(path).map(|()| destination)
    }

    fn check(&self, path: &Path) -> Result<()> {
        // Renaming would put it in the place of a pipe or a device.
        if path.file_name().is_none() || (path.exists() && !path.is_file()) {
            return Err(refusal(path, "is not a plain file, but -o takes one"));
        }
        self.inputs.spare(path)?;
        if path.exists() && !self.overwrite {
            let mut start = Vec::new();
            File::open(path)
                .and_then(|file| file.take(512).read_to_end(&mut start))
                .map_err(Error::io(path))?;
            if !start.is_empty() && !String::from_utf8_lossy(&start).contains(self.kind.mark) {
                let plural = self.kind.plural;
                let problem = format!(
                    "exists already, and is not one of itstrack's {plural}; pass --overwrite to replace it"
                );
                return Err(refusal(path, &problem));
            }
        }
        Ok(())
    }

    pub fn write(&self, bytes: impl AsRef<[u8]>) -> Result<()> {
        // A link stays, and the file that it leads to is replaced.
        let target = self.path.canonicalize().unwrap_or_else(|_| self.path.clone());
        Folder::write_file(&target, || self.check(&self.path), bytes.as_ref())
    }
}

impl fmt::Display for Destination {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.path.display().fmt(formatter)
    }
}
