//! Reading named columns of results and of truth.

use crate::base::error::Result;
pub use crate::output::tables::open;
use crate::table::{Kind, Table, Values};
use arrow_array::{RecordBatch, RecordBatchIterator};

pub fn in_memory(name: &str, batch: &RecordBatch) -> Result<Table> {
    Table::of_batches(name, RecordBatchIterator::new([Ok(batch.clone())], batch.schema()))
}

pub fn wholes<const N: usize>(table: &Table, names: [&str; N]) -> Result<[Vec<i64>; N]> {
    let mut columns = table.read_named(&names, Kind::Whole)?.into_iter();
    Ok(names.map(|_| columns.next().map_or_else(Vec::new, Values::into_whole)))
}

pub fn reals<const N: usize>(table: &Table, names: [impl AsRef<str>; N]) -> Result<[Vec<f32>; N]> {
    let mut columns = table.read_named(&names, Kind::RealOrEmpty)?.into_iter();
    Ok(names.map(|_| columns.next().map_or_else(Vec::new, Values::into_real)))
}

/// As [`reals`], but a column that the table lacks is empty.
pub fn optional<const N: usize>(table: &Table, names: [impl AsRef<str>; N]) -> Result<[Vec<f32>; N]> {
    let has = |name: &&str| table.column(name).is_ok();
    let present: Vec<&str> = names.iter().map(AsRef::as_ref).filter(has).collect();
    let read = if present.is_empty() { Vec::new() } else { table.read_named(&present, Kind::RealOrEmpty)? };
    let mut read = read.into_iter().map(Values::into_real);
    Ok(names.each_ref().map(|name| has(&name.as_ref()).then(|| read.next()).flatten().unwrap_or_default()))
}

/// Every column that holds rows of the cluster file, in the table's order.
pub fn cluster_rows(table: &Table) -> Result<Vec<Vec<i64>>> {
    let names: Vec<&String> = table.columns.iter().filter(|name| name.starts_with("cluster")).collect();
    Ok(table.read_named(&names, Kind::Whole)?.into_iter().map(Values::into_whole).collect())
}

/// One row of some columns, with NaN for those that are empty.
pub fn across<const N: usize>(columns: &[Vec<f32>; N], row: usize) -> [f64; N] {
    columns.each_ref().map(|column| column.get(row).map_or(f64::NAN, |&value| value.into()))
}
