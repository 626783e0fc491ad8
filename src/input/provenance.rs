//! What a result was made from, as `run.json` records it.

use super::ReadOptions;
use super::set::{Set, find_table};
use crate::base::digest;
use serde_json::{Value, json};
use std::path::Path;

/// What `run.json` says of the files that were read, given their checksums, and of how they were read.
pub fn made_from(clusters: &str, vertices: Option<&str>, set: &Set, read: &ReadOptions) -> Value {
    json!({ "clusters": clusters, "vertices": vertices, "set": set.facts(), "reading": reading(read) })
}

pub fn reading(options: &ReadOptions) -> Value {
    // The detector and the vertices count by their contents.
    let ReadOptions { columns, units, only_where, first_layer, detector: _, vertices: _ } = options;
    let units = units.map(|units| format!("{units:?}").to_lowercase());
    json!({ "columns": columns, "units": units, "where": only_where, "first_layer": first_layer })
}

/// The checksums of the tables beside a cluster file from which artefacts take their labels.
pub fn truth(clusters: &Path) -> Value {
    let folder = clusters.parent().unwrap_or(Path::new(""));
    let checksum = |stem| digest::of_file(&find_table(folder, stem)?).ok()?;
    json!({ "particles": checksum("particles"), "collisions": checksum("collisions") })
}
