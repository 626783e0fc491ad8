//! Checksums that tell whether a file has changed. They guard against accidents, not against forgery.

use crate::base::error::{Error, Result};
use std::fs::File;
use std::io::{self, BufReader, Write};
use std::path::Path;
use twox_hash::XxHash3_128;

/// XXH3's 128 bits, as `xxh128sum` prints them.
pub fn of(bytes: &[u8]) -> String {
    format!("{:032x}", XxHash3_128::oneshot(bytes))
}

/// The same for a file; none for a pipe, which can be read only once.
pub fn of_file(path: &Path) -> Result<Option<String>> {
    if path == Path::new("-") || !path.metadata().map_err(Error::io(path))?.is_file() {
        return Ok(None);
    }
    let mut writer = Digesting::new(io::sink());
    File::open(path)
        .and_then(|file| io::copy(&mut BufReader::with_capacity(1 << 18, file), &mut writer))
        .map_err(Error::io(path))?;
    Ok(Some(writer.finish().1))
}

/// A writer that takes the checksum of what passes through it.
pub struct Digesting<W>(W, XxHash3_128);

impl<W> Digesting<W> {
    pub fn new(inner: W) -> Digesting<W> {
        Digesting(inner, XxHash3_128::new())
    }

    pub fn finish(self) -> (W, String) {
        (self.0, format!("{:032x}", self.1.finish_128()))
    }
}

impl<W: Write> Write for Digesting<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes).inspect(|&written| self.1.write(&bytes[..written]))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}
