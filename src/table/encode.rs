//! A table of numbers as Parquet or as CSV.

use crate::base::error::Result;
use crate::base::folder::Folder;
use crate::base::stored::FORMAT_VERSION;
use arrow_array::cast::AsArray;
use arrow_array::types::{Float32Type, Float64Type};
use arrow_array::{
    Array, ArrayRef, BooleanArray, Float32Array, Float64Array, Int8Array, Int32Array, Int64Array,
    RecordBatch, UInt8Array, UInt16Array, UInt32Array, downcast_integer_array,
};
use arrow_schema::DataType;
use parquet::arrow::ArrowWriter;
use parquet::basic::Compression;
use parquet::errors::ParquetError;
use parquet::file::metadata::KeyValue;
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use rayon::prelude::*;
use std::fmt::Write as _;
use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;

/// The key under which a Parquet file's metadata hold its format version.
pub const VERSION_KEY: &str = "itstrack.format_version";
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
}

impl Format {
    pub(crate) fn file_name(self, stem: &str) -> String {
        format!("{stem}.{}", if self == Format::Csv { "csv" } else { "parquet" })
    }
}

/// A type of value, and the Arrow array that holds a column of them.
pub trait Value: Sized + Send + 'static {
    fn array(values: Vec<Self>) -> ArrayRef;
}

macro_rules! values {
    ($($value:ty => $array:ty),*) => {$(
        impl Value for $value {
            fn array(values: Vec<$value>) -> ArrayRef {
                Arc::new(<$array>::from(values))
            }
        }
    )*};
}
values!(f32 => Float32Array, Option<f32> => Float32Array, i8 => Int8Array, i32 => Int32Array, i64 => Int64Array, bool => BooleanArray, f64 => Float64Array, u8 => UInt8Array, u16 => UInt16Array, u32 => UInt32Array);

impl Folder {
    pub fn add_table(&mut self, stem: &str, table: &RecordBatch, format: Format) -> Result<()> {
        self.add(format.file_name(stem).as_ref(), |file| match format {
            Format::Parquet => parquet(table, file),
            Format::Csv => csv(table, file),
        })
    }
}

/// The contents of a file that is named `path`: Parquet for `.parquet`, and else CSV, compressed for `.gz`.
pub fn encoded_for(path: &Path, table: &RecordBatch) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
        Some("parquet") => parquet(table, &mut bytes)?,
        Some("gz") => {
            let mut packed = flate2::write::GzEncoder::new(&mut bytes, flate2::Compression::default());
            csv(table, &mut packed).and_then(|()| packed.try_finish())?;
        }
        _ => csv(table, &mut bytes)?,
    }
    Ok(bytes)
}

fn parquet(table: &RecordBatch, file: &mut (impl Write + Send)) -> io::Result<()> {
    // Fitted floats never repeat, so dictionaries and statistics would only cost time.
    let properties = WriterProperties::builder()
        .set_compression(Compression::SNAPPY)
        .set_dictionary_enabled(false)
        .set_statistics_enabled(EnabledStatistics::None)
        .set_key_value_metadata(Some(vec![KeyValue::new(VERSION_KEY.into(), FORMAT_VERSION.to_string())]))
        .build();
    let written = ArrowWriter::try_new(file, table.schema(), Some(properties)).and_then(|mut writer| {
        writer.write(table)?;
        writer.close()
    });
    written.map(drop).map_err(|error| match error {
        ParquetError::External(cause) => io::Error::other(cause),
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
