//! The rigid bodies of a detector, and what the survey says of each.

use crate::algebra::{Block, Six, add_outer, add_scaled, derivative_along, dot, shift_at};
use std::array::from_fn;
use std::collections::BTreeMap;

/// The largest bodies, up to this many, are solved for exactly in each iteration.
const MAX_COARSE: usize = 256;

/// No body is taken to be smaller, so that the survey always limits its rotations (cm).
const LEAST_REACH: f64 = 0.1;

/// A box along the global axes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Extent {
    pub low: [f64; 3],
    pub high: [f64; 3],
}

impl Extent {
    pub fn around(centre: [f64; 3], reach: [f64; 3]) -> Extent {
        Extent { low: from_fn(|i| centre[i] - reach[i]), high: from_fn(|i| centre[i] + reach[i]) }
    }

    /// The box that holds both.
    pub fn and(self, other: Extent) -> Extent {
        Extent {
            low: from_fn(|i| self.low[i].min(other.low[i])),
            high: from_fn(|i| self.high[i].max(other.high[i])),
        }
    }

    pub fn centre(&self) -> [f64; 3] {
        from_fn(|i| 0.5 * (self.low[i] + self.high[i]))
    }

    pub(crate) fn reach(&self) -> [f64; 3] {
        from_fn(|i| 0.5 * (self.high[i] - self.low[i]))
    }
}

/// One of the smallest bodies, on which the clusters lie.
pub struct Sensor {
    pub extent: Extent,
    /// The bodies that carry it, from the largest down, each by a number within the one before.
    pub carriers: Vec<u64>,
    /// The survey's error on each of those, and then on itself (cm).
    pub errors: Vec<f64>,
}

pub struct Body {
    /// Its level, from 0 for the largest.
    pub level: usize,
    pub extent: Extent,
    pub(crate) parent: Option<usize>,
    error: f64,
}

impl Body {
    /// How well the survey places it on its parent: its centre along each axis (cm), and its rotation about each
    /// (rad). A rotation's error moves the body's far edge by as much as a shift's.
    fn errors(&self) -> Six {
        let reach = self.extent.reach();
        let lever = |axis: usize| reach[(axis + 1) % 3].max(reach[(axis + 2) % 3]).max(LEAST_REACH);
        from_fn(|nth| if nth < 3 { self.error } else { self.error / lever(nth - 3) })
    }

    /// The survey as six measurements of its movement on its parent, each with an error of 1.
    fn survey(&self) -> [Six; 6] {
        let (centre, errors) = (self.extent.centre(), self.errors());
        from_fn(|nth| match nth {
            0..3 => derivative_along(from_fn(|axis| f64::from(axis == nth) / errors[nth]), centre),
            _ => from_fn(|other| f64::from(other == nth) / errors[nth]),
        })
    }

    /// The inverse of the survey's covariance.
    pub(crate) fn weight(&self) -> Block {
        let mut weight = Block::default();
        self.survey().iter().for_each(|row| add_outer(&mut weight, row, row));
        weight
    }

    /// The variance that the survey leaves to a quantity with this derivative by its movement.
    pub(crate) fn variance_of(&self, derivative: &Six) -> f64 {
        let ([x, y, z, u, v, w], centre) = (*derivative, self.extent.centre());
        let [_, _, _, du, dv, dw] = derivative_along([x, y, z], centre);
        let about_centre = [x, y, z, u - du, v - dv, w - dw];
        about_centre.iter().zip(self.errors()).map(|(slope, error)| (slope * error) * (slope * error)).sum()
    }
}

/// The sensors, in the order given, and then the bodies that carry them, each after its parts.
pub struct Bodies {
    all: Vec<Body>,
    sensors: usize,
    first_coarse: usize,
    /// For each body, the smallest coarse one that holds it, counted from the first of those.
    coarse: Vec<Option<usize>>,
}

