//! A group of files that appears whole or not at all.

use super::{Format, encode};
use crate::digest::Digesting;
use crate::error::{Error, Result};
use arrow_array::RecordBatch;
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use tempfile::TempDir;

/// Refuses a `target` where writing the files `names` would destroy something.
pub fn check(target: &Path, names: &[impl AsRef<Path>], overwrite: bool, input: Option<&Path>) -> Result<()> {
    let refuse = |path: &Path, problem: &str| Err(Error::Output(format!("{} {problem}", path.display())));
    if target.exists() && !target.is_dir() {
        return refuse(target, "is a file, but -o takes a folder");
    }
    let input = input.and_then(|input| input.canonicalize().ok());
    let mut present = names.iter().map(|name| target.join(name)).filter(|path| path.exists());
    if let Some(path) = present.clone().find(|path| input.is_some() && path.canonicalize().ok() == input) {
        return refuse(&path, "is the input, which is never overwritten; choose another folder");
    }
    match present.next() {
        Some(path) if !overwrite => {
            refuse(&path, "exists already; pass --overwrite to replace it, or choose another folder")
        }
        _ => Ok(()),
    }
}

/// Files being written under a hidden name. Dropped without [`Folder::commit`], it leaves nothing.
pub struct Folder {
    target: PathBuf,
    /// Every file that the group may have; the first marks it as whole.
    names: Vec<PathBuf>,
    staging: TempDir,
    checksums: Vec<(PathBuf, String)>,
}

impl Folder {
    pub fn begin(target: &Path, names: &[impl AsRef<Path>]) -> Result<Folder> {
        let names = names.iter().map(|name| name.as_ref().to_owned()).collect();
        let target = std::path::absolute(target).map_err(Error::io(target))?;
        let home = target.parent().filter(|_| !target.is_dir()).unwrap_or(&target);
        fs::create_dir_all(home).map_err(Error::io(home))?;
        let staging = tempfile::Builder::new().prefix(".itstrack-").tempdir_in(home);
        // The error of a temporary folder names it, and the user has never heard of it.
        let staging = staging.map_err(|error| Error::io(&target)(error.kind().into()))?;
        Ok(Folder { target, names, staging, checksums: Vec::new() })
    }

    pub fn add_text(&mut self, name: impl AsRef<Path>, text: &str) -> Result<()> {
        self.add(name.as_ref(), |file| file.write_all(text.as_bytes()))
    }

    pub fn add_table(&mut self, stem: &str, table: &RecordBatch, format: Format) -> Result<()> {
        self.add(format.file_name(stem).as_ref(), |file| match format {
            Format::Parquet => encode::parquet(table, file),
            Format::Csv => encode::csv(table, file),
        })
    }

    fn add(
        &mut self,
        name: &Path,
        write: impl FnOnce(&mut BufWriter<Digesting<File>>) -> io::Result<()>,
    ) -> Result<()> {
        let written = File::create(self.staging.path().join(name)).and_then(|file| {
            let mut file = BufWriter::with_capacity(1 << 18, Digesting::new(file));
            write(&mut file)?;
            let (file, checksum) = file.into_inner()?.finish();
            self.checksums.push((name.to_owned(), checksum));
            // A network disk may report that it is full only now.
            file.sync_data()
        });
        written.map_err(Error::io(&self.target.join(name)))
    }

    /// The name and the checksum of each file so far.
    pub fn checksums(&self) -> &[(PathBuf, String)] {
        &self.checksums
    }

    /// A new folder appears in one step. In one that exists, the mark goes first and comes back last.
    pub fn commit(mut self) -> Result<()> {
        if !self.target.exists() {
            fs::rename(self.staging.path(), &self.target).map_err(Error::io(&self.target))?;
            self.staging.disable_cleanup(true);
            return Ok(());
        }
        for earlier in self.names.iter().map(|name| self.target.join(name)).filter(|path| path.exists()) {
            fs::remove_file(&earlier).map_err(Error::io(&earlier))?;
        }
        for name in self.names.iter().rev().filter(|name| self.staging.path().join(name).exists()) {
            let path = self.target.join(name);
            fs::rename(self.staging.path().join(name), &path).map_err(Error::io(&path))?;
        }
        Ok(())
    }
}
