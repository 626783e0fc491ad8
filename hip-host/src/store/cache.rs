//! Compiled kernels, kept between runs.
//!
//! An entry is a bundle of one code object, named by the hash of its recipe. Entries are renamed into
//! place and never changed, so any number of processes can share the folder without locks.

use super::bundle::{Bundle, BundleError, CodeObject, Problem};
use super::recipe::{Digest, Recipe};
use super::{TEMPORARY_PREFIX, write_whole};
use std::fs::{self, File, Metadata};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};
use std::{env, io};

const EXTENSION: &str = ".itscache";
/// A temporary file this old has lost its writer.
const ABANDONED_AFTER: Duration = Duration::from_secs(3600);

/// A folder of compiled kernels.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cache {
    /// It is made when the first entry is stored.
    pub folder: PathBuf,
    /// Above this many bytes, the entries that were used longest ago are removed.
    pub limit: u64,
}

/// A file in the cache.
#[derive(Clone, Debug)]
pub struct CacheEntry {
    pub path: PathBuf,
    pub bytes: u64,
    /// When it was last stored or loaded.
    pub used: SystemTime,
}

impl Cache {
    /// Enough for dozens of specialised builds.
    pub const DEFAULT_LIMIT: u64 = 256 << 20;

    /// The cache in `folder`.
    pub fn at(folder: impl Into<PathBuf>) -> Cache {
        Cache { folder: folder.into(), limit: Cache::DEFAULT_LIMIT }
    }

    /// The one in `ITSTRACK_CACHE_DIR`, or else in the user's cache folder; `None` if there is no home.
    pub fn of_user() -> Option<Cache> {
        let variable = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
        let usual = || variable("XDG_CACHE_HOME").or_else(|| Some(env::home_dir()?.join(".cache")));
        variable("ITSTRACK_CACHE_DIR").or_else(|| Some(usual()?.join("itstrack"))).map(Cache::at)
    }

    /// The code that `recipe` made. An error means that there is an entry, but that it cannot be trusted.
    pub fn load(&self, recipe: &Recipe) -> Result<Option<CodeObject>, BundleError> {
        let path = self.path_of(recipe);
        let file = match File::open(&path) {
            Err(error) if is_absent(&error) => return Ok(None),
            file => file.map_err(BundleError::at(&path))?,
        };
        let read = || {
            if !is_private(&file.metadata()?) {
                return Err(io::Error::other("another user owns it or may change it").into());
            }
            let object = Bundle::read_from(&file)?.objects.pop().filter(|object| object.recipe == *recipe);
            object.ok_or_else(|| Problem::Damaged("it does not hold what its name says".to_owned()))
        };
        let object = read().map_err(BundleError::at(&path))?;
        // On a read-only disk this fails, and nothing is evicted there either.
        let _ = file.set_modified(SystemTime::now());
        Ok(Some(object))
    }

    /// Why `recipe` has no entry: the parts in which the most similar of the recent entries differs.
    pub fn explain_miss(&self, recipe: &Recipe) -> Option<Vec<&'static str>> {
        const RECENT: usize = 16;
        let bundles =
            self.entries().ok()?.into_iter().take(RECENT).filter_map(|entry| Bundle::read(&entry.path).ok());
        let differences = bundles.flat_map(|bundle| bundle.objects).map(|old| old.recipe.differences(recipe));
        differences.filter(|parts| !parts.is_empty()).min_by_key(Vec::len)
    }

    /// Adds or replaces an entry, and then makes room.
    pub fn store(&self, object: &CodeObject) -> Result<(), BundleError> {
        let mut builder = fs::DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder.recursive(true).create(&self.folder).map_err(BundleError::at(&self.folder))?;
        let path = self.path_of(&object.recipe);
        let bytes = Bundle { objects: vec![object.clone()] }.to_bytes();
        write_whole(&path, &bytes).map_err(BundleError::at(&path))?;
        self.evict()
    }

    /// The entries, most recently used first.
    pub fn entries(&self) -> Result<Vec<CacheEntry>, BundleError> {
        self.files(|name| name.ends_with(EXTENSION))
    }

    /// Removes every entry and unfinished file, and nothing else. Gives what it removed.
    pub fn clear(&self) -> Result<Vec<CacheEntry>, BundleError> {
        let files = self.files(|name| name.ends_with(EXTENSION) || name.starts_with(TEMPORARY_PREFIX))?;
        files.iter().try_for_each(|file| remove(&file.path))?;
        Ok(files)
    }

    fn evict(&self) -> Result<(), BundleError> {
        let mut total = 0;
        for entry in self.entries()? {
            total += entry.bytes;
            if total > self.limit {
                remove(&entry.path)?;
            }
        }
        let unfinished = self.files(|name| name.starts_with(TEMPORARY_PREFIX))?;
        (unfinished.iter().filter(|file| file.used.elapsed().is_ok_and(|age| age > ABANDONED_AFTER)))
            .try_for_each(|file| remove(&file.path))
    }

    fn path_of(&self, recipe: &Recipe) -> PathBuf {
        let key = Digest::of(serde_json::to_vec(recipe).expect("strings always serialise"));
        self.folder.join(format!("{}-{}{EXTENSION}", recipe.file_stem(), hex::encode(&key.0[..16])))
    }

    fn files(&self, is_wanted: impl Fn(&str) -> bool) -> Result<Vec<CacheEntry>, BundleError> {
        let listing = match fs::read_dir(&self.folder) {
            Err(error) if is_absent(&error) => return Ok(Vec::new()),
            listing => listing.map_err(BundleError::at(&self.folder))?,
        };
        // Another process may remove a file between the listing and the look at it.
        let describe = |entry: fs::DirEntry| {
            let metadata = entry.metadata().ok().filter(Metadata::is_file)?;
            Some(CacheEntry { path: entry.path(), bytes: metadata.len(), used: metadata.modified().ok()? })
        };
        let wanted = listing.flatten().filter(|entry| entry.file_name().to_str().is_some_and(&is_wanted));
        let mut files: Vec<_> = wanted.filter_map(describe).collect();
        files.sort_by_key(|file| std::cmp::Reverse(file.used));
        Ok(files)
    }
}

fn is_absent(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory)
}

fn remove(path: &Path) -> Result<(), BundleError> {
    match fs::remove_file(path) {
        Err(error) if !is_absent(&error) => Err(BundleError::at(path)(error)),
        _ => Ok(()),
    }
}

/// An entry is code that will run, so only its user may have written it.
#[cfg(unix)]
fn is_private(metadata: &Metadata) -> bool {
    use std::os::unix::fs::MetadataExt;
    metadata.uid() == rustix::process::geteuid().as_raw() && metadata.mode() & 0o022 == 0
}

#[cfg(not(unix))]
fn is_private(_: &Metadata) -> bool {
    true
}
