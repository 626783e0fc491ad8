//! Two results' distributions, one over the other.

use super::chart::{Chart, Style, linear};
use super::distributions::{Quantity, quantity};
use super::page::{Page, Section};
use super::run_facts;
use crate::base::error::Result;
use crate::evaluate::columns::{open, optional};
use crate::evaluate::compare::Comparison;
use crate::output::run;
use std::path::Path;

/// A table, what one of its rows is called and what they are called together, and the columns to show.
type Subject = (&'static str, &'static str, &'static str, &'static [&'static str]);

const SECTIONS: [(&str, &[Subject]); 3] = [
    (
        "Vertexer",
        &[
            ("line_tracklets", "Vertexer's tracklet", "Tracklets", &["phi", "tan_lambda"]),
            ("lines", "Line", "Lines", &["phi", "tan_lambda", "z"]),
            ("seed_vertices", "Seeding vertex", "Vertices", &["z"]),
        ],
    ),
    (
        "Passes",
        &[
            ("tracklets", "Tracklet", "Tracklets", &["phi", "tan_lambda"]),
            ("cells", "Cell", "Cells", &["curvature"]),
            ("roads", "Road", "Roads", &["score"]),
            ("candidates", "Candidate", "Candidates", &["score"]),
        ],
    ),
    (
        "Tracks and vertices",
        &[
            ("tracks", "Track", "Tracks", &["pt", "eta", "phi", "dca_xy"]),
            ("vertices", "Vertex", "Vertices", &["z", "contributors"]),
        ],
    ),
];

fn charts(comparison: &Comparison, &(stem, one, many, columns): &Subject) -> Result<Vec<Chart>> {
    let Some([first, second]) = comparison.paths(stem) else { return Ok(Vec::new()) };
    let tables = [open(first)?, open(second)?];
    let chart = |Quantity { column, name, axis, edges }| {
        let mut chart = Chart::over(format!("{one} {name}"), axis, linear(many), &edges);
        chart.difference = true;
        for (table, (side, style)) in tables.iter().zip([("A", Style::Steps), ("B", Style::Points)]) {
            let [values] = optional(table, [column])?;
            let name = format!("{side}: {} entries", values.len());
            chart = chart.histogram(style, &name, values.into_iter().map(f64::from));
        }
        Ok(chart)
    };
    columns.iter().copied().map(quantity).map(chart).collect()
}

pub fn overlay(folders: [&Path; 2], comparison: &Comparison) -> Result<Page> {
    let mut page = Page {
        title: format!("Comparison of {} and {}", folders[0].display(), folders[1].display()),
        transcript: Some(comparison.to_string()),
        ..Page::default()
    };
    for (side, folder) in ["A", "B"].into_iter().zip(folders) {
        let record = run::read(folder)?.unwrap_or_default();
        let facts = [folder.display().to_string()].into_iter();
        let facts = facts.chain(run_facts(&record).map(|(name, value)| format!("{name} {value}")));
        page.facts.push((side, facts.collect::<Vec<_>>().join(" · ")));
    }
    let verdict = if comparison.is_identical() { "are identical, bit for bit" } else { "differ" };
    page.notices.push(format!("The two results {verdict}."));
    if comparison.paths("tracklets").is_none() {
        page.notices
            .push("Tracklets, lines and cells are shown if both runs are made with --artefacts.".into());
    }
    for (title, subjects) in SECTIONS {
        let mut all = Vec::new();
        for subject in subjects {
            all.extend(charts(comparison, subject)?);
        }
        page.sections.push(Section::new(title, "The lower panels show B less A in each bin.", all));
    }
    Ok(page)
}
