//! Pages that need no network. This side says what is in them, and the scripts in `assets/` draw it.

mod alignment;
mod chart;
mod display;
mod distributions;
mod facts;
mod in_memory;
mod occupancy;
mod overlay;
mod page;
mod side;
mod snapshot;
mod v0s;
mod with_truth;

pub use in_memory::Report;
pub use overlay::overlay;
pub use page::PAGE;
pub use snapshot::Snapshot;

use crate::base::error::Result;
use crate::evaluate::{Figures, NEEDS_ARTEFACTS, Study, UNCERTAINTY, wording};
use page::{Headline, Page, Table};
use std::ops::RangeInclusive;

/// The figures that open a report: name, title, factor and unit.
const WITH_TRUTH: [(&str, &str, f64, &str); 8] = [
    ("tracks", "Tracks", 1.0, ""),
    ("efficiency", "Efficiency", 100.0, "%"),
    ("efficiency_full", "Found with every layer", 100.0, "%"),
    ("fake_rate", "Fake rate", 100.0, "%"),
    ("pt_resolution", "p_T resolution", 100.0, "%"),
    ("dca_xy_resolution_um", "Impact-parameter resolution, xy", 1.0, "µm"),
    ("vertices", "Vertices", 1.0, ""),
    ("vertex_efficiency", "Vertex efficiency", 100.0, "%"),
];
const WITHOUT_TRUTH: [(&str, &str, f64, &str); 8] = [
    ("tracks", "Tracks", 1.0, ""),
    ("vertices", "Vertices", 1.0, ""),
    ("clusters", "Clusters", 1.0, ""),
    ("rofs", "Readout frames", 1.0, ""),
    ("clusters_per_track", "Clusters per track", 1.0, ""),
    ("chi2_per_ndf", "Median χ² / ndf", 1.0, ""),
    ("vertex_median_x", "Beam x, from the vertices", 1e4, "µm"),
    ("vertex_median_y", "Beam y, from the vertices", 1e4, "µm"),
];

/// The report on one result. Its display shows the readout frames in `rofs`, or a few if there are none.
pub fn quality(study: &Study, rofs: &[RangeInclusive<i64>]) -> Result<Page> {
    let (figures, display) = rayon::join(|| study.figures(), || display::of(study, rofs));
    let mut sections = Vec::new();
    if !study.tracks.is_empty() {
        sections.extend(study.truth.iter().flat_map(|truth| with_truth::sections(study, truth)));
        sections.extend(study.v0s.iter().map(|found| v0s::section(study, found)));
        sections.extend(distributions::sections(study));
    }
    sections.extend(with_truth::losses(study));
    sections.push(distributions::time(&study.record));

    let header = ["figure", "value", "meaning"].map(String::from);
    let singles = [header].into_iter().chain(wording::singles(&figures)).map(Vec::from).collect();
    let tables = wording::tables(&figures).map(|(name, rows)| Table { name: name.clone(), rows });
    let [input, result] = study.paths.each_ref().map(|path| path.display().to_string());
    let run = facts::of(&result, [Some(input.clone()), Some(result.clone())], &study.record);
    Ok(Page {
        title: format!("Tracking report: {input}"),
        caption: vec![run.caption()],
        runs: vec![run],
        notices: notices(study),
        headlines: headlines(&figures, if study.truth.is_some() { &WITH_TRUTH } else { &WITHOUT_TRUTH }),
        sections,
        occupancy: occupancy::maps(&study.input),
        display: display?,
        tables: [Table { name: String::new(), rows: singles }].into_iter().chain(tables).collect(),
        ..Page::default()
    })
}

fn notices(study: &Study) -> Vec<String> {
    let mut notices = Vec::new();
    if study.tracks.is_empty() {
        let clusters = study.input.clusters().count();
        notices.push(format!(
            "This result is empty: no tracks were found among the input's {clusters} clusters."
        ));
    }
    if study.lacks_pixel_clusters {
        notices.push(format!("Efficiencies, fakes and resolutions are unknown: {NEEDS_ARTEFACTS}."));
    } else if study.truth.is_none() {
        notices.push("The input has no truth, so efficiencies, fakes and resolutions are unknown.".into());
    }
    notices.extend(facts::warnings(&study.record).map(|warning| format!("Warning from the run: {warning}")));
    notices
}

fn headlines(figures: &Figures, wanted: &[(&str, &'static str, f64, &'static str)]) -> Vec<Headline> {
    let headline = |&(name, title, factor, unit): &(&str, _, f64, _)| {
        let number = |name: &str| Some(factor * figures.get(name)?.as_f64()?);
        Some(Headline {
            title,
            value: number(name)?,
            uncertainty: number(&format!("{name}{UNCERTAINTY}")),
            unit,
        })
    };
    wanted.iter().filter_map(headline).collect()
}
