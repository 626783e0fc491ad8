//! A group of files that appears whole or not at all.

use super::inputs::{Inputs, refusal};
use super::replace::replace;
use super::staging::{self, NEW, Staging};
use crate::base::digest::Digesting;
use crate::base::error::{Error, Result};
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

/// Refuses a `target` where writing the files `names` would destroy something. Otherwise gives their names.
pub fn check(
    target: &Path,
    names: &[impl AsRef<Path>],
    overwrite: bool,
    inputs: &[&Inputs],
) -> Result<Vec<PathBuf>> {
    if target.symlink_metadata().is_ok() && !target.is_dir() {
        let what = if target.exists() { "a file" } else { "a link to nothing" };
        return Err(refusal(target, &format!("is {what}, but -o takes a folder")));
    }
    staging::tidy(target);
    let paths = names.iter().map(|name| target.join(name));
    let present: Vec<PathBuf> = paths.filter(|path| path.symlink_metadata().is_ok()).collect();
    for path in &present {
        inputs.iter().try_for_each(|inputs| inputs.spare(path))?;
        if path.is_dir() {
            return Err(refusal(
                path,
                "is a folder, which is never replaced; move it, or choose another place",
            ));
        }
    }
    match present.first() {
        Some(path) if !overwrite => {
            Err(refusal(path, "exists already; pass --overwrite to replace it, or choose another folder"))
        }
        _ => Ok(names.iter().map(|name| name.as_ref().to_owned()).collect()),
    }
}

/// Files being written under a hidden name. Dropped before they are committed, they leave nothing.
pub struct Folder {
    target: PathBuf,
    _staging: Staging,
    draft: PathBuf,
    checksums: Vec<(PathBuf, String)>,
}

impl Folder {
    /// Stores what `fill` adds in `target`. `check` refuses, or names the files that are to give way; its last
    /// answer is given while no other run can write there.
    pub fn write(
        target: &Path,
        check: impl Fn() -> Result<Vec<PathBuf>>,
        fill: impl FnOnce(&mut Folder) -> Result<()>,
    ) -> Result<()> {
        check()?;
        let target = &std::path::absolute(target).map_err(Error::io(target))?;
        let home = target.parent().filter(|_| target.file_name().is_some()).unwrap_or(target);
        fs::create_dir_all(home).map_err(Error::io(home))?;
        let is_new = !target.is_dir();
        let mut folder =
            Folder::begin(target, if is_new { staging::beside(target) } else { staging::inside(target) })?;
        fill(&mut folder)?;
        if is_new {
            if !target.is_dir() {
                match folder.rename(folder.draft.join(NEW), target) {
                    Err(_) if target.is_dir() => {}
                    outcome => return outcome,
                }
            }
            // Someone else has made the folder meanwhile.
            let inner = Folder::begin(target, staging::inside(target))?;
            folder.rename(folder.draft.join(NEW), &inner.draft.join(NEW))?;
            folder = inner;
        }
        replace(target, &folder.draft, &check()?).map_err(Error::io(target))
    }

    /// The same for one file, whose `target` is absolute.
    pub fn write_file(target: &Path, check: impl Fn() -> Result<()>, bytes: &[u8]) -> Result<()> {
        let (home, name) = (target.parent().unwrap_or(target), target.file_name().unwrap_or_default());
        fs::create_dir_all(home).map_err(Error::io(home))?;
        let mut folder = Folder::begin(home, staging::beside(target))?;
        folder.add_bytes(name, bytes)?;
        check()?;
        folder.rename(folder.draft.join(NEW).join(name), target)
    }

    fn begin(target: &Path, place: PathBuf) -> Result<Folder> {
        let staging = Staging::take(place).map_err(Error::io(target))?;
        let draft = staging.draft().map_err(Error::io(target))?;
        Ok(Folder { target: target.to_owned(), _staging: staging, draft, checksums: Vec::new() })
    }

    fn rename(&self, from: PathBuf, to: &Path) -> Result<()> {
        let _undisturbed = staging::undisturbed();
        fs::rename(from, to).map_err(Error::io(&self.target))
    }

    pub fn add_bytes(&mut self, name: impl AsRef<Path>, bytes: impl AsRef<[u8]>) -> Result<()> {
        self.add(name.as_ref(), |file| file.write_all(bytes.as_ref()))
    }

    pub fn add(
        &mut self,
        name: &Path,
        write: impl FnOnce(&mut BufWriter<Digesting<File>>) -> io::Result<()>,
    ) -> Result<()> {
        let created = {
            let _undisturbed = staging::undisturbed();
            File::create_new(self.draft.join(NEW).join(name))
        };
        let written = created.and_then(|file| {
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
}
