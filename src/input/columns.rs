//! Other tables of numbers that come with clusters, such as calibrations.

use super::names::{listing, plain};
use crate::base::error::{Error, Result};
use crate::table::{Kind, Table, Value, Values};
use arrow_array::RecordBatch;
use std::path::Path;

/// Those of the named columns that a file has, `whole` ones as i64 and `real` ones as f32, and warnings about it.
///
/// The file may have any form that [`Clusters::read`](crate::Clusters::read) takes, and case, spaces and punctuation
/// in its names do not matter. It is an error if it has none of them.
pub fn read_columns(
    path: impl AsRef<Path>,
    whole: &[impl AsRef<str>],
    real: &[impl AsRef<str>],
) -> Result<(RecordBatch, Vec<String>)> {
    let whole = whole.iter().map(|name| (name.as_ref(), Kind::Whole));
    let asked: Vec<_> = whole.chain(real.iter().map(|name| (name.as_ref(), Kind::Real(1.0)))).collect();
    let table = Table::open(path.as_ref(), &|cell| asked.iter().any(|(name, _)| plain(name) == plain(cell)))?;
    let fault = |problem: String| Error::Input(format!("{}: {problem}", table.name));

    let (mut names, mut wanted) = (Vec::new(), Vec::new());
    for &(name, kind) in &asked {
        let mut places =
            (0..table.columns.len()).filter(|&place| plain(&table.columns[place]) == plain(name));
        let Some(place) = places.next() else { continue };
        if places.next().is_some() {
            return Err(fault(format!("it has more than one column {name}")));
        }
        names.push(name);
        wanted.push((place, kind));
    }
    if wanted.is_empty() {
        let ours = asked.iter().map(|column| column.0).collect::<Vec<_>>().join(", ");
        return Err(fault(format!("it has none of the columns {ours}, but {}", listing(&table))));
    }
    let selection = table.read(&wanted, &[])?;
    let arrays = selection.values.into_iter().map(|values| match values {
        Values::Whole(values) => Value::array(values),
        Values::Real(values) => Value::array(values),
    });
    let batch = RecordBatch::try_from_iter(names.into_iter().zip(arrays))
        .map_err(|error| fault(error.to_string()))?;
    Ok((batch, selection.notices.iter().map(|notice| format!("{}: {notice}", table.name)).collect()))
}
