//! The plots that need no truth.

use super::chart::{Axis, Chart, ETA, PHI, PT, Style, linear, log, numbered, percent};
use super::page::Section;
use crate::evaluate::Study;
use crate::evaluate::counts::{self, Residuals};
use crate::evaluate::load::Track;
use crate::evaluate::statistics::{Estimate, even_edges, log_edges};
use crate::evaluate::trends::Bins;
use serde_json::Value;

/// As the results hold it, which is a little more than the real one.
const PI: f64 = std::f32::consts::PI as f64;

/// The fewest clusters that a track can have.
pub const SHORTEST: usize = 3;

/// A column of a result's table, and the bins of its histogram.
pub struct Quantity {
    pub column: &'static str,
    pub name: &'static str,
    pub axis: Axis,
    pub edges: Vec<f64>,
}

pub fn quantity(column: &'static str) -> Quantity {
    let (name, axis, edges) = match column {
        "pt" => ("p_T", PT, log_edges(0.01, 100.0, 60)),
        "eta" => ("η", ETA, even_edges(-3.0, 3.0, 60)),
        "phi" => ("φ", PHI, even_edges(-PI, PI, 36)),
        "tan_lambda" => ("tan λ", linear("tan λ"), even_edges(-6.0, 6.0, 60)),
        "curvature" => ("curvature", linear("Curvature (1/cm)"), even_edges(-0.03, 0.03, 60)),
        "score" => ("score", linear("Score (log-odds)"), even_edges(-20.0, 100.0, 60)),
        "dca_xy" => {
            ("impact parameter", linear("Distance from the beam line (cm)"), even_edges(-0.1, 0.1, 50))
        }
        "contributors" => {
            ("size", log("Contributing tracks"), (0..15).map(|power| 2_f64.powi(power)).collect())
        }
        _ => ("z", linear("z (cm)"), even_edges(-30.0, 30.0, 40)),
    };
    Quantity { column, name, axis, edges }
}

/// The axes of the tracks' χ² / ndf.
pub fn fit_quality() -> Chart {
    Chart::over("Quality of the fit", linear("χ² / ndf"), linear("Tracks"), &even_edges(0.0, 6.0, 48))
}

/// The axes of the tracks' lengths, each less [`SHORTEST`].
pub fn lengths(layers: usize) -> Chart {
    let bins = Bins::Names((SHORTEST..=layers).map(|length| length.to_string()).collect());
    Chart::new("Clusters per track", linear("Clusters"), linear("Tracks"), bins)
}

fn histogram(subject: &str, y: Axis, column: &'static str, values: impl Iterator<Item = f64>) -> Chart {
    let Quantity { name, axis, edges, .. } = quantity(column);
    Chart::over(format!("{subject} {name}"), axis, y, &edges).histogram(Style::Steps, "", values)
}

pub fn sections(study: &Study) -> Vec<Section> {
    let of_tracks = |value: fn(&Track) -> f64| study.tracks.iter().map(value);
    let (count, layers, layer_count) = (linear("Tracks"), counts::by_layer(study), study.layer_count());
    let by_layer = |title, y| Chart::new(title, linear("Layer"), y, numbered(layer_count));
    let vertices = || study.vertices.iter().flatten();
    let charts = vec![
        histogram("Track", log("Tracks"), "pt", of_tracks(|track| track.pt)),
        histogram("Track", count, "eta", of_tracks(|track| track.eta)),
        histogram("Track", count, "phi", of_tracks(|track| track.phi)),
        histogram("Track", log("Tracks"), "dca_xy", of_tracks(|track| track.dca_xy)),
        fit_quality().histogram(Style::Steps, "", of_tracks(|track| track.chi2 / track.ndf)),
        lengths(study.longest()).histogram(
            Style::Points,
            "",
            of_tracks(|track| track.clusters.len() as f64 - SHORTEST as f64),
        ),
        by_layer("Use of the layers", percent("Share (%)"))
            .shares("Tracks with a cluster", layers.iter().map(|layer| layer.tracks))
            .shares("Clusters on a track", layers.iter().map(|layer| layer.used)),
        histogram("Vertex", linear("Vertices"), "z", vertices().map(|vertex| vertex.position[2])),
        histogram("Vertex", linear("Vertices"), "contributors", vertices().map(|vertex| vertex.size)),
    ];
    let residuals = study.residuals.as_deref().unwrap_or_default();
    let of_residuals = |title, y, pair: fn(&Residuals) -> [Option<Estimate>; 2]| {
        let axis = |axis: usize| residuals.iter().map(move |layer| pair(layer)[axis]);
        by_layer(title, y).points("rφ", axis(0)).points("z", axis(1))
    };
    let residuals = vec![
        of_residuals("Median residual", linear("Median (µm)"), |layer| layer.medians_um),
        of_residuals("Width of the residuals", log("Width (µm)"), |layer| layer.widths_um),
        of_residuals("Width of the residuals' pulls", linear("Width"), |layer| layer.pull_widths),
    ];
    vec![
        Section::new("Tracks and vertices", "As reconstructed. Error bars are statistical.", charts),
        Section::new("Residuals", "Each cluster against the fit of its track's other clusters.", residuals),
    ]
}

pub fn time(record: &Value) -> Section {
    let stages = record["stages"].as_object().into_iter().flatten();
    let spent = stages.filter_map(|(name, cost)| Some((name.clone(), cost["milliseconds"].as_f64()?)));
    let (names, times): (Vec<String>, Vec<f64>) = spent.filter(|(_, time)| *time > 0.0).unzip();
    let chart = Chart::new("Time by stage", linear("Time (ms)"), linear(""), Bins::Names(names)).with(
        Style::Bars,
        "",
        times.into_iter().map(|time| Some(Estimate::around(time, 0.0))),
    );
    let total = record["milliseconds"].as_f64().unwrap_or_default();
    let mut text = format!("This one run took {total:.1} ms, without reading and writing.");
    if record["artefacts"][0].is_string() {
        text += " It recorded artefacts, which adds to these times.";
    }
    Section::new("Time", &text, vec![chart])
}
