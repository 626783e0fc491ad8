//! A time frame's clusters, in the user's order, checked against their detector.

mod screening;

use crate::base::error::{Error, Result};
use crate::base::inputs::Inputs;
use crate::base::limits::{self, MAX_ROFS, MAX_ROWS};
use crate::base::stored::check_range;
use crate::geometry::detector::{Detector, MAX_FIELD, RESOLUTIONS};
use crate::geometry::units::Units;
use itstrack_core::results::Vertex;
use rayon::prelude::*;
use screening::doubtful_rows;
use std::collections::HashSet;
use std::path::PathBuf;

/// A cluster further along z than this many half lengths of its layer is no measurement at all.
const MAX_HALF_LENGTHS: f64 = 8.0;
/// The least cosine between a sensor's normal and the direction from the axis to its cluster.
pub(crate) const MIN_FACING: f32 = 0.2;

/// Arrays of equal length, with one entry for each cluster, in any order.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Columns {
    /// The readout frame or event: any number from 0 up. Empty if there is only one.
    pub rof: Vec<i64>,
    /// The layer, from 0. Empty if it is to follow from the radius.
    pub layer: Vec<u8>,
    /// Global x (cm).
    pub x: Vec<f32>,
    /// Global y (cm).
    pub y: Vec<f32>,
    /// Global z (cm).
    pub z: Vec<f32>,
    /// Azimuth of the sensor's outward normal (rad). Empty if the sensors are taken to face the axis.
    pub alpha: Vec<f32>,
    /// A cluster's own error across the beam, in the sensor plane (cm). Empty if its layer's resolution holds.
    pub sigma_rphi: Vec<f32>,
    /// The same along the beam (cm).
    pub sigma_z: Vec<f32>,
}

/// What is known of how a frame was recorded. Settings override it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Conditions {
    pub bz: Option<f64>,
    pub beam: Option<[f64; 2]>,
    /// The user gives the vertices, though perhaps none.
    pub has_vertices: bool,
}

impl Conditions {
    pub fn check_field(tesla: f64) -> Result<(), String> {
        check_range("the field", tesla, &(-MAX_FIELD..=MAX_FIELD), "T")
    }
}

/// A vertex, and the user's number of its readout frame.
pub(crate) type GivenVertex = (u64, Vertex);

/// Where clusters came from, as far as results and messages need to know.
#[derive(Clone, Debug, Default)]
pub(crate) struct Origin {
    pub file: Option<PathBuf>,
    /// That file, and the others that go with it.
    pub inputs: Inputs,
    /// What `run.json` says of the files that were read; null if there were none.
    pub made_from: serde_json::Value,
    /// The number of readout frames, empty ones included, if it was stated.
    pub rofs: Option<u64>,
    pub skipped_rows: usize,
    /// The unit of the lengths that were read, where their names gave none.
    pub units: Option<Units>,
    pub warnings: Vec<String>,
}

/// The clusters of one time frame, known to be finite and to lie on their detector's layers.
#[derive(Clone, Debug)]
pub struct Clusters {
    pub(crate) detector: Detector,
    /// With `rof` and `layer` filled in.
    pub(crate) columns: Columns,
    /// Each cluster's data row in its file, if some rows were skipped.
    pub(crate) rows: Option<Vec<u32>>,
    /// Columns that pass through to the results, with a value for each cluster.
    pub(crate) stamps: Vec<(&'static str, Vec<i64>)>,
    /// The vertices that the user gives, by readout frame.
    pub(crate) vertices: Vec<GivenVertex>,
    pub(crate) conditions: Conditions,
    pub(crate) origin: Origin,
}

impl Clusters {
    /// Checks arrays against `detector`. The error names the first row at fault.
    pub fn new(detector: &Detector, columns: Columns) -> Result<Clusters> {
        Clusters::checked(detector, columns, &|row| format!("row {row}"))
    }

    /// States the field along z (T) in which they were recorded. The setting `bz` overrides it.
    pub fn with_bz(mut self, tesla: f64) -> Result<Clusters> {
        Conditions::check_field(tesla).map_err(Error::Input)?;
        self.conditions.bz = Some(tesla);
        Ok(self)
    }

