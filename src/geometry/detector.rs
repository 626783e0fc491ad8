//! Detectors, which are data: a short TOML file each.

use super::matrix::Matrix;
use crate::base::error::{Error, Result};
use crate::base::stored::{self, FORMAT_VERSION, check_range};
use itstrack_core::data::MAX_HITS;
use serde::{Deserialize, Serialize};
use std::ops::RangeInclusive;
use std::path::Path;
use std::sync::Arc;

const PRESETS: &[(&str, &str)] = &[
    ("its2", include_str!("detectors/its2.toml")),
    ("its1", include_str!("detectors/its1.toml")),
    ("trackml", include_str!("detectors/trackml.toml")),
];
const MIN_LAYERS: usize = 4;

/// The strongest field (T) that is taken for real; anything above is in other units.
pub(crate) const MAX_FIELD: f64 = 20.0;

/// The errors that a cluster may have (cm).
pub(crate) const RESOLUTIONS: RangeInclusive<f64> = 1e-5..=3.0;

/// A barrel of 4 to 12 cylindrical layers. Cheap to clone.
#[derive(Clone, Debug, PartialEq)]
pub struct Detector(Arc<Description>);

/// A detector file. `docs/files.md` explains each key.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Description {
    pub name: String,
    pub nominal_bz: f64,
    pub beam_width: f64,
    pub luminous_half_length: f64,
    #[serde(default)]
    pub pipe: Pipe,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub matrix: Option<Matrix>,
    pub layers: Vec<Layer>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Pipe {
    pub radius: f64,
    pub thickness: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Layer {
    pub radius: f64,
    pub radial_spread: f64,
    pub half_length: f64,
    pub thickness: f64,
    /// Across and along the beam.
    pub resolution: [f64; 2],
    pub efficiency: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub first_chip: Option<i64>,
    /// The `volume_id` and `layer_id` by which TrackML and ACTS files name this layer.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ids: Option<[i64; 2]>,
}

impl Layer {
    /// Whether a cluster at `radius` can belong here, with generous room for misalignment.
    pub fn admits(&self, radius: f64) -> bool {
        (radius - self.radius).abs() <= 2.0 * self.radial_spread + 0.04 * self.radius
    }

    fn validate(&self) -> Result<(), String> {
        check_range("radius", self.radius, &(0.1..=500.0), "cm")?;
        check_range("radial_spread", self.radial_spread, &(0.0..=0.5 * self.radius), "cm")?;
        check_range("half_length", self.half_length, &(0.1..=1000.0), "cm")?;
        check_range("thickness", self.thickness, &(0.0..=0.3), "radiation lengths (not percent)")?;
        self.resolution.iter().try_for_each(|&each| check_range("resolution", each, &RESOLUTIONS, "cm"))?;
        check_range("efficiency", self.efficiency, &(0.01..=1.0), "")
    }
}

impl Description {
    fn validate(&self) -> Result<(), String> {
        let layers = &self.layers;
        if !(MIN_LAYERS..=MAX_HITS).contains(&layers.len()) {
            return Err(format!("a detector has {MIN_LAYERS} to {MAX_HITS} layers, not {}", layers.len()));
        }
        for (number, layer) in layers.iter().enumerate() {
            layer.validate().map_err(|problem| format!("layer {number}: {problem}"))?;
        }
        if let Some(inner) = layers.windows(2).position(|pair| pair[0].radius >= pair[1].radius) {
            return Err(format!(
                "layer {} is not outside layer {inner}; list them innermost first",
                inner + 1
            ));
        }
        let chips: Vec<i64> = layers.iter().filter_map(|layer| layer.first_chip).collect();
        if !chips.is_empty() && (chips.len() != layers.len() || !chips.is_sorted_by(|a, b| a < b)) {
            return Err("first_chip must be given for every layer or for none, and must rise outward".into());
        }
        self.matrix.iter().try_for_each(Matrix::validate)?;
        check_range("nominal_bz", self.nominal_bz, &(-MAX_FIELD..=MAX_FIELD), "T")?;
        check_range("beam_width", self.beam_width, &(1e-5..=layers[0].radius), "cm")?;
        check_range("luminous_half_length", self.luminous_half_length, &(0.01..=1000.0), "cm")?;
        check_range("pipe.radius", self.pipe.radius, &(0.0..=layers[0].radius), "cm")?;
        check_range("pipe.thickness", self.pipe.thickness, &(0.0..=0.3), "radiation lengths (not percent)")
    }
}

impl Detector {
    /// The preset of this name, such as `its2`, or else the TOML file at this path.
    pub fn load(name_or_path: impl AsRef<Path>) -> Result<Detector> {
        Detector::load_from(Path::new(""), name_or_path.as_ref())
    }

    #[cfg(test)]
    pub(crate) fn preset_names() -> impl Iterator<Item = &'static str> {
        PRESETS.iter().map(|(name, _)| *name)
    }

    /// As [`Detector::load`], with a relative path starting at `folder`.
    pub(crate) fn load_from(folder: &Path, name_or_path: &Path) -> Result<Detector> {
        let preset = PRESETS.iter().find(|(name, _)| name_or_path.as_os_str().eq_ignore_ascii_case(name));
        if let Some((_, text)) = preset {
            return Detector::from_toml(text);
        }
        let path = folder.join(name_or_path);
        if !path.exists() {
            let names: Vec<&str> = PRESETS.iter().map(|(name, _)| *name).collect();
            let (path, names) = (path.display(), names.join(", "));
            return Err(Error::Detector(format!("detector {path} is neither a file nor a preset ({names})")));
        }
        Detector::from_toml(&stored::read_text(&path)?)
            .map_err(|error| Error::Detector(format!("{}: {error}", path.display())))
    }

    /// The detector that the text of a detector file describes.
    pub fn from_toml(text: &str) -> Result<Detector> {
        let description: Description =
            stored::parse_toml(text).and_then(stored::typed).map_err(Error::Detector)?;
        description.validate().map_err(Error::Detector)?;
        Ok(Detector(Arc::new(description)))
    }

    /// The text of a detector file that gives this detector back.
    pub fn to_toml(&self) -> String {
        let body = toml::to_string(self.description()).expect("a detector is plain data");
        format!("format_version = {FORMAT_VERSION}\n{body}")
    }

    /// Its name, as its file gives it.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// The number of its layers.
    pub fn layer_count(&self) -> usize {
        self.0.layers.len()
    }

    pub(crate) fn description(&self) -> &Description {
        &self.0
    }

    pub(crate) fn layers(&self) -> &[Layer] {
        &self.0.layers
    }

    /// Its pixel matrix, which `items` need.
    pub(crate) fn matrix(&self, items: &str) -> Result<Matrix> {
        self.0.matrix.ok_or_else(|| {
            Error::Detector(format!(
                "{items} need a pixel matrix, but {} has none; add the key `matrix` to its file, as \
                 `itstrack detector show its2` has it",
                self.name()
            ))
        })
    }

    /// The nearest layer, if it admits a cluster at `radius`.
    pub(crate) fn layer_at(&self, radius: f64) -> Option<usize> {
        let distance = |layer: &Layer| (layer.radius - radius).abs();
        let nearest = self.layers().iter().enumerate().min_by(|a, b| distance(a.1).total_cmp(&distance(b.1)));
        nearest.filter(|(_, layer)| layer.admits(radius)).map(|(number, _)| number)
    }
}

