//! A stored result's quality, against the truth of a simulated input. `docs/commands.md` defines each figure.

mod load;
mod pulls;
mod statistics;
mod tracks;
mod vertices;

pub use statistics::Sample;

use crate::error::Result;
use crate::input::set::{Set, find_table};
use crate::output::run;
use serde_json::{Map, Value};
use std::path::Path;

/// Figures by name, in the order in which they are shown. One that nothing enters is null.
pub type Figures = Map<String, Value>;

fn figures<const N: usize>(entries: [(&str, Value); N]) -> Figures {
    entries.into_iter().map(|(name, value)| (name.to_owned(), value)).collect()
}

pub fn evaluate(input: &Path, result: &Path) -> Result<Figures> {
    let set = Set::locate(input)?;
    let folder = set.clusters.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."));
    let record = run::read(result)?;
    let truth = load::Truth::read(&set.clusters, folder)?;
    let found = load::Tracks::read(result, &truth)?;
    let labelled = tracks::label(&truth, &found);

    let mut figures = tracks::score(&truth, found.layer_count, &labelled);
    let bz = set.conditions()?.bz.or_else(|| record?["settings"]["bz"].as_f64());
    figures.extend(pulls::score(&labelled, bz));
    if let (Some(collisions), Some(vertices)) =
        (find_table(folder, "collisions"), find_table(result, "vertices"))
    {
        figures.extend(vertices::score(
            &load::read_points(&collisions, "n_charged")?,
            &load::read_points(&vertices, "cov_z_z")?,
        ));
    }
    Ok(figures)
}
