//! Whether a folder holds the result that a run would write.

use super::{RESULT_FILES, further_files, run, tables};
use crate::base::digest;
use crate::base::error::{Error, Result};
use crate::clusters::Conditions;
use crate::input::provenance::{reading, truth};
use crate::input::set::Set;
use crate::input::{ReadOptions, calibration};
use crate::settings::Settings;
use crate::table::{self, Format};
use serde_json::{Map, Value, json};
use std::path::Path;

/// The settings that change no bit of a result.
const WITHOUT_BEARING: [&str; 2] = ["threads", "max_memory"];

/// How far the work on an input has come. This is what `itstrack reco --resume` goes by.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Progress {
    /// The folder has no result.
    ToDo,
    /// It has the whole result of this input with these settings.
    Done(StoredRun),
    /// It has a result that is damaged or incomplete, as this text says. Replacing that loses nothing.
    Damaged(String),
    /// It has the result of something else, as this text says.
    Different(String),
}

/// The `run.json` of a stored result.
#[derive(Clone, Debug)]
pub struct StoredRun(Value);

impl StoredRun {
    /// Reads that of the result in `folder`. The tables are not looked at.
    pub fn read(folder: impl AsRef<Path>) -> Result<StoredRun> {
        let missing = || Error::Input(format!("{}: there is no run.json in it", folder.as_ref().display()));
        run::read(folder.as_ref())?.map(StoredRun).ok_or_else(missing)
    }

    /// One of its `counts`, such as `clusters`, `rofs`, `vertices` or `tracks`.
    pub fn count(&self, name: &str) -> Option<u64> {
        self.0["counts"][name].as_u64()
    }

    /// The warnings that the run gave.
    pub fn warnings(&self) -> impl Iterator<Item = &str> {
        self.0["warnings"].as_array().into_iter().flatten().filter_map(Value::as_str)
    }

    /// All of it, as JSON.
    pub fn to_json(&self) -> String {
        self.0.to_string()
    }
}

impl Progress {
    /// Compares the result in `folder` with what reconstructing `input` in this way would store there.
    ///
    /// Files count by their contents, and settings as far as they bear on the result. It takes the checksums of the
    /// input and of the result's tables, opens no device and changes nothing.
    pub fn of(
        input: impl AsRef<Path>,
        folder: impl AsRef<Path>,
        settings: &Settings,
        read: &ReadOptions,
        format: Format,
        artefacts: bool,
    ) -> Result<Progress> {
        let folder = folder.as_ref();
        if !RESULT_FILES.iter().any(|name| folder.join(name).exists()) {
            return Ok(Progress::ToDo);
        }
        let record = match run::parse(folder) {
            Ok(Some(record)) => record,
            Err(error @ Error::Io { .. }) => return Err(error),
            _ if !has_our_tables(folder) => return Ok(Progress::Different(FOREIGN.into())),
            Ok(None) => return Ok(Progress::Damaged("it has no run.json".into())),
            Err(_) => return Ok(Progress::Damaged("its run.json cannot be read".into())),
        };
        if let Err(problem) = run::check_version(&record) {
            return Ok(Progress::Different(format!("run.json: {problem}")));
        }
        let set = Set::locate(input.as_ref())?;
        let difference = match other_way(&record, &set, settings, read, format, artefacts)? {
            None => other_files(&record["made_from"], &set, read, artefacts)?,
            some => some,
        };
        Ok(match difference {
            Some(difference) => Progress::Different(difference),
            None => {
                damage(folder, &record, format).map_or(Progress::Done(StoredRun(record)), Progress::Damaged)
            }
        })
    }
}

const FOREIGN: &str = "itstrack does not seem to have written it";

