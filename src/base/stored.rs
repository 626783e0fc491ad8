//! What the small files that users keep and edit have in common.

use crate::base::error::{Error, Result};
use crate::base::limits::MAX_DOCUMENT_BYTES;
use serde::de::DeserializeOwned;
use std::fs::File;
use std::io::Read;
use std::ops::RangeInclusive;
use std::path::Path;

/// The version of the result, settings and detector files that this release writes.
pub const FORMAT_VERSION: u32 = 1;

/// Refuses a file from a later release.
pub fn check_version(version: i64) -> Result<(), String> {
    match version {
        ..=0 => Err(format!("format_version {version} does not exist; the first is 1")),
        known if known <= FORMAT_VERSION.into() => Ok(()),
        _ => Err(format!(
            "format_version {version} is newer than this itstrack reads ({FORMAT_VERSION}); update itstrack"
        )),
    }
}

/// A file's text: UTF-8, or whatever its byte-order mark says.
pub fn read_text(path: &Path) -> Result<String> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(MAX_DOCUMENT_BYTES + 1).read_to_end(&mut bytes))
        .map_err(Error::io(path))?;
    if bytes.len() as u64 > MAX_DOCUMENT_BYTES {
        let (path, limit) = (path.display(), MAX_DOCUMENT_BYTES >> 20);
        return Err(Error::Input(format!(
            "{path}: it is larger than the limit of {limit} MiB; is it the right file?"
        )));
    }
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}

/// Parses TOML, and checks and removes its `format_version`, which a hand-written file may leave out.
pub fn parse_toml(text: &str) -> Result<toml::Table, String> {
    let mut table: toml::Table = text.parse().map_err(|error| format!("{error}").trim_end().to_owned())?;
    if let Some(version) = table.remove("format_version") {
        check_version(version.as_integer().ok_or("format_version must be a whole number")?)?;
    }
    Ok(table)
}

/// Gives a table its type. The error names the key at fault.
pub fn typed<T: DeserializeOwned>(table: toml::Table) -> Result<T, String> {
    serde_path_to_error::deserialize(table).map_err(|error| match error.path().to_string().as_str() {
        "." => error.inner().message().to_owned(),
        key => format!("{key}: {}", error.inner().message()),
    })
}

/// Refuses a value outside `range`, and NaN.
pub fn check_range(name: &str, value: f64, range: &RangeInclusive<f64>, unit: &str) -> Result<(), String> {
    if range.contains(&value) {
        return Ok(());
    }
    let (least, most) = (range.start(), range.end());
    Err(format!("{name} is {value}, but must be from {least} to {most} {unit}").trim_end().to_owned())
}
