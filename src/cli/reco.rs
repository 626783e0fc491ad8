//! `itstrack reco`.

use super::Outcome;
use super::batch::{self, Tally};
use super::console::{self, counted, grouped};
use super::options::{InputOptions, TrackerOptions};
use crate::error::{Error, Result};
use crate::input::set::files_of;
use crate::output::inputs::Inputs;
use crate::output::{run, workplace};
use crate::{
    Clusters, Format, Progress, ReadOptions, Reconstruction, Settings, StoredRun, Tracker, WriteOptions,
};
use itstrack_core::frame::{Stage, StageCosts};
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
    /// Write into DIR/NAME even if there is only one input
    #[arg(long)]
    subfolders: bool,
    /// The format of the tables
    #[arg(long, value_enum, default_value = "parquet", ignore_case = true)]
    format: Format,
    /// Replace an earlier result
    #[arg(long, alias = "force")]
    overwrite: bool,
    /// Skip the inputs whose whole result is there, made from the same contents with the same settings
    #[arg(long)]
    resume: bool,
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
        let folders = match self.inputs.len() {
            1 if !self.subfolders => vec![self.output],
            _ => crate::result_folders(&self.inputs, &self.output)?,
        };
        let named = self.input.files().chain(self.tracker.files());
        let inputs = Inputs::default().and(self.inputs.iter().flat_map(|input| files_of(input))).and(named);
        let write = WriteOptions { format: self.format, overwrite: self.overwrite, inputs };
        let read = self.input.read_options()?;
        let mut trackers = self.tracker.open_each()?;
        trackers.iter_mut().for_each(|tracker| tracker.keep_artefacts(self.artefacts));
        let resume = self
            .resume
            .then(|| Resume { settings: trackers[0].settings().clone(), artefacts: self.artefacts });
        let files = Files { read, write, resume };
        if let ([input], 1) = (self.inputs.as_slice(), trackers.len()) {
            Job { tracker: trackers.remove(0), files }.run(input, &folders[0])?;
            return Ok(Outcome::Success);
        }

        let Tally { skipped, failed, .. } = batch::run(&mut trackers, &files, &self.inputs, &folders)?;
        for (count, what) in [(skipped, "were done already"), (failed, "failed")] {
            if count > 0 {
                console::tell(format_args!("{count} of {} inputs {what}", folders.len()));
            }
        }
        Ok(if failed == 0 { Outcome::Success } else { Outcome::Failure })
    }
}

/// What stays the same from input to input.
pub struct Job {
    pub tracker: Tracker,
    pub files: Files,
}

/// How inputs are read, and results stored.
#[derive(Default)]
pub struct Files {
    pub read: ReadOptions,
    pub write: WriteOptions,
    pub resume: Option<Resume>,
}

/// What else an earlier result must have been made with, for its input to be skipped.
pub struct Resume {
    settings: Settings,
    artefacts: bool,
}

/// An input on its way from file to file.
pub enum Task<T> {
    Done(StoredRun),
    Open {
        made: T,
        reading: Duration,
        /// What is wrong with the result that this one replaces.
        damage: Option<String>,
    },
}

impl Job {
    /// Takes one input from its files to those of its result, and tells how it went.
    pub fn run(&mut self, input: &Path, folder: &Path) -> Result<()> {
        let task = reconstruct(&mut self.tracker, self.files.read(input, folder))?;
        tell_task(self.files.write(task, folder)?, folder, &self.tracker.warnings, tell_details);
        Ok(())
    }
}

impl Files {
    /// Refuses at once an input whose result could not be written.
    pub fn read(&self, input: &Path, folder: &Path) -> Result<Task<Clusters>> {
        workplace::tidy(folder);
        let progress = self.resume.as_ref().map(|Resume { settings, artefacts }| {
            Progress::of(input, folder, settings, &self.read, self.write.format, *artefacts)
        });
        let damage = match progress.transpose()? {
            Some(Progress::Done(run)) => return Ok(Task::Done(run)),
            Some(Progress::Different(difference)) if !self.write.overwrite => {
                return Err(Error::Output(format!(
                    "{} holds another result: {difference}; pass --overwrite to replace it, or choose another folder",
                    folder.display()
                )));
            }
            Some(Progress::Damaged(damage)) => Some(damage),
            _ => None,
        };
        self.options(&damage).check(folder)?;
        let start = Instant::now();
        Ok(Task::Open { made: Clusters::read(input, &self.read)?, reading: start.elapsed(), damage })
    }

    /// Adds the time that it took.
    pub fn write(
        &self,
        task: Task<Reconstruction>,
        folder: &Path,
    ) -> Result<Task<(Reconstruction, Duration)>> {
        match task {
            Task::Done(run) => Ok(Task::Done(run)),
            Task::Open { made, reading, damage } => {
                let start = Instant::now();
                made.write(folder, &self.options(&damage))?;
                Ok(Task::Open { made: (made, start.elapsed()), reading, damage })
            }
        }
    }

    fn options(&self, damage: &Option<String>) -> WriteOptions {
        WriteOptions { overwrite: self.write.overwrite || damage.is_some(), ..self.write.clone() }
    }
}

pub fn reconstruct(tracker: &mut Tracker, task: Result<Task<Clusters>>) -> Result<Task<Reconstruction>> {
    let (clusters, reading, damage) = match task? {
        Task::Done(run) => return Ok(Task::Done(run)),
        Task::Open { made, reading, damage } => (made, reading, damage),
    };
    let start = Instant::now();
    let frame = tracker.load(&clusters)?;
    drop(clusters);
    let reading = reading + start.elapsed();
    let mut result = tracker.reconstruct(&frame)?;
    if let Some(input) = result.labels.origin.file.clone().filter(|_| result.artefacts.is_some())
        && let Err(error) = result.add_labels(input)
    {
        result.warnings.push(format!("the tables have no labels: {error}"));
    }
    Ok(Task::Open { made: result, reading, damage })
}

pub fn tell_task(
    task: Task<(Reconstruction, Duration)>,
    folder: &Path,
    known_warnings: &[String],
    tell_more: fn(&Reconstruction),
) {
    let place = folder.display();
    match task {
        Task::Done(run) => {
            let tracks = grouped(run.count("tracks").unwrap_or(0));
            console::tell(format_args!("skipped: {place} is done already, with {tracks} tracks"));
        }
        Task::Open { made: (result, writing), reading, damage } => {
            if let Some(damage) = damage {
                console::warning(format_args!("{place} was not whole, and is redone: {damage}"));
            }
            tell_more(&result);
            tell_outcome(&result, known_warnings, folder, [reading, writing]);
        }
    }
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
        "{} in {}{skipped} gave {} and {} in {working:.1} ms\n\
             wrote {} (reading took {reading:.0} ms, and writing {writing:.0} ms)",
        counted(result.labels.clusters as u64, "cluster", "clusters"),
        counted(run::rof_count(result), "readout frame", "readout frames"),
        counted(result.vertices().len() as u64, "vertex", "vertices"),
        counted(result.tracks().len() as u64, "track", "tracks"),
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