impl Bodies {
    /// All sensors must have as many carriers. A carrier that is all of its own carrier is no body.
    pub fn new(sensors: &[Sensor]) -> Bodies {
        let depth = sensors.first().map_or(0, |sensor| sensor.carriers.len());
        let body = |level: usize, sensor: usize, extent| Body {
            level,
            extent,
            parent: None,
            error: sensors[sensor].errors[level],
        };
        let mut all: Vec<Body> =
            (0..sensors.len()).map(|nth| body(depth, nth, sensors[nth].extent)).collect();
        // The largest body so far of each sensor.
        let mut tops: Vec<usize> = (0..sensors.len()).collect();
        let mut level_starts = vec![0];
        let members_at = |level: usize| {
            let mut members = BTreeMap::<&[u64], Vec<usize>>::new();
            for (nth, sensor) in sensors.iter().enumerate() {
                members.entry(&sensor.carriers[..=level]).or_default().push(nth);
            }
            members
        };
        for level in (0..depth).rev() {
            level_starts.push(all.len());
            let above = level.checked_sub(1).map(members_at);
            for (key, members) in members_at(level) {
                if above.as_ref().is_some_and(|above| above[&key[..level]].len() == members.len()) {
                    continue;
                }
                let (first, parent) = (members[0], all.len());
                let extent =
                    members.iter().fold(sensors[first].extent, |sum, &nth| sum.and(sensors[nth].extent));
                all.push(body(level, first, extent));
                for nth in members {
                    all[std::mem::replace(&mut tops[nth], parent)].parent = Some(parent);
                }
            }
        }
        let is_few = |start: &usize| all.len() - start <= MAX_COARSE;
        let first_coarse = level_starts.into_iter().find(is_few).unwrap_or(all.len());
        let mut coarse = vec![None; all.len()];
        for (nth, body) in all.iter().enumerate().rev() {
            coarse[nth] = nth.checked_sub(first_coarse).or_else(|| coarse[body.parent?]);
        }
        Bodies { all, sensors: sensors.len(), first_coarse, coarse }
    }

    pub fn all(&self) -> &[Body] {
        &self.all
    }

    pub fn sensors(&self) -> &[Body] {
        &self.all[..self.sensors]
    }

    /// The largest bodies, which come last.
    pub fn coarse(&self) -> &[Body] {
        &self.all[self.first_coarse..]
    }

    /// The place in [`Bodies::coarse`] of the smallest one that holds body `nth`.
    pub(crate) fn coarse_of(&self, nth: usize) -> Option<usize> {
        self.coarse[nth]
    }

    /// Derivatives by the coarse bodies' movements, when each takes its parts along.
    pub(crate) fn by_coarse(&self, derivatives: &[Six]) -> Vec<Six> {
        let mut sums = vec![Six::default(); self.coarse().len()];
        for (derivative, coarse) in derivatives.iter().zip(&self.coarse) {
            coarse.iter().for_each(|&coarse| add_scaled(&mut sums[coarse], 1.0, derivative));
        }
        sums
    }

    /// The shift of its centre (cm), and its rotation (rad), that body `nth` has of all `movements`.
    pub fn whole_movement(&self, nth: usize, movements: &[Six]) -> Six {
        self.about_centre(nth, movements[nth])
    }

    /// The same, less what it owes to its parent.
    pub fn own_movement(&self, nth: usize, movements: &[Six]) -> Six {
        self.about_centre(nth, self.on_parent(nth, movements))
    }

    fn about_centre(&self, nth: usize, movement: Six) -> Six {
        let [x, y, z] = shift_at(&movement, self.all[nth].extent.centre());
        [x, y, z, movement[3], movement[4], movement[5]]
    }

    fn on_parent(&self, nth: usize, movements: &[Six]) -> Six {
        let parent = self.all[nth].parent.map_or(Six::default(), |parent| movements[parent]);
        from_fn(|i| movements[nth][i] - parent[i])
    }

    /// Adds half the gradient of the survey's χ² at `movements`.
    pub(crate) fn add_survey_gradient(&self, movements: &[Six], gradient: &mut [Six]) {
        for (nth, body) in self.all.iter().enumerate() {
            let (own, mut pull) = (self.on_parent(nth, movements), Six::default());
            body.survey().iter().for_each(|row| add_scaled(&mut pull, dot(row, &own), row));
            add_scaled(&mut gradient[nth], 1.0, &pull);
            body.parent.iter().for_each(|&parent| add_scaled(&mut gradient[parent], -1.0, &pull));
        }
    }
}
