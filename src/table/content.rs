//! A table's bytes, read and unpacked no further than the limits allow.

use super::text;
use crate::base::limits::{Allowance, MAX_LINE_BYTES, MAX_TABLE_BYTES};
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

/// What tells a file that is no table from one that may be, also in UTF-16.
const START_BYTES: u64 = 4 * MAX_LINE_BYTES as u64;
/// How much is unpacked between two looks at the limit.
const STEP_BYTES: u64 = 1 << 20;

#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    Gzip,
    Parquet,
    Ipc,
    Text,
}

impl Form {
    pub fn of(content: &[u8]) -> Result<Form, String> {
        let refusal =
            |what: &str| Err(format!("this is {what}; itstrack reads Parquet, Arrow IPC, CSV and TSV"));
        match content {
            [] => Err("it is empty".into()),
            [0x1f, 0x8b, ..] => Ok(Form::Gzip),
            [b'P', b'A', b'R', b'1', ..] => Ok(Form::Parquet),
            [b'A', b'R', b'R', b'O', b'W', b'1', ..] | [0xff, 0xff, 0xff, 0xff, ..] => Ok(Form::Ipc),
            [b'r', b'o', b'o', b't', 0, ..] => {
                refusal("a ROOT file, which `itstrack-root convert` turns into an input")
            }
            [b'P', b'K', 3, 4, ..] => refusal("a zip archive or a spreadsheet's workbook"),
            _ => Ok(Form::Text),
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
    let too_large = || Err(format!("it is larger than the limit of {} GiB; split it", MAX_TABLE_BYTES >> 30));
    if size > MAX_TABLE_BYTES {
        return Ok(too_large());
    }
    let mut content = Vec::new();
    content.try_reserve_exact(size as usize)?;
    if reader.by_ref().take(START_BYTES).read_to_end(&mut content)? as u64 == START_BYTES {
        let start = Form::of(&content).and_then(|form| match form {
            Form::Text => text::check(&encoding_rs::UTF_8.decode(&content).0),
            _ => Ok(()),
        });
        if let Err(problem) = start {
            return Ok(Err(problem));
        }
        reader.take(MAX_TABLE_BYTES + 1 - START_BYTES).read_to_end(&mut content)?;
    }
    Ok(if content.len() as u64 > MAX_TABLE_BYTES { too_large() } else { Ok(content) })
}

/// The limit holds for each start of the file too, so one that is all filler is refused early.
pub fn gunzip(packed: &[u8]) -> Result<Vec<u8>, String> {
    let (mut reader, mut unpacked) = (flate2::bufread::MultiGzDecoder::new(packed), Vec::new());
    loop {
        match reader.by_ref().take(STEP_BYTES).read_to_end(&mut unpacked) {
            Ok(0) => return Ok(unpacked),
            Ok(_) => {
                Allowance::of(packed.len() - reader.get_ref().len()).check_bytes(unpacked.len() as u64)?
            }
            Err(error) if error.kind() == io::ErrorKind::OutOfMemory => return Err(error.to_string()),
            Err(error) => return Err(format!("damaged or cut-off gzip data: {error}")),
        }
    }
}
