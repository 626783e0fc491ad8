//! The sizes that a Parquet file declares, checked before the decoder, which believes them, takes memory.

use super::content::{damaged, decode, footer, part, unreadable};
use super::thrift::Reader;
use crate::base::limits::{self, Allowance, MAX_COLUMNS};
use crate::base::memory;
use bytes::Bytes;
use parquet::basic::{Compression, Encoding, Type};
use parquet::column::page::{Page, PageReader};
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::serialized_reader::SerializedPageReader;
use std::io::{self, Read};
use std::sync::Arc;

const BATCH_ROWS: u64 = 1 << 16;
/// The decoder recurses into groups of columns.
const MAX_NESTING: u64 = 64;
/// No gzip data unpack to more than this many times their size.
const DEFLATE_RATIO: u64 = 1032;

pub fn check_schema(content: &[u8]) -> Result<(), String> {
    let footer = footer(content, "PAR1").ok_or_else(|| damaged("it has no footer"))?;
    let (columns, nesting) =
        shape(Reader(footer)).ok_or_else(|| unreadable("its footer is not understood"))?;
    limits::check(columns, MAX_COLUMNS, "columns")?;
    limits::check(nesting, MAX_NESTING, "levels of nested columns")
}

/// Where a chunk's first page is. Some writers put 0 for a dictionary that is not there.
pub fn start_of(chunk: &ColumnChunkMetaData) -> i64 {
    chunk.dictionary_page_offset().filter(|&offset| offset > 0).unwrap_or(chunk.data_page_offset())
}

/// Checks the pages of one column, with their checksums, and gives the number of rows to decode at a time.
pub fn check_column(
    content: &Bytes,
    chunks: &[&ColumnChunkMetaData],
    allowance: Allowance,
) -> Result<usize, String> {
    let (mut total, mut largest, mut longest, mut values) = (0, 0, 1, 0);
    for chunk in chunks {
        let bytes = part(content, start_of(chunk), chunk.compressed_size());
        let mut reader = Reader(bytes.ok_or_else(|| damaged("a column lies outside it"))?);
        let mut has_deltas = false;
        while !reader.0.is_empty() {
            let (page, packed) =
                next_page(&mut reader).ok_or_else(|| unreadable("a page does not fit its column"))?;
            let unpacked = page.unpacked.max(page.packed);
            // A dictionary's entries are given their room before they are read.
            total += unpacked.max(page.entries * 8);
            (largest, values) = (largest.max(unpacked), values + page.values);
            allowance.check_bytes(total)?;
            allowance.check_rows(values)?;
            if page.checksum.is_some_and(|expected| checksum(packed) != expected) {
                return Err("the file is damaged: a page does not match its checksum".into());
            }
            if overflows(&page, packed, chunk.compression(), allowance) {
                return Err(damaged("a page unpacks to more than it declares"));
            }
            // Each value of text may repeat the whole of such a page.
            if chunk.column_type() == Type::BYTE_ARRAY && (page.entries > 0 || page.has_text_deltas) {
                longest = longest.max(unpacked);
            }
            has_deltas |= page.has_text_deltas;
        }
        if has_deltas {
            check_deltas(content, chunk, values)?;
        }
    }
    // A row of lists cannot be decoded in parts, and may hold every value.
    let has_lists = chunks.iter().any(|chunk| chunk.column_descr().max_rep_level() > 0);
    let at_once = if has_lists { values * longest.max(16) } else { 0 };
    allowance.check_bytes(at_once)?;
    memory::require(at_once.max(largest))?;
    Ok((allowance.bytes().min(1 << 26) / longest).clamp(1, BATCH_ROWS) as usize)
}

fn checksum(bytes: &[u8]) -> u32 {
    let mut sum = flate2::Crc::new();
    sum.update(bytes);
    sum.sum()
}

/// For these two codecs, the decoder unpacks all of a page before it compares sizes.
fn overflows(page: &PageHeader, packed: &[u8], codec: Compression, allowance: Allowance) -> bool {
    let packed = packed.get(page.levels as usize..).unwrap_or_default();
    let decoder: Box<dyn Read> = match codec {
        _ if page.is_stored => return false,
        Compression::GZIP(_) if page.packed * DEFLATE_RATIO > allowance.bytes() => {
            Box::new(flate2::bufread::MultiGzDecoder::new(packed))
        }
        Compression::BROTLI(_) => Box::new(brotli::Decompressor::new(packed, 1 << 12)),
        _ => return false,
    };
    io::copy(&mut decoder.take(page.unpacked + 1), &mut io::sink()).is_ok_and(|size| size > page.unpacked)
}

/// Text that is stored as differences declares the number of its values once more, inside the page.
fn check_deltas(content: &Bytes, chunk: &ColumnChunkMetaData, values: u64) -> Result<(), String> {
    let mut pages = decode(|| SerializedPageReader::new(Arc::new(content.clone()), chunk, 0, None))?;
    while let Some(page) = decode(|| pages.get_next_page())? {
        let lists = match page.encoding() {
            Encoding::DELTA_LENGTH_BYTE_ARRAY => 1,
            Encoding::DELTA_BYTE_ARRAY => 2,
            _ => continue,
        };
        let (mut reader, column) = (Reader(page.buffer()), chunk.column_descr());
        skip_levels(&mut reader, &page, [column.max_rep_level(), column.max_def_level()])
            .and_then(|()| (0..lists).try_for_each(|_| skip_deltas(&mut reader, values)))
            .ok_or_else(|| damaged("a page of text declares more than it has"))?;
    }
    Ok(())
}

