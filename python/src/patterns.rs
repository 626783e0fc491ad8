//! The bitmaps that O2 stores for clusters of rare shapes. Each one's length is in its first two bytes, so they can
//! only be walked one by one, which is too slow in Python.

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

/// For each of the `count` patterns that make up `bytes`, as 64-bit floats: the mean row and the mean column of its
/// pixels, from the corner of its bounding box.
#[pyfunction]
pub fn pattern_centres(py: Python<'_>, bytes: &[u8], count: usize) -> PyResult<Vec<u8>> {
    py.detach(|| {
        let (mut rest, mut centres) = (bytes, Vec::new());
        for number in 0..count {
            let fault = |problem| PyValueError::new_err(format!("pattern {number} of {count} {problem}"));
            let (columns, pixels, bitmap) = take_pattern(&mut rest).ok_or_else(|| fault("is cut off"))?;
            let centre = centre(columns, pixels, bitmap).ok_or_else(|| fault("has no pixel"))?;
            centres.extend_from_slice(bytemuck::bytes_of(&centre));
        }
        match rest.len() {
            0 => Ok(centres),
            left => Err(PyValueError::new_err(format!("{left} bytes are left over after {count} patterns"))),
        }
    })
}

/// The next pattern's column span, the number of places in its box, and its bitmap.
fn take_pattern<'a>(rest: &mut &'a [u8]) -> Option<(usize, usize, &'a [u8])> {
    let rows = usize::from(*rest.split_off_first()?);
    let columns = usize::from(*rest.split_off_first()?);
    Some((columns, rows * columns, rest.split_off(..(rows * columns).div_ceil(8))?))
}

/// The bits run row by row, high bit first.
fn centre(columns: usize, places: usize, bitmap: &[u8]) -> Option<[f64; 2]> {
    let (mut fired, mut sums) = (0, [0, 0]);
    for place in (0..places).filter(|place| bitmap[place / 8] & (0x80 >> (place % 8)) != 0) {
        fired += 1;
        sums = [sums[0] + place / columns, sums[1] + place % columns];
    }
    (fired > 0).then(|| sums.map(|sum| sum as f64 / f64::from(fired)))
}
