//! The table of the shapes that compact clusters name.

use super::calibration::{each_row, narrow, read, required};
use super::names::column_named;
use crate::base::error::{Error, Result};
use crate::geometry::dictionary::Dictionary;
use crate::geometry::matrix::Matrix;
use crate::table::{Kind, Table, Values};
use itstrack_core::data::{ClusterShape, Errors, PIXEL_PARTS, UNLISTED_SHAPE};

/// The columns of a dictionary, those that it must have first.
const COLUMNS: [&str; 9] =
    ["pattern_id", "is_group", "xCOG", "zCOG", "errX", "errZ", "npixels", "row_span", "col_span"];
/// O2 lists no shape that is larger than this in rows or columns.
const MAX_SPAN: f64 = 128.0;

pub fn read_dictionary(table: &Table, matrix: Matrix, notices: &mut Vec<String>) -> Result<Dictionary> {
    let mut places = Vec::new();
    for (nth, name) in COLUMNS.iter().enumerate() {
        places.push(if nth < 4 { Some(required(table, &[name])?) } else { column_named(table, &[name])? });
    }
    let wanted: Vec<_> = places.iter().flatten().map(|&place| (place, Kind::Real(1.0))).collect();
    let mut values = read(table, &wanted, notices)?.into_iter().map(Values::into_real);
    let columns: Vec<Option<Vec<f32>>> =
        places.iter().map(|place| place.and_then(|_| values.next())).collect();
    let cells =
        |row: usize| std::array::from_fn(|nth| columns[nth].as_ref().map(|column| column[row].into()));
    let rows = columns[0].as_ref().map_or(0, Vec::len);

    let mut dictionary = Dictionary::default();
    let entries = each_row(table, rows, |row| entry(cells(row), matrix))?;
    for (row, (id, is_group, shape)) in entries.into_iter().enumerate() {
        if dictionary.has_pattern[id].replace(is_group).is_some() {
            return Err(Error::Input(format!("{}: pattern_id {id} has a row already", table.place(row))));
        }
        dictionary.shapes[id] = shape;
    }
    // O2 gives an unlisted shape half a pixel.
    let [rphi, z] =
        [0, 1].map(|axis| places[4 + axis].map_or(0.0, |_| 0.5 * matrix.pitch[axis].abs() as f32));
    dictionary.shapes[UNLISTED_SHAPE as usize].errors = Errors { rphi, z };
    Ok(dictionary)
}

/// A row's id, whether it is a group, and its shape. Spans that are not given follow from the centre.
fn entry(cells: [Option<f64>; 9], matrix: Matrix) -> Result<(usize, bool, ClusterShape), String> {
    let whole = |nth: usize, least: u32, most: u32| {
        let value = cells[nth].filter(|value| value.fract() == 0.0 && *value >= least.into());
        match (cells[nth], value.and_then(|value| narrow("", value as i64, most).ok())) {
            (Some(cell), None) => {
                Err(format!("{} is {cell}, but must be a whole number from {least} to {most}", COLUMNS[nth]))
            }
            (_, value) => Ok(value),
        }
    };
    let id = whole(0, 0, UNLISTED_SHAPE - 1)?.unwrap_or_default() as usize;
    let error = |nth: usize| match cells[nth] {
        Some(error) if !(error > 0.0 && error <= 3.0) => {
            Err(format!("{} is {error}, but must be above 0, and in cm", COLUMNS[nth]))
        }
        error => Ok(error.unwrap_or_default() as f32),
    };
    let errors = Errors { rphi: error(4)?, z: error(5)? };
    if whole(1, 0, 1)? == Some(1) {
        return Ok((id, true, ClusterShape { errors, ..bytemuck::Zeroable::zeroed() }));
    }

    let (mut centre, mut spans) = ([0.0; 2], [0; 2]);
    for axis in 0..2 {
        let (name, offset) = (COLUMNS[2 + axis], cells[2 + axis].unwrap_or_default());
        centre[axis] = offset / matrix.pitch[axis];
        spans[axis] =
            whole(7 + axis, 1, MAX_SPAN as u32)?.unwrap_or((2.0 * centre[axis] + 1.0).round() as u32);
        if !(-0.01..=MAX_SPAN.min(f64::from(spans[axis]) - 0.5)).contains(&centre[axis]) {
            return Err(format!(
                "{name} is {offset:.6}, which is outside its shape; it must be in cm, from the corner pixel"
            ));
        }
    }
    let [rows, columns] = spans;
    let pixels = whole(6, 1, rows * columns)?.unwrap_or(rows * columns);
    let [row_sum, column_sum] = centre.map(|mean| (mean * f64::from(pixels * PIXEL_PARTS)).round() as u32);
    Ok((id, false, ClusterShape { pixels, rows, columns, row_sum, column_sum, errors }))
}
