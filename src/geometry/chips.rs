//! Where each chip of a detector is.

use super::detector::Detector;
use std::sync::Arc;

/// The bodies that a chip may belong to, each counted within the one before.
pub(crate) const BODIES: [&str; 4] = ["half_barrel", "stave", "half_stave", "module"];

/// How far a rotation times its transpose may be from 1. It lets through numbers printed with four decimals.
const MAX_SKEW: f32 = 1e-3;

/// One chip's place: global = `rotation` · local + `centre`. Local y is its normal.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Chip {
    pub id: u16,
    pub layer: u8,
    pub centre: [f32; 3],
    /// By rows.
    pub rotation: [[f32; 3]; 3],
    /// Its numbers in the [`BODIES`], as far as they are known.
    pub bodies: [Option<u32>; 4],
}

impl Chip {
    /// The global direction of its local x (0), y (1) or z (2).
    pub fn axis(&self, local: usize) -> [f32; 3] {
        self.rotation.map(|row| row[local])
    }

    /// Its centre's distance from the axis (cm).
    pub fn radius(&self) -> f64 {
        f64::from(self.centre[0]).hypot(self.centre[1].into())
    }

    fn check(&self, detector: &Detector) -> Result<(), String> {
        let (id, name, radius) = (self.id, detector.name(), self.radius());
        if !self.centre.iter().chain(self.rotation.as_flattened()).all(|value| value.is_finite()) {
            return Err(format!("the place of chip {id} has a number that is not finite"));
        }
        let [x, y, z] = [0, 1, 2].map(|local| self.axis(local));
        let dot = |a: [f32; 3], b: [f32; 3]| a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
        let skews = [dot(x, x) - 1.0, dot(y, y) - 1.0, dot(z, z) - 1.0, dot(x, y), dot(x, z), dot(y, z)];
        if !skews.iter().all(|skew| skew.abs() <= MAX_SKEW) {
            return Err(format!(
                "r00 to r22 of chip {id} are not a rotation: its axes must be at right angles, and of length 1"
            ));
        }
        if dot([x[1] * y[2] - x[2] * y[1], x[2] * y[0] - x[0] * y[2], x[0] * y[1] - x[1] * y[0]], z) < 0.0 {
            return Err(format!("r00 to r22 of chip {id} are not a rotation, but a reflection"));
        }
        let Some(layer) = detector.layers().get(usize::from(self.layer)) else {
            return Err(format!("chip {id} is on layer {}, which {name} does not have", self.layer));
        };
        if !layer.admits(radius) || f64::from(self.centre[2].abs()) > 1.5 * layer.half_length {
            return Err(format!(
                "chip {id} is {radius:.2} cm from the axis at z = {:.2} cm, which is not on layer {} of {name}; \
                 cx, cy and cz must be in cm, or be named cx_mm and so on",
                self.centre[2], self.layer
            ));
        }
        Ok(())
    }
}

/// The places of a detector's chips, known to lie on its layers. Cheap to clone.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Chips(Arc<Places>);

#[derive(Debug, PartialEq)]
struct Places {
    /// By rising id.
    chips: Vec<Chip>,
    /// For each id up to the highest, its place among them.
    by_id: Vec<Option<u16>>,
}

impl Chips {
    /// Takes them in any order, and a chip that is given twice alike once. The error has the position at fault.
    pub(crate) fn checked(detector: &Detector, given: &[Chip]) -> Result<Chips, (usize, String)> {
        let mut slots = vec![None; given.iter().map(|chip| usize::from(chip.id) + 1).max().unwrap_or(0)];
        for (position, chip) in given.iter().enumerate() {
            chip.check(detector).map_err(|problem| (position, problem))?;
            if slots[usize::from(chip.id)].replace(chip).is_some_and(|earlier| earlier != chip) {
                return Err((position, format!("chip {} has another place in an earlier row", chip.id)));
            }
        }
        let chips: Vec<Chip> = slots.iter().flatten().map(|&&chip| chip).collect();
        let mut by_id = vec![None; slots.len()];
        for (index, chip) in chips.iter().enumerate() {
            by_id[usize::from(chip.id)] = Some(index as u16);
        }
        Ok(Chips(Arc::new(Places { chips, by_id })))
    }

    /// Their number.
    pub fn len(&self) -> usize {
        self.all().len()
    }

    /// By rising id.
    pub(crate) fn all(&self) -> &[Chip] {
        &self.0.chips
    }

    /// The place in [`Chips::all`] of the chip with this id.
    pub(crate) fn index_of(&self, id: i64) -> Option<usize> {
        self.0.by_id.get(usize::try_from(id).ok()?).copied()?.map(usize::from)
    }

    /// The same id, if it is that of one of them.
    pub(crate) fn known(&self, id: i64) -> Result<u16, String> {
        let unknown = || format!("chip {id} is not among the {} chips whose places are given", self.len());
        self.index_of(id).map(|_| id as u16).ok_or_else(unknown)
    }

    pub(crate) fn get(&self, id: i64) -> Option<&Chip> {
        self.index_of(id).map(|index| &self.all()[index])
    }
}