/// The number of a file's columns, and how deeply they are nested.
fn shape(mut reader: Reader) -> Option<(u64, u64)> {
    let mut field = reader.field(0)??;
    while field.0 != 2 {
        reader.skip(field.1)?;
        field = reader.field(field.0)??;
    }
    // The schema lists each group before its members. This holds how many each open group still has to come.
    let (mut open, mut columns, mut nesting) = (Vec::<u64>::new(), 0, 0);
    for _ in 0..reader.list()?.0 {
        let mut members = 0;
        reader.fields(|reader, number, kind| match number {
            5 => reader.size(kind).map(|count| members = count),
            _ => reader.skip(kind),
        })?;
        while open.pop_if(|left| *left == 0).is_some() {}
        open.last_mut().into_iter().for_each(|left| *left -= 1);
        nesting = nesting.max(open.len() as u64);
        open.push(members);
        columns += u64::from(members == 0);
    }
    Some((columns, nesting))
}

#[derive(Default)]
struct PageHeader {
    unpacked: u64,
    packed: u64,
    checksum: Option<u32>,
    /// Of a data page, nulls included.
    values: u64,
    /// Of a dictionary.
    entries: u64,
    /// The bytes at its start that are never compressed.
    levels: u64,
    is_stored: bool,
    has_text_deltas: bool,
}

/// A page's header, and its bytes. The numbers are those of the fields in the format's `parquet.thrift`.
fn next_page<'a>(reader: &mut Reader<'a>) -> Option<(PageHeader, &'a [u8])> {
    const DATA: u64 = 5;
    const DICTIONARY: u64 = 7;
    const DATA_V2: u64 = 8;
    let mut page = PageHeader::default();
    reader.fields(|reader, part, kind| match part {
        1 => reader.skip(5),
        4 => reader
            .varint()
            .map(|zigzag| page.checksum = Some((zigzag >> 1 ^ (zigzag & 1).wrapping_neg()) as u32)),
        2 => reader.size(kind).map(|size| page.unpacked = size),
        3 => reader.size(kind).map(|size| page.packed = size),
        DATA | DICTIONARY | DATA_V2 => reader.fields(|reader, number, kind| match (part, number) {
            (DICTIONARY, 1) => reader.size(kind).map(|count| page.entries = count),
            (DATA | DATA_V2, 1) => reader.size(kind).map(|count| page.values = count),
            (DATA, 2) | (DATA_V2, 4) => {
                reader.size(kind).map(|code| page.has_text_deltas |= matches!(code, 6 | 7))
            }
            (DATA_V2, 5 | 6) => reader.size(kind).map(|size| page.levels += size),
            (DATA_V2, 7) => reader.skip(kind).map(|()| page.is_stored = kind == 2),
            (DATA, 3 | 4) | (DICTIONARY, 2) | (DATA_V2, 2 | 3) => reader.size(kind).map(drop),
            _ => reader.skip(kind),
        }),
        _ => reader.skip(kind),
    })?;
    reader.bytes(page.packed).map(|bytes| (page, bytes))
}

/// Passes over the parts of a data page that say where lists start and which values are null, if their `most` is not 0.
fn skip_levels(reader: &mut Reader, page: &Page, most: [i16; 2]) -> Option<()> {
    let encodings = match *page {
        Page::DataPage { rep_level_encoding, def_level_encoding, .. } => {
            [rep_level_encoding, def_level_encoding]
        }
        Page::DataPageV2 { def_levels_byte_len, rep_levels_byte_len, .. } => {
            return reader.bytes(u64::from(def_levels_byte_len) + u64::from(rep_levels_byte_len)).map(drop);
        }
        Page::DictionaryPage { .. } => return Some(()),
    };
    encodings.into_iter().zip(most).filter(|&(_, most)| most > 0).try_for_each(|(encoding, most)| {
        let length = match encoding {
            Encoding::RLE => u32::from_le_bytes(*reader.bytes(4)?.first_chunk()?).into(),
            _ => (u64::from(page.num_values()) * u64::from(most.ilog2() + 1)).div_ceil(8),
        };
        reader.bytes(length).map(drop)
    })
}

/// Passes over a list in the encoding `DELTA_BINARY_PACKED`, if it has at most `most` values.
fn skip_deltas(reader: &mut Reader, most: u64) -> Option<()> {
    let (block, parts, count, _first) =
        (reader.varint()?, reader.varint()?, reader.varint()?, reader.varint()?);
    let part = block.checked_div(parts).filter(|&part| part > 0 && block <= 1 << 20 && count <= most)?;
    let mut left = count.saturating_sub(1);
    while left > 0 {
        let (_least, widths) = (reader.varint()?, reader.bytes(parts)?);
        for &width in widths.iter().take(left.div_ceil(part) as usize) {
            reader.bytes(part * u64::from(width) / 8)?;
        }
        left = left.saturating_sub(part * parts);
    }
    Some(())
}
