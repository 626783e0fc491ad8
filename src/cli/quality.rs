//! `itstrack compare` and `itstrack evaluate`.

use super::{Outcome, console};
use crate::compare::{self, Verdict};
use crate::error::Result;
use crate::evaluate::{Figures, evaluate};
use serde_json::Value;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Compare {
    /// A folder that `reco` wrote
    #[arg(value_name = "DIR")]
    first: PathBuf,
    /// Another
    #[arg(value_name = "DIR")]
    second: PathBuf,
}

impl Compare {
    pub fn run(self) -> Result<Outcome> {
        let mut outcome = Outcome::Success;
        for (table, verdict) in compare::results([&self.first, &self.second])? {
            match verdict {
                Verdict::Identical(rows) => {
                    console::answer(format_args!("{table} are identical: {rows} rows"))?
                }
                Verdict::Different(how) => {
                    outcome = Outcome::Failure;
                    console::answer(format_args!("{table} differ: {how}"))?;
                }
            }
        }
        Ok(outcome)
    }
}

#[derive(clap::Args)]
pub struct Evaluate {
    /// A folder with clusters.parquet, particles.parquet and perhaps collisions.parquet
    input: PathBuf,
    /// The folder that `reco` wrote for it
    #[arg(value_name = "DIR")]
    result: PathBuf,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

impl Evaluate {
    pub fn run(self) -> Result<Outcome> {
        let figures = evaluate(&self.input, &self.result)?;
        if self.json { console::answer(Value::from(figures)) } else { print(&figures) }?;
        Ok(Outcome::Success)
    }
}

const MEANINGS: &[(&str, &str)] = &[
    ("tracks", "of four clusters or more"),
    ("long_primaries", "from 0.1 GeV/c up, with a cluster on every layer"),
    ("efficiency", "those that were found, by a track with no foreign cluster"),
    ("efficiency_full", "found with all of their clusters' layers"),
    ("efficiency_gapped", "primaries that miss one or two layers"),
    ("efficiency_secondary", "secondaries that cross four layers or more"),
    ("fake_rate", "tracks whose clusters are not all one particle's"),
    ("clone_rate", "particles that were found more than once"),
    ("pt_resolution", "relative"),
    ("dca_xy_resolution_um", "primary pions above 0.2 GeV/c, as are the pulls"),
    ("vertex_efficiency", "collisions with five charged primaries or more"),
    ("vertex_fake_rate", "vertices with no collision of their own"),
];

/// Prints the single figures, and then those that are tables.
pub fn print(figures: &Figures) -> Result<()> {
    let cell = |value: &Value| match value {
        Value::Null => "-".into(),
        Value::String(text) => text.clone(),
        Value::Number(number) if number.is_f64() => format!("{:.4}", number.as_f64().unwrap_or_default()),
        other => other.to_string(),
    };
    for (name, value) in figures.iter().filter(|(_, value)| !value.is_array()) {
        let meaning = MEANINGS.iter().find(|(known, _)| known == name).map_or("", |(_, meaning)| meaning);
        console::answer(format!("{name:<26}{:>10}  {meaning}", cell(value)).trim_end())?;
    }
    for (name, records) in figures.iter().filter_map(|(name, value)| Some((name, value.as_array()?))) {
        let records = || records.iter().filter_map(Value::as_object);
        let header = records().take(1).map(|record| record.keys().cloned().collect());
        let rows: Vec<Vec<String>> =
            header.chain(records().map(|record| record.values().map(cell).collect())).collect();
        console::answer(format_args!("\n{name}\n{}", console::table(&rows)))?;
    }
    Ok(())
}
