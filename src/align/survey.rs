//! How well each kind of body is placed before any track is seen.

use crate::base::error::{Error, Result};
use crate::base::stored::check_range;
use crate::geometry::detector::Detector;
use crate::settings::INNER_BARREL_RADIUS;

/// A kind of rigid body, from the largest down.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Level {
    HalfBarrel,
    Layer,
    Stave,
    HalfStave,
    /// A sensor on a stave.
    Chip,
    /// A sensor of which only the layer is known.
    Module,
}

/// Each level's name, and its usual error in the inner barrel and in the outer one (cm).
const LEVELS: [(&str, [f64; 2]); 6] = [
    ("half_barrel", [0.01, 0.02]),
    ("layer", [0.01, 0.03]),
    ("stave", [0.01, 0.03]),
    ("half_stave", [0.005, 0.005]),
    ("chip", [0.001, 0.002]),
    ("module", [0.01, 0.03]),
];

impl Level {
    pub fn name(self) -> &'static str {
        LEVELS[self as usize].0
    }
}

/// The standard deviation with which each kind of body lies on the one that carries it.
#[derive(Clone, Debug, PartialEq)]
pub struct Survey([[f64; 2]; LEVELS.len()]);

impl Default for Survey {
    fn default() -> Survey {
        Survey(LEVELS.map(|(_, errors)| errors))
    }
}

impl Survey {
    /// Sets that of `half_barrel`, `layer`, `stave`, `half_stave`, `chip` or `module`, for the layers within 10 cm
    /// of the axis and for those outside (cm).
    pub fn set(&mut self, level: &str, inner: f64, outer: f64) -> Result<()> {
        let place = LEVELS.iter().position(|(name, _)| level.replace('-', "_").eq_ignore_ascii_case(name));
        let place = place.ok_or_else(|| {
            let names = LEVELS.map(|(name, _)| name).join(", ");
            Error::Settings(format!("the survey has no level `{level}`, but {names}"))
        })?;
        for error in [inner, outer] {
            check_range(&format!("the survey's error of a {level}"), error, &(1e-5..=0.3), "cm")
                .map_err(Error::Settings)?;
        }
        self.0[place] = [inner, outer];
        Ok(())
    }

    pub(crate) fn error(&self, level: Level, detector: &Detector, layer: u8) -> f64 {
        self.0[level as usize][usize::from(is_outer(detector, layer))]
    }
}

pub fn is_outer(detector: &Detector, layer: u8) -> bool {
    detector.layers()[usize::from(layer)].radius >= INNER_BARREL_RADIUS
}
