//! `run.json`: how a result came about.

use crate::base::error::{Error, Result};
use crate::base::staging;
use crate::base::stored::{self, FORMAT_VERSION};
use crate::geometry::detector::Detector;
use crate::input::provenance;
use crate::result::Reconstruction;
use crate::table::Format;
use clap::ValueEnum;
use itstrack_core::data::{PassCounts, Stage, StageCosts};
use serde_json::{Map, Value, json};
use std::path::Path;

pub fn record(result: &Reconstruction, artefacts: &[String]) -> Value {
    let (info, summary) = (&result.info, &result.output.summary);
    let passes: Vec<Value> = pass_counts(result)
        .map(|counts| Map::from_iter(counts.map(|(name, count)| (name.into(), count.into()))).into())
        .collect();
    let mut made_from = info.origin.made_from.clone();
    if let Some(clusters) = info.origin.file.as_ref().filter(|_| !artefacts.is_empty()) {
        made_from["truth"] = provenance::truth(clusters);
    }
    let mut record = json!({
        "format_version": FORMAT_VERSION,
        "version": env!("CARGO_PKG_VERSION"),
        "input": info.origin.file.as_ref().map(|file| file.to_string_lossy()),
        "made_from": made_from,
        "checksums": {},
        "backend": result.device.backend,
        "device": result.device,
        "kernels": result.kernels,
        "beam": summary.beam.map(crate::base::numbers::as_typed),
        "counts": {
            "clusters": info.clusters,
            "skipped_rows": info.origin.skipped_rows,
            "impossible_z": summary.impossible_z,
            "rofs": rof_count(result),
            "skipped_rofs": summary.skipped_rofs,
            "cut_rofs": result.output.truncations.len(),
            "most_work": summary.most_work,
            "beam_lines": summary.beam_lines,
            "repeats": summary.repeats,
            "lines": summary.lines,
            "seed_vertices": summary.seed_vertices,
            "vertices": result.output.vertices.len(),
            "tracks": result.output.tracks.len(),
            "passes": passes,
        },
        "cut_short": result.truncated_rofs().collect::<Vec<_>>(),
        "milliseconds": 1e3 * result.elapsed.as_secs_f64(),
        "stages": stages(&result.output.costs),
        "artefacts": artefacts,
        "warnings": result.warnings,
        "settings": result.settings,
        "detector": info.detector.description(),
    });
    if result.settings.v0 {
        record["counts"]["pairs"] = summary.pairs.into();
        record["counts"]["v0s"] = result.output.v0s.len().into();
    }
    if let Some(data) = &info.chip_data {
        record["counts"][if data.are_pixels() { "pixels" } else { "compact_clusters" }] = data.len().into();
    }
    record
}

/// The number of readout frames, empty ones included if the input stated them.
pub fn rof_count(result: &Reconstruction) -> u64 {
    result.info.origin.rofs.unwrap_or(0).max(result.info.rof_numbers.len() as u64)
}

/// What each pass made, by name.
pub fn pass_counts(result: &Reconstruction) -> impl Iterator<Item = [(&'static str, u64); 6]> {
    let passes =
        result.output.summary.passes.iter().take(result.settings.passes.as_ref().map_or(0, Vec::len));
    passes.map(|&PassCounts { tracklets, cells, neighbours, roads, candidates, tracks }| {
        [
            ("tracklets", tracklets),
            ("cells", cells),
            ("neighbours", neighbours),
            ("roads", roads),
            ("candidates", candidates),
            ("tracks", tracks),
        ]
    })
}

pub fn stages(costs: &StageCosts) -> Map<String, Value> {
    let entries = Stage::ALL.iter().zip(costs);
    entries
        .map(|(stage, cost)| {
            (stage.name().into(), json!({ "milliseconds": cost.milliseconds, "bytes": cost.bytes }))
        })
        .collect()
}

/// The file of the artefact `stem`, if the run wrote one.
pub fn artefact<'a>(record: &'a Value, stem: &str) -> Option<&'a str> {
    let mut listed = record["artefacts"].as_array()?.iter().filter_map(Value::as_str);
    listed.find(|name| Format::value_variants().iter().any(|format| format.file_name(stem) == *name))
}

/// The detector that the run had, if the record describes one.
pub fn detector(record: &Value) -> Option<Result<Detector, String>> {
    let text = toml::to_string(record["detector"].as_object()?).map_err(|error| error.to_string());
    Some(text.and_then(|text| Detector::from_toml(&text).map_err(|error| error.to_string())))
}

/// The record of the result in `folder`, unless it has none, as another program's may not.
pub fn read(folder: &Path) -> Result<Option<Value>> {
    let record = parse(folder)?;
    if record.is_none() && staging::is_changing(folder) {
        return Err(fault(
            folder,
            "it is missing, since a run is replacing this result or was killed doing so",
        ));
    }
    record.iter().try_for_each(check_version).map_err(|problem| fault(folder, problem))?;
    Ok(record)
}

/// As [`read`], whatever its version.
pub fn parse(folder: &Path) -> Result<Option<Value>> {
    let path = folder.join("run.json");
    if !path.is_file() {
        return Ok(None);
    }
    serde_json::from_str(&stored::read_text(&path)?).map(Some).map_err(|error| fault(folder, error))
}

pub fn check_version(record: &Value) -> Result<(), String> {
    stored::check_version(record["format_version"].as_i64().ok_or("it has no format_version")?)
}

fn fault(folder: &Path, problem: impl std::fmt::Display) -> Error {
    Error::Input(format!("{}: {problem}", folder.join("run.json").display()))
}
