//! `itstrack compare`, `itstrack evaluate` and `itstrack report`.

use super::options::InputOptions;
use super::{Outcome, console};
use crate::base::destination::{Destination, Kind};
use crate::base::error::{Error, Result};
use crate::base::inputs::Inputs;
use crate::evaluate::compare::Comparison;
use crate::evaluate::{Figures, NEEDS_ARTEFACTS, Study, corrections, losses, wording};
use crate::input::set::files_of;
use crate::output::{result_paths, run};
use crate::report::{self, PAGE};
use crate::table::encoded_for;
use serde_json::Value;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct Compare {
    /// A folder that `reco` wrote
    #[arg(value_name = "DIR")]
    first: PathBuf,
    /// Another
    #[arg(value_name = "DIR")]
    second: PathBuf,
    /// Also write a page that overlays their distributions
    #[arg(short, long, value_name = "FILE.html")]
    output: Option<PathBuf>,
    /// The input whose truth gives that page its efficiencies [default: the one that each run has recorded]
    #[arg(long, value_name = "INPUT", requires = "output")]
    input: Option<PathBuf>,
    /// Replace that file even if it is not one of itstrack's pages
    #[arg(long, alias = "force", requires = "output")]
    overwrite: bool,
}

impl Compare {
    pub fn run(self) -> Result<Outcome> {
        let folders: [&Path; 2] = [&self.first, &self.second];
        let inputs = Inputs::default().and(folders.into_iter().flat_map(result_paths));
        let recorded = folders
            .into_iter()
            .filter_map(|folder| Some(run::parse(folder).ok()??["input"].as_str()?.into()));
        let inputs = inputs.and(recorded.chain(self.input.clone()).flat_map(|input| files_of(&input)));
        let page =
            self.output.map(|path| Destination::new(&path, PAGE, self.overwrite, inputs)).transpose()?;
        let comparison = Comparison::of(folders)?;
        console::answer(&comparison)?;
        if let Some(page) = page {
            page.write(report::overlay(folders, self.input.as_deref(), &comparison)?.html())?;
            console::tell(format_args!("wrote {page}"));
        }
        Ok(if comparison.is_identical() { Outcome::Success } else { Outcome::Failure })
    }
}

/// An input and its result.
#[derive(clap::Args)]
struct Subject {
    /// What `reco` read; its truth is a column `particle`, with particles.parquet and collisions.parquet beside it
    input: PathBuf,
    /// The folder that `reco` wrote for it
    #[arg(value_name = "DIR")]
    result: PathBuf,
    #[command(flatten)]
    options: InputOptions,
}

impl Subject {
    /// The files that must not be replaced.
    fn inputs(&self) -> Inputs {
        Inputs::default().and(files_of(&self.input)).and(result_paths(&self.result)).and(self.options.files())
    }

    fn read(&self) -> Result<Study> {
        let study = Study::read(&self.input, &self.result, self.options.read_options()?)?;
        if study.lacks_pixel_clusters {
            console::warning(format_args!(
                "efficiencies, fakes and resolutions are unknown: {NEEDS_ARTEFACTS}"
            ));
        } else if study.truth.is_none() {
            console::tell(format_args!(
                "{} has no truth (a column `particle`, and particles.parquet beside it), so efficiencies, fakes \
                 and resolutions are unknown",
                self.input.display()
            ));
        }
        Ok(study)
    }
}

#[derive(clap::Args)]
pub struct Evaluate {
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    /// Also list each lost particle, with the stage that lost it
    #[arg(long)]
    lost: bool,
    /// Also write the efficiency and the fake rate in bins of pT and η, as Parquet or CSV by the name's ending
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// The edges of those bins in pT, in GeV/c
    #[arg(long, value_name = "EDGE,...", default_value = "0.1,0.15,0.2,0.3,0.5,1,2,5,100", requires = "output", value_parser = edges)]
    pt_bins: Edges,
    /// Their edges in η
    #[arg(long, value_name = "EDGE,...", default_value = "-1.5,-1.2,-0.9,-0.6,-0.3,0,0.3,0.6,0.9,1.2,1.5", allow_hyphen_values = true, requires = "output", value_parser = edges)]
    eta_bins: Edges,
    /// Replace that file even if it is not such a table in CSV
    #[arg(long, alias = "force", requires = "output")]
    overwrite: bool,
    #[command(flatten)]
    subject: Subject,
}

