//! A folder whose files are one table, as Spark, Dask, DuckDB and pyarrow write it.

use crate::base::digest;
use crate::base::error::{Error, Result};
use crate::base::limits::{self, MAX_FOLDER_ENTRIES, MAX_PARTITION_LEVELS, MAX_TABLE_BYTES};
use std::path::{Path, PathBuf};

const ENDINGS: [&str; 5] = ["parquet", "parq", "pq", "arrow", "feather"];

/// The parts in `folder` and in its subfolders such as `event=7`, relative to it and in the order of their names.
///
/// A part has a number in its name or its subfolder's, which tells it from other tables such as `particles.parquet`.
pub fn list(folder: &Path) -> Result<Vec<PathBuf>> {
    let check = |count: u64, limit, things| {
        limits::check(count, limit, things).map_err(super::fault(&folder.display().to_string()))
    };
    let (mut parts, mut waiting, mut entries, mut bytes) = (Vec::new(), vec![PathBuf::new()], 0, 0);
    while let Some(inner) = waiting.pop() {
        check(inner.iter().count() as u64, MAX_PARTITION_LEVELS, "levels of subfolders")?;
        let place = folder.join(&inner);
        for entry in place.read_dir().map_err(Error::io(&place))? {
            entries += 1;
            check(entries, MAX_FOLDER_ENTRIES, "files and subfolders")?;
            let name = entry.map_err(Error::io(&place))?.file_name();
            let (path, part, name) = (place.join(&name), inner.join(&name), name.to_string_lossy());
            let has_ending =
                name.rsplit_once('.').is_some_and(|(_, ending)| ENDINGS.contains(&&*ending.to_lowercase()));
            let is_numbered = !inner.as_os_str().is_empty() || name.contains(|c: char| c.is_ascii_digit());
            if name.starts_with(['.', '_']) {
                continue;
            } else if path.is_dir() {
                waiting.extend(name.contains('=').then_some(part));
            } else if has_ending && is_numbered {
                bytes += path.metadata().map_err(Error::io(&path))?.len();
                check(bytes, MAX_TABLE_BYTES, "bytes in its parts")?;
                parts.push(part);
            }
        }
    }
    parts.sort_by_cached_key(|part| (sort_key(part), part.clone()));
    Ok(parts)
}

/// The name with its numbers padded, so that `part.2` comes before `part.10`.
fn sort_key(part: &Path) -> Vec<u8> {
    let runs = part.as_os_str().as_encoded_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
    let zeros = |run: &[u8]| if run[0].is_ascii_digit() { 20_usize.saturating_sub(run.len()) } else { 0 };
    runs.flat_map(|run| std::iter::repeat_n(b'0', zeros(run)).chain(run.iter().copied())).collect()
}

/// The columns that a part's subfolders stand for, and their values.
pub fn keys(part: &Path) -> impl Iterator<Item = (&str, &str)> {
    part.parent().into_iter().flatten().filter_map(|name| name.to_str()?.split_once('='))
}

/// Names count only as far as they bear on the table.
pub fn joint_checksum(parts: &[PathBuf], checksums: &[String]) -> String {
    let line = |(part, checksum): (&PathBuf, &String)| {
        keys(part).map(|(name, value)| format!("{name}={value}/")).collect::<String>() + checksum + "\n"
    };
    digest::of(parts.iter().zip(checksums).map(line).collect::<String>().as_bytes())
}
