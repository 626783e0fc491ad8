//! Compiled kernels on disk: the cache, bundles, and what their code objects say of themselves.

mod bundle;
mod cache;
mod recipe;
mod resources;
#[cfg(all(test, unix))]
mod tests;
mod unpacked;

pub use bundle::{Bundle, BundleError, CodeObject, FORMAT_VERSION, MAGIC, Problem};
pub use cache::{Cache, CacheEntry};
pub use recipe::{Digest, Recipe};
pub use resources::{Resources, resources};

use std::io::{self, Write};
use std::path::Path;

const TEMPORARY_PREFIX: &str = ".itstrack-unfinished-";

/// Writes under a temporary name and renames, so that a reader finds the whole file or none.
fn write_whole(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o600));
    let mut file = builder.prefix(TEMPORARY_PREFIX).tempfile_in(path.parent().unwrap_or(path))?;
    file.write_all(bytes)?;
    // A network file system may report a full disk only now.
    file.as_file().sync_all()?;
    file.persist(path)?;
    Ok(())
}
