//! The Parquet pages of a column of floats with no nulls. Such columns are most of a result, and the library's own
//! encoder neither vectorises the splitting of their bytes nor lets the compression be tuned.

use bytes::Bytes;
use parquet::basic::{Compression, Encoding};
use parquet::column::page::{CompressedPage, Page, PageWriter};
use parquet::column::writer::ColumnCloseResult;
use parquet::errors::Result;
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::writer::{SerializedPageWriter, TrackedWrite};
use parquet::schema::types::ColumnDescPtr;
use zstd::bulk::Compressor;
use zstd::zstd_safe::CParameter;

/// Each byte of so many floats fills one of Zstandard's blocks, and so gets a code of its own.
pub const PAGE_ROWS: usize = 1 << 17;

/// The column's chunk in the encoding `BYTE_STREAM_SPLIT`, compressed with Zstandard, and its description.
pub fn chunk(column: ColumnDescPtr, values: &[f32]) -> Result<(Bytes, ColumnCloseResult)> {
    // The gain is in the Huffman code of the exponents, so the search for repeats is the least that is allowed.
    let mut compressor = Compressor::new(1)?;
    compressor.set_parameter(CParameter::MinMatch(7))?;
    compressor.set_parameter(CParameter::HashLog(6))?;

    let mut sink = TrackedWrite::new(Vec::new());
    let (mut pages, mut streams, mut unpacked) = (SerializedPageWriter::new(&mut sink), Vec::new(), 0);
    for values in values.chunks(PAGE_ROWS) {
        split(values, &mut streams);
        let page = Page::DataPage {
            buf: compressor.compress(&streams)?.into(),
            num_values: values.len() as u32,
            encoding: Encoding::BYTE_STREAM_SPLIT,
            def_level_encoding: Encoding::RLE,
            rep_level_encoding: Encoding::RLE,
            statistics: None,
        };
        unpacked += pages.write_page(CompressedPage::new(page, streams.len()))?.uncompressed_size;
    }
    let bytes = Bytes::from(sink.into_inner()?);
    let metadata = ColumnChunkMetaData::builder(column)
        .set_compression(Compression::ZSTD(Default::default()))
        .set_encodings(vec![Encoding::BYTE_STREAM_SPLIT])
        .set_num_values(values.len() as i64)
        .set_total_compressed_size(bytes.len() as i64)
        .set_total_uncompressed_size(unpacked as i64)
        .set_data_page_offset(0)
        .build()?;
    let description = ColumnCloseResult {
        bytes_written: bytes.len() as u64,
        rows_written: values.len() as u64,
        metadata,
        bloom_filter: None,
        column_index: None,
        offset_index: None,
    };
    Ok((bytes, description))
}

/// The lowest byte of every value, then the next of every value, and so on.
fn split(values: &[f32], streams: &mut Vec<u8>) {
    streams.clear();
    streams.reserve(size_of_val(values));
    for shift in [0, 8, 16, 24] {
        streams.extend(values.iter().map(|value| (value.to_bits() >> shift) as u8));
    }
}
