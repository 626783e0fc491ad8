//! Detectors, which are data: a short TOML file each.

pub(crate) use super::field::MAX_FIELD;
use super::field::{Extent, FieldMap, FieldShape, Solenoid};
use super::field_file;
pub(crate) use super::layer::{Layer, RESOLUTIONS};
use super::matrix::Matrix;
use crate::base::error::{Error, Result};
use crate::base::stored::{self, FORMAT_VERSION, check_range};
use itstrack_core::data::{MAX_HITS, MAX_LAYERS};
use serde::{Deserialize, Serialize};
use std::path::Path;
use std::sync::Arc;

const PRESETS: &[(&str, &str)] = &[
    ("its2", include_str!("detectors/its2.toml")),
    ("its1", include_str!("detectors/its1.toml")),
    ("trackml", include_str!("detectors/trackml.toml")),
    ("trackml-full", include_str!("detectors/trackml-full.toml")),
];
const MIN_LAYERS: usize = 4;

/// From 4 to 64 cylinders and discs, and the shape of the field that they lie in. Cheap to clone.
#[derive(Clone, Debug, PartialEq)]
pub struct Detector(Arc<Description>);

/// A detector file. `docs/files.md` explains each key.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Description {
    pub name: String,
    pub nominal_bz: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub solenoid: Option<Solenoid>,
    pub beam_width: f64,
    pub luminous_half_length: f64,
    #[serde(default)]
    pub pipe: Pipe,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub matrix: Option<Matrix>,
    pub layers: Vec<Layer>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub field_map: Option<FieldMap>,
    /// What follows from the solenoid or the map.
    #[serde(skip)]
    pub field_shape: FieldShape,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Pipe {
    pub radius: f64,
    pub thickness: f64,
}

impl Description {
    pub fn extent(&self) -> Extent {
        let most = |of: fn(&Layer) -> f64| self.layers.iter().map(of).fold(f64::MIN, f64::max);
        [
            most(|layer| layer.radius + layer.radial_spread),
            -most(|layer| layer.half_length - layer.z),
            most(|layer| layer.half_length + layer.z),
        ]
    }

    fn checked(mut self) -> Result<Description, String> {
        self.validate()?;
        self.field_shape = match (self.solenoid, &self.field_map) {
            (Some(_), Some(_)) => return Err("give either a solenoid or a field, not both".into()),
            (Some(solenoid), None) => solenoid.map(self.extent())?.shape(),
            (None, Some(map)) => {
                map.validate(self.extent()).map_err(|problem| format!("field_map: {problem}"))?;
                self.nominal_bz = map.central_bz();
                map.shape()
            }
            (None, None) => FieldShape::default(),
        };
        Ok(self)
    }

