//! What a result was made from, as `run.json` records it.

use super::ReadOptions;
use super::set::{Set, find_table};
use crate::table::checksum;
use clap::ValueEnum;
use serde_json::{Value, json};
use std::path::{Path, PathBuf};

/// What `run.json` says of the files that were read, given their checksums, and of how they were read.
pub fn made_from(clusters: &str, vertices: Option<&str>, set: &Set, read: &ReadOptions) -> Value {
    json!({ "clusters": clusters, "vertices": vertices, "set": set.facts(), "reading": reading(read) })
}

pub fn reading(options: &ReadOptions) -> Value {
    // The detector and the other tables count by their contents.
    let ReadOptions { columns, units, only_where, first_layer, .. } = options;
    let units = units.map(|units| format!("{units:?}").to_lowercase());
    json!({ "columns": columns, "units": units, "where": only_where, "first_layer": first_layer })
}

/// The options that [`made_from`] has recorded, without the detector and the vertices.
pub fn options(made_from: &Value) -> ReadOptions {
    let reading = &made_from["reading"];
    let pairs = |key: &str| serde_json::from_value(reading[key].clone()).unwrap_or_default();
    ReadOptions {
        columns: pairs("columns"),
        units: reading["units"].as_str().and_then(|units| ValueEnum::from_str(units, true).ok()),
        only_where: pairs("where"),
        first_layer: serde_json::from_value(reading["first_layer"].clone()).unwrap_or_default(),
        ..ReadOptions::default()
    }
}

/// The input that a `run.json` names, if it is still there and the same. It is a folder if that had a `set.json`.
pub fn unchanged_input(record: &Value) -> Option<PathBuf> {
    let (file, made_from) = (Path::new(record["input"].as_str()?), &record["made_from"]);
    let is_same = made_from["clusters"] == checksum(file).ok()??;
    let had_set =
        made_from["set"].as_object().is_some_and(|facts| facts.values().any(|fact| !fact.is_null()));
    is_same.then(|| {
        file.parent().filter(|_| had_set && !file.join("set.json").exists()).unwrap_or(file).to_owned()
    })
}

/// The checksums of the tables beside a cluster file from which artefacts take their labels.
pub fn truth(clusters: &Path) -> Value {
    let folder = clusters.parent().unwrap_or(Path::new(""));
    let checksum = |stem| checksum(&find_table(folder, stem)?).ok()?;
    json!({ "particles": checksum("particles"), "collisions": checksum("collisions") })
}
