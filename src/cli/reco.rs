//! `itstrack reco`.

use super::Outcome;
use super::batch::{self, Tally};
use super::console;
use super::job::{Files, Resume, reconstruct};
use super::options::{InputOptions, TrackerOptions};
use super::read_ahead::read_during;
use super::summary::{tell_details, tell_task};
use crate::base::error::Result;
use crate::base::inputs::Inputs;
use crate::input::set::files_of;
use crate::{Format, WriteOptions};
use std::mem::ManuallyDrop;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Reco {
    /// A cluster file (Parquet, Arrow, CSV or TSV), a folder with clusters.parquet or with Parquet parts, or - for standard input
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
            1 if !self.subfolders => vec![self.output.clone()],
            _ => crate::result_folders(&self.inputs, &self.output)?,
        };
        let named = self.input.files().chain(self.tracker.files());
        let inputs = Inputs::default().and(self.inputs.iter().flat_map(|input| files_of(input))).and(named);
        let write = WriteOptions { format: self.format, overwrite: self.overwrite, inputs };
        let read = self.input.read_options()?;
        let (settings, warnings) = self.tracker.start()?;
        let resume = self.resume.then(|| Resume { settings: settings.clone(), artefacts: self.artefacts });
        let files = Files { read, write, resume };
        let may_read_ahead = self.inputs.len() > 1 && settings.max_memory.is_none();
        let open = || self.tracker.open_each((settings, warnings));
        let (trackers, read) =
            read_during(&files, if may_read_ahead { &self.inputs } else { &[] }, &folders, open);
        // The process ends next. Freeing a GPU's memory buffer by buffer would only delay that.
        let mut trackers = ManuallyDrop::new(trackers?);
        trackers.iter_mut().for_each(|tracker| tracker.keep_artefacts(self.artefacts));
        if let ([input], [folder], [tracker]) = (&self.inputs[..], &folders[..], &mut trackers[..]) {
            let task = reconstruct(tracker, files.read(input, folder))?;
            tell_task(files.write(task, input, folder)?, folder, &tracker.warnings, tell_details);
            return Ok(Outcome::Success);
        }

        let Tally { skipped, failed, .. } = batch::run(&mut trackers, &files, &self.inputs, &folders, read)?;
        for (count, what) in [(skipped, "were done already"), (failed, "failed")] {
            if count > 0 {
                console::tell(format_args!("{count} of {} inputs {what}", folders.len()));
            }
        }
        Ok(if failed == 0 { Outcome::Success } else { Outcome::Failure })
    }
}
