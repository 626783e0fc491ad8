//! Storing a reconstruction.

mod artefacts;
mod clusters;
pub(crate) mod naming;
pub(crate) mod resume;
pub(crate) mod run;
pub(crate) mod tables;
mod v0s;

use crate::base::error::Result;
use crate::base::folder::{self, Folder};
use crate::base::inputs::Inputs;
use crate::result::Reconstruction;
use crate::result::artefacts::TABLES;
use crate::table::Format;
use arrow_array::RecordBatch;
use clap::ValueEnum;
use clusters::PIXEL_CLUSTERS;
use serde_json::Value;
use std::path::{Path, PathBuf};

/// Every file that a result without artefacts may have. Without the first, which is written last, it is not whole.
const RESULT_FILES: &[&str] = &[
    "run.json",
    "tracks.parquet",
    "vertices.parquet",
    "tracks.csv",
    "vertices.csv",
    "tracks.arrow",
    "vertices.arrow",
];

/// The tables that only some results have, beside the artefacts.
pub(crate) const OPTIONAL_TABLES: [&str; 3] = ["clusters", "hits", "v0s"];

/// How a reconstruction is stored.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct WriteOptions {
    /// The format of the tables.
    pub format: Format,
    /// Whether an earlier result in the folder may be replaced.
    pub overwrite: bool,
    /// The files that the command reads for other results, or for all.
    pub(crate) inputs: Inputs,
}

impl WriteOptions {
    /// Says now, before the work is done, whether a result could be stored in `folder`.
    pub(crate) fn check(&self, folder: &Path) -> Result<()> {
        folder::check(folder, &result_files(folder), self.overwrite, &[&self.inputs]).map(drop)
    }
}

/// The names of the files that the result in `folder` has, or may have. Files that are only called as artefacts
/// are the user's.
fn result_files(folder: &Path) -> Vec<String> {
    let record = run::parse(folder).ok().flatten();
    RESULT_FILES.iter().copied().map(String::from).chain(record.iter().flat_map(further_files)).collect()
}

/// The files that the result with this record has beyond the [`RESULT_FILES`].
fn further_files(record: &Value) -> Vec<String> {
    let artefacts = TABLES.iter().chain([&PIXEL_CLUSTERS]).filter_map(|stem| run::artefact(record, stem));
    let names = |format: &Format| OPTIONAL_TABLES.map(|stem| format.file_name(stem));
    let optional = Format::value_variants().iter().flat_map(names);
    artefacts.map(String::from).chain(optional.filter(|name| !record["checksums"][name].is_null())).collect()
}

/// The paths of the same.
pub(crate) fn result_paths(folder: &Path) -> impl Iterator<Item = PathBuf> {
    result_files(folder).into_iter().map(move |name| folder.join(name))
}

impl Reconstruction {
    /// The tracks as the table that [`Reconstruction::write`] stores.
    pub fn track_table(&self) -> RecordBatch {
        tables::tracks(self)
    }

    /// The vertices as the table that [`Reconstruction::write`] stores.
    pub fn vertex_table(&self) -> RecordBatch {
        tables::vertices(self)
    }

    /// [`Reconstruction::hits`] as the table that [`Reconstruction::write`] stores with the setting `hits`.
    pub fn hit_table(&self) -> Option<RecordBatch> {
        self.settings.hits.then(|| tables::hits(self))
    }

    /// [`Reconstruction::v0s`] as the table that [`Reconstruction::write`] stores with the setting `v0`.
    pub fn v0_table(&self) -> Option<RecordBatch> {
        self.settings.v0.then(|| v0s::table(self))
    }

    /// What `run.json` says of it, apart from the files of a stored result.
    pub fn run_json(&self) -> String {
        run::record(self, &[]).to_string()
    }

    /// Writes `tracks`, `vertices` and `run.json` into `folder`, with any artefacts, whole or not at all.
    pub fn write(&self, folder: impl AsRef<Path>, options: &WriteOptions) -> Result<()> {
        let record = run::record(self, &self.artefact_names(options.format));
        store(folder.as_ref(), options, &self.info.origin.inputs, self.tables(), record)
    }

    /// What [`Reconstruction::write`] would store. There is none with artefacts, which are too large to hold together.
    pub(crate) fn contents(&self) -> Option<Contents> {
        self.artefacts.is_none().then(|| Contents {
            tables: self.tables().collect(),
            record: run::record(self, &[]),
            inputs: self.info.origin.inputs.clone(),
        })
    }

    /// The files of its artefacts, if it has any.
    pub(crate) fn artefact_names(&self, format: Format) -> Vec<String> {
        let stems = TABLES.into_iter().chain(self.info.has_pixels().then_some(PIXEL_CLUSTERS));
        stems.filter(|_| self.artefacts.is_some()).map(|stem| format.file_name(stem)).collect()
    }

    /// Every table that is stored, by its stem. They are made one at a time, since artefacts are large.
    pub(crate) fn tables(&self) -> impl Iterator<Item = (&'static str, RecordBatch)> {
        let stages = self.artefacts.iter().flat_map(|all| TABLES.map(|stem| (stem, all)));
        let stages = stages.map(|(stem, all)| (stem, artefacts::table(self, all, stem)));
        let optional = [
            (PIXEL_CLUSTERS, self.pixel_table()),
            ("clusters", self.cluster_table()),
            ("hits", self.hit_table()),
            ("v0s", self.v0_table()),
        ];
        let stages = stages.chain(optional.into_iter().filter_map(|(stem, table)| Some((stem, table?))));
        stages.chain([("tracks", tables::tracks(self)), ("vertices", tables::vertices(self))])
    }
}

/// A result's tables and record, which can be stored after its tracks have gone.
pub(crate) struct Contents {
    tables: Vec<(&'static str, RecordBatch)>,
    record: Value,
    inputs: Inputs,
}

impl Contents {
    pub fn write(self, folder: &Path, options: &WriteOptions) -> Result<()> {
        store(folder, options, &self.inputs, self.tables.into_iter(), self.record)
    }
}

/// Writes `tables` and then `record`, with their checksums, as `run.json`. It never replaces one of `inputs`.
pub(crate) fn store<'a>(
    target: &Path,
    options: &WriteOptions,
    inputs: &Inputs,
    tables: impl Iterator<Item = (&'a str, RecordBatch)>,
    mut record: Value,
) -> Result<()> {
    let mut further = further_files(&record);
    let are_written = [
        record["counts"]["pixels"].is_u64(),
        record["settings"]["hits"] == true,
        record["settings"]["v0"] == true,
    ];
    let written = OPTIONAL_TABLES.into_iter().zip(are_written).filter(|(_, is_written)| *is_written);
    further.extend(written.map(|(stem, _)| options.format.file_name(stem)));
    let check = || {
        let names = [result_files(target), further.clone()].concat();
        folder::check(target, &names, options.overwrite, &[&options.inputs, inputs])
    };
    Folder::write(target, check, |folder| {
        for (stem, table) in tables {
            folder.add_table(stem, table, options.format)?;
        }
        let checksums =
            folder.checksums().iter().map(|(name, sum)| (name.display().to_string(), sum.clone()));
        record["checksums"] = checksums.collect();
        folder.add_bytes("run.json", format!("{record:#}\n"))
    })
}
