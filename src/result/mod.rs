//! A frame's tracks and vertices, in the user's own numbering.

pub(crate) mod artefacts;
pub(crate) mod clusters;
pub(crate) mod distances;
pub mod field;
pub(crate) mod hits;
pub(crate) mod impact;
pub(crate) mod labels;
mod propagate;
pub(crate) mod truncation;
pub(crate) mod v0s;
pub(crate) mod views;

use crate::backend::frame::FrameInfo;
use crate::backend::kernels::KernelReport;
use crate::backend::{Device, Output};
use crate::settings::Settings;
use crate::table::Spares;
use artefacts::Artefacts;
use itstrack_core::config::Setup;
use itstrack_core::data;
use itstrack_core::data::{NONE, Stage};
use labels::TruthLabels;
use std::sync::{Arc, Weak};
use std::time::Duration;

/// What [`Tracker::reconstruct`](crate::Tracker::reconstruct) made of a time frame.
pub struct Reconstruction {
    pub(crate) output: Output,
    pub(crate) kernels: Option<KernelReport>,
    pub(crate) artefacts: Option<Artefacts>,
    pub(crate) truth: Option<TruthLabels>,
    pub(crate) info: Arc<FrameInfo>,
    pub(crate) settings: Settings,
    /// With the luminous region that held in the end.
    pub(crate) setup: Setup,
    pub(crate) device: Device,
    pub(crate) elapsed: Duration,
    pub(crate) warnings: Vec<String>,
    /// Its tracker's memory for tables.
    pub(crate) spares: Weak<Spares>,
}

/// A fitted track. Its kinematics hold at its closest approach to the beam line.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Track {
    /// The number of its readout frame; the earliest, if it spans several.
    pub rof: u64,
    /// For each layer, the row of its cluster in the input, from 0; with pixels, among [`Reconstruction::made_clusters`].
    pub clusters: Vec<Option<usize>>,
    /// Transverse momentum (GeV/c); `None` without a field.
    pub pt: Option<f32>,
    /// Pseudorapidity.
    pub eta: f32,
    /// Azimuth of the momentum (rad), -π to π.
    pub phi: f32,
    /// +1 or -1, times `fit_charge`; `None` without a field.
    pub charge: Option<i8>,
    /// Signed distance from the beam line (cm).
    pub dca_xy: f32,
    /// Position along the beam (cm).
    pub z: f32,
    /// χ² of the fit.
    pub chi2: f32,
    /// Degrees of freedom of the fit.
    pub ndf: u32,
    /// Its vertex, as a place among [`Reconstruction::vertices`].
    pub vertex: Option<usize>,
    /// The pass that found it, from 0.
    pub pass: u32,
    /// Whether its clusters lie in more than one readout frame.
    pub spans_rofs: bool,
    /// Its state at the closest approach to the beam line.
    pub inner: Parameters,
    /// Its state at its outermost cluster.
    pub outer: Parameters,
}

/// ALICE's five track parameters, in the frame that is the global one turned by `alpha` about z.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Parameters {
    /// Azimuth of the frame's x axis (rad).
    pub alpha: f32,
    /// Where along that axis they hold (cm).
    pub x: f32,
    /// y (cm), z (cm), sin φ, tan λ and q/pT (c/GeV). Without a field the last means nothing.
    pub values: [f32; 5],
    /// The lower triangle of their covariance, row by row.
    pub covariance: [f32; 15],
}

/// A collision point.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Vertex {
    /// The number of its readout frame.
    pub rof: u64,
    /// Global x, y and z (cm).
    pub position: [f32; 3],
    /// xx, xy, yy, xz, yz and zz (cm²).
    pub covariance: [f32; 6],
    /// The number of tracks in its fit.
    pub contributors: u32,
    /// χ² of its fit.
    pub chi2: f32,
}

impl Parameters {
    pub(crate) fn from_core(state: &data::Parameters) -> Parameters {
        let &data::Parameters { alpha, x, y, z, sin_phi, tan_lambda, q_over_pt, covariance } = state;
        Parameters { alpha, x, values: [y, z, sin_phi, tan_lambda, q_over_pt], covariance }
    }
}

impl Reconstruction {
    /// The tracks, in an order that is the same on every back end.
    pub fn tracks(&self) -> impl ExactSizeIterator<Item = Track> {
        let (info, has_field) = (&self.info, self.has_field());
        let row = |position: u32| (position != NONE).then(|| info.row(position) as usize);
        self.output.tracks.iter().map(move |track| Track {
            rof: info.rof_numbers[track.rof as usize],
            clusters: (0..info.detector.layer_count() as u32)
                .map(|layer| row(info.cluster_on(&track.hits, layer)))
                .collect(),
            pt: has_field.then_some(track.pt),
            eta: track.eta,
            phi: track.phi,
            charge: has_field.then_some(track.charge as i8),
            dca_xy: track.dca_xy,
            z: track.inner.z,
            chi2: track.chi2,
            ndf: track.ndf,
            vertex: (track.vertex != NONE).then_some(track.vertex as usize),
            pass: track.pass,
            spans_rofs: track.spans_rofs != 0,
            inner: Parameters::from_core(&track.inner),
            outer: Parameters::from_core(&track.outer),
        })
    }

    /// The vertices, in an order that is the same on every back end.
    pub fn vertices(&self) -> impl ExactSizeIterator<Item = Vertex> {
        self.output.vertices.iter().map(|vertex| Vertex {
            rof: self.info.rof_numbers[vertex.rof as usize],
            position: [vertex.x, vertex.y, vertex.z],
            covariance: vertex.covariance,
            contributors: vertex.contributors,
            chi2: vertex.chi2,
        })
    }

    /// The beam's x and y (cm), as given or as estimated.
    pub fn beam(&self) -> [f32; 2] {
        self.output.summary.beam
    }

    /// The device that made it: the tracker's, or the CPU if that failed.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// The name and the time of each stage; on a GPU, by the device's events.
    pub fn stage_times(&self) -> impl Iterator<Item = (&'static str, Duration)> {
        let times =
            self.output.costs.iter().map(|cost| Duration::from_secs_f64(cost.milliseconds.max(0.0) / 1e3));
        Stage::ALL.into_iter().map(Stage::name).zip(times)
    }

    /// The settings that held, with all that follows from the mode, the detector and the input written out.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// What the user should be told: rows that were skipped, a field that the data contradict, and the like.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    pub(crate) fn has_field(&self) -> bool {
        self.settings.bz.is_some_and(|bz| bz as f32 != 0.0)
    }
}

impl std::fmt::Debug for Reconstruction {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        let mut fields = formatter.debug_struct("Reconstruction");
        fields
            .field("tracks", &self.tracks().len())
            .field("vertices", &self.vertices().len())
            .finish_non_exhaustive()
    }
}
