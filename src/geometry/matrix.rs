//! The pixels of a chip.

use crate::base::stored::check_range;
use serde::{Deserialize, Serialize};

/// The most rows, and the most columns, that a chip may have.
const MAX_PIXELS_ACROSS: f64 = 4096.0;

/// A chip's pixel matrix, in its local frame. Rows are counted along x, and columns along z.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Matrix {
    pub rows: u16,
    pub columns: u16,
    /// From one row to the next, and from one column to the next, signed (cm).
    pub pitch: [f64; 2],
    /// The x and z of the centre of the pixel in row 0 and column 0 (cm).
    pub origin: [f64; 2],
}

impl Matrix {
    pub fn validate(&self) -> Result<(), String> {
        check_range("matrix.rows", self.rows.into(), &(1.0..=MAX_PIXELS_ACROSS), "")?;
        check_range("matrix.columns", self.columns.into(), &(1.0..=MAX_PIXELS_ACROSS), "")?;
        for axis in 0..2 {
            check_range("the size of matrix.pitch", self.pitch[axis].abs(), &(1e-4..=1.0), "cm")?;
            check_range("matrix.origin", self.origin[axis], &(-100.0..=100.0), "cm")?;
        }
        Ok(())
    }

    /// Refuses a row or a column that is off the chip.
    pub fn check(&self, row: i64, col: i64) -> Result<(), String> {
        for (name, value, count) in [("row", row, self.rows), ("col", col, self.columns)] {
            if !(0..count.into()).contains(&value) {
                return Err(format!("{name} is {value}, but on a chip it runs from 0 to {}", count - 1));
            }
        }
        Ok(())
    }
}