    fn validate(&self) -> Result<(), String> {
        let layers = &self.layers;
        if !(MIN_LAYERS..=MAX_LAYERS).contains(&layers.len()) {
            return Err(format!("a detector has {MIN_LAYERS} to {MAX_LAYERS} layers, not {}", layers.len()));
        }
        for (number, layer) in layers.iter().enumerate() {
            layer.validate().map_err(|problem| format!("layer {number}: {problem}"))?;
        }
        if let Some(disc) = layers.windows(2).position(|pair| pair[0].is_disc() && !pair[1].is_disc()) {
            return Err(format!(
                "layer {} is a cylinder, but follows a disc; list the cylinders first",
                disc + 1
            ));
        }
        let meet = |a: &Layer, b: &Layer| {
            a.is_disc()
                && a.z == b.z
                && (a.radius - b.radius).abs() < 0.999 * (a.radial_spread + b.radial_spread)
        };
        for (number, layer) in layers.iter().enumerate() {
            if let Some(other) = layers[..number].iter().position(|other| meet(other, layer)) {
                return Err(format!("layers {other} and {number} are discs in the same place"));
            }
        }
        let is_unordered = |pair: &[Layer]| !pair[1].is_disc() && pair[0].radius >= pair[1].radius;
        if let Some(inner) = layers.windows(2).position(is_unordered) {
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
        Detector::parse(&stored::read_text(&path)?, path.parent().unwrap_or(folder))
            .map_err(|error| Error::Detector(format!("{}: {error}", path.display())))
    }

    /// The detector that the text of a detector file describes.
    pub fn from_toml(text: &str) -> Result<Detector> {
        Detector::parse(text, Path::new(""))
    }

    /// The same, for a file in `folder`, where the path of its field map starts.
    fn parse(text: &str, folder: &Path) -> Result<Detector> {
        let mut keys = stored::parse_toml(text).map_err(Error::Detector)?;
        let field = keys.remove("field");
        if field.is_some() {
            keys.entry("nominal_bz").or_insert(0.0.into());
        }
        let description = stored::typed(keys).and_then(Description::checked).map_err(Error::Detector)?;
        let has_field = description.solenoid.is_some() || description.field_map.is_some();
        let detector = Detector(Arc::new(description));
        match field.as_ref().map(toml::Value::as_str) {
            None => Ok(detector),
            Some(Some(path)) if !has_field => detector.with_field(folder.join(path)),
            Some(_) => Err(Error::Detector(
                "field must be the path of a field map, and goes with no solenoid".into(),
            )),
        }
    }

    /// The same detector in the field of this map: a table of `r`, `z` (cm), `br` and `bz` (T) on a grid that covers it.
    pub fn with_field(&self, path: impl AsRef<Path>) -> Result<Detector> {
        let r_from =
            self.layers().iter().map(|layer| layer.radius - layer.radial_spread).fold(f64::MAX, f64::min);
        let field_map = Some(field_file::read(path.as_ref(), Some((r_from, self.0.extent())))?);
        let description = Description { solenoid: None, field_map, ..self.description().clone() };
        Ok(Detector(Arc::new(description.checked().map_err(Error::Detector)?)))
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

    pub(crate) fn disc_count(&self) -> usize {
        self.layers().iter().filter(|layer| layer.is_disc()).count()
    }

    /// Whether a track's clusters are listed in their order along it, rather than by layer.
    pub(crate) fn is_packed(&self) -> bool {
        self.disc_count() > 0 || self.layer_count() > MAX_HITS
    }

    /// The layers that make a particle or a track long: all, unless tracks differ in those that they cross. Then it
    /// is six, or fewer if neither the barrel nor an end cap has so many.
    pub(crate) fn long_length(&self) -> usize {
        if !self.is_packed() {
            return self.layer_count();
        }
        let forward = self.layers().iter().filter(|layer| layer.is_disc() && layer.z > 0.0).count();
        let parts = [self.layer_count() - self.disc_count(), forward, self.disc_count() - forward];
        parts.into_iter().fold(4, usize::max).min(6)
    }

    /// Refuses a detector that is no barrel of a few cylinders, which `work` needs.
    pub(crate) fn require_barrel(&self, work: &str) -> Result<()> {
        match self.is_packed() {
            true => Err(Error::Detector(format!(
                "{work} works only for a barrel of up to {MAX_HITS} cylinders, which {} is not",
                self.name()
            ))),
            false => Ok(()),
        }
    }

    pub(crate) fn field(&self) -> &FieldShape {
        &self.0.field_shape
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

    /// The nearest layer, if it holds a cluster at `radius` and `z`.
    pub(crate) fn layer_holding(&self, radius: f64, z: f64) -> Option<usize> {
        if !self.layers().last().is_some_and(Layer::is_disc) {
            return self.layer_at(radius);
        }
        let holders = self.layers().iter().enumerate().filter(|(_, layer)| layer.holds(radius, z));
        holders
            .min_by(|a, b| a.1.distance(radius, z).total_cmp(&b.1.distance(radius, z)))
            .map(|(number, _)| number)
    }

    /// The nearest layer of a barrel, if it admits a cluster at `radius`.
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
            ("{ radius = 3", "# { radius = 3", "a detector has 4 to 64 layers, not 3"),
            ("rows = 512", "rows = 0", "matrix.rows is 0"),
            ("format_version = 1", "format_version = 2", "format_version 2 is newer"),
        ] {
            let error = Detector::from_toml(&PRESETS[0].1.replace(from, to)).unwrap_err().to_string();
            assert!(error.contains(message), "{error}");
        }
    }
}