/// How the stored run was made otherwise, as far as that can be told without reading the input.
fn other_way(
    record: &Value,
    set: &Set,
    settings: &Settings,
    read: &ReadOptions,
    format: Format,
    artefacts: bool,
) -> Result<Option<String>> {
    let (source, Some(files)) = (&record["made_from"], record["checksums"].as_object()) else {
        return Ok(Some("its run.json does not say what it was made from".into()));
    };
    let detector = read.detector_for(Some(set))?;
    // Whether the input is still the same is asked later.
    let has_pixels = ["pixels", "compact_clusters"].iter().any(|items| record["counts"][items].is_u64());
    let conditions = Conditions { has_vertices: read.vertices.is_some(), has_pixels, ..set.conditions()? };
    let (settings, _) = settings.plan(&detector, conditions)?;
    let had_artefacts = record["artefacts"].as_array().is_some_and(|names| !names.is_empty());
    let with = |had: bool, what: &str| format!("it was made {} {what}", if had { "with" } else { "without" });
    let mut description = json!(detector.description());
    if let Some(keys) = description.as_object_mut().filter(|_| record["detector"]["matrix"].is_null()) {
        // A result that was made without a pixel matrix does not depend on one.
        keys.remove("matrix");
    }
    let differences = [
        (!source.is_object()).then(|| "it was not made from a file".into()),
        (record["version"] != env!("CARGO_PKG_VERSION"))
            .then(|| format!("it was made by version {} of itstrack", record["version"])),
        (!files.contains_key(&format.file_name("tracks"))).then(|| "its tables have another format".into()),
        (had_artefacts != artefacts).then(|| with(had_artefacts, "artefacts")),
        (source["vertices"].is_null() == conditions.has_vertices)
            .then(|| with(!conditions.has_vertices, "given vertices")),
        changed(&source["set"], &set.facts()).map(|change| format!("in set.json, {change}")),
        (record["detector"] != description).then(|| "its detector is another, or has another field".into()),
        changed(&source["reading"], &reading(read)).map(|change| format!("the option {change}")),
        changed(&stored_settings(record), &json!(settings)).map(|change| format!("the setting {change}")),
    ];
    Ok(differences.into_iter().flatten().next())
}

/// Those of a run. One that its version did not know yet had its default.
fn stored_settings(record: &Value) -> Value {
    let mut all = json!(Settings::default());
    record["settings"].as_object().into_iter().flatten().for_each(|(key, value)| all[key] = value.clone());
    all
}

/// The first key whose value has changed, and how.
fn changed(then: &Value, now: &Value) -> Option<String> {
    let keys = [now, then].into_iter().filter_map(Value::as_object).flat_map(Map::keys);
    let key =
        keys.filter(|key| !WITHOUT_BEARING.contains(&key.as_str())).find(|&key| then[key] != now[key])?;
    let [then, now] =
        [then, now].map(|all| if all[key].is_null() { "unset".into() } else { all[key].to_string() });
    Some(if then.len() + now.len() < 100 {
        format!("{key} was {then}, and is {now}")
    } else {
        format!("{key} differs")
    })
}

/// Which of the files to be read is not the one that the stored run read.
fn other_files(source: &Value, set: &Set, read: &ReadOptions, artefacts: bool) -> Result<Option<String>> {
    let main = [("clusters", Some(set.clusters.clone())), ("vertices", read.vertices.clone())];
    for (stem, path) in main
        .into_iter()
        .chain(calibration::files(Some(set), read))
        .chain(calibration::compact_files(Some(set), read))
    {
        let (then, key) = (&source[stem], stem.replace('_', " "));
        let path = match (path, then.is_null()) {
            (None, true) => continue,
            (None, false) => return Ok(Some(format!("it was made with a table of {key}"))),
            (Some(_), true) => return Ok(Some(format!("it was made without a table of {key}"))),
            (Some(path), false) => path,
        };
        match table::checksum(&path)? {
            Some(checksum) if *then == checksum => {}
            Some(_) => return Ok(Some(format!("it was made from other {key} than {} has", path.display()))),
            None => {
                return Ok(Some(format!("{key} that come through a pipe cannot be compared with its own")));
            }
        }
    }
    Ok((artefacts && source["truth"] != truth(&set.clusters))
        .then(|| "its labels are of another truth".into()))
}

/// What is wrong with the tables, if anything.
fn damage(folder: &Path, record: &Value, format: Format) -> Option<String> {
    let names = ["tracks", "vertices"].map(|stem| format.file_name(stem));
    names.iter().chain(&further_files(record)).find_map(|name| match digest::of_file(&folder.join(name)) {
        Ok(Some(checksum)) if record["checksums"][name] == checksum => None,
        Ok(_) => Some(format!("{name} has changed since it was written")),
        Err(_) => Some(format!("{name} is missing or cannot be read")),
    })
}

/// Whether a table in `folder` has a column that only our results have.
fn has_our_tables(folder: &Path) -> bool {
    RESULT_FILES[1..].iter().map(|name| folder.join(name)).filter(|path| path.is_file()).any(|path| {
        let table = tables::open(&path);
        table.is_ok_and(|table| ["inner_tan_lambda", "cov_x_x"].iter().any(|name| table.column(name).is_ok()))
    })
}
