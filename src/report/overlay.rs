//! Two results' distributions, one over the other.

use super::chart::{Chart, Style, linear, numbered};
use super::distributions::{Quantity, SHORTEST, fit_quality, lengths, quantity};
use super::page::{Page, Section};
use super::side::{self, Side};
use super::{facts, with_truth};
use crate::base::error::Result;
use crate::evaluate::columns::{open, optional};
use crate::evaluate::compare::Comparison;
use std::path::Path;

/// A table, what one of its rows is called and what they are called together, and the columns to show.
type Subject = (&'static str, &'static str, &'static str, &'static [&'static str]);

const RESULTS: &[Subject] = &[
    ("tracks", "Track", "Tracks", &["pt", "eta", "phi", "dca_xy"]),
    ("vertices", "Vertex", "Vertices", &["z", "contributors"]),
];
const VERTEXER: &[Subject] = &[
    ("line_tracklets", "Vertexer's tracklet", "Tracklets", &["phi", "tan_lambda"]),
    ("lines", "Line", "Lines", &["phi", "tan_lambda", "z"]),
    ("seed_vertices", "Seeding vertex", "Vertices", &["z"]),
];
const PASSES: &[Subject] = &[
    ("tracklets", "Tracklet", "Tracklets", &["phi", "tan_lambda"]),
    ("cells", "Cell", "Cells", &["curvature"]),
    ("roads", "Road", "Roads", &["score"]),
    ("candidates", "Candidate", "Candidates", &["score"]),
];

/// A histogram of each side's values on the axes of `chart`, with their difference below.
fn overlaid(mut chart: Chart, sides: &[Side; 2], values: [Vec<f64>; 2]) -> Chart {
    chart.difference = true;
    for ((side, values), style) in sides.iter().zip(values).zip([Style::Steps, Style::Points]) {
        chart = chart.histogram(style, &side.run.name, values.into_iter());
    }
    chart
}

fn of_columns(comparison: &Comparison, sides: &[Side; 2], subjects: &[Subject]) -> Result<Vec<Chart>> {
    let mut charts = Vec::new();
    for &(stem, one, many, columns) in subjects {
        let Some([first, second]) = comparison.paths(stem) else { continue };
        let tables = [open(first)?, open(second)?];
        for Quantity { column, name, axis, edges } in columns.iter().copied().map(quantity) {
            let values = [optional(&tables[0], [column])?, optional(&tables[1], [column])?];
            let values = values.map(|[values]| values.into_iter().map(f64::from).collect());
            charts.push(overlaid(
                Chart::over(format!("{one} {name}"), axis, linear(many), &edges),
                sides,
                values,
            ));
        }
    }
    Ok(charts)
}

fn of_fits(sides: &[Side; 2]) -> Vec<Chart> {
    let both = |chart, values: fn(&Side) -> Vec<f64>| overlaid(chart, sides, sides.each_ref().map(values));
    let layers = sides[0].clusters.len().max(sides[1].clusters.len());
    let by_layer = Chart::new("Clusters on tracks", linear("Layer"), linear("Clusters"), numbered(layers));
    vec![
        both(fit_quality(), |side| side.chi2_per_ndf.clone()),
        both(lengths(layers), |side| side.lengths().map(|length| length as f64 - SHORTEST as f64).collect()),
        both(by_layer, |side| {
            let layers = side.clusters.iter().enumerate();
            layers
                .flat_map(|(layer, rows)| rows.iter().filter(|&&row| row >= 0).map(move |_| layer as f64))
                .collect()
        }),
    ]
}

fn against_truth(sides: &[Side; 2]) -> Vec<Chart> {
    let curves = sides.each_ref().map(|side| {
        let study = side.study.as_ref().ok()?;
        Some(with_truth::curves(study, study.truth.as_ref()?))
    });
    let chart = |(nth, curve): (usize, &with_truth::Curve)| {
        sides.iter().zip(&curves).fold(curve.axes(), |chart, (side, own)| {
            chart.shares(&side.run.name, own.iter().flat_map(|all| all[nth].values.iter().copied()))
        })
    };
    curves.iter().flatten().take(1).flatten().enumerate().map(chart).collect()
}

fn notices(comparison: &Comparison, sides: &[Side; 2]) -> Vec<String> {
    let verdict = if comparison.is_identical() { "are identical, bit for bit" } else { "differ" };
    let mut notices = vec![format!("The two results {verdict}.")];
    for Side { run, record, study, .. } in sides {
        notices
            .extend(facts::warnings(record).map(|warning| format!("Warning from {}: {warning}", run.name)));
        let reason = study.as_ref().err();
        notices.extend(reason.map(|reason| format!("The efficiency of {} is unknown: {reason}.", run.name)));
    }
    if comparison.paths("tracklets").is_none() {
        notices.push("Tracklets, lines and cells are shown if both runs are made with --artefacts.".into());
    }
    notices
}

/// The truth is that of `input`, or else of the input that each run has recorded.
pub fn overlay(folders: [&Path; 2], input: Option<&Path>, comparison: &Comparison) -> Result<Page> {
    let [first, second] = side::names(folders);
    let sides = [Side::read(&first, folders[0], input)?, Side::read(&second, folders[1], input)?];
    let text = format!("The lower panels show {second} less {first} in each bin.");
    let section = |title, subjects| {
        of_columns(comparison, &sides, subjects).map(|charts| Section::new(title, &text, charts))
    };
    let truth = "Error bars are 68% intervals, and bins of under ten particles or tracks are left out.";
    Ok(Page {
        title: format!("Comparison of {first} and {second}"),
        caption: sides.iter().map(|side| format!("{} · {}", side.run.name, side.run.caption())).collect(),
        notices: notices(comparison, &sides),
        summary: side::summary(&sides),
        transcript: Some(comparison.to_string()),
        sections: vec![
            Section::new("Efficiency, fakes and resolution", truth, against_truth(&sides)),
            Section::new("Clusters and fits", &text, of_fits(&sides)),
            section("Tracks and vertices", RESULTS)?,
            section("Vertexer", VERTEXER)?,
            section("Passes", PASSES)?,
        ],
        runs: sides.into_iter().map(|side| side.run).collect(),
        ..Page::default()
    })
}