#[derive(Clone)]
struct Edges(Vec<f64>);

fn edges(text: &str) -> Result<Edges, &'static str> {
    let numbers: Option<Vec<f64>> = text.split(',').map(|edge| edge.trim().parse().ok()).collect();
    let are_edges = |edges: &Vec<f64>| (2..=1001).contains(&edges.len()) && edges.is_sorted_by(|a, b| a < b);
    numbers.filter(are_edges).map(Edges).ok_or("expected 2 to 1001 rising numbers, such as 0.1,0.5,2")
}

impl Evaluate {
    pub fn run(self) -> Result<Outcome> {
        let kind = Kind { plural: "tables of efficiency", mark: "pt_from,pt_to,eta_from" };
        let destination = |path| {
            Destination::new(path, kind, self.overwrite, self.subject.inputs()).map(|file| (path, file))
        };
        let table = self.output.as_deref().map(destination).transpose()?;
        let study = self.subject.read()?;
        if let Some((path, file)) = table {
            let truth =
                study.truth.as_ref().ok_or_else(|| Error::Input("-o needs truth in the input".into()))?;
            let bins = corrections::table(&study, truth, &self.pt_bins.0, &self.eta_bins.0);
            file.write(encoded_for(path, &bins).map_err(Error::io(path))?)?;
            console::tell(format_args!("wrote {file}"));
        }
        let mut figures = study.figures();
        if self.lost {
            let unknown =
                "--lost needs truth in the input, and a result that was made with `reco --artefacts`";
            figures.insert("lost".into(), losses::list(&study).ok_or_else(|| Error::Input(unknown.into()))?);
        }
        if self.json { console::answer(Value::from(figures)) } else { print(&figures) }?;
        Ok(Outcome::Success)
    }
}

/// Prints the single figures, and then those that are tables.
pub fn print(figures: &Figures) -> Result<()> {
    for [name, text, meaning] in wording::singles(figures) {
        let (value, spread) = text.split_at(text.find(" ±").unwrap_or(text.len()));
        console::answer(format!("{name:<26}{value:>10}{spread:<11} {meaning}").trim_end())?;
    }
    wording::tables(figures)
        .try_for_each(|(name, rows)| console::answer(format_args!("\n{name}\n{}", console::table(&rows))))
}

#[derive(clap::Args)]
pub struct Report {
    /// The page to write
    #[arg(short, long, value_name = "FILE.html", default_value = "report.html")]
    output: PathBuf,
    /// The readout frames of the event display, such as 3,10-12 [default: the busiest and a few typical ones]
    #[arg(long, visible_alias = "rof", value_name = "N,...", value_delimiter = ',', value_parser = rof_range)]
    rofs: Vec<RangeInclusive<i64>>,
    /// Replace the file even if it is not one of itstrack's pages
    #[arg(long, alias = "force")]
    overwrite: bool,
    #[command(flatten)]
    subject: Subject,
}

fn rof_range(text: &str) -> Result<RangeInclusive<i64>, &'static str> {
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    let ends = first.trim().parse().ok().zip(last.trim().parse().ok());
    let range = ends.filter(|(first, last)| first <= last).map(|(first, last)| first..=last);
    range.ok_or("expected a readout frame's number, or a rising range such as 10-12")
}

impl Report {
    pub fn run(self) -> Result<Outcome> {
        let page = Destination::new(&self.output, PAGE, self.overwrite, self.subject.inputs())?;
        let html = report::quality(&self.subject.read()?, &self.rofs)?.html();
        page.write(&html)?;
        console::tell(format_args!("wrote {page} ({:.1} MB)", html.len() as f64 / 1e6));
        Ok(Outcome::Success)
    }
}
