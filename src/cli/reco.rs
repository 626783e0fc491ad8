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
use std::time::{Duration, Instant};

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
    /// Also write each stage's tracklets, cells and so on, the unbiased residuals, and labels if there is truth
    #[arg(long, alias = "artifacts")]
    artefacts: bool,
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
        job.tracker.keep_artefacts(self.artefacts);
        if let [input] = self.inputs.as_slice() {
            job.run(input, &self.output)?;
            return Ok(Outcome::Success);
        }
        let failures = job.run_all(&self.inputs, &folders)?;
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

/// Something made of an input, and the time that reading that took.
type Timed<T> = Result<(T, Duration)>;

impl Job {
    /// Takes one input from its files to those of its result, and tells how it went.
    pub fn run(&mut self, input: &Path, folder: &Path) -> Result<()> {
        let clusters = read(input, folder, &self.read, &self.write);
        let (result, reading) = reconstruct(&mut self.tracker, clusters)?;
        let writing = write(&result, folder, &self.write)?;
        tell_details(&result);
        tell_outcome(&result, &self.tracker.warnings, folder, [reading, writing]);
        Ok(())
    }

    /// The same for many, which are read, reconstructed and written side by side. Returns how many failed.
    fn run_all(&mut self, inputs: &[PathBuf], folders: &[PathBuf]) -> Result<usize> {
        let (start, known_warnings) = (Instant::now(), self.tracker.warnings.clone());
        let (mut done, mut failures) = (0, 0);
        let deliver = |outcome: Timed<Reconstruction>| {
            let (input, folder) = (&inputs[done], &folders[done]);
            done += 1;
            console::tell(format_args!("[{done}/{}] {}", inputs.len(), input.display()));
            let written = outcome.and_then(|(result, reading)| {
                let writing = write(&result, folder, &self.write)?;
                tell_outcome(&result, &known_warnings, folder, [reading, writing]);
                Ok(())
            });
            if let Err(error) = written {
                console::error(error);
                failures += 1;
            }
            let seconds_left = start.elapsed().as_secs_f64() * (inputs.len() - done) as f64 / done as f64;
            if seconds_left >= 5.0 {
                console::tell(format_args!("about {seconds_left:.0} s to go"));
            }
        };
        let all =
            inputs.iter().zip(folders).map(|(input, folder)| read(input, folder, &self.read, &self.write));
        self.tracker.stream(all, reconstruct, deliver)?;
        Ok(failures)
    }
}

/// Refuses at once an input whose result could not be written.
fn read(input: &Path, folder: &Path, read: &ReadOptions, write: &WriteOptions) -> Timed<Clusters> {
    write.check(folder, Some(&Set::locate(input)?.clusters))?;
    let start = Instant::now();
    Ok((Clusters::read(input, read)?, start.elapsed()))
}

fn reconstruct(tracker: &mut Tracker, clusters: Timed<Clusters>) -> Timed<Reconstruction> {
    let ((clusters, reading), start) = (clusters?, Instant::now());
    let frame = tracker.load(&clusters)?;
    drop(clusters);
    let reading = reading + start.elapsed();
    let mut result = tracker.reconstruct(&frame)?;
    if let Some(input) = result.labels.origin.file.clone().filter(|_| result.artefacts.is_some())
        && let Err(error) = result.add_labels(input)
    {
        result.warnings.push(format!("the tables have no labels: {error}"));
    }
    Ok((result, reading))
}

fn write(result: &Reconstruction, folder: &Path, options: &WriteOptions) -> Result<Duration> {
    let start = Instant::now();
    result.write(folder, options).map(|()| start.elapsed())
}

fn tell_details(result: &Reconstruction) {
    console::tell(format_args!("\n{}\n\n{}\n", pass_table(result), stage_table(&result.output.costs)));
    let [x, y] = result.beam();
    let source = if result.settings.beam.is_some() { "given" } else { "estimated" };
    let (detector, bz) = (result.labels.detector.name(), result.settings.bz.unwrap_or_default());
    console::tell(format_args!("detector {detector}, field {bz} T, beam at ({x:.4}, {y:.4}) cm ({source})"));
}

fn tell_outcome(
    result: &Reconstruction,
    known_warnings: &[String],
    folder: &Path,
    [reading, writing]: [Duration; 2],
) {
    super::kernels::tell_profile(result);
    tell_warnings(result, known_warnings);
    let skipped = match result.output.summary.skipped_rofs {
        0 => String::new(),
        count => format!(" ({} skipped)", grouped(count)),
    };
    let [reading, working, writing] = [reading, result.elapsed, writing].map(|time| 1e3 * time.as_secs_f64());
    console::tell(format_args!(
        "{} clusters in {} readout frames{skipped} gave {} vertices and {} tracks in {working:.1} ms\n\
             wrote {} (reading took {reading:.0} ms, and writing {writing:.0} ms)",
        grouped(result.labels.clusters),
        grouped(run::rof_count(result)),
        grouped(result.vertices().len()),
        grouped(result.tracks().len()),
        folder.display(),
    ));
}

/// Shows a frame's own warnings. The tracker's were shown when it was opened.
pub fn tell_warnings(result: &Reconstruction, known: &[String]) {
    result.warnings().iter().filter(|warning| !known.contains(warning)).for_each(console::warning);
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
