//! A table of numbers as Parquet, as Arrow IPC or as CSV.

use super::{Spares, floats};
use crate::base::error::Result;
use crate::base::folder::Folder;
use crate::base::limits::Allowance;
use crate::base::stored::FORMAT_VERSION;
use arrow_array::cast::AsArray;
use arrow_array::types::{Float32Type, Float64Type};
use arrow_array::{
    Array, ArrayRef, BooleanArray, Float32Array, Float64Array, Int8Array, Int32Array, Int64Array,
    RecordBatch, UInt8Array, UInt16Array, UInt32Array, downcast_integer_array,
};
use arrow_ipc::writer::FileWriter;
use arrow_schema::{ArrowError, DataType, FieldRef, Schema};
use bytes::Bytes;
use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_writer::{ArrowColumnChunk, ArrowColumnWriter, compute_leaves};
use parquet::basic::{Compression, Encoding};
use parquet::column::writer::ColumnCloseResult;
use parquet::errors::ParquetError;
use parquet::file::metadata::KeyValue;
use parquet::file::properties::{EnabledStatistics, WriterProperties, WriterPropertiesBuilder};
use parquet::schema::types::ColumnDescPtr;
use rayon::prelude::*;
use std::fmt::Write as _;
use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;

/// The key under which the metadata of a Parquet or Arrow file hold its format version.
pub const VERSION_KEY: &str = "itstrack.format_version";
/// The rows of a Parquet file that are encoded in memory together.
const GROUP_ROWS: usize = 1 << 20;
/// The rows that one thread turns into text at a time.
const PIECE_ROWS: usize = 1 << 10;

/// The format of the tables.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
#[non_exhaustive]
pub enum Format {
    /// Typed, compact and quick.
    #[default]
    Parquet,
    /// Text, with the digits that give each float back exactly.
    Csv,
    /// Arrow IPC, not compressed: the quickest to write, and it can be mapped into memory.
    Arrow,
}

impl Format {
    pub(crate) fn file_name(self, stem: &str) -> String {
        let ending = match self {
            Format::Parquet => "parquet",
            Format::Csv => "csv",
            Format::Arrow => "arrow",
        };
        format!("{stem}.{ending}")
    }
}

/// A type of value, and the Arrow array that holds a column of them.
pub trait Value: Copy + Default + Send + Sync + 'static {
    fn array(values: Vec<Self>) -> ArrayRef;

    /// A column to be filled, perhaps one of `spares`.
    fn blank(rows: usize, _spares: &Spares) -> Vec<Self> {
        vec![Self::default(); rows]
    }

    /// As [`Value::array`], with memory that joins `spares` in the end.
    fn lent(values: Vec<Self>, _spares: &Spares) -> ArrayRef {
        Self::array(values)
    }
}

macro_rules! values {
    ($($value:ty => $array:ty $(: $shelf:ident)?),*) => {$(
        impl Value for $value {
            fn array(values: Vec<$value>) -> ArrayRef {
                Arc::new(<$array>::from(values))
            }
            $(
                fn blank(rows: usize, spares: &Spares) -> Vec<$value> {
                    spares.$shelf.take(rows)
                }

                fn lent(values: Vec<$value>, spares: &Spares) -> ArrayRef {
                    Arc::new(<$array>::new(spares.$shelf.lend(values), None))
                }
            )?
        }
    )*};
}
values!(f32 => Float32Array: reals, Option<f32> => Float32Array, i8 => Int8Array, i32 => Int32Array: wholes, i64 => Int64Array: longs, bool => BooleanArray, f64 => Float64Array, u8 => UInt8Array, u16 => UInt16Array, u32 => UInt32Array);

impl Folder {
    /// The table is dropped before the wait for the disk.
    pub fn add_table(&mut self, stem: &str, table: RecordBatch, format: Format) -> Result<()> {
        self.add(format.file_name(stem).as_ref(), move |file| match format {
            Format::Parquet => parquet(&table, file),
            Format::Csv => csv(&table, file),
            Format::Arrow => ipc(&table, file),
        })
    }
}

/// The contents of a file that is named `path`: Parquet or Arrow for those endings, and else CSV, compressed for `.gz`.
pub fn encoded_for(path: &Path, table: &RecordBatch) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
        Some("parquet") => parquet(table, &mut bytes)?,
        Some("arrow") => ipc(table, &mut bytes)?,
        Some("gz") => {
            let mut packed = flate2::write::GzEncoder::new(&mut bytes, flate2::Compression::default());
            csv(table, &mut packed).and_then(|()| packed.try_finish())?;
        }
        _ => csv(table, &mut bytes)?,
    }
    Ok(bytes)
}

