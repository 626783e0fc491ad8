//! A table's bytes, read no further than the limits allow, and what to say when they cannot be decoded.

use super::compressed::Codec;
use super::text;
use crate::base::limits::{MAX_LINE_BYTES, MAX_TABLE_BYTES};
use crate::base::memory;
use std::cell::Cell;
use std::fmt::Display;
use std::fs::File;
use std::io::{self, Read};
use std::panic::{self, AssertUnwindSafe};
use std::path::Path;

/// What tells a file that is no table from one that may be, also in UTF-16.
const START_BYTES: u64 = 4 * MAX_LINE_BYTES as u64;
/// How much is read between two looks at the limits.
const STEP_BYTES: u64 = 1 << 20;

#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    Compressed(Codec),
    Parquet,
    Ipc,
    Text,
}

impl Form {
    pub fn of(content: &[u8]) -> Result<Form, String> {
        match content {
            [] => Err("it is empty".into()),
            [b'P', b'A', b'R', b'1', ..] => Ok(Form::Parquet),
            [b'A', b'R', b'R', b'O', b'W', b'1', ..] | [0xff, 0xff, 0xff, 0xff, ..] => Ok(Form::Ipc),
            [b'r', b'o', b'o', b't', 0, ..] => Err("this is a ROOT file, which `itstrack-root convert` turns into an input; itstrack reads Parquet, Arrow IPC, CSV and TSV".into()),
            _ => Ok(Codec::of(content).map_or(Form::Text, Form::Compressed)),
        }
    }
}

/// The bytes of a file, or of standard input for `-`; the inner error says why they are refused.
pub fn read(path: &Path) -> io::Result<Result<Vec<u8>, String>> {
    if path == Path::new("-") {
        return read_from(io::stdin().lock(), 0);
    }
    let file = File::open(path)?;
    let size = file.metadata()?.len();
    read_from(file, size)
}

fn read_from(mut reader: impl Read, size: u64) -> io::Result<Result<Vec<u8>, String>> {
    let within_limit = |size| match size {
        0..=MAX_TABLE_BYTES => Ok(()),
        _ => Err(format!("it is larger than the limit of {} GiB; split it", MAX_TABLE_BYTES >> 30)),
    };
    let mut content = Vec::new();
    if let Err(problem) = within_limit(size).and_then(|()| memory::require(size)) {
        return Ok(Err(problem));
    }
    content.reserve_exact(size as usize + 1);
    let check = |content: &[u8]| match content.len() as u64 {
        START_BYTES if Form::of(content)? == Form::Text => text::check(&encoding_rs::UTF_8.decode(content).0),
        length => within_limit(length),
    };
    Ok(read_in_steps(&mut reader, &mut content, check)?.map(|()| content))
}

/// Adds all that `reader` has to `content`, for as long as that passes `check` and has room to grow.
pub fn read_in_steps(
    reader: &mut dyn Read,
    content: &mut Vec<u8>,
    check: impl Fn(&[u8]) -> Result<(), String>,
) -> io::Result<Result<(), String>> {
    loop {
        let room = content.capacity();
        if reader.take(STEP_BYTES).read_to_end(content)? == 0 {
            return Ok(Ok(()));
        }
        // Once it has grown, the next growth doubles it.
        let growth = if content.capacity() > room { content.capacity() } else { 0 };
        if let Err(problem) = check(content).and_then(|()| memory::require(growth as u64)) {
            return Ok(Err(problem));
        }
    }
}

pub fn damaged(error: impl Display) -> String {
    format!("the file is damaged or cut off ({error})")
}

/// For what a decoder cannot read, which other decoders may.
pub fn unreadable(error: impl Display) -> String {
    format!("the file is damaged or cut off, or written in a way that itstrack cannot decode ({error})")
}

pub fn part(bytes: &[u8], offset: i64, length: i64) -> Option<&[u8]> {
    bytes.get(offset.try_into().ok()?..)?.get(..length.try_into().ok()?)
}

/// The footer of a file that ends with its length and then `magic`.
pub fn footer<'a>(content: &'a [u8], magic: &str) -> Option<&'a [u8]> {
    let (rest, length) = content.strip_suffix(magic.as_bytes())?.split_last_chunk()?;
    rest.get(rest.len().checked_sub(u32::from_le_bytes(*length) as usize)?..)
}

/// Refuses a file that ends with `magic` and was joined to another. Only the last footer is read, and it takes the
/// first file's data for its own; the seam then lies in the `rest`, which follows those data.
pub fn check_single(rest: Option<&[u8]>, magic: &str) -> Result<(), String> {
    let seam = magic.repeat(2);
    if rest.unwrap_or_default().windows(seam.len()).any(|bytes| bytes == seam.as_bytes()) {
        return Err("it is several files, one after another; put them into a folder as its parts".into());
    }
    Ok(())
}

thread_local! {
    /// Whether a panic on this thread is about to become an error.
    static IS_DECODING: Cell<bool> = const { Cell::new(false) };
}

/// Keeps the panics that [`decode`] turns into errors from being printed. The hook is the whole process's, so only
/// the command sets it.
pub fn hush_decoders() {
    static ONCE: std::sync::Once = std::sync::Once::new();
    ONCE.call_once(|| {
        let usual = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            if !IS_DECODING.get() {
                usual(panic)
            }
        }));
    });
}

/// Runs a decoder on a user's bytes. On some damage the decoders panic, where they should fail.
pub fn decode<T, E: Display>(decoder: impl FnOnce() -> Result<T, E>) -> Result<T, String> {
    IS_DECODING.set(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(decoder));
    IS_DECODING.set(false);
    outcome.map_err(|_| unreadable("its decoder gave up"))?.map_err(unreadable)
}
