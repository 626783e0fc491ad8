//! Changing the files of a folder that exists.

use super::staging::{self, ARRIVING, LEAVING, LOCK, NAME, NEW, OLD, Staging};
use std::path::{Path, PathBuf};
use std::{fs, io};

/// Takes those of the `old` files that are there out of `folder`, and puts in the files of `draft`, which lies
/// in its staging folder. Old and new are never there together.
pub fn replace(folder: &Path, draft: &Path, old: &[PathBuf]) -> io::Result<()> {
    let draft = Path::new(draft.file_name().unwrap_or_default());
    let folder = folder.canonicalize()?;
    // Several files cannot change in one step, but a folder can. The folder itself must come back, though: it
    // may be someone's working directory.
    let stand_in = stand_in(&folder, draft, old).ok().flatten();
    let _undisturbed = staging::undisturbed();
    match stand_in.as_ref().filter(|(_, copy)| exchange(copy, &folder).is_ok()) {
        Some((_, aside)) => {
            let changed = change(aside, draft, old);
            exchange(aside, &folder).and(changed)
        }
        None => change(&folder, draft, old),
    }
}

/// After a failure or a kill at any step, the staging folder can tell how to make the folder whole again.
fn change(folder: &Path, draft: &Path, old: &[PathBuf]) -> io::Result<()> {
    let [draft, leaving, arriving] =
        [draft, LEAVING.as_ref(), ARRIVING.as_ref()].map(|name| staging::inside(folder).join(name));
    fs::create_dir(draft.join(OLD))?;
    fs::rename(draft, &leaving)?;
    let mut old: Vec<&PathBuf> = old.iter().collect();
    old.sort_by_key(|name| !staging::is_mark(name));
    for name in old.into_iter().filter(|name| folder.join(name).symlink_metadata().is_ok()) {
        fs::rename(folder.join(name), leaving.join(OLD).join(name))?;
    }
    fs::rename(leaving, &arriving)?;
    staging::move_in(&arriving.join(NEW), folder)
}

/// A folder that looks as `folder` will, made of links. There is none if `folder` has files of the user's.
fn stand_in(folder: &Path, draft: &Path, old: &[PathBuf]) -> io::Result<Option<(Staging, PathBuf)>> {
    if !staging::names_in(folder)?.iter().all(|name| name == NAME || old.contains(name)) {
        return Ok(None);
    }
    let Ok(place) = Staging::try_take(staging::beside(folder))? else { return Ok(None) };
    let (copy, files) = (place.draft()?.join(NEW), staging::inside(folder).join(draft).join(NEW));
    {
        let _undisturbed = staging::undisturbed();
        staging::names_in(&files)?
            .iter()
            .try_for_each(|name| fs::hard_link(files.join(name), copy.join(name)))?;
        // Other writers must find it locked too.
        fs::create_dir(staging::inside(&copy))?;
        fs::hard_link(staging::inside(folder).join(LOCK), staging::inside(&copy).join(LOCK))?;
        fs::set_permissions(&copy, folder.metadata()?.permissions())?;
    }
    Ok(Some((place, copy)))
}

#[cfg(target_os = "linux")]
fn exchange(first: &Path, second: &Path) -> io::Result<()> {
    use rustix::fs::{CWD, RenameFlags, renameat_with};
    Ok(renameat_with(CWD, first, CWD, second, RenameFlags::EXCHANGE)?)
}

#[cfg(not(target_os = "linux"))]
fn exchange(_: &Path, _: &Path) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}
