//! A time frame's clusters, in the user's order, checked against their detector.

mod alignment;
mod checks;
pub(crate) mod intervals;
pub(crate) mod readout;
pub(crate) mod screen;

pub(crate) use checks::misplaced;

use crate::base::error::{Error, Result};
use crate::base::inputs::Inputs;
use crate::base::stored::check_range;
use crate::geometry::calibration::Calibration;
use crate::geometry::detector::{Detector, MAX_FIELD};
use crate::geometry::units::Units;
use itstrack_core::data::Vertex;
use rayon::prelude::*;
use std::path::PathBuf;

/// Arrays of equal length, with one entry for each cluster, in any order.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Columns {
    /// The readout frame or event: any number from 0 up. Empty if there is only one.
    pub rof: Vec<i64>,
    /// When the cluster's readout frame begins (ns). With `time_to` it stands in for `rof`, where layers are not
    /// read out together. Empty if they are.
    pub time_from: Vec<i64>,
    /// When that readout frame ends (ns).
    pub time_to: Vec<i64>,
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
    /// The number of its chip or module, by which an alignment moves it. It may be empty.
    pub chip: Vec<u32>,
    /// The number of its pixels, from which tracks get their mean size; NaN where it is unknown. It may be empty.
    pub size: Vec<f32>,
}

/// The lengths that a readout frame may have (ns).
pub(crate) const ROF_LENGTH: std::ops::RangeInclusive<f64> = 1.0..=1e12;

/// What is known of how a frame was recorded. Settings override it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Conditions {
    pub bz: Option<f64>,
    pub beam: Option<[f64; 2]>,
    pub rof_length_ns: Option<f64>,
    /// Some clusters' intervals of time cover several readout frames.
    pub has_intervals: bool,
    /// The user gives the vertices, though perhaps none.
    pub has_vertices: bool,
    /// The frame is given as pixels or as compact clusters.
    pub has_pixels: bool,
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

/// The clusters of one time frame, known to be finite and to lie on their detector's layers; or the pixels that
/// they are to be made of.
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
    pub(crate) calibration: Calibration,
    /// Each cluster's place among the sensors of the alignment, if there is one.
    pub(crate) sensors: Vec<u32>,
    /// The pixels or compact clusters that they are still to be made of. The columns are empty then.
    pub(crate) chip_data: Option<std::sync::Arc<readout::ChipData>>,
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

    /// Their number, or that of the pixels or compact clusters that stand for them.
    pub fn len(&self) -> usize {
        self.chip_data.as_ref().map_or(self.columns.x.len(), |data| data.len())
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Their arrays, with `rof` and `layer` filled in; empty if they are still to be made of pixels.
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
        let Columns { time_from, time_to, rof, x, .. } = &mut columns;
        let stamps = (!time_from.is_empty() || !time_to.is_empty()).then(|| time_from.clone());
        if stamps.is_some() {
            *rof = intervals::number_rofs([time_from, time_to], rof, x.len(), place).map_err(Error::Input)?;
        }
        let warning = checks::check(&columns, detector, place).map_err(Error::Input)?;
        let count = columns.x.len();
        columns.rof.resize(count, 0);
        if columns.layer.is_empty() {
            let layer =
                |row| detector.layer_holding(columns.radius(row), columns.z[row].into()).unwrap_or(0) as u8;
            columns.layer = (0..count).into_par_iter().map(layer).collect();
        }
        Ok(Clusters {
            columns,
            stamps: stamps.map(|starts| (intervals::STAMP, starts)).into_iter().collect(),
            origin: Origin { warnings: warning.into_iter().collect(), ..Origin::default() },
            ..Clusters::none(detector)
        })
    }

    /// No clusters, of this detector.
    pub(crate) fn none(detector: &Detector) -> Clusters {
        Clusters {
            detector: detector.clone(),
            columns: Columns::default(),
            rows: None,
            stamps: Vec::new(),
            vertices: Vec::new(),
            conditions: Conditions::default(),
            calibration: Calibration::default(),
            sensors: Vec::new(),
            chip_data: None,
            origin: Origin::default(),
        }
    }
}
