//! Figures as text, for the terminal and for the report.

use super::{Figures, UNCERTAINTY};
use serde_json::Value;

const MEANINGS: &[(&str, &str)] = &[
    ("tracks", "of four clusters or more"),
    ("long_primaries", "from 0.1 GeV/c up, with a cluster on every layer, or with discs on six"),
    ("soft_primaries", "under 0.1 GeV/c, or turning back early, with five layers or more"),
    ("shared_clusters", "uses of a cluster beyond its first"),
    ("efficiency", "long primaries that have a track with no foreign cluster"),
    ("efficiency_full", "found with all of their clusters' layers"),
    ("efficiency_gapped", "primaries that miss one or two layers"),
    ("efficiency_secondary", "secondaries that cross four layers or more"),
    ("efficiency_soft", "soft primaries"),
    ("fake_rate", "tracks whose clusters are not all one particle's"),
    ("fake_rate_full", "the same among tracks with every layer"),
    ("clone_rate", "particles that were found more than once"),
    ("right_rof", "primaries' tracks that carry their collision's readout frame"),
    ("pt_resolution", "relative"),
    ("pt_resolution_short", "on tracks that lack a layer"),
    ("dca_xy_resolution_um", "primary pions above 0.2 GeV/c, as are the pulls"),
    ("vertex_efficiency", "collisions with five charged primaries or more"),
    ("vertex_fake_rate", "vertices with no collision of their own"),
    ("beam_x", "cm, as given or estimated for the run"),
    ("vertex_median_x", "cm, where the vertices put the beam"),
    ("chi2_per_ndf", "median"),
    ("clusters_per_track", "mean"),
];

/// The name and text of each figure that is neither a table nor an uncertainty.
fn cells(figures: &Figures) -> impl Iterator<Item = (&String, String)> {
    let plain = figures.iter().filter(|(name, value)| !value.is_array() && !name.ends_with(UNCERTAINTY));
    plain.map(|(name, value)| {
        let uncertainty = figures.get(&format!("{name}{UNCERTAINTY}")).and_then(Value::as_f64);
        let usual = if name.ends_with("_um") { 1 } else { 4 };
        let needed =
            uncertainty.filter(|&spread| spread > 0.0).map_or(0, |spread| -spread.log10().floor() as usize);
        let digits = needed.clamp(usual, usual + 1);
        let text = match (value, value.as_f64().filter(|_| value.is_f64()), uncertainty) {
            (_, Some(value), Some(spread)) => format!("{value:.digits$} ± {spread:.digits$}"),
            (_, Some(value), None) if name.ends_with("_from") => {
                ((value * 100.0).round() / 100.0).to_string()
            }
            (_, Some(value), None) => format!("{value:.digits$}"),
            (Value::Null, ..) => "-".into(),
            (Value::String(text), ..) => text.clone(),
            (other, ..) => other.to_string(),
        };
        (name, text)
    })
}

/// The name, value and meaning of each single figure.
pub fn singles(figures: &Figures) -> Vec<[String; 3]> {
    let meaning = |name: &str| MEANINGS.iter().find(|(known, _)| *known == name).map_or("", |each| each.1);
    cells(figures).map(|(name, text)| [name.clone(), text, meaning(name).into()]).collect()
}

/// The name and rows of each figure that is a table. The first row is the header.
pub fn tables(figures: &Figures) -> impl Iterator<Item = (&String, Vec<Vec<String>>)> {
    figures.iter().filter_map(|(name, value)| {
        let records = || value.as_array().into_iter().flatten().filter_map(Value::as_object);
        let header = cells(records().next()?).map(|(name, _)| name.clone()).collect();
        let rows = records().map(|record| cells(record).map(|(_, text)| text).collect());
        Some((name, [header].into_iter().chain(rows).collect()))
    })
}
