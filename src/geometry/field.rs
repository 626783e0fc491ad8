//! Fields that vary: a map in radius and z, from a file or of a solenoid.

use crate::base::numbers::as_typed;
use crate::base::stored::check_range;
use itstrack_core::detector::{FieldGrid, field_at};
use serde::{Deserialize, Serialize};
use std::f64::consts::PI;

/// The strongest field (T) that is taken for real; anything above is in other units.
pub(crate) const MAX_FIELD: f64 = 20.0;
/// The most points of a map along the radius, and along z.
pub const MAX_POINTS: [usize; 2] = [128, 512];
/// A solenoid's map has so many steps along the radius and along z, and its coil is summed in so many pieces.
const SOLENOID_STEPS: [usize; 2] = [20, 120];
const COIL_PIECES: usize = 48;

/// A thin coil round the beam, centred on the origin.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Solenoid {
    pub radius: f64,
    pub length: f64,
}

/// The field (T) on a regular grid that starts on the axis. The radius runs fastest.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FieldMap {
    pub points: [usize; 2],
    pub r_to: f64,
    pub z_from: f64,
    pub z_to: f64,
    pub br: Vec<f64>,
    pub bz: Vec<f64>,
}

/// How a field varies, as the back ends take it: over that along z at the origin.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct FieldShape {
    pub grid: FieldGrid,
    pub points: Vec<[f32; 2]>,
}

/// What a field must cover: the greatest radius, and the least and greatest z (cm).
pub type Extent = [f64; 3];

impl Solenoid {
    /// Its map over a detector, in arbitrary units.
    pub fn map(self, [r_to, z_from, z_to]: Extent) -> Result<FieldMap, String> {
        check_range("solenoid.radius", self.radius, &(1.02 * r_to..=1e4), "cm, to lie outside the layers")?;
        check_range("solenoid.length", self.length, &(1.0..=1e6), "cm")?;
        let cosines: Vec<f64> =
            (0..COIL_PIECES).map(|piece| (PI * (piece as f64 + 0.5) / COIL_PIECES as f64).cos()).collect();
        // Biot and Savart's law, integrated along the coil in closed form and round it piece by piece.
        let field = |r: f64, z: f64| {
            let (mut br, mut bz, a) = (0.0, 0.0, self.radius);
            for cos in &cosines {
                let across = a * a + r * r - 2.0 * a * r * cos;
                for side in [-1.0, 1.0] {
                    let along = z + 0.5 * side * self.length;
                    let weight = side * a / (COIL_PIECES as f64 * (across + along * along).sqrt());
                    br -= weight * cos;
                    bz += weight * along * (a - r * cos) / across;
                }
            }
            [if r == 0.0 { 0.0 } else { br }, bz]
        };
        let points = SOLENOID_STEPS.map(|steps| steps + 1);
        Ok(FieldMap::sampled(points, [r_to, z_from.min(0.0), z_to.max(0.0)], field))
    }
}

impl FieldMap {
    /// The map of `field`, which gives the radial and the axial component at a radius and z.
    pub fn sampled(
        points: [usize; 2],
        [r_to, z_from, z_to]: Extent,
        field: impl Fn(f64, f64) -> [f64; 2],
    ) -> FieldMap {
        let [radii, planes] = points;
        let at = |place: usize| {
            let r = r_to * (place % radii) as f64 / (radii - 1) as f64;
            let z = z_from + (z_to - z_from) * (place / radii) as f64 / (planes - 1) as f64;
            field(r, z).map(|part| as_typed(part as f32)).into()
        };
        let (br, bz) = (0..radii * planes).map(at).unzip();
        FieldMap { points, r_to, z_from, z_to, br, bz }
    }

