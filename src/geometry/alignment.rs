//! Where a detector's sensors really are.

use super::chips::{Chip, Chips};
use itstrack_core::data::{Movement, SensorPoint, moved_point};
use std::array::from_fn;
use std::sync::Arc;

/// No alignment shifts a sensor further (cm). The searches rely on the layers' radii.
const MAX_SHIFT: f32 = 1.0;
/// Nor does it turn one further (rad).
const MAX_TURN: f32 = 0.05;

/// A layer, and the number of a module on it; with no number, all of the layer that no module is named for.
pub(crate) type Part = (u8, Option<u32>);

/// What an alignment moves.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Sensors {
    /// The chips of a table of their ideal places.
    Chips(Chips),
    /// For a detector with no such table. They are rising, and every layer is among them.
    Parts(Vec<Part>),
}

impl Sensors {
    /// The place among them of the one that has a cluster on this layer, and perhaps on a chip with this number.
    pub fn place_of(&self, layer: u8, chip: Option<u32>) -> Option<usize> {
        match self {
            Sensors::Chips(chips) => {
                chips.index_of(chip?.into()).filter(|&place| chips.all()[place].layer == layer)
            }
            Sensors::Parts(parts) => {
                parts.binary_search(&(layer, chip)).or_else(|_| parts.binary_search(&(layer, None))).ok()
            }
        }
    }

    /// The layer and the number of each.
    pub fn parts(&self) -> Vec<Part> {
        match self {
            Sensors::Chips(chips) => {
                chips.all().iter().map(|chip| (chip.layer, Some(chip.id.into()))).collect()
            }
            Sensors::Parts(parts) => parts.clone(),
        }
    }
}

/// The movements that take a detector's sensors from their ideal places to their real ones. Cheap to clone.
///
/// It comes from [`Tracker::align`](crate::Tracker::align), and is applied by
/// [`Clusters::with_alignment`](crate::Clusters::with_alignment).
#[derive(Clone, PartialEq)]
pub struct Alignment(Arc<Moved>);

#[derive(PartialEq)]
struct Moved {
    sensors: Sensors,
    movements: Vec<Movement>,
    real: Option<Chips>,
}

impl Alignment {
    /// `real` must have the same chips as `ideal`.
    pub(crate) fn of_chips(ideal: &Chips, real: Chips) -> Result<Alignment, String> {
        let movement = |(ideal, real): (&Chip, &Chip)| {
            let movement = movement_between(ideal, real);
            // A half turn has no sine either.
            let is_flipped = (0..3).any(|local| dot(ideal.axis(local), real.axis(local)) < 0.0);
            let checked = if is_flipped { Err("is turned over".into()) } else { check(&movement) };
            checked.map(|()| movement).map_err(|problem| format!("chip {} {problem}", ideal.id))
        };
        let movements = ideal.all().iter().zip(real.all()).map(movement).collect::<Result<_, _>>()?;
        Ok(Alignment(Arc::new(Moved { sensors: Sensors::Chips(ideal.clone()), movements, real: Some(real) })))
    }

    /// The `parts` must be as in [`Sensors::Parts`].
    pub(crate) fn of_parts(parts: Vec<Part>, movements: Vec<Movement>) -> Result<Alignment, String> {
        for (&(layer, module), movement) in parts.iter().zip(&movements) {
            let module = module.map_or(String::new(), |module| format!("module {module} of "));
            check(movement).map_err(|problem| format!("{module}layer {layer} {problem}"))?;
        }
        Ok(Alignment(Arc::new(Moved { sensors: Sensors::Parts(parts), movements, real: None })))
    }

    pub(crate) fn sensors(&self) -> &Sensors {
        &self.0.sensors
    }

    /// One for each of the sensors.
    pub(crate) fn movements(&self) -> &[Movement] {
        &self.0.movements
    }

    /// The chips in their real places, if the sensors are chips.
    pub(crate) fn chips(&self) -> Option<&Chips> {
        self.0.real.as_ref()
    }
}

impl std::fmt::Debug for Alignment {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.debug_struct("Alignment").field("sensors", &self.movements().len()).finish_non_exhaustive()
    }
}

impl Chip {
    /// The chip after `movement`.
    pub(crate) fn moved(&self, movement: Movement) -> Chip {
        let moved = |movement, [x, y, z]: [f32; 3]| {
            let SensorPoint { x, y, z, .. } = moved_point(movement, SensorPoint { x, y, z, alpha: 0.0 });
            [x, y, z]
        };
        let turn = Movement { turn: movement.turn, ..Movement::default() };
        let axes = [0, 1, 2].map(|local| moved(turn, self.axis(local)));
        Chip {
            centre: moved(movement, self.centre),
            rotation: from_fn(|row| axes.map(|axis| axis[row])),
            ..*self
        }
    }
}

fn dot(a: [f32; 3], b: [f32; 3]) -> f64 {
    a.iter().zip(b).map(|(&a, b)| f64::from(a) * f64::from(b)).sum()
}

fn movement_between(ideal: &Chip, real: &Chip) -> Movement {
    // The real rotation times the ideal one's inverse, whose antisymmetric part is the rotation vector.
    let element = |row: usize, column: usize| dot(real.rotation[row % 3], ideal.rotation[column % 3]);
    Movement {
        pivot: ideal.centre,
        shift: from_fn(|axis| real.centre[axis] - ideal.centre[axis]),
        turn: from_fn(|axis| (0.5 * (element(axis + 2, axis + 1) - element(axis + 1, axis + 2))) as f32),
    }
}

fn check(movement: &Movement) -> Result<(), String> {
    let [reach, shift, turn] =
        [movement.pivot, movement.shift, movement.turn].map(|each| dot(each, each).sqrt() as f32);
    if !(reach + shift + turn).is_finite() {
        Err("has a number that is not finite".into())
    } else if shift > MAX_SHIFT {
        Err(format!("is shifted by {shift:.2} cm, but an alignment moves nothing by over {MAX_SHIFT} cm"))
    } else if turn > MAX_TURN {
        Err(format!("is turned by {turn:.3} rad, but an alignment turns nothing by over {MAX_TURN} rad"))
    } else {
        Ok(())
    }
}
