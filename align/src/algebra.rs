//! Small vectors and matrices, and the factors of a sparse matrix of 6 × 6 blocks.

use rsparse::data::{Sprs, Trpl};
use std::array::from_fn;

/// A movement, or the derivative of something by one.
pub type Six = [f64; 6];
pub type Block = [Six; 6];

pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

pub fn add_scaled(sum: &mut [f64], factor: f64, term: &[f64]) {
    sum.iter_mut().zip(term).for_each(|(sum, term)| *sum += factor * term);
}

/// Adds `left` times `right`, transposed.
pub fn add_outer(block: &mut Block, left: &Six, right: &Six) {
    block.iter_mut().zip(left).for_each(|(row, &factor)| add_scaled(row, factor, right));
}

pub fn cross(a: [f64; 3], b: [f64; 3]) -> [f64; 3] {
    [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]]
}

/// How far a movement takes `point` along `direction`, by each of its six numbers.
pub fn derivative_along(direction: [f64; 3], point: [f64; 3]) -> Six {
    let ([x, y, z], [u, v, w]) = (direction, cross(point, direction));
    [x, y, z, u, v, w]
}

/// How far a movement takes `point`.
pub fn shift_at(movement: &Six, point: [f64; 3]) -> [f64; 3] {
    let turned = cross([movement[3], movement[4], movement[5]], point);
    from_fn(|axis| movement[axis] + turned[axis])
}

/// Turns the rows of `[V | X]` into those of `[Lᵀ | L⁻¹ X]`, where `V = L Lᵀ`. Only the upper triangle of `V` is
/// read. It fails if that is not positive definite.
pub fn whiten(matrix: &mut [f64], width: usize) -> Option<()> {
    for pivot in 0..matrix.len() / width {
        let (row, below) = matrix[pivot * width..].split_at_mut(width);
        let scale = (row[pivot] > 0.0).then(|| 1.0 / row[pivot].sqrt())?;
        row[pivot..].iter_mut().for_each(|value| *value *= scale);
        for (index, other) in (pivot + 1..).zip(below.chunks_exact_mut(width)) {
            add_scaled(&mut other[index..], -row[index], &row[index..]);
        }
    }
    Some(())
}

/// The Cholesky factor of a sparse matrix, whose unknowns are eliminated in the order in which they come.
pub struct Cholesky(Sprs<f64>);

impl Cholesky {
    /// From the blocks on and above the diagonal, by row and column, each given once.
    pub fn new(size: usize, blocks: impl Iterator<Item = (usize, usize, Block)>) -> Option<Cholesky> {
        const NATURAL_ORDER: i8 = -1;
        let mut entries = Trpl { m: 6 * size, n: 6 * size, ..Trpl::new() };
        for (row, column, block) in blocks {
            for (nth, &value) in block.as_flattened().iter().enumerate() {
                let (row, column) = (6 * row + nth / 6, 6 * column + nth % 6);
                if row == column || (row < column && value != 0.0) {
                    entries.append(row, column, value);
                }
            }
        }
        let matrix = entries.to_sprs();
        let factor = rsparse::chol(&matrix, &mut rsparse::schol(&matrix, NATURAL_ORDER)).ok()?;
        Some(Cholesky(factor.l))
    }

    /// Multiplies by the matrix's inverse.
    pub fn solve(&self, values: &mut [Six]) {
        rsparse::lsolve(&self.0, values.as_flattened_mut());
        rsparse::ltsolve(&self.0, values.as_flattened_mut());
    }
}
