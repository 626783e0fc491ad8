//! A layer of a detector file: a cylinder or a disc.

use crate::base::stored::check_range;
use serde::{Deserialize, Serialize};
use std::ops::RangeInclusive;

/// The errors that a cluster may have (cm).
pub(crate) const RESOLUTIONS: RangeInclusive<f64> = 1e-5..=3.0;

/// Its clusters lie in a rectangle: within `radial_spread` of `radius`, and within `half_length` of `z`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Keys", into = "Keys")]
pub(crate) struct Layer {
    pub radius: f64,
    pub radial_spread: f64,
    pub z: f64,
    pub half_length: f64,
    /// A disc's inner and outer edge. A cylinder has none.
    pub radii: Option<[f64; 2]>,
    pub thickness: f64,
    /// Across the beam, and along it or, on a disc, along the radius.
    pub resolution: [f64; 2],
    pub efficiency: f64,
    pub first_chip: Option<i64>,
    /// The `volume_id` and `layer_id` by which TrackML and ACTS files name this layer.
    pub ids: Option<[i64; 2]>,
}

/// A layer as its file has it.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Keys {
    #[serde(skip_serializing_if = "Option::is_none")]
    radius: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    radial_spread: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    half_length: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    z: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    z_spread: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    radii: Option<[f64; 2]>,
    thickness: f64,
    resolution: [f64; 2],
    efficiency: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    first_chip: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    ids: Option<[i64; 2]>,
}

impl TryFrom<Keys> for Layer {
    type Error = &'static str;

    fn try_from(keys: Keys) -> Result<Layer, Self::Error> {
        let Keys { thickness, resolution, efficiency, first_chip, ids, radii, .. } = keys;
        let (cylinder, disc) =
            ([keys.radius, keys.radial_spread, keys.half_length], (keys.z, keys.z_spread, radii));
        let [radius, radial_spread, z, half_length] = match (cylinder, disc) {
            ([Some(radius), Some(spread), Some(half_length)], (None, None, None)) => {
                [radius, spread, 0.0, half_length]
            }
            ([None, None, None], (Some(z), Some(spread), Some([inner, outer]))) => {
                [0.5 * (outer + inner), 0.5 * (outer - inner), z, spread]
            }
            _ => {
                return Err(
                    "a layer needs either radius, radial_spread and half_length, for a cylinder, or z, z_spread and radii, for a disc",
                );
            }
        };
        Ok(Layer {
            radius,
            radial_spread,
            z,
            half_length,
            radii,
            thickness,
            resolution,
            efficiency,
            first_chip,
            ids,
        })
    }
}

impl From<Layer> for Keys {
    fn from(layer: Layer) -> Keys {
        let Layer { thickness, resolution, efficiency, first_chip, ids, radii, .. } = layer;
        let [radius, radial_spread, half_length] = [layer.radius, layer.radial_spread, layer.half_length]
            .map(|value| radii.is_none().then_some(value));
        let [z, z_spread] = [layer.z, layer.half_length].map(|value| radii.map(|_| value));
        Keys {
            radius,
            radial_spread,
            half_length,
            z,
            z_spread,
            radii,
            thickness,
            resolution,
            efficiency,
            first_chip,
            ids,
        }
    }
}

impl Layer {
    pub fn is_disc(&self) -> bool {
        self.radii.is_some()
    }

    /// Whether a cluster at `radius` can belong here, with generous room for misalignment.
    pub fn admits(&self, radius: f64) -> bool {
        let room = if self.is_disc() { 1.1 } else { 2.0 } * self.radial_spread;
        (radius - self.radius).abs() <= room + 0.04 * self.radius
    }

    /// The same for a cluster at `radius` and `z`. Any z will do for a cylinder.
    pub fn holds(&self, radius: f64, z: f64) -> bool {
        self.admits(radius)
            && (!self.is_disc() || (z - self.z).abs() <= 2.0 * self.half_length + 0.02 * self.z.abs())
    }

    /// How far a point lies outside its rectangle (cm).
    pub fn distance(&self, radius: f64, z: f64) -> f64 {
        let beyond = |offset: f64, half: f64| (offset.abs() - half).max(0.0);
        beyond(radius - self.radius, self.radial_spread).hypot(beyond(z - self.z, self.half_length))
    }

    pub(super) fn validate(&self) -> Result<(), String> {
        if let Some([inner, outer]) = self.radii {
            check_range("the inner of the radii", inner, &(0.1..=500.0), "cm")?;
            check_range("the outer of the radii", outer, &(1.01 * inner..=500.0), "cm")?;
            check_range("the size of z", self.z.abs(), &(1.0..=2000.0), "cm")?;
            check_range("z_spread", self.half_length, &(0.0..=0.25 * self.z.abs()), "cm")?;
        } else {
            check_range("radius", self.radius, &(0.1..=500.0), "cm")?;
            check_range("radial_spread", self.radial_spread, &(0.0..=0.5 * self.radius), "cm")?;
            check_range("half_length", self.half_length, &(0.1..=1000.0), "cm")?;
        }
        check_range("thickness", self.thickness, &(0.0..=0.3), "radiation lengths (not percent)")?;
        self.resolution.iter().try_for_each(|&each| check_range("resolution", each, &RESOLUTIONS, "cm"))?;
        check_range("efficiency", self.efficiency, &(0.01..=1.0), "")
    }
}