    /// States where the beam was (cm). The setting `beam` overrides it.
    pub fn with_beam(mut self, x: f64, y: f64) -> Clusters {
        self.conditions.beam = Some([x, y]);
        self
    }

    /// Their number.
    pub fn len(&self) -> usize {
        self.columns.x.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Their arrays, with `rof` and `layer` filled in.
    pub fn columns(&self) -> &Columns {
        &self.columns
    }

    /// Their detector.
    pub fn detector(&self) -> &Detector {
        &self.detector
    }

    /// As [`Clusters::new`], with `place` to say where a row is.
    pub(crate) fn checked(
        detector: &Detector,
        mut columns: Columns,
        place: &dyn Fn(usize) -> String,
    ) -> Result<Clusters> {
        columns.check_lengths().map_err(Error::Input)?;
        let count = columns.x.len();
        let doubtful = doubtful_rows(&columns, detector);
        let doubtful = || doubtful.par_iter().with_min_len(64);
        let fault = doubtful()
            .find_map_first(|rows| rows.clone().find_map(|row| Some((row, columns.fault(row, detector)?))));
        if let Some((row, problem)) = fault {
            return Err(Error::Input(format!("{}: {problem}", place(row))));
        }
        if let Some(row) = columns.first_beyond_rof_limit() {
            return Err(Error::Input(format!(
                "{}: there are more readout frames than the limit of {MAX_ROFS}; split the input, or name the right \
                 column with --columns rof=NAME",
                place(row)
            )));
        }
        columns.rof.resize(count, 0);
        if columns.layer.is_empty() {
            let layer = |row| detector.layer_at(columns.radius(row)).unwrap_or(0) as u8;
            columns.layer = (0..count).into_par_iter().map(layer).collect();
        }
        let strays =
            doubtful().map(|rows| rows.clone().filter(|&row| columns.is_stray(row, detector)).count());
        let origin = Origin {
            warnings: columns.stray_warning(strays.sum(), detector).into_iter().collect(),
            ..Origin::default()
        };
        Ok(Clusters {
            detector: detector.clone(),
            columns,
            rows: None,
            stamps: Vec::new(),
            vertices: Vec::new(),
            conditions: Conditions::default(),
            origin,
        })
    }
}

impl Columns {
    fn radius(&self, row: usize) -> f64 {
        let (x, y) = (f64::from(self.x[row]), f64::from(self.y[row]));
        (x * x + y * y).sqrt()
    }

    fn check_lengths(&self) -> Result<(), String> {
        let count = self.x.len();
        limits::check(count, MAX_ROWS, "clusters")?;
        let optional = [
            ("rof", self.rof.len()),
            ("layer", self.layer.len()),
            ("alpha", self.alpha.len()),
            ("sigma_rphi", self.sigma_rphi.len()),
            ("sigma_z", self.sigma_z.len()),
        ];
        let given = optional.into_iter().filter(|&(_, length)| length > 0);
        match given.chain([("y", self.y.len()), ("z", self.z.len())]).find(|&(_, length)| length != count) {
            Some((name, length)) => Err(format!("column {name} has {length} values, but x has {count}")),
            None => Ok(()),
        }
    }

    /// The row at which one readout frame too many first appears.
    fn first_beyond_rof_limit(&self) -> Option<usize> {
        let (least, most) =
            self.rof.iter().fold((i64::MAX, 0), |(least, most), &rof| (least.min(rof), most.max(rof)));
        if most - least < MAX_ROFS as i64 {
            return None;
        }
        let mut seen = HashSet::new();
        let is_new =
            |&row: &usize| (row == 0 || self.rof[row - 1] != self.rof[row]) && seen.insert(self.rof[row]);
        (0..self.rof.len()).filter(is_new).nth(MAX_ROFS as usize)
    }

