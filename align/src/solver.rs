//! Preconditioned conjugate gradients on the tracks and the survey together.

use crate::algebra::{Block, Cholesky, Six, add_scaled, dot};
use crate::bodies::{Bodies, Body};
use crate::equations::{Blocks, Gradient, place};
use crate::records::Records;
use std::io;

/// The iterations end when the fall in χ² that the preconditioner still expects is this share of the first.
const TOLERANCE: f64 = 1e-4;

/// What more iterations would gain is left to the next round.
const MAX_ITERATIONS: usize = 200;

pub struct Solution<'a> {
    /// The whole movement of each body.
    pub movements: Vec<Six>,
    /// How much the step to there lowers χ².
    pub gain: f64,
    /// The sensors that have a hit.
    pub sensors_hit: usize,
    pub(crate) matrix: NormalMatrix<'a>,
}

/// The movements that best fit the survey and the `records`, which were made with `movements`. There is none if
/// rounding has left the equations without a minimum.
pub fn solve<'a>(
    bodies: &'a Bodies,
    records: &'a Records,
    movements: &[Six],
) -> io::Result<Option<Solution<'a>>> {
    let means = records.mean_log_chi2();
    let parts = records.fold(
        || (Gradient::new(bodies), Blocks::new(bodies)),
        |(gradient, blocks), group| {
            gradient.add_measured(group, &means);
            blocks.add(group, bodies);
        },
    )?;
    let (gradients, blocks): (Vec<_>, Vec<_>) = parts.into_iter().unzip();
    let blocks = Blocks::sum(blocks);
    let sensors_hit = blocks.diagonal.iter().filter(|&block| *block != Block::default()).count();
    let (fine, coarse) =
        rayon::join(|| fine_factor(bodies, blocks.diagonal), || coarse_factor(bodies, blocks.coarse));
    let Some((fine, coarse)) = fine.zip(coarse) else { return Ok(None) };
    let matrix = NormalMatrix { bodies, records, fine, coarse };

    let gradient = matrix.with_survey(gradients, movements);
    let (uphill, mut movements) = (matrix.solve(&gradient, TOLERANCE)?, movements.to_vec());
    add_all(&mut movements, -1.0, &uphill);
    let gain = dot_all(&gradient, &uphill);
    Ok((gain >= 0.0).then_some(Solution { movements, gain, sensors_hit, matrix }))
}

/// That of the tracks and the survey together. Its inverse is the covariance of the movements.
pub(crate) struct NormalMatrix<'a> {
    pub bodies: &'a Bodies,
    records: &'a Records,
    /// The one knows all bodies but not how tracks tie them together; the other knows that, but only of the largest.
    fine: Cholesky,
    coarse: Cholesky,
}

impl NormalMatrix<'_> {
    /// Its inverse times `values`.
    pub fn solve(&self, values: &[Six], tolerance: f64) -> io::Result<Vec<Six>> {
        let (mut solution, mut left) = (vec![Six::default(); values.len()], values.to_vec());
        let mut direction = self.preconditioned(&left);
        let mut expected = dot_all(&left, &direction);
        let enough = tolerance * expected;
        for _ in 0..MAX_ITERATIONS {
            if expected <= enough {
                break;
            }
            let add = |sum: &mut Gradient, group: &_| sum.add_change(group, &direction);
            let change = self.with_survey(self.records.fold(|| Gradient::new(self.bodies), add)?, &direction);
            let length = expected / dot_all(&direction, &change);
            add_all(&mut solution, length, &direction);
            add_all(&mut left, -length, &change);

            let mut next = self.preconditioned(&left);
            let before = std::mem::replace(&mut expected, dot_all(&left, &next));
            add_all(&mut next, expected / before, &direction);
            direction = next;
        }
        Ok(solution)
    }

    fn preconditioned(&self, values: &[Six]) -> Vec<Six> {
        let (mut sum, mut of_coarse) = (values.to_vec(), self.bodies.by_coarse(values));
        rayon::join(|| self.fine.solve(&mut sum), || self.coarse.solve(&mut of_coarse));
        for (nth, sum) in sum.iter_mut().enumerate() {
            self.bodies.coarse_of(nth).iter().for_each(|&coarse| add_scaled(sum, 1.0, &of_coarse[coarse]));
        }
        sum
    }

    /// The sum of the tracks' `parts` of a gradient, and of the survey's at `movements`.
    pub fn with_survey(&self, parts: Vec<Gradient>, movements: &[Six]) -> Vec<Six> {
        let mut sum = vec![Six::default(); movements.len()];
        parts.iter().for_each(|part| add_all(&mut sum, 1.0, &part.sums));
        self.bodies.add_survey_gradient(movements, &mut sum);
        sum
    }
}

pub(crate) fn dot_all(a: &[Six], b: &[Six]) -> f64 {
    dot(a.as_flattened(), b.as_flattened())
}

fn add_all(sum: &mut [Six], factor: f64, term: &[Six]) {
    add_scaled(sum.as_flattened_mut(), factor, term.as_flattened());
}

/// Of the survey and the sensors' own blocks. Parts come before their parents, so nothing fills in.
fn fine_factor(bodies: &Bodies, mut diagonal: Vec<Block>) -> Option<Cholesky> {
    diagonal.resize(bodies.all().len(), Block::default());
    let mut links = Vec::new();
    for (row, column, block) in survey_blocks(bodies.all(), 0) {
        if row == column {
            add_all(&mut diagonal[row], 1.0, &block)
        } else {
            links.push((row, column, block))
        }
    }
    Cholesky::new(diagonal.len(), (0..).zip(diagonal).map(|(nth, block)| (nth, nth, block)).chain(links))
}

/// Of the whole problem, if only the coarse bodies could move.
fn coarse_factor(bodies: &Bodies, mut blocks: Vec<Block>) -> Option<Cholesky> {
    let count = bodies.coarse().len();
    for (row, column, block) in survey_blocks(bodies.coarse(), bodies.all().len() - count) {
        add_all(&mut blocks[place(row, column)], 1.0, &block);
    }
    let places = (0..count).flat_map(|column| (0..=column).map(move |row| (row, column)));
    Cholesky::new(count, places.zip(blocks).map(|((row, column), block)| (row, column, block)))
}

/// What the survey of the `bodies` from number `first` on adds to the normal matrix, by row and column from there.
fn survey_blocks(bodies: &[Body], first: usize) -> impl Iterator<Item = (usize, usize, Block)> {
    bodies.iter().enumerate().flat_map(move |(nth, body)| {
        let weight = body.weight();
        let against = weight.map(|row| row.map(|value| -value));
        let of_parent = body
            .parent
            .map(|parent| [(parent - first, parent - first, weight), (nth, parent - first, against)]);
        of_parent.into_iter().flatten().chain([(nth, nth, weight)])
    })
}
