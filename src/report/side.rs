//! One of the two results of a comparison, with its main figures.

use super::facts;
use super::page::Run;
use crate::base::error::Result;
use crate::evaluate::columns::{cluster_rows, open, optional};
use crate::evaluate::{Figures, Sample, Study, UNCERTAINTY};
use crate::input::provenance;
use crate::input::set::require_table;
use crate::output::run;
use serde_json::{Value, json};
use std::path::Path;

/// A longer name would not fit into a legend.
const NAME_LENGTH: usize = 28;

/// The rows of the summary: a figure's name, title, factor and decimals.
const SUMMARY: [(&str, &str, f64, usize); 12] = [
    ("clusters", "Clusters", 1.0, 0),
    ("clusters_used", "Clusters on tracks", 1.0, 0),
    ("all_tracks", "Tracks", 1.0, 0),
    ("vertices", "Vertices", 1.0, 0),
    ("clusters_per_track", "Clusters per track", 1.0, 3),
    ("chi2_per_ndf", "Median χ² / ndf", 1.0, 3),
    ("efficiency", "Efficiency (%)", 100.0, 2),
    ("efficiency_full", "Found with every layer (%)", 100.0, 2),
    ("fake_rate", "Fake rate (%)", 100.0, 2),
    ("pt_resolution", "p_T resolution (%)", 100.0, 2),
    ("dca_xy_resolution_um", "Impact-parameter resolution, xy (µm)", 1.0, 1),
    ("vertex_efficiency", "Vertex efficiency (%)", 100.0, 2),
];

pub struct Side {
    pub run: Run,
    pub record: Value,
    /// For each layer, each track's cluster, or -1.
    pub clusters: Vec<Vec<i64>>,
    pub chi2_per_ndf: Vec<f64>,
    /// The result beside its input's truth, or why that cannot be had.
    pub study: Result<Study, String>,
    figures: Figures,
}

impl Side {
    /// The truth is that of `input`, or else of the input that the run has recorded.
    pub fn read(name: &str, folder: &Path, input: Option<&Path>) -> Result<Side> {
        let record = run::read(folder)?.unwrap_or_default();
        let tracks = open(&require_table(folder, "tracks")?)?;
        let (clusters, [chi2, ndf]) = (cluster_rows(&tracks)?, optional(&tracks, ["chi2", "ndf"])?);
        let chi2_per_ndf: Vec<f64> = chi2.iter().zip(ndf).map(|(chi2, ndf)| f64::from(chi2 / ndf)).collect();

        let read = |input: &Path| Study::read(input, folder, provenance::options(&record["made_from"]));
        let study = match (input, provenance::unchanged_input(&record)) {
            (Some(input), _) => Ok(read(input)?),
            (None, Some(input)) => read(&input).map_err(|error| error.to_string()),
            (None, None) => Err("its input is not where it was, or has changed; --input names it".into()),
        };
        let study = study.and_then(|study| match study.truth {
            Some(_) => Ok(study),
            None => Err("its input has no truth".into()),
        });

        let count = clusters.first().map_or(0, Vec::len);
        let used = clusters.iter().flatten().filter(|&&row| row >= 0).count();
        let mut figures = study.as_ref().map(Study::figures).unwrap_or_default();
        let known = [
            ("clusters", record["counts"]["clusters"].clone()),
            ("clusters_used", json!(used)),
            ("all_tracks", json!(count)),
            ("vertices", record["counts"]["vertices"].clone()),
            ("clusters_per_track", json!(used as f64 / count as f64)),
            ("chi2_per_ndf", json!(Sample::from_iter(chi2_per_ndf.iter().copied()).median())),
        ];
        let known = known.into_iter().filter(|(_, value)| !value.is_null());
        figures.extend(known.map(|(name, value)| (name.to_owned(), value)));
        let run = facts::of(name, [None, Some(folder.display().to_string())], &record);
        Ok(Side { run, record, clusters, chi2_per_ndf, study, figures })
    }

    /// The number of each track's clusters.
    pub fn lengths(&self) -> impl Iterator<Item = usize> {
        let tracks = 0..self.clusters.first().map_or(0, Vec::len);
        tracks.map(|track| self.clusters.iter().filter(|layer| layer[track] >= 0).count())
    }
}

/// Short names that tell two folders apart: their paths, without the start that they share.
pub fn names(folders: [&Path; 2]) -> [String; 2] {
    let parts = folders.map(|folder| folder.components().collect::<Vec<_>>());
    let most = parts[0].len().min(parts[1].len()).saturating_sub(1);
    let shared = (0..most).take_while(|&nth| parts[0][nth] == parts[1][nth]).count();
    let [first, second] = parts.map(|parts| {
        let name = std::path::PathBuf::from_iter(&parts[shared..]).display().to_string();
        match name.char_indices().nth_back(NAME_LENGTH) {
            Some((start, letter)) => format!("…{}", &name[start + letter.len_utf8()..]),
            None => name,
        }
    });
    if first == second { [format!("{first} (first)"), format!("{second} (second)")] } else { [first, second] }
}

/// The main figures of both, and the second's less the first's. The first row is the header.
pub fn summary(sides: &[Side; 2]) -> Vec<Vec<String>> {
    let row = |&(name, title, factor, digits): &(&str, &str, f64, usize)| {
        let number = |side: &Side, name: &str| Some(factor * side.figures.get(name)?.as_f64()?);
        let cell = |side: &Side| match (number(side, name), number(side, &format!("{name}{UNCERTAINTY}"))) {
            (Some(value), Some(spread)) => format!("{value:.digits$} ± {spread:.digits$}"),
            (Some(value), None) => format!("{value:.digits$}"),
            (None, _) => "–".into(),
        };
        let [first, second] = sides.each_ref().map(|side| number(side, name));
        let change = first.zip(second).map_or("–".into(), |(a, b)| format!("{:+.digits$}", b - a));
        first
            .or(second)
            .map(|_| vec![title.into(), cell(&sides[0]), cell(&sides[1]), change.replace('-', "−")])
    };
    let header = ["", &sides[0].run.name, &sides[1].run.name, "Difference"].map(String::from);
    [header.into()].into_iter().chain(SUMMARY.iter().filter_map(row)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_short_and_differ() {
        let of = |first: &str, second: &str| names([Path::new(first), Path::new(second)]);
        assert_eq!(of("/data/run7/sync", "/data/run7/async/"), ["sync", "async"]);
        assert_eq!(of("old/out", "new/out"), ["old/out", "new/out"]);
        assert_eq!(of("out", "out"), ["out (first)", "out (second)"]);
        assert_eq!(of(&"é".repeat(40), "b")[0], format!("…{}", "é".repeat(NAME_LENGTH)));
    }
}
