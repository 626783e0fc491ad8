//! `itstrack align`.

use super::options::{InputOptions, TrackerOptions};
use super::{Outcome, console};
use crate::align::AlignmentFile;
use crate::base::destination::Destination;
use crate::base::error::{Error, Result};
use crate::base::inputs::Inputs;
use crate::base::numbers::two_numbers;
use crate::input::set::files_of;
use crate::report::PAGE;
use crate::{AlignOptions, AlignmentRound, Clusters, ReadOptions};
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Align {
    /// Cluster files or folders, as for `reco`. Each may have a field of its own
    #[arg(value_name = "INPUT", required = true)]
    inputs: Vec<PathBuf>,
    /// The table to write, for --alignment: FILE.csv, FILE.csv.gz or FILE.parquet
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// Also write a page with the residuals and the movements
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
    /// Replace earlier files
    #[arg(long, alias = "force")]
    overwrite: bool,
    /// How well a half_barrel, layer, stave, half_stave, chip or module is placed beforehand, in cm: in both barrels,
    /// or in the inner and the outer one; may be repeated
    #[arg(long, value_name = "BODY=CM[,CM]", value_parser = survey_error)]
    survey: Vec<(String, [f64; 2])>,
    /// The most times that it reconstructs and fits
    #[arg(long, value_name = "N", default_value_t = AlignOptions::default().max_rounds)]
    max_rounds: usize,
    /// Do not fix the curl by demanding that both charges scatter alike
    #[arg(long)]
    no_scattering_constraint: bool,
    #[command(flatten)]
    input: InputOptions,
    #[command(flatten)]
    tracker: TrackerOptions,
}

fn survey_error(text: &str) -> Result<(String, [f64; 2]), &'static str> {
    let expected = "expected a body and its error, such as stave=0.02 or stave=0.01,0.03";
    let (level, errors) = text.split_once('=').ok_or(expected)?;
    let errors = errors.trim().parse().map(|error| [error; 2]).or_else(|_| two_numbers(errors));
    Ok((level.trim().into(), errors.map_err(|_| expected)?))
}

impl Align {
    pub fn run(self) -> Result<Outcome> {
        let (max_rounds, scattering_constraint) = (self.max_rounds, !self.no_scattering_constraint);
        let mut options = AlignOptions { max_rounds, scattering_constraint, ..AlignOptions::default() };
        for (level, [inner, outer]) in &self.survey {
            options.survey.set(level, *inner, *outer)?;
        }
        let is_pipe = |input: &PathBuf| {
            input == "-" || input.metadata().is_ok_and(|file| !file.is_file() && !file.is_dir())
        };
        if self.inputs.len() > 1 && self.inputs.iter().any(is_pipe) {
            return Err(Error::Settings(
                "several inputs are read again in each round, so none can be a pipe".into(),
            ));
        }
        if self.report.as_ref().map(std::path::absolute).and_then(Result::ok)
            == std::path::absolute(&self.output).ok()
        {
            return Err(Error::Settings("-o and --report name the same file".into()));
        }
        let named = self.input.files().chain(self.tracker.files());
        let inputs = Inputs::default().and(self.inputs.iter().flat_map(|input| files_of(input))).and(named);
        let file = AlignmentFile::new(&self.output, self.overwrite, inputs.clone())?;
        let page = self
            .report
            .as_ref()
            .map(|path| Destination::new(path, PAGE, self.overwrite, inputs))
            .transpose()?;

        let reading = ReadOptions { keep_chips: true, ..self.input.read_options()? };
        let read = |nth: usize| Clusters::read(&self.inputs[nth], &reading);
        let aligned = self.tracker.open()?.align(self.inputs.len(), read, &options, tell_round)?;
        aligned.warnings().iter().for_each(console::warning);
        file.write(aligned.alignment())?;
        page.iter().try_for_each(|page| page.write(aligned.report().html()))?;

        for (name, rows) in aligned.tables() {
            console::answer(format_args!("{name}\n{}\n", console::table(&rows)))?;
        }
        aligned.undecided().into_iter().try_for_each(console::answer)?;
        page.iter().for_each(|page| console::tell(format_args!("wrote {page}")));
        console::tell(format_args!(
            "wrote {0}; pass --alignment {0} to `itstrack reco`",
            self.output.display()
        ));
        Ok(Outcome::Success)
    }
}

fn tell_round(round: &AlignmentRound) -> Result<()> {
    console::tell(format_args!(
        "round {}: errors widened by {:.0}% of the survey's; {} and {}, χ²/ndf {:.2}; sensors moved by {:.2} σ",
        round.number,
        100.0 * round.widening,
        console::counted(round.tracks, "track", "tracks"),
        console::counted(round.vertices, "vertex", "vertices"),
        round.chi2_per_ndf,
        round.step
    ));
    Ok(())
}
