//! A result as JSON and Arrow tables, which is how the Python package pickles one.

use super::in_memory::Report;
use crate::base::error::{Error, Result};
use crate::clusters::{Clusters, Columns};
use crate::evaluate::Study;
use crate::evaluate::columns::{in_memory, reals, wholes};
use crate::input::set::files_of;
use crate::output::{self, WriteOptions, run};
use crate::result::Reconstruction;
use crate::table::Format;
use crate::table::Value as _;
use arrow_array::RecordBatch;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

/// All that it takes to store a result or to report on it, in forms that can be sent to another process.
#[derive(Clone, Debug)]
pub struct Snapshot {
    /// What is not a table, as JSON.
    pub json: String,
    /// The clusters that the result was made of.
    pub clusters: RecordBatch,
    /// Each table that is stored, by its name.
    pub tables: Vec<(String, RecordBatch)>,
}

#[derive(Serialize, Deserialize)]
struct Description {
    run: Value,
    /// The field that the input states.
    bz: Option<f64>,
}

impl Snapshot {
    /// That of a result, and of the `clusters` that it was made of.
    pub fn of(result: &Reconstruction, clusters: &Clusters) -> Snapshot {
        let placed = clusters.placed(result.output.clusters.as_deref());
        let clusters = placed.as_deref().unwrap_or(clusters);
        let run = run::record(result, &result.artefact_names(Format::Parquet));
        let Columns { rof, layer, x, y, z, .. } = clusters.columns.clone();
        let rows = clusters.rows.clone().unwrap_or_else(|| (0..x.len() as u32).collect());
        let numbers = [("row", u32::array(rows)), ("rof", i64::array(rof)), ("layer", u8::array(layer))];
        let positions = [("x", x), ("y", y), ("z", z)].map(|(name, values)| (name, f32::array(values)));
        Snapshot {
            json: serde_json::json!(Description { run, bz: clusters.conditions.bz }).to_string(),
            clusters: RecordBatch::try_from_iter(numbers.into_iter().chain(positions))
                .expect("every column has a value for each cluster"),
            tables: result.tables().map(|(stem, table)| (stem.to_owned(), table)).collect(),
        }
    }

    /// The table of this name.
    pub fn table(&self, stem: &str) -> Result<&RecordBatch> {
        let found = self.tables.iter().find(|(name, _)| name == stem);
        found.map(|(_, table)| table).ok_or_else(|| damaged(format!("it has no {stem}")))
    }

    /// As [`Reconstruction::run_json`].
    pub fn run_json(&self) -> Result<String> {
        Ok(self.record()?.to_string())
    }

    /// As [`Reconstruction::write`].
    pub fn write(&self, folder: &Path, options: &WriteOptions) -> Result<()> {
        let mut record = self.description()?.run;
        let stems =
            self.tables.iter().map(|(stem, _)| stem).filter(|stem| run::artefact(&record, stem).is_some());
        record["artefacts"] = stems.map(|stem| options.format.file_name(stem)).collect();
        let inputs = options.inputs.clone().and(input_file(&record).iter().flat_map(|file| files_of(file)));
        let tables = self.tables.iter().map(|(stem, table)| (stem.as_str(), table.clone()));
        output::store(folder, options, &inputs, tables, record)
    }

    /// As [`Reconstruction::report`].
    pub fn report(&self, rofs: &[RangeInclusive<i64>]) -> Result<Report> {
        let clusters = self.restored_clusters()?;
        Report::of(&self.study(&clusters)?, &clusters, rofs)
    }

    /// As [`Reconstruction::quality_json`].
    pub fn quality_json(&self) -> Result<String> {
        Ok(Value::from(self.study(&self.restored_clusters()?)?.figures()).to_string())
    }

    fn description(&self) -> Result<Description> {
        let description: Description = serde_json::from_str(&self.json).map_err(damaged)?;
        run::check_version(&description.run).map_err(damaged)?;
        Ok(description)
    }

    /// The record of a result that has no files.
    fn record(&self) -> Result<Value> {
        let mut record = self.description()?.run;
        record["artefacts"] = Value::Array(Vec::new());
        record["made_from"].as_object_mut().map(|sources| sources.shift_remove("truth"));
        Ok(record)
    }

    fn study(&self, clusters: &Clusters) -> Result<Study> {
        Study::of_tables(
            clusters,
            self.record()?,
            [self.table("tracks")?, self.table("vertices")?],
            self.table("v0s").ok(),
        )
    }

    fn restored_clusters(&self) -> Result<Clusters> {
        let Description { run, bz } = self.description()?;
        let detector = run::detector(&run).unwrap_or(Err("it has no detector".into())).map_err(damaged)?;
        let table = in_memory("clusters", &self.clusters)?;
        let ([rows, rof, layer], [x, y, z]) =
            (wholes(&table, ["row", "rof", "layer"])?, reals(&table, ["x", "y", "z"])?);
        let layer = layer.into_iter().map(|layer| layer as u8).collect();
        let mut clusters = Clusters::new(&detector, Columns { rof, layer, x, y, z, ..Columns::default() })?;
        clusters.rows = Some(rows.into_iter().map(|row| row as u32).collect());
        clusters.conditions.bz = bz;
        clusters.origin.skipped_rows = run["counts"]["skipped_rows"].as_u64().unwrap_or(0) as usize;
        // The truth in a file of pixels is not that of these clusters.
        clusters.origin.file = input_file(&run).filter(|_| run["counts"]["pixels"].is_null());
        clusters.origin.inputs =
            clusters.origin.inputs.and(input_file(&run).iter().flat_map(|file| files_of(file)));
        Ok(clusters)
    }
}

fn input_file(record: &Value) -> Option<PathBuf> {
    record["input"].as_str().map(PathBuf::from)
}

fn damaged(problem: impl std::fmt::Display) -> Error {
    Error::Input(format!("the pickled result cannot be used: {problem}"))
}
