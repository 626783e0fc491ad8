//! A detector as rigid bodies, and from their fitted movements to an alignment.

use super::survey::{Level, Survey, is_outer};
use crate::clusters::Clusters;
use crate::geometry::alignment::{Alignment, Part, Sensors};
use crate::geometry::chips::{Chip, Chips};
use crate::geometry::detector::Detector;
use itstrack_align::{Bodies, Extent, Sensor, Six};
use itstrack_core::data::{Movement, SensorPoint, moved_point};
use std::array::from_fn;
use std::collections::BTreeMap;

/// Half the size of a chip, if the detector has no pixel matrix (cm).
const CHIP_REACH: f64 = 1.0;

pub struct Model {
    pub detector: Detector,
    pub sensors: Sensors,
    /// The layer and the number of each sensor.
    pub parts: Vec<Part>,
    pub bodies: Bodies,
    /// What each level of the bodies is.
    pub levels: Vec<Level>,
    /// The alignment that the inputs come with, on which the survey is centred.
    start: Option<Alignment>,
}

/// Where the clusters of each module lie.
#[derive(Default)]
pub struct Modules(BTreeMap<Part, Extent>);

impl Modules {
    pub fn add(&mut self, clusters: &Clusters) {
        let columns = clusters.columns();
        for (row, &chip) in columns.chip.iter().enumerate() {
            let point =
                Extent::around([columns.x[row], columns.y[row], columns.z[row]].map(f64::from), [0.0; 3]);
            let extent = self.0.entry((columns.layer[row], Some(chip))).or_insert(point);
            *extent = extent.and(point);
        }
    }
}

impl Model {
    /// The chips, on those of their bodies that the table gives for all.
    pub fn of_chips(like: &Clusters, chips: &Chips, survey: &Survey) -> Model {
        let detector = like.detector();
        let has = |column: usize| chips.all().iter().all(|chip| chip.bodies[column].is_some());
        let mut levels = vec![if has(0) { Level::HalfBarrel } else { Level::Layer }];
        levels.extend(has(1).then_some(Level::Stave));
        levels.extend((has(1) && has(2)).then_some(Level::HalfStave));
        levels.push(if has(1) { Level::Chip } else { Level::Module });

        let [across, along] = detector.description().matrix.map_or([CHIP_REACH; 2], |matrix| {
            [(matrix.rows, 0), (matrix.columns, 1)]
                .map(|(count, axis)| 0.5 * f64::from(count) * matrix.pitch[axis].abs())
        });
        let sensor = |chip: &Chip| {
            let reach =
                chip.rotation.map(|row| f64::from(row[0].abs()) * across + f64::from(row[2].abs()) * along);
            let number = |column: usize| u64::from(chip.bodies[column].unwrap_or(0));
            let carrier = |level: &Level| match level {
                Level::HalfBarrel => 2 * number(0) + u64::from(is_outer(detector, chip.layer)),
                Level::Stave => (number(1) << 8) + u64::from(chip.layer),
                Level::HalfStave => number(2),
                _ => chip.layer.into(),
            };
            Sensor {
                extent: Extent::around(chip.centre.map(f64::from), reach),
                carriers: levels[..levels.len() - 1].iter().map(carrier).collect(),
                errors: levels.iter().map(|&level| survey.error(level, detector, chip.layer)).collect(),
            }
        };
        let bodies = Bodies::new(&chips.all().iter().map(sensor).collect::<Vec<_>>());
        Model::new(like, Sensors::Chips(chips.clone()), bodies, levels)
    }

    /// The layers, and on them the `modules`, if there are any.
    pub fn of_layers(like: &Clusters, Modules(mut extents): Modules, survey: &Survey) -> Model {
        let detector = like.detector();
        let levels = if extents.is_empty() { vec![Level::Layer] } else { vec![Level::Layer, Level::Module] };
        for (number, layer) in (0..).zip(detector.layers()) {
            extents.insert(
                (number, None),
                Extent::around([0.0; 3], [layer.radius, layer.radius, layer.half_length]),
            );
        }
        let sensor = |(&(layer, _), &extent): (&Part, &Extent)| Sensor {
            extent,
            carriers: vec![layer.into(); levels.len() - 1],
            errors: levels.iter().map(|&level| survey.error(level, detector, layer)).collect(),
        };
        let bodies = Bodies::new(&extents.iter().map(sensor).collect::<Vec<_>>());
        Model::new(like, Sensors::Parts(extents.into_keys().collect()), bodies, levels)
    }

    fn new(like: &Clusters, sensors: Sensors, bodies: Bodies, levels: Vec<Level>) -> Model {
        let (detector, start) = (like.detector().clone(), like.calibration.alignment.clone());
        Model { detector, parts: sensors.parts(), sensors, bodies, levels, start }
    }

    /// How far the survey leaves a cluster of each layer from its place (cm).
    pub fn survey_errors(&self, survey: &Survey) -> Vec<f64> {
        let of_layer = |layer: usize| {
            let errors = self.levels.iter().map(|&level| survey.error(level, &self.detector, layer as u8));
            errors.map(|error| error * error).sum::<f64>().sqrt()
        };
        (0..self.detector.layer_count()).map(of_layer).collect()
    }

    /// The alignment that these movements of the bodies amount to. It fails if they are beyond all reason.
    pub fn alignment(&self, fitted: &[Six]) -> Result<Alignment, String> {
        let movement = |(nth, &(layer, chip)): (usize, &Part)| {
            let pivot = self.bodies.sensors()[nth].extent.centre().map(|value| value as f32);
            let own = self.bodies.whole_movement(nth, fitted).map(|value| value as f32);
            let start = self
                .start
                .as_ref()
                .and_then(|start| Some(start.movements()[start.sensors().place_of(layer, chip)?]));
            let (start, [x, y, z]) = (start.unwrap_or_default(), pivot);
            let SensorPoint { x, y, z, .. } = moved_point(start, SensorPoint { x, y, z, alpha: 0.0 });
            let shift = from_fn(|axis| [x, y, z][axis] - pivot[axis] + own[axis]);
            Movement { pivot, shift, turn: from_fn(|axis| start.turn[axis] + own[3 + axis]) }
        };
        let movements = self.parts.iter().enumerate().map(movement);
        match &self.sensors {
            Sensors::Parts(parts) => Alignment::of_parts(parts.clone(), movements.collect()),
            Sensors::Chips(ideal) => {
                let real: Vec<Chip> =
                    ideal.all().iter().zip(movements).map(|(chip, movement)| chip.moved(movement)).collect();
                Alignment::of_chips(
                    ideal,
                    Chips::checked(&self.detector, &real).map_err(|(_, problem)| problem)?,
                )
            }
        }
    }
}