    /// What is wrong with a row, if anything.
    pub(crate) fn fault(&self, row: usize, detector: &Detector) -> Option<String> {
        let (x, y, z, alpha) = (self.x[row], self.y[row], self.z[row], self.alpha.get(row).copied());
        for (name, value) in [("x", x), ("y", y), ("z", z), ("alpha", alpha.unwrap_or(0.0))] {
            if !value.is_finite() {
                return Some(format!("{name} is {value}, but must be a finite number"));
            }
        }
        for (name, errors) in [("sigma_rphi", &self.sigma_rphi), ("sigma_z", &self.sigma_z)] {
            let checked = errors
                .get(row)
                .filter(|&&error| !RESOLUTIONS.contains(&error.into()))
                .map(|&error| check_range(name, crate::base::numbers::as_typed(error), &RESOLUTIONS, "cm"));
            if let Some(Err(problem)) = checked {
                return Some(format!(
                    "{problem}; to take the layers' resolutions instead, pass --columns {name}="
                ));
            }
        }
        if let Some(rof) = self.rof.get(row).filter(|&&rof| rof < 0) {
            return Some(format!("the readout frame is {rof}, but must not be negative"));
        }
        let radius = self.radius(row);
        let given = self.layer.get(row).map(|&layer| usize::from(layer));
        let layer =
            given.or_else(|| detector.layer_at(radius)).and_then(|layer| detector.layers().get(layer));
        let Some(layer) = layer.filter(|layer| layer.admits(radius)) else {
            return Some(misplaced(given.map(|layer| layer as i64), radius, detector));
        };
        if f64::from(z.abs()) > MAX_HALF_LENGTHS * layer.half_length {
            return Some(format!(
                "z is {z:?}, but its layer ends at ±{} cm; are the units mixed?",
                layer.half_length
            ));
        }
        let alpha = alpha?;
        let (sin, cos) = alpha.sin_cos();
        (x * cos + y * sin < MIN_FACING * radius as f32).then(|| {
            format!(
                "alpha is {alpha:?}, but the cluster's azimuth is {:.3}; alpha is the azimuth of the sensor's \
                 outward normal, in radians. To do without it, pass --columns alpha=",
                y.atan2(x)
            )
        })
    }

    /// The searches reach as far as `radial_spread`, so clusters well beyond it can be missed.
    pub(crate) fn is_stray(&self, row: usize, detector: &Detector) -> bool {
        let layer = &detector.layers()[usize::from(self.layer[row])];
        (self.radius(row) - layer.radius).abs() > 1.5 * layer.radial_spread + 0.01
    }

    fn stray_warning(&self, strays: usize, detector: &Detector) -> Option<String> {
        (100 * strays > self.x.len()).then(|| {
            format!(
                "{strays} clusters lie well outside the radial spread of their layer in {}, and may be missed; is it the right detector?",
                detector.name()
            )
        })
    }
}

/// Why a cluster at `radius` is on no layer, or not on the `given` one, and what would mend that.
pub(crate) fn misplaced(given: Option<i64>, radius: f64, detector: &Detector) -> String {
    let (name, layers) = (detector.name(), detector.layers());
    let last = layers.len() - 1;
    let layer = |number: i64| layers.get(usize::try_from(number).ok()?);
    let shown = if radius < 1e6 { format!("{radius:.2}") } else { format!("{radius:.1e}") };
    let problem = match given.map(|number| (number, layer(number))) {
        Some((number, None)) => format!("layer {number} is out of range: {name} has layers 0 to {last}"),
        Some((number, Some(layer))) => {
            format!("radius {shown} is far from that of layer {number} of {name} ({} cm)", layer.radius)
        }
        None => format!(
            "radius {shown} fits no layer of {name} ({} to {} cm)",
            layers[0].radius, layers[last].radius
        ),
    };
    let fits = |shift: i64, scale: f64| match given {
        Some(number) => layer(number.saturating_sub(shift)).is_some_and(|layer| layer.admits(radius * scale)),
        None => detector.layer_at(radius * scale).is_some(),
    };
    let advice = if fits(0, 0.1) {
        "if the file is in mm, pass --units mm"
    } else if fits(1, 1.0) {
        "if the file counts layers from 1, pass --first-layer 1"
    } else if fits(1, 0.1) {
        "if the file is in mm and counts layers from 1, pass --units mm --first-layer 1"
    } else if fits(0, 10.0) {
        "if the file is in cm, pass --units cm"
    } else if fits(0, 100.0) {
        "if the file is in metres, pass --units m"
    } else if given.is_some() && detector.layer_at(radius).is_some() {
        "to take each layer from the radius instead, pass --columns layer="
    } else {
        "name another detector with --detector, or keep only this one's rows with --where"
    };
    format!("{problem}; {advice}")
}
