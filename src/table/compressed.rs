//! Files that are compressed as a whole, unpacked no further than the limits allow.

use super::content::{decode, read_in_steps};
use crate::base::limits::{Allowance, MAX_WINDOW_BYTES};
use std::cell::Cell;
use std::io::{self, Read};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Codec {
    Gzip,
    Zstd,
    Bzip2,
    Xz,
    Lz4,
    Zip,
}

impl Codec {
    pub fn of(content: &[u8]) -> Option<Codec> {
        Some(match content {
            [0x1f, 0x8b, ..] => Codec::Gzip,
            // `pzstd` starts with a frame that is to be skipped.
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Codec::Zstd,
            [b'B', b'Z', b'h', b'1'..=b'9', 0x31 | 0x17, ..] => Codec::Bzip2,
            [0xfd, b'7', b'z', b'X', b'Z', 0, ..] => Codec::Xz,
            [0x04, 0x22, 0x4d, 0x18, ..] => Codec::Lz4,
            [b'P', b'K', 3, 4, ..] => Codec::Zip,
            _ => return None,
        })
    }
}

/// A reader of the bytes in a cell, which others can watch.
struct Shared<'a>(&'a Cell<&'a [u8]>);

impl Read for Shared<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut rest = self.0.get();
        let count = rest.read(buffer);
        self.0.set(rest);
        count
    }
}

/// The limit holds for each start of the file too, so one that is all filler is refused early.
pub fn unpack(packed: &[u8], codec: Codec, allowance: Allowance) -> Result<Vec<u8>, String> {
    let (rest, mut unpacked) = (Cell::new(packed), Vec::new());
    let check = |unpacked: &[u8]| {
        allowance.for_bytes(packed.len() - rest.get().len()).check_bytes(unpacked.len() as u64)
    };
    let mut read = || {
        let source = Shared(&rest);
        let mut reader: Box<dyn Read> = match codec {
            Codec::Gzip => Box::new(flate2::read::MultiGzDecoder::new(source)),
            Codec::Zstd => Box::new(zstd::Decoder::new(source)?),
            Codec::Bzip2 => Box::new(bzip2::read::MultiBzDecoder::new(source)),
            Codec::Xz => Box::new(lzma_rust2::XzReader::new_mem_limit(source, true, MAX_WINDOW_BYTES >> 10)),
            Codec::Lz4 => Box::new(lz4_flex::frame::FrameDecoder::new(source)),
            Codec::Zip => return unzip(rest.take(), &mut unpacked, check),
        };
        // LZ4's decoder pauses after each frame.
        loop {
            let left = rest.get().len();
            let outcome = read_in_steps(&mut reader, &mut unpacked, check)?;
            if outcome.is_err() || [0, left].contains(&rest.get().len()) {
                return Ok(outcome);
            }
        }
    };
    let name = format!("{codec:?}").to_lowercase();
    decode(|| io::Result::Ok(read()))?.map_err(|error| match error.kind() {
        io::ErrorKind::OutOfMemory => {
            format!("unpacking it takes too much memory ({error}); unpack it first")
        }
        _ => format!("damaged or cut-off {name} data, or a variant that itstrack cannot unpack: {error}"),
    })??;
    Ok(unpacked)
}

/// The one file in an archive, as pandas and a desktop's "compress" make it.
fn unzip(
    packed: &[u8],
    unpacked: &mut Vec<u8>,
    check: impl Fn(&[u8]) -> Result<(), String>,
) -> io::Result<Result<(), String>> {
    let archive = rawzip::ZipArchive::from_slice(packed).map_err(io::Error::other)?;
    let is_file = |entry: &rawzip::ZipFileHeaderRecord| {
        !entry.is_dir() && !entry.file_path().as_ref().starts_with(b"__MACOSX")
    };
    let files = archive.entries().filter(|entry| entry.as_ref().map_or(true, is_file)).take(2);
    let [only] = &files.collect::<Result<Vec<_>, _>>().map_err(io::Error::other)?[..] else {
        let problem = "this is a spreadsheet's workbook, or a zip archive of several files; itstrack reads one \
                       table of Parquet, Arrow IPC, CSV or TSV";
        return Ok(Err(problem.into()));
    };
    let file = archive.get_entry(only.wayfinder()).map_err(io::Error::other)?;
    let reader: Box<dyn Read> = match only.compression_method() {
        rawzip::CompressionMethod::STORE => Box::new(file.data()),
        _ => Box::new(flate2::bufread::DeflateDecoder::new(file.data())),
    };
    read_in_steps(&mut file.verifying_reader(reader), unpacked, check)
}
