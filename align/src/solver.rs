//! Preconditioned conjugate gradients on the tracks and the survey together.

use crate::algebra::{Block, Cholesky, Six, add_scaled, dot};
use crate::bodies::{Bodies, Body};
use crate::equations::{Blocks, Gradient, place};
use crate::modes::{WeakMode, weak_modes};
use crate::records::Records;
use std::io;

/// The iterations end when the fall in χ² that the preconditioner still expects is this share of the first.
const TOLERANCE: f64 = 1e-4;

/// Or when it is below this, which is nothing beside the statistical errors.
const NEGLIGIBLE_CHI2: f64 = 0.05;

/// What more iterations would gain is left to the next round.
const MAX_ITERATIONS: usize = 200;

pub struct Solution {
    /// The whole movement of each body.
    pub movements: Vec<Six>,
    /// How much the step to there lowers χ².
    pub gain: f64,
    /// The sensors that have a hit.
    pub sensors_hit: usize,
    pub iterations: usize,
    /// The covariance of the coarse bodies' movements.
    coarse: Cholesky,
}

impl Solution {
    /// How well the movements are known that tracks can hardly tell.
    pub fn weak_modes(&self, bodies: &Bodies) -> Vec<WeakMode> {
        weak_modes(bodies, &self.coarse, &self.movements)
    }
}

/// The movements that best fit the survey and the `records`, which were made with `movements`. There is none if
/// rounding has left the equations without a minimum.
pub fn solve(bodies: &Bodies, records: &Records, movements: &[Six]) -> io::Result<Option<Solution>> {
    let means = records.mean_log_chi2();
    let parts = records.fold(
        || (Gradient::new(bodies), Blocks::new(bodies)),
        |(gradient, blocks), group| {
            gradient.add_measured(group, &means);
            blocks.add(group, bodies);
        },
    )?;
    let (gradients, blocks): (Vec<_>, Vec<_>) = parts.into_iter().unzip();
    let Some(blocks) = blocks.into_iter().reduce(|mut sum, part| {
        let pairs =
            sum.diagonal.iter_mut().zip(&part.diagonal).chain(sum.coarse.iter_mut().zip(&part.coarse));
        pairs.for_each(|(sum, part)| add_all(sum, 1.0, part));
        sum
    }) else {
        return Ok(None);
    };
    let sensors_hit = blocks.diagonal.iter().filter(|&block| *block != Block::default()).count();
    let (fine, coarse) =
        rayon::join(|| fine_factor(bodies, blocks.diagonal), || coarse_factor(bodies, blocks.coarse));
    let Some((fine, coarse)) = fine.zip(coarse) else { return Ok(None) };
    // The one knows all bodies but not how tracks tie them together; the other knows that, but only of the largest.
    let preconditioned = |gradient: &[Six]| {
        let (mut step, mut of_coarse) = (gradient.to_vec(), bodies.by_coarse(gradient));
        rayon::join(|| fine.solve(&mut step), || coarse.solve(&mut of_coarse));
        for (nth, step) in step.iter_mut().enumerate() {
            bodies.coarse_of(nth).iter().for_each(|&coarse| add_scaled(step, 1.0, &of_coarse[coarse]));
        }
        step
    };
    let with_survey = |parts: Vec<Gradient>, movements: &[Six]| {
        let mut sum = vec![Six::default(); movements.len()];
        parts.iter().for_each(|part| add_all(&mut sum, 1.0, &part.sums));
        bodies.add_survey_gradient(movements, &mut sum);
        sum
    };

    let mut gradient = with_survey(gradients, movements);
    let mut uphill = preconditioned(&gradient);
    let mut expected = dot_all(&gradient, &uphill);
    let enough = (TOLERANCE * expected).max(NEGLIGIBLE_CHI2);
    let (mut movements, mut gain, mut iterations) = (movements.to_vec(), 0.0, 0);
    while expected > enough && iterations < MAX_ITERATIONS {
        let parts = records.fold(|| Gradient::new(bodies), |sum, group| sum.add_change(group, &uphill))?;
        let change = with_survey(parts, &uphill);
        let length = expected / dot_all(&uphill, &change);
        add_all(&mut movements, -length, &uphill);
        add_all(&mut gradient, -length, &change);
        (gain, iterations) = (gain + length * expected, iterations + 1);

        let mut next = preconditioned(&gradient);
        let before = std::mem::replace(&mut expected, dot_all(&gradient, &next));
        add_all(&mut next, expected / before, &uphill);
        uphill = next;
    }
    let is_sound = expected.is_finite() && gain >= 0.0;
    Ok(is_sound.then_some(Solution { movements, gain, sensors_hit, iterations, coarse }))
}

fn dot_all(a: &[Six], b: &[Six]) -> f64 {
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