impl Default for Detector {
    /// ALICE's ITS2.
    fn default() -> Detector {
        Detector::load("its2").expect("a test loads every preset")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_preset_loads_under_its_name_and_reads_back() {
        for (name, _) in PRESETS {
            let detector = Detector::load(name).unwrap();
            assert_eq!(detector.name(), *name);
            assert_eq!(Detector::from_toml(&detector.to_toml()).unwrap(), detector);
        }
    }

    #[test]
    fn a_wrong_description_is_refused_by_key() {
        for (from, to, message) in [
            ("radius = 3.15", "radius = 2.0", "layer 1 is not outside layer 0"),
            ("thickness = 0.011", "thickness = 1.1", "layer 3: thickness is 1.1"),
            ("radius = 2.34", "radius = nan", "layer 0: radius is NaN"),
            ("radius = 2.34", "raduis = 2.34", "unknown field `raduis`"),
            ("beam_width = 0.003", "", "missing field `beam_width`"),
            (", first_chip = 108", "", "first_chip must be given for every layer"),
            ("efficiency = 0.97, first_chip = 0", "efficiency = 97, first_chip = 0", "efficiency is 97"),
            ("{ radius = 3", "# { radius = 3", "a detector has 4 to 12 layers, not 3"),
            ("rows = 512", "rows = 0", "matrix.rows is 0"),
            ("format_version = 1", "format_version = 2", "format_version 2 is newer"),
        ] {
            let error = Detector::from_toml(&PRESETS[0].1.replace(from, to)).unwrap_err().to_string();
            assert!(error.contains(message), "{error}");
        }
    }
}
