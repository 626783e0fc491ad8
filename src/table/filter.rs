//! Choosing rows by the value in one column.

use super::number::{Cell, Mark};
use crate::base::numbers::as_typed;
use arrow_array::ArrowPrimitiveType;
use arrow_array::types::Float16Type;
use arrow_schema::DataType;

/// Keeps the rows whose cell in `column` equals one of `values`, as a number or as text.
pub struct Filter {
    pub column: usize,
    pub values: Vec<String>,
}

impl Filter {
    /// The test for the cells of a column of this type.
    pub(super) fn test<'a>(&'a self, kind: &DataType) -> impl Fn(Cell) -> bool + use<'a> {
        let mut wanted = Vec::new();
        for value in &self.values {
            let cell = Cell::parse(value, Mark::Point);
            wanted.push(cell);
            if let Cell::Real(number) = if cell.is_number() { cell } else { Cell::parse(value, Mark::Comma) }
            {
                wanted.extend(as_stored(number, kind).map(Cell::Real));
            }
        }
        move |cell| {
            wanted.iter().any(|&wanted| match (wanted, cell) {
                (Cell::Real(real), Cell::Whole(whole)) | (Cell::Whole(whole), Cell::Real(real)) => {
                    whole as f64 == real
                }
                (Cell::Text(wanted), Cell::Text(text)) => wanted.eq_ignore_ascii_case(text),
                (wanted, cell) => wanted == cell,
            })
        }
    }
}

/// What a number such as 0.1 may have become in a column of this type.
fn as_stored(number: f64, kind: &DataType) -> [f64; 3] {
    let single = number as f32;
    match kind {
        DataType::Float16 => [<Float16Type as ArrowPrimitiveType>::Native::from_f64(number).into(); 3],
        DataType::Float32 => [single.into(); 3],
        // It may have had 32 bits before it was widened, or printed with the nine digits that hold those.
        _ if number.fract() != 0.0 && as_typed(single) == number => {
            [number, single.into(), format!("{single:.8e}").parse().unwrap_or(number)]
        }
        _ => [number; 3],
    }
}