fn parquet(table: &RecordBatch, file: &mut (impl Write + Send)) -> io::Result<()> {
    write_row_groups(table, file).map_err(|error| match error {
        ParquetError::External(cause) => io::Error::other(cause),
        other => io::Error::other(other),
    })
}

fn common_properties() -> WriterPropertiesBuilder {
    // Fitted floats never repeat, so dictionaries and statistics would only cost time.
    WriterProperties::builder()
        .set_dictionary_enabled(false)
        .set_statistics_enabled(EnabledStatistics::None)
        .set_offset_index_disabled(true)
        .set_data_page_row_count_limit(floats::PAGE_ROWS)
        .set_key_value_metadata(Some(vec![KeyValue::new(VERSION_KEY.into(), FORMAT_VERSION.to_string())]))
}

/// The signs and exponents of floats repeat, which the compression finds once each byte has a stream of its own.
fn compact_properties(schema: &Schema) -> WriterProperties {
    let encoded = |so_far: WriterPropertiesBuilder, field: &FieldRef| {
        let encoding = match field.data_type() {
            kind if kind.is_floating() => Encoding::BYTE_STREAM_SPLIT,
            kind if kind.is_integer() => Encoding::DELTA_BINARY_PACKED,
            _ => Encoding::PLAIN,
        };
        so_far.set_column_encoding(field.name().as_str().into(), encoding)
    };
    let compressed = common_properties().set_compression(Compression::ZSTD(Default::default()));
    schema.fields().iter().fold(compressed, encoded).build()
}

/// One column of a row group, encoded.
enum Chunk {
    Floats(Bytes, ColumnCloseResult),
    Other(ArrowColumnChunk),
}

impl Chunk {
    fn bytes(&self) -> usize {
        match self {
            Chunk::Floats(bytes, _) => bytes.len(),
            Chunk::Other(chunk) => chunk.close().bytes_written as usize,
        }
    }
}

/// Encodes the columns of a row group side by side. Floats go to their own encoder if their `leaves` are given.
fn chunks_of(
    rows: &RecordBatch,
    encoders: Vec<ArrowColumnWriter>,
    leaves: &[ColumnDescPtr],
) -> Result<Vec<Chunk>, ParquetError> {
    let encode = |(nth, mut encoder): (usize, ArrowColumnWriter)| {
        let (field, column) = (rows.schema_ref().field(nth), rows.column(nth));
        let reals = column.as_primitive_opt::<Float32Type>().filter(|_| !field.is_nullable());
        if let Some((reals, leaf)) = reals.zip(leaves.get(nth)) {
            let (bytes, description) = floats::chunk(leaf.clone(), reals.values())?;
            return Ok(Chunk::Floats(bytes, description));
        }
        compute_leaves(field, column)?.iter().try_for_each(|leaf| encoder.write(leaf))?;
        encoder.close().map(Chunk::Other)
    };
    encoders.into_par_iter().enumerate().map(encode).collect()
}

fn write_row_groups(table: &RecordBatch, file: &mut (impl Write + Send)) -> Result<(), ParquetError> {
    let writer = ArrowWriter::try_new(file, table.schema(), Some(compact_properties(table.schema_ref())))?;
    let (mut writer, compact) = writer.into_serialized_writer()?;
    let (leaves, groups) = (writer.schema_descr().columns().to_vec(), table.num_rows().div_ceil(GROUP_ROWS));
    for (number, first) in (0..table.num_rows()).step_by(GROUP_ROWS).enumerate() {
        let rows = table.slice(first, GROUP_ROWS.min(table.num_rows() - first));
        let mut chunks = chunks_of(&rows, compact.create_column_writers(number)?, &leaves)?;
        // Rows that repeat could shrink so far that the reader would refuse the file for what it unpacks to.
        let allowance = Allowance::of(chunks.iter().map(Chunk::bytes).sum()).among(groups);
        let (count, most_row_bytes) =
            (rows.num_rows() as u64, (size_of::<f64>() * rows.num_columns()) as u64);
        if allowance.check_rows(count).and(allowance.check_bytes(count * most_row_bytes)).is_err() {
            let plain = common_properties().set_compression(Compression::SNAPPY).build();
            let (_, plain) =
                ArrowWriter::try_new(io::sink(), table.schema(), Some(plain))?.into_serialized_writer()?;
            chunks = chunks_of(&rows, plain.create_column_writers(number)?, &[])?;
        }
        let mut group = writer.next_row_group()?;
        for chunk in chunks {
            match chunk {
                Chunk::Floats(bytes, description) => group.append_column(&bytes, description)?,
                Chunk::Other(chunk) => chunk.append_to_row_group(&mut group)?,
            }
        }
        group.close()?;
    }
    writer.close().map(drop)
}

