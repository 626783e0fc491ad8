//! Parquet and Arrow IPC.

use super::number::{Cell, Mark, trim};
use super::{Fault, Filter, Kind, Selection, Values};
use arrow_array::cast::AsArray;
use arrow_array::types::{
    Float16Type, Float32Type, Float64Type, Int32Type, Int64Type, UInt8Type, UInt32Type,
};
use arrow_array::{Array, ArrayRef, RecordBatch, RecordBatchReader, downcast_integer_array};
use arrow_ipc::reader::{FileReader, StreamReader};
use arrow_schema::{ArrowError, DataType, Schema};
use bytes::Bytes;
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{
    ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReaderBuilder,
};
use rayon::prelude::*;
use std::fmt::Display;
use std::io::Cursor;
use std::panic::{AssertUnwindSafe, catch_unwind};

const BATCH_ROWS: usize = 1 << 16;

pub enum Source {
    Parquet(Bytes, ArrowReaderMetadata),
    Batches(Vec<RecordBatch>),
}

fn names(schema: &Schema) -> Vec<String> {
    schema.fields().iter().map(|field| field.name().clone()).collect()
}

fn damaged(error: impl Display) -> String {
    format!("the file is damaged or cut off ({error})")
}

/// Runs a decoder on a user's bytes. On some damage the decoders panic, where they should fail.
fn decode<T, E: Display>(decoder: impl FnOnce() -> Result<T, E>) -> Result<T, String> {
    catch_unwind(AssertUnwindSafe(decoder)).map_err(|_| damaged("its decoder gave up"))?.map_err(damaged)
}

pub fn open_parquet(content: Bytes) -> Result<(Vec<String>, Source), String> {
    // Without the writer's own schema, categories and other wrappings arrive as plain columns.
    let options = ArrowReaderOptions::new().with_skip_arrow_metadata(true);
    let metadata = decode(|| ArrowReaderMetadata::load(&content, options))?;
    let mut chunks = metadata.metadata().row_groups().iter().flat_map(|group| group.columns());
    if chunks.any(|chunk| {
        chunk.dictionary_page_offset().unwrap_or(chunk.data_page_offset()).min(chunk.compressed_size()) < 0
    }) {
        return Err(damaged("a column has a negative place or size"));
    }
    let pairs = metadata.metadata().file_metadata().key_value_metadata().into_iter().flatten();
    for pair in pairs.filter(|pair| pair.key == crate::output::VERSION_KEY) {
        crate::stored::check_version(pair.value.as_deref().and_then(|text| text.parse().ok()).unwrap_or(0))?;
    }
    Ok((names(metadata.schema()), Source::Parquet(content, metadata)))
}

pub fn collect(reader: impl RecordBatchReader) -> Result<(Vec<String>, Source), ArrowError> {
    Ok((names(&reader.schema()), Source::Batches(reader.collect::<Result<_, _>>()?)))
}

pub fn open_ipc(content: &[u8]) -> Result<(Vec<String>, Source), String> {
    if content.starts_with(b"ARROW1") {
        decode(|| FileReader::try_new(Cursor::new(content), None).and_then(collect))
    } else {
        decode(|| StreamReader::try_new(content, None).and_then(collect))
    }
}

impl Source {
    pub(super) fn read(&self, wanted: &[(usize, Kind)], filters: &[Filter]) -> Result<Selection, Fault> {
        let mut kept: Vec<bool> = Vec::new();
        for filter in filters {
            self.visit(filter.column, |row, cell| {
                kept.resize(kept.len().max(row + 1), true);
                kept[row] &= filter.keeps(cell);
                Ok(())
            })?;
        }
        let read_column = |&(column, kind): &(usize, Kind)| {
            if let Some(values) = filters.is_empty().then(|| self.in_bulk(column, kind)).flatten() {
                return Ok(values);
            }
            let mut values = Values::new(kind);
            self.visit(column, |row, cell| match kept.get(row) {
                Some(false) => Ok(()),
                _ => cell.push_to(&mut values, kind),
            })?;
            Ok(values)
        };
        let values: Vec<Result<Values, Fault>> = wanted.par_iter().map(read_column).collect();
        let values = values.into_iter().collect::<Result<_, _>>()?;
        Ok(Selection { values, kept, notices: Vec::new() })
    }

