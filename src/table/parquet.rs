//! Parquet. What a file declares is checked before the decoder, which believes it, takes memory.

use super::arrow::{Arrays, damaged, decode};
use super::thrift::Reader;
use crate::base::limits::{self, Allowance, MAX_COLUMNS};
use arrow_schema::Schema;
use bytes::Bytes;
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{
    ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReaderBuilder,
};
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

pub struct File {
    content: Bytes,
    metadata: ArrowReaderMetadata,
    allowance: Allowance,
    pub rows: u64,
}

impl File {
    pub fn open(content: Bytes, allowance: Allowance) -> Result<File, String> {
        let (columns, nesting) = shape(&content).ok_or_else(|| damaged("it has no sound footer"))?;
        limits::check(columns, MAX_COLUMNS, "columns")?;
        limits::check(nesting, MAX_NESTING, "levels of nested columns")?;
        // Without the writer's own schema, categories and other wrappings arrive as plain columns.
        let options = ArrowReaderOptions::new().with_skip_arrow_metadata(true);
        let metadata = decode(|| ArrowReaderMetadata::load(&content, options))?;
        let facts = metadata.metadata().file_metadata();
        let pairs = facts.key_value_metadata().into_iter().flatten();
        for pair in pairs.filter(|pair| pair.key == super::encode::VERSION_KEY) {
            crate::base::stored::check_version(
                pair.value.as_deref().and_then(|text| text.parse().ok()).unwrap_or(0),
            )?;
        }
        let rows = u64::try_from(facts.num_rows()).map_err(|_| damaged("its number of rows is negative"))?;
        allowance.check_rows(rows)?;
        let mut groups = metadata.metadata().row_groups().iter();
        if groups.try_fold(rows, |left, group| left.checked_sub(group.num_rows().try_into().ok()?)) != Some(0)
        {
            return Err(damaged("its row groups do not add up to its number of rows"));
        }
        Ok(File { content, metadata, allowance, rows })
    }

    pub fn schema(&self) -> &Schema {
        self.metadata.schema()
    }

    /// The parts of a column that is not nested.
    pub fn arrays(&self, column: usize) -> Result<Arrays<'_>, String> {
        let schema = self.metadata.parquet_schema();
        let leaf = (0..schema.num_columns()).find(|&leaf| schema.get_column_root_idx(leaf) == column);
        let leaf = leaf.ok_or_else(|| damaged("the column has no data"))?;
        let mut sizes = Sizes::default();
        for group in self.metadata.metadata().row_groups() {
            self.check_chunk(group.column(leaf), &mut sizes)?;
        }
        // Each row of text may repeat the whole of a page.
        let is_text = schema.column(leaf).physical_type() == Type::BYTE_ARRAY;
        let fitting =
            if is_text { self.allowance.bytes().min(1 << 30) / sizes.largest.max(1) } else { BATCH_ROWS };
        let builder =
            ParquetRecordBatchReaderBuilder::new_with_metadata(self.content.clone(), self.metadata.clone())
                .with_projection(ProjectionMask::roots(schema, [column]))
                .with_batch_size(fitting.clamp(1, BATCH_ROWS) as usize);
        let (mut batches, mut unpacked) = (decode(|| builder.build())?, 0);
        let mut next = move || {
            let Some(batch) = decode(|| batches.next().transpose())? else { return Ok(None) };
            let array = batch.column(0).clone();
            unpacked += array.to_data().get_slice_memory_size().map_err(damaged)? as u64;
            self.allowance.check_bytes(unpacked).map(|()| Some(array))
        };
        Ok(Box::new(std::iter::from_fn(move || next().transpose())))
    }

    fn check_chunk(&self, chunk: &ColumnChunkMetaData, sizes: &mut Sizes) -> Result<(), String> {
        let start = usize::try_from(chunk.dictionary_page_offset().unwrap_or(chunk.data_page_offset())).ok();
        let bytes = start
            .and_then(|start| self.content.get(start..)?.get(..chunk.compressed_size().try_into().ok()?));
        let mut reader = Reader(bytes.ok_or_else(|| damaged("a column lies outside it"))?);
        let mut has_deltas = false;
        while !reader.0.is_empty() {
            let (page, packed) =
                next_page(&mut reader).ok_or_else(|| damaged("a page has no sound header"))?;
            let unpacked = page.unpacked.max(page.packed);
            // A dictionary's entries are given their room before they are read.
            sizes.total += unpacked.max(page.entries * 8);
            sizes.largest = sizes.largest.max(unpacked);
            self.allowance.check_bytes(sizes.total)?;
            if self.overflows(&page, packed, chunk.compression()) {
                return Err(damaged("a page unpacks to more than it declares"));
            }
            has_deltas |= page.has_text_deltas;
        }
        if has_deltas { self.check_deltas(chunk) } else { Ok(()) }
    }

    /// For these two codecs, the decoder unpacks all of a page before it compares sizes.
    fn overflows(&self, page: &PageHeader, packed: &[u8], codec: Compression) -> bool {
        let packed = packed.get(page.levels as usize..).unwrap_or_default();
        let decoder: Box<dyn Read> = match codec {
            _ if page.is_stored => return false,
            Compression::GZIP(_) if page.packed * DEFLATE_RATIO > self.allowance.bytes() => {
                Box::new(flate2::bufread::MultiGzDecoder::new(packed))
            }
            Compression::BROTLI(_) => Box::new(brotli::Decompressor::new(packed, 1 << 12)),
            _ => return false,
        };
        io::copy(&mut decoder.take(page.unpacked + 1), &mut io::sink()).is_ok_and(|size| size > page.unpacked)
    }

    /// Text that is stored as differences declares the number of its values once more, inside the page.
    fn check_deltas(&self, chunk: &ColumnChunkMetaData) -> Result<(), String> {
        let mut pages = decode(|| SerializedPageReader::new(Arc::new(self.content.clone()), chunk, 0, None))?;
        while let Some(page) = decode(|| pages.get_next_page())? {
            let lists = match page.encoding() {
                Encoding::DELTA_LENGTH_BYTE_ARRAY => 1,
                Encoding::DELTA_BYTE_ARRAY => 2,
                _ => continue,
            };
            let mut reader = Reader(page.buffer());
            skip_levels(&mut reader, &page, chunk.column_descr().max_def_level() > 0)
                .and_then(|()| (0..lists).try_for_each(|_| skip_deltas(&mut reader, self.rows)))
                .ok_or_else(|| damaged("a page of text declares more than it has"))?;
        }
        Ok(())
    }
}

