//! The page of an alignment: the residuals before and after, and how far the bodies have moved.

use super::Report;
use super::chart::{Chart, Style, linear, numbered};
use super::page::{Headline, Page, Section, Table};
use crate::align::AlignedDetector;
use crate::evaluate::statistics::{Estimate, even_edges};
use itstrack_align::{Histogram, Six};

const WAYS: [&str; 2] = ["across the beam", "along the beam"];
const TIMES: [&str; 2] = ["before", "after"];

impl AlignedDetector {
    /// The page that `itstrack align --report` writes.
    pub fn report(&self) -> Report {
        let headline = |title, value| Headline { title, value, uncertainty: None, unit: "" };
        let headlines = self.rounds().last().into_iter().flat_map(|last| {
            [
                headline("Rounds", last.number as f64),
                headline("Tracks", last.tracks as f64),
                headline("Vertices", last.vertices as f64),
                headline("Typical χ² / ndf", last.chi2_per_ndf),
            ]
        });
        let layers = 0..self.residuals().len();
        let by_layer = layers.flat_map(|layer| [0, 1].map(|way| self.residual_chart(layer, way)));
        let movements = self.bodies.iter().flat_map(|(level, movements)| {
            [0, 3].map(|first| movement_chart(&level.name().replace('_', "-"), movements, first))
        });
        let page = Page {
            title: "Alignment".into(),
            caption: vec!["itstrack align".into()],
            notices: self
                .warnings()
                .iter()
                .map(|warning| format!("Warning: {warning}"))
                .chain(self.undecided())
                .collect(),
            headlines: headlines.collect(),
            sections: vec![
                Section::new(
                    "Residuals",
                    "Each cluster less what the track's other clusters expect, for p_T above 0.5 GeV/c, in the first round \
                     and in the last. A width is half of the central 68%. What remains is mostly scattering.",
                    [0, 1].map(|way| self.width_chart(way)).into_iter().chain(by_layer).collect(),
                ),
                Section::new(
                    "Movements",
                    "How far each body has moved on the one that carries it, along the global axes and about them.",
                    movements.collect(),
                ),
            ],
            tables: self.tables().into_iter().map(|(name, rows)| Table { name: name.into(), rows }).collect(),
            ..Page::default()
        };
        Report(page, self.files.clone())
    }

    fn width_chart(&self, way: usize) -> Chart {
        let bins = numbered(self.residuals().len());
        let chart = Chart::new(format!("Width {}", WAYS[way]), linear("layer"), linear("width (µm)"), bins);
        let width = |layer: &[Histogram; 2]| {
            let (width, count) = (1e4 * layer[way].width(), layer[way].count() as f64);
            (count > 0.0).then(|| Estimate::around(width, width / count.sqrt()))
        };
        TIMES
            .iter()
            .zip(&self.histograms)
            .fold(chart, |chart, (name, layers)| chart.points(name, layers.iter().map(width)))
    }

    fn residual_chart(&self, layer: usize, way: usize) -> Chart {
        let histograms = self.histograms.each_ref().map(|layers| &layers[layer][way]);
        // In whole tens of µm, so that no bin of the histograms is cut.
        let step = 10.0 * (histograms[0].width().max(histograms[1].width()) * 1e4 / 60.0).ceil().max(1.0);
        let edges = even_edges(-20.0 * step, 20.0 * step, 40);
        let chart = Chart::over(
            format!("Layer {layer}, {}", WAYS[way]),
            linear("residual (µm)"),
            linear("clusters"),
            &edges,
        );
        TIMES.iter().zip(histograms).fold(chart, |chart, (name, histogram)| {
            let values = histogram
                .bins()
                .flat_map(|(centre, count)| std::iter::repeat_n(1e4 * centre, count as usize));
            chart.histogram(Style::Steps, name, values)
        })
    }
}

/// Of the shifts if `first` is 0, and of the rotations if it is 3.
fn movement_chart(level: &str, movements: &[Six], first: usize) -> Chart {
    let (what, label, factor) =
        if first == 0 { ("Shift", "shift (µm)", 1e4) } else { ("Rotation", "rotation (mrad)", 1e3) };
    let values = |axis: usize| movements.iter().map(move |movement| factor * movement[first + axis]);
    let reach = 1.05 * (0..3).flat_map(values).fold(1e-3, |most, value| value.abs().max(most));
    let chart = Chart::over(
        format!("{what} of each {level}"),
        linear(label),
        linear("bodies"),
        &even_edges(-reach, reach, 31),
    );
    (0..)
        .zip(["x", "y", "z"])
        .fold(chart, |chart, (axis, name)| chart.histogram(Style::Steps, name, values(axis)))
}