    /// A column in memory whose type leaves nothing to check cell by cell.
    fn in_bulk(&self, column: usize, kind: Kind) -> Option<Values> {
        let Source::Batches(batches) = self else { return None };
        macro_rules! joined {
            ($type:ty, $variant:path, $convert:expr) => {{
                let mut values = Vec::with_capacity(batches.iter().map(RecordBatch::num_rows).sum());
                for array in batches.iter().map(|batch| batch.column(column)) {
                    let array = array.as_primitive_opt::<$type>().filter(|array| array.null_count() == 0)?;
                    values.extend(array.values().iter().copied().map($convert));
                }
                Some($variant(values))
            }};
        }
        match (kind, batches.first()?.column(column).data_type()) {
            (Kind::Real(1.0), DataType::Float32) => joined!(Float32Type, Values::Real, f32::from),
            (Kind::Real(1.0), DataType::Float64) => joined!(Float64Type, Values::Real, |real| real as f32),
            (Kind::Whole, DataType::UInt8) => joined!(UInt8Type, Values::Whole, i64::from),
            (Kind::Whole, DataType::UInt32) => joined!(UInt32Type, Values::Whole, i64::from),
            (Kind::Whole, DataType::Int32) => joined!(Int32Type, Values::Whole, i64::from),
            (Kind::Whole, DataType::Int64) => joined!(Int64Type, Values::Whole, i64::from),
            _ => None,
        }
    }

    /// Hands each cell of a column to `take`, with its row.
    fn visit(
        &self,
        column: usize,
        mut take: impl FnMut(usize, Cell) -> Result<(), String>,
    ) -> Result<(), Fault> {
        let fault = |place, problem| Fault { place, column: Some(column), problem };
        let mut row = 0;
        let mut arrays = self.arrays(column).map_err(|problem| fault(None, problem))?;
        while let Some(array) =
            decode(|| arrays.next().transpose()).map_err(|problem| fault(None, problem))?
        {
            let mut count_and_take = |cell: Cell| take(row, cell).map(|()| row += 1);
            visit_array(&array, &mut count_and_take)
                .map_err(|problem| fault(Some(format!("row {row}")), problem))?;
        }
        match self {
            Source::Parquet(_, metadata) if metadata.metadata().file_metadata().num_rows() != row as i64 => {
                Err(fault(None, damaged("the column has another length than the table")))
            }
            _ => Ok(()),
        }
    }

    fn arrays(
        &self,
        column: usize,
    ) -> Result<Box<dyn Iterator<Item = Result<ArrayRef, ArrowError>> + '_>, String> {
        Ok(match self {
            Source::Batches(batches) => {
                Box::new(batches.iter().map(move |batch| Ok(batch.column(column).clone())))
            }
            Source::Parquet(content, metadata) => {
                let builder =
                    ParquetRecordBatchReaderBuilder::new_with_metadata(content.clone(), metadata.clone())
                        .with_projection(ProjectionMask::roots(metadata.parquet_schema(), [column]))
                        .with_batch_size(BATCH_ROWS);
                Box::new(builder.build().map_err(damaged)?.map(|batch| Ok(batch?.column(0).clone())))
            }
        })
    }
}

fn visit_array(array: &dyn Array, take: &mut impl FnMut(Cell) -> Result<(), String>) -> Result<(), String> {
    macro_rules! each {
        ($array:expr, $cell:expr) => {
            $array.iter().try_for_each(|value| take(value.map_or(Cell::Empty, $cell)))
        };
    }
    let text = |text| Cell::parse(trim(text), Mark::Point);
    downcast_integer_array!(
        array => each!(array, |number| Cell::Whole(number.into())),
        DataType::Float32 => each!(array.as_primitive::<Float32Type>(), |number| Cell::Real(number.into())),
        DataType::Float64 => each!(array.as_primitive::<Float64Type>(), Cell::Real),
        DataType::Float16 => each!(array.as_primitive::<Float16Type>(), |number| Cell::Real(number.into())),
        DataType::Boolean => each!(array.as_boolean(), |flag| Cell::Whole(flag.into())),
        DataType::Utf8 => each!(array.as_string::<i32>(), text),
        DataType::LargeUtf8 => each!(array.as_string::<i64>(), text),
        DataType::Utf8View => each!(array.as_string_view(), text),
        DataType::Null => (0..array.len()).try_for_each(|_| take(Cell::Empty)),
        DataType::Dictionary(..) => {
            let coded = array.as_any_dictionary();
            visit_array(&arrow_select::take::take(coded.values(), coded.keys(), None).map_err(damaged)?, take)
        }
        other => Err(format!("it holds {other}, but must hold one integer or float to a row"))
    )
}