/// What the pages of a column unpack to.
#[derive(Default)]
struct Sizes {
    total: u64,
    largest: u64,
}

/// The number of a file's columns, and how deeply they are nested.
fn shape(content: &[u8]) -> Option<(u64, u64)> {
    let (rest, length) = content.strip_suffix(b"PAR1")?.split_last_chunk()?;
    let mut reader = Reader(rest.get(rest.len().checked_sub(u32::from_le_bytes(*length) as usize)?..)?);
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
        1 | 4 => reader.skip(5),
        2 => reader.size(kind).map(|size| page.unpacked = size),
        3 => reader.size(kind).map(|size| page.packed = size),
        DATA | DICTIONARY | DATA_V2 => reader.fields(|reader, number, kind| match (part, number) {
            (DICTIONARY, 1) => reader.size(kind).map(|count| page.entries = count),
            (DATA, 2) | (DATA_V2, 4) => {
                reader.size(kind).map(|code| page.has_text_deltas |= matches!(code, 6 | 7))
            }
            (DATA_V2, 5 | 6) => reader.size(kind).map(|size| page.levels += size),
            (DATA_V2, 7) => reader.skip(kind).map(|()| page.is_stored = kind == 2),
            (DATA, 1..=4) | (DICTIONARY, 2) | (DATA_V2, 1..=3) => reader.size(kind).map(drop),
            _ => reader.skip(kind),
        }),
        _ => reader.skip(kind),
    })?;
    reader.bytes(page.packed).map(|bytes| (page, bytes))
}

/// Passes over the part of a data page that says which values are null.
fn skip_levels(reader: &mut Reader, page: &Page, is_optional: bool) -> Option<()> {
    let length = match *page {
        Page::DataPageV2 { def_levels_byte_len, rep_levels_byte_len, .. } => {
            u64::from(def_levels_byte_len) + u64::from(rep_levels_byte_len)
        }
        _ if !is_optional => 0,
        Page::DataPage { def_level_encoding: Encoding::RLE, .. } => {
            u32::from_le_bytes(reader.bytes(4)?.try_into().ok()?).into()
        }
        _ => page.num_values().div_ceil(8).into(),
    };
    reader.bytes(length).map(drop)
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
