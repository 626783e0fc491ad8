//! The hidden folder in which files are written before they appear.
//!
//! Its name follows from what it is for, and its writer holds a lock in it. So writers of one thing take turns,
//! and whoever gets the lock knows that all else in there was left by a run that was killed.

use super::error::{Error, Result};
use super::inputs::Identity;
use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

pub const NAME: &str = ".itstrack-unfinished";
pub const LOCK: &str = "lock";
/// A draft has the files to come in `NEW`, and takes in those that they replace in `OLD`.
pub const NEW: &str = "new";
pub const OLD: &str = "old";
/// What a draft is called while the old files leave their folder, and while the new ones arrive.
pub const LEAVING: &str = "leaving";
pub const ARRIVING: &str = "arriving";
/// Without one of these a group of files is not whole, so it leaves first and arrives last.
const MARKS: [&str; 3] = ["run.json", "clusters.parquet", "manifest.json"];

/// The staging folders of this process.
static OPEN: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// While this is held, [`clear_all`] waits.
pub fn undisturbed() -> MutexGuard<'static, Vec<PathBuf>> {
    OPEN.lock().unwrap_or_else(PoisonError::into_inner)
}

/// For a process that is about to end: removes all that is unfinished, and lets no thread write any more.
pub fn clear_all() {
    let open = undisturbed();
    open.iter().for_each(|path| _ = clear(path));
    std::mem::forget(open);
}

/// When it is dropped, it goes with all that is still in it.
pub struct Staging {
    path: PathBuf,
    _lock: File,
}

/// The place for the files of a folder that exists.
pub fn inside(folder: &Path) -> PathBuf {
    folder.join(NAME)
}

/// The place for a file, or for a folder as a whole.
pub fn beside(target: &Path) -> PathBuf {
    let name = crate::base::digest::of(target.file_name().unwrap_or_default().as_encoded_bytes());
    target.with_file_name(format!("{NAME}-{}", &name[..16]))
}

/// A new folder among the system's temporary files.
pub fn temporary(prefix: &str) -> Result<PathBuf> {
    let made = tempfile::Builder::new().prefix(prefix).tempdir();
    made.map(tempfile::TempDir::keep).map_err(|error| {
        let (place, cause) = (std::env::temp_dir(), error.kind());
        Error::Output(format!(
            "{} takes no temporary files ({cause}); set TMPDIR to a folder that does",
            place.display()
        ))
    })
}

/// Clears up after any run that was killed while it wrote `target`.
pub fn tidy(target: &Path) {
    lockable(target).for_each(|path| _ = Staging::try_take(path));
}

/// The same, after waiting for any run that is writing it now.
pub fn wait_for(target: &Path) {
    lockable(target).for_each(|path| _ = Staging::take(path));
}

/// The places for `target` that exist. Without locks there is no telling whether their run has ended.
fn lockable(target: &Path) -> impl Iterator<Item = PathBuf> {
    let lacks_locks = |path: &Path| {
        let lock = File::options().append(true).open(path.join(LOCK));
        lock.is_ok_and(|lock| matches!(lock.try_lock(), Err(TryLockError::Error(_))))
    };
    [inside(target), beside(target)].into_iter().filter(move |path| path.exists() && !lacks_locks(path))
}

/// Whether the files of `folder` are half-way through being replaced.
pub fn is_changing(folder: &Path) -> bool {
    [LEAVING, ARRIVING].iter().any(|step| inside(folder).join(step).exists())
}

impl Staging {
    /// Waits until no other run writes there.
    pub fn take(path: PathBuf) -> io::Result<Staging> {
        loop {
            match Staging::try_take(path.clone())? {
                Ok(staging) => return Ok(staging),
                Err(lock) => lock.lock()?,
            }
        }
    }

    /// A place for files that are of no use after this run.
    pub fn scratch() -> Result<Staging> {
        let path = temporary("itstrack-")?;
        Staging::take(path.clone()).map_err(Error::io(&path))
    }

    /// The inner error is the lock that another run holds.
    pub fn try_take(path: PathBuf) -> io::Result<Result<Staging, File>> {
        let mut open = undisturbed();
        loop {
            if let Err(error) = fs::create_dir(&path)
                && (error.kind() != ErrorKind::AlreadyExists || path.is_symlink())
            {
                return Err(error);
            }
            let lock = match File::options().create(true).append(true).open(path.join(LOCK)) {
                // The run before has just removed the place.
                Err(error) if error.kind() == ErrorKind::NotFound && !path.join(LOCK).is_symlink() => {
                    continue;
                }
                lock => lock.inspect_err(|_| _ = fs::remove_dir(&path))?,
            };
            // On a disk without locks we go on. Of two runs that meet there one fails, as its draft is removed.
            if let Err(TryLockError::WouldBlock) = lock.try_lock() {
                return Ok(Err(lock));
            }
            let held = Identity::of(&lock.metadata()?);
            if path.join(LOCK).metadata().is_ok_and(|there| Identity::of(&there) == held) {
                settle(&path)?;
                open.push(path.clone());
                return Ok(Ok(Staging { path, _lock: lock }));
            }
        }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// A new draft, with an empty folder [`NEW`].
    pub fn draft(&self) -> io::Result<PathBuf> {
        let _undisturbed = undisturbed();
        // The error of a temporary folder names it, and the user has never heard of it.
        let draft = tempfile::tempdir_in(&self.path).map_err(|error| error.kind())?.keep();
        fs::create_dir(draft.join(NEW)).map(|()| draft)
    }
}

impl Drop for Staging {
    fn drop(&mut self) {
        let mut open = undisturbed();
        let _ = clear(&self.path);
        open.retain(|path| *path != self.path);
    }
}

/// The lock goes last, since the next run may start as soon as it has gone.
fn clear(path: &Path) -> io::Result<()> {
    settle(path)?;
    fs::remove_file(path.join(LOCK))?;
    fs::remove_dir(path)
}

/// Undoes a replacement whose old files had not all left, finishes any other, and removes all drafts.
fn settle(path: &Path) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    let is_folder = |path: &Path| path.symlink_metadata().is_ok_and(|found| found.is_dir());
    for (draft, part) in [(path.join(LEAVING), OLD), (path.join(ARRIVING), NEW)] {
        if is_folder(&draft) && is_folder(&draft.join(part)) {
            move_in(&draft.join(part), folder)?;
        }
    }
    let drafts = names_in(path)?.into_iter().filter(|name| name != LOCK);
    drafts.map(|name| path.join(name)).try_for_each(fs::remove_dir_all)
}

/// Moves all of `files` into `folder`, but replaces nothing.
pub fn move_in(files: &Path, folder: &Path) -> io::Result<()> {
    let mut names = names_in(files)?;
    names.sort_by_key(|name| is_mark(name));
    names.retain(|name| folder.join(name).symlink_metadata().is_err());
    names.iter().try_for_each(|name| fs::rename(files.join(name), folder.join(name)))
}

pub fn is_mark(name: &Path) -> bool {
    MARKS.iter().any(|mark| name == *mark)
}

pub fn names_in(folder: &Path) -> io::Result<Vec<PathBuf>> {
    fs::read_dir(folder)?.map(|entry| Ok(entry?.file_name().into())).collect()
}