    /// Refuses a map that is malformed, or does not cover a detector.
    pub fn validate(&self, [r_to, z_from, z_to]: Extent) -> Result<(), String> {
        for (points, most) in self.points.into_iter().zip(MAX_POINTS) {
            check_range("the number of its points", points as f64, &(2.0..=most as f64), "")?;
        }
        if [&self.br, &self.bz].iter().any(|values| values.len() != self.points[0] * self.points[1]) {
            return Err("br and bz must each have a value for every point".into());
        }
        for &value in self.br.iter().chain(&self.bz) {
            check_range("a component of the field", value, &(-MAX_FIELD..=MAX_FIELD), "T")?;
        }
        let (z_from, z_to) = (z_from.min(0.0), z_to.max(0.0));
        let covers = self.r_to >= r_to && self.z_from <= z_from && self.z_to >= z_to;
        if !covers || !(self.r_to + self.z_to - self.z_from).is_finite() {
            return Err(format!(
                "the map reaches to r = {} and from z = {} to {} cm, so it does not cover the detector, which reaches \
                 to r = {r_to:.1} and from z = {z_from:.1} to {z_to:.1} cm",
                self.r_to, self.z_from, self.z_to
            ));
        }
        let strongest = self.br.iter().chain(&self.bz).fold(0.0, |most: f64, value| most.max(value.abs()));
        if self.central_bz().abs() < 0.05 * strongest {
            return Err(
                "bz is nearly zero at the origin, but the field must be that of a solenoid round the beam"
                    .into(),
            );
        }
        Ok(())
    }

    /// The field along z at the origin (T).
    pub fn central_bz(&self) -> f64 {
        as_typed(self.over(1.0).at(0.0, 0.0)[1] as f32)
    }

    /// How it varies; not at all if it is the same everywhere.
    pub fn shape(&self) -> FieldShape {
        let is_uniform = self.br.iter().all(|&br| br == 0.0) && self.bz.iter().all(|&bz| bz == self.bz[0]);
        if is_uniform { FieldShape::default() } else { self.over(self.central_bz()) }
    }

    fn over(&self, unit: f64) -> FieldShape {
        let [radii, planes] = self.points.map(|points| points as u32);
        FieldShape {
            grid: FieldGrid {
                radii,
                planes,
                z_from: self.z_from as f32,
                radii_per_cm: (f64::from(radii - 1) / self.r_to) as f32,
                planes_per_cm: (f64::from(planes - 1) / (self.z_to - self.z_from)) as f32,
            },
            points: self
                .br
                .iter()
                .zip(&self.bz)
                .map(|(br, bz)| [br, bz].map(|part| (part / unit) as f32))
                .collect(),
        }
    }
}

impl FieldShape {
    pub fn is_uniform(&self) -> bool {
        self.points.is_empty()
    }

    /// Whether a point lies on the map, or within a step of it.
    pub fn covers(&self, [x, y, z]: [f64; 3]) -> bool {
        let FieldGrid { radii, planes, z_from, radii_per_cm, planes_per_cm } = self.grid;
        let plane = (z as f32 - z_from) * planes_per_cm;
        self.is_uniform()
            || (x.hypot(y) as f32 * radii_per_cm < radii as f32 && (-1.0..planes as f32).contains(&plane))
    }

    /// The radial and the axial component at a radius and z.
    pub fn at(&self, r: f64, z: f64) -> [f64; 2] {
        if self.is_uniform() {
            return [0.0, 1.0];
        }
        let field = field_at(self.grid, bytemuck::cast_slice(&self.points), r as f32, z as f32);
        [field.radial, field.axial].map(f64::from)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_solenoid_has_the_textbook_field_on_its_axis_and_no_divergence() {
        let shape = Solenoid { radius: 120.0, length: 500.0 }.map([100.0, -300.0, 300.0]).unwrap().shape();
        let on_axis = |z: f64| [250.0 - z, 250.0 + z].iter().map(|end| end / end.hypot(120.0)).sum::<f64>();
        for z in [-300.0, -100.0, 250.0] {
            assert!((shape.at(0.0, z)[1] - on_axis(z) / on_axis(0.0)).abs() < 1e-5, "{z}");
        }
        let (r, z, step) = (60.0, 200.0, 5.0);
        let outflow = ((r + step) * shape.at(r + step, z)[0] - (r - step) * shape.at(r - step, z)[0]) / r;
        let fall = shape.at(r, z - step)[1] - shape.at(r, z + step)[1];
        assert!(fall > 0.02 && (outflow / fall - 1.0).abs() < 0.01, "{outflow} {fall}");
    }
}
