//! The centres of gravity, in pixels, that a file of clusters may have beside their positions.

use super::names::column_named;
use super::{ReadOptions, open};
use crate::base::error::{Error, Result};
use crate::clusters::Clusters;
use crate::geometry::matrix::Matrix;
use crate::table::{Kind, Values};

/// Each cluster's row and column. Nothing if its file lacks them, or came through a pipe and cannot be read again.
pub fn read_centres(
    clusters: &Clusters,
    matrix: Matrix,
    options: &ReadOptions,
) -> Result<Option<Vec<[f32; 2]>>> {
    let Some(file) = clusters.origin.file.as_ref().filter(|file| file.is_file() || file.is_dir()) else {
        return Ok(None);
    };
    let table = open(file, options)?;
    let (Some(row), Some(col)) = (column_named(&table, &["row"])?, column_named(&table, &["col", "column"])?)
    else {
        return Ok(None);
    };
    let read = table.read(&[row, col].map(|column| (column, Kind::Real(1.0))), &[])?;
    let columns: Vec<Vec<f32>> = read.values.into_iter().map(Values::into_real).collect();
    if columns[0].len() != clusters.len() + clusters.origin.skipped_rows {
        return Err(Error::Input(format!(
            "{}: row and col do not have one value for each cluster",
            table.name
        )));
    }
    let centre = |nth: usize| {
        let at = clusters.rows.as_ref().map_or(nth, |rows| rows[nth] as usize);
        let centre = [columns[0][at], columns[1][at]];
        let [row, col] = centre.map(|value| if value >= 0.0 { value.ceil() as i64 } else { -1 });
        let checked = matrix.check(row, col).map(|()| centre);
        checked.map_err(|problem| {
            Error::Input(format!("{}: {problem}", super::place(&table, &None, &read.list_lengths, at)))
        })
    };
    (0..clusters.len()).map(centre).collect::<Result<_>>().map(Some)
}
