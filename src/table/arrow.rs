//! The cells of Arrow's arrays, whether they come from Parquet or from Arrow IPC.

use super::number::{Cell, Mark, trim};
use super::{Fault, Filter, Kind, Selection, Values, parquet};
use arrow_array::cast::AsArray;
use arrow_array::types::{
    Float16Type, Float32Type, Float64Type, Int32Type, Int64Type, UInt8Type, UInt32Type,
};
use arrow_array::{Array, ArrayRef, RecordBatch, RecordBatchReader, downcast_integer_array};
use arrow_schema::{ArrowError, DataType, Schema, SchemaRef};
use rayon::prelude::*;
use std::fmt::Display;
use std::panic::{self, AssertUnwindSafe};

pub enum Source {
    Parquet(parquet::File),
    Batches(SchemaRef, Vec<RecordBatch>),
}

/// The parts of one column.
pub type Arrays<'a> = Box<dyn Iterator<Item = Result<ArrayRef, String>> + 'a>;

pub fn damaged(error: impl Display) -> String {
    format!("the file is damaged or cut off ({error})")
}

thread_local! {
    /// Whether a panic on this thread is about to become an error, so that the command need not print it.
    pub static IS_DECODING: std::cell::Cell<bool> = const { std::cell::Cell::new(false) };
}

/// Runs a decoder on a user's bytes. On some damage the decoders panic, where they should fail.
pub fn decode<T, E: Display>(decoder: impl FnOnce() -> Result<T, E>) -> Result<T, String> {
    IS_DECODING.set(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(decoder));
    IS_DECODING.set(false);
    outcome.map_err(|_| damaged("its decoder gave up"))?.map_err(damaged)
}

impl Source {
    pub fn collect(reader: impl RecordBatchReader) -> Result<Source, ArrowError> {
        Ok(Source::Batches(reader.schema(), reader.collect::<Result<_, _>>()?))
    }

    pub fn names(&self) -> Vec<String> {
        self.schema().fields().iter().map(|field| field.name().clone()).collect()
    }

    fn schema(&self) -> &Schema {
        match self {
            Source::Parquet(file) => file.schema(),
            Source::Batches(schema, _) => schema,
        }
    }

    pub fn rows(&self) -> usize {
        match self {
            Source::Parquet(file) => file.rows as usize,
            Source::Batches(_, batches) => batches.iter().map(RecordBatch::num_rows).sum(),
        }
    }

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
        let Source::Batches(_, batches) = self else { return None };
        macro_rules! joined {
            ($type:ty, $variant:path, $convert:expr) => {{
                let mut values = Vec::with_capacity(self.rows());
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
        let fault = |problem| Fault { place: None, column: Some(column), problem };
        let wrong_length = || fault(damaged("the column has another length than the table"));
        let kind = self.schema().field(column).data_type();
        if !has_cells(if let DataType::Dictionary(_, values) = kind { values } else { kind }) {
            return Err(fault(format!("it holds {kind}, but must hold one integer or float to a row")));
        }
        let arrays: Arrays = match self {
            Source::Batches(_, batches) => {
                Box::new(batches.iter().map(|batch| Ok(batch.column(column).clone())))
            }
            Source::Parquet(file) => file.arrays(column).map_err(fault)?,
        };
        let (mut row, rows) = (0, self.rows());
        for array in arrays {
            let array = array.map_err(fault)?;
            if array.len() > rows - row {
                return Err(wrong_length());
            }
            visit_array(&array, &mut |cell: Cell| take(row, cell).map(|()| row += 1))
                .map_err(|problem| Fault { place: Some(format!("row {row}")), ..fault(problem) })?;
        }
        if row == rows { Ok(()) } else { Err(wrong_length()) }
    }
}

fn has_cells(kind: &DataType) -> bool {
    use DataType::{Boolean, LargeUtf8, Null, Utf8, Utf8View};
    kind.is_integer() || kind.is_floating() || matches!(kind, Boolean | Utf8 | LargeUtf8 | Utf8View | Null)
}

/// The array must be of a kind that [`has_cells`], or a dictionary of such values.
fn visit_array(array: &dyn Array, take: &mut impl FnMut(Cell) -> Result<(), String>) -> Result<(), String> {
    // Categories are looked up one by one, since copies of a long text could fill the memory.
    let coded = array.as_any_dictionary_opt();
    let values = coded.map_or(array, |coded| coded.values());
    if values.is_empty() || values.data_type().is_null() {
        return (0..array.len()).try_for_each(|_| take(Cell::Empty));
    }
    let keys = coded.map(|coded| coded.normalized_keys());
    macro_rules! each {
        ($values:expr, $cell:expr) => {
            match &keys {
                None => $values.iter().try_for_each(|value| take(value.map_or(Cell::Empty, $cell))),
                Some(keys) => keys.iter().enumerate().try_for_each(|(row, &key)| {
                    let is_there = array.is_valid(row) && $values.is_valid(key);
                    take(is_there.then(|| $values.value(key)).map_or(Cell::Empty, $cell))
                }),
            }
        };
    }
    let text = |text| Cell::parse(trim(text), Mark::Point);
    downcast_integer_array!(
        values => each!(values, |number| Cell::Whole(number.into())),
        DataType::Float32 => each!(values.as_primitive::<Float32Type>(), |number| Cell::Real(number.into())),
        DataType::Float64 => each!(values.as_primitive::<Float64Type>(), Cell::Real),
        DataType::Float16 => each!(values.as_primitive::<Float16Type>(), |number| Cell::Real(number.into())),
        DataType::Boolean => each!(values.as_boolean(), |flag| Cell::Whole(flag.into())),
        DataType::Utf8 => each!(values.as_string::<i32>(), text),
        DataType::LargeUtf8 => each!(values.as_string::<i64>(), text),
        _ => each!(values.as_string_view(), text)
    )
}