fn ipc(table: &RecordBatch, file: &mut impl Write) -> io::Result<()> {
    let schema = Schema::clone(table.schema_ref())
        .with_metadata([(VERSION_KEY.to_owned(), FORMAT_VERSION.to_string())]);
    let written = FileWriter::try_new(file, &schema).and_then(|mut writer| {
        writer.write(table)?;
        writer.finish()
    });
    written.map_err(|error| match error {
        ArrowError::IoError(_, cause) => cause,
        other => io::Error::other(other),
    })
}

/// The names are ours and the cells are numbers, so nothing needs quotes or can become a formula.
fn csv(table: &RecordBatch, file: &mut impl Write) -> io::Result<()> {
    let names: Vec<&str> = table.schema_ref().fields().iter().map(|field| field.name().as_str()).collect();
    writeln!(file, "{}", names.join(","))?;
    let lines = |&start: &usize| {
        let mut text = String::new();
        for row in start..table.num_rows().min(start + PIECE_ROWS) {
            for column in table.columns() {
                push_cell(&mut text, column, row);
                text.push(',');
            }
            text.pop();
            text.push('\n');
        }
        text
    };
    let starts: Vec<usize> = (0..table.num_rows()).step_by(PIECE_ROWS).collect();
    for starts in starts.chunks(64) {
        let pieces: Vec<String> = starts.par_iter().map(lines).collect();
        pieces.iter().try_for_each(|piece| file.write_all(piece.as_bytes()))?;
    }
    Ok(())
}

/// Appends a cell's text: nothing for a null, and for a float the fewest digits that give it back.
fn push_cell(text: &mut String, column: &dyn Array, row: usize) {
    if column.is_valid(row) {
        let _ = downcast_integer_array!(
            column => write!(text, "{}", column.value(row)),
            DataType::Boolean => write!(text, "{}", column.as_boolean().value(row)),
            DataType::Float64 => write!(text, "{:?}", column.as_primitive::<Float64Type>().value(row)),
            _ => write!(text, "{:?}", column.as_primitive::<Float32Type>().value(row))
        );
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::table::{Kind, Table};
    use parquet::arrow::arrow_reader::ParquetRecordBatchReader;

    #[test]
    fn parquet_gives_back_every_bit_across_pages_and_row_groups() {
        for rows in [1, floats::PAGE_ROWS + 1, GROUP_ROWS + 3] {
            let words = || (0..rows as u32).map(|row| row.wrapping_mul(0x9e37_79b9));
            let table = RecordBatch::try_from_iter([
                ("real", Value::array(words().map(f32::from_bits).collect())),
                ("rare", Value::array(words().map(|word| (word % 3 > 0).then_some(word as f32)).collect())),
                ("whole", Value::array(words().map(|word| word as i32).collect())),
            ])
            .unwrap();
            let bytes = Bytes::from(encoded_for("table.parquet".as_ref(), &table).unwrap());
            let read = ParquetRecordBatchReader::try_new(bytes, rows).unwrap().next().unwrap().unwrap();
            assert!(read.columns() == table.columns(), "{rows} rows");
        }
    }

    #[test]
    fn long_tables_of_counting_or_repeating_numbers_are_within_the_limits_of_the_reader() {
        let (rows, folder) = (3 << 20, tempfile::tempdir().unwrap());
        let counting = ("cluster", Value::array((0..rows).collect::<Vec<i32>>()));
        let repeating = ("x", Value::array((0..rows).map(|row| (row % 3) as f32).collect()));
        for columns in [vec![counting.clone()], vec![counting, repeating]] {
            let (table, path) =
                (RecordBatch::try_from_iter(columns).unwrap(), folder.path().join("table.parquet"));
            std::fs::write(&path, encoded_for(&path, &table).unwrap()).unwrap();
            let read = Table::open(&path, &|_| true).unwrap().read_named(&["cluster"], Kind::Whole).unwrap();
            assert_eq!(read[0].len(), rows as usize);
        }
    }
}
