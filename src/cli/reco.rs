//! `itstrack reco`.

use super::Outcome;
use super::console::{self, grouped};
use super::options::{InputOptions, TrackerOptions};
use crate::error::{Error, Result};
use crate::input::set::Set;
use crate::output::run;
use crate::{Clusters, Format, ReadOptions, Reconstruction, Tracker, WriteOptions};
use itstrack_core::frame::{Stage, StageCosts};
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::Instant;

#[derive(clap::Args)]
pub struct Reco {
    /// A cluster file (Parquet, Arrow, CSV or TSV), a folder with clusters.parquet, or - for standard input
    #[arg(value_name = "INPUT", required = true)]
    inputs: Vec<PathBuf>,
    /// The folder for the result; with several inputs, each gets DIR/NAME
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// The format of the tables
    #[arg(long, value_enum, default_value = "parquet", ignore_case = true)]
    format: Format,
    /// Replace an earlier result
    #[arg(long, alias = "force")]
    overwrite: bool,
    #[command(flatten)]
    input: InputOptions,
    #[command(flatten)]
    tracker: TrackerOptions,
}

impl Reco {
    pub fn run(self) -> Result<Outcome> {
        let folders = self.folders()?;
        let write = WriteOptions { format: self.format, overwrite: self.overwrite };
        let read = self.input.read_options()?;
        let mut job = Job { tracker: self.tracker.open()?, read, write };
        if let [input] = self.inputs.as_slice() {
            job.run(input, &self.output, true)?;
            return Ok(Outcome::Success);
        }
        let mut failures = 0;
        for (number, (input, folder)) in (1..).zip(self.inputs.iter().zip(&folders)) {
            console::tell(format_args!("[{number}/{}] {}", folders.len(), input.display()));
            if let Err(error) = job.run(input, folder, false) {
                console::error(error);
                failures += 1;
            }
        }
        if failures == 0 {
            return Ok(Outcome::Success);
        }
        console::tell(format_args!("{failures} of {} inputs failed", folders.len()));
        Ok(Outcome::Failure)
    }

    /// Where each of several inputs goes.
    fn folders(&self) -> Result<Vec<PathBuf>> {
        let folders: Vec<PathBuf> =
            self.inputs.iter().map(|input| self.output.join(name_of(input))).collect();
        let mut taken = HashMap::new();
        for (input, folder) in self.inputs.iter().zip(&folders) {
            if let Some(other) = taken.insert(folder, input) {
                let (other, input, folder) = (other.display(), input.display(), folder.display());
                return Err(Error::Settings(format!(
                    "{other} and {input} would both be written to {folder}; run them apart, or rename one"
                )));
            }
        }
        Ok(folders)
    }
}

/// A folder's name, or a file's without its endings. A file called `clusters` goes by its folder.
fn name_of(input: &Path) -> PathBuf {
    let resolved = || input.canonicalize().unwrap_or_default();
    let mut path =
        if input.file_name().is_some() { std::path::absolute(input).unwrap_or_default() } else { resolved() };
    if !path.is_dir() {
        if path.extension().is_some_and(|ending| ending == "gz") {
            path.set_extension("");
        }
        path.set_extension("");
        if path.ends_with("clusters") {
            path.pop();
        }
    }
    path.file_name().map_or("input".into(), PathBuf::from)
}

/// What stays the same from input to input.
pub struct Job {
    pub tracker: Tracker,
    pub read: ReadOptions,
    pub write: WriteOptions,
}

impl Job {
    /// Takes one input from its files to those of its result, and tells how it went.
    pub fn run(&mut self, input: &Path, folder: &Path, in_detail: bool) -> Result<()> {
        self.write.check(folder, Some(&Set::locate(input)?.clusters))?;
        let start = Instant::now();
        let frame = self.tracker.load(&Clusters::read(input, &self.read)?)?;
        let reading = start.elapsed();
        let result = self.tracker.reconstruct(&frame)?;
        drop(frame);
        let start = Instant::now();
        result.write(folder, &self.write)?;
        let writing = start.elapsed();

        if in_detail {
            console::tell(format_args!(
                "\n{}\n\n{}\n",
                pass_table(&result),
                stage_table(&result.output.costs)
            ));
            let [x, y] = result.beam();
            let source = if result.settings.beam.is_some() { "given" } else { "estimated" };
            let (detector, bz) = (result.labels.detector.name(), result.settings.bz.unwrap_or_default());
            console::tell(format_args!(
                "detector {detector}, field {bz} T, beam at ({x:.4}, {y:.4}) cm ({source})"
            ));
        }
        super::kernels::tell_profile(&result);
        tell_warnings(&result, &self.tracker);
        let skipped = match result.output.summary.skipped_rofs {
            0 => String::new(),
            count => format!(" ({} skipped)", grouped(count)),
        };
        let [reading, working, writing] =
            [reading, result.elapsed, writing].map(|time| 1e3 * time.as_secs_f64());
        console::tell(format_args!(
            "{} clusters in {} readout frames{skipped} gave {} vertices and {} tracks in {working:.1} ms\n\
             wrote {} (reading took {reading:.0} ms, and writing {writing:.0} ms)",
            grouped(result.labels.clusters),
            grouped(run::rof_count(&result)),
            grouped(result.vertices().len()),
            grouped(result.tracks().len()),
            folder.display(),
        ));
        Ok(())
    }
}

/// Shows a frame's own warnings. The tracker's were shown when it was opened.
pub fn tell_warnings(result: &Reconstruction, tracker: &Tracker) {
    result.warnings().iter().filter(|warning| !tracker.warnings.contains(warning)).for_each(console::warning);
}

fn pass_table(result: &Reconstruction) -> String {
    let mut rows = Vec::new();
    for (number, counts) in run::pass_counts(result).enumerate() {
        if number == 0 {
            rows.push(["pass"].into_iter().chain(counts.map(|(name, _)| name)).map(String::from).collect());
        }
        rows.push([number.to_string()].into_iter().chain(counts.map(|(_, count)| grouped(count))).collect());
    }
    let summary = &result.output.summary;
    format!(
        "{} lines gave {} seeding vertices\n{}",
        grouped(summary.lines),
        grouped(summary.seed_vertices),
        console::table(&rows)
    )
}

pub fn stage_table(costs: &StageCosts) -> String {
    let mut rows = vec![["stage", "ms", "MB"].map(String::from).to_vec()];
    for (stage, cost) in Stage::ALL.iter().zip(costs).filter(|(_, cost)| **cost != Default::default()) {
        rows.push(vec![
            stage.name().into(),
            format!("{:.2}", cost.milliseconds),
            format!("{:.1}", cost.bytes as f64 / 1e6),
        ]);
    }
    console::table(&rows)
}
