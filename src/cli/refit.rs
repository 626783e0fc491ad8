//! `itstrack refit`.

use super::Outcome;
use super::console::{self, grouped};
use super::options::InputOptions;
use crate::base::error::{Error, Result};
use crate::base::inputs::Inputs;
use crate::output::{result_paths, run};
use crate::{Clusters, Format, Reconstruction, Species, WriteOptions};
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Refit {
    /// What `reco` read
    input: PathBuf,
    /// The folder that `reco` wrote for it
    #[arg(value_name = "DIR")]
    result: PathBuf,
    /// The folder for the refitted result
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// What to take every track for
    #[arg(long, value_enum, ignore_case = true, required_unless_present = "mass", conflicts_with_all = ["mass", "charge"])]
    particle: Option<Species>,
    /// Or its mass, in GeV/c²
    #[arg(long)]
    mass: Option<f64>,
    /// And the size of its charge
    #[arg(long, default_value_t = 1)]
    charge: u32,
    /// The format of the tables
    #[arg(long, value_enum, default_value = "parquet", ignore_case = true)]
    format: Format,
    /// Replace an earlier result in that folder
    #[arg(long, alias = "force")]
    overwrite: bool,
    #[command(flatten)]
    options: InputOptions,
}

impl Refit {
    pub fn run(self) -> Result<Outcome> {
        let inputs = Inputs::default().and(result_paths(&self.result)).and(self.options.files());
        let writing = WriteOptions { format: self.format, overwrite: self.overwrite, inputs };
        writing.check(&self.output)?;
        let mut reading = self.options.read_options()?;
        if let (None, Some(record)) = (&reading.detector, run::read(&self.result)?) {
            let fault =
                |problem| Error::Input(format!("{}: {problem}", self.result.join("run.json").display()));
            reading.detector = run::detector(&record).transpose().map_err(fault)?;
        }
        let (mass, charge) = match self.particle {
            Some(species) => (species.mass(), species.charge()),
            None => (self.mass.unwrap_or_default(), self.charge),
        };
        let result = Reconstruction::refit_stored(
            &self.result,
            &Clusters::read(&self.input, &reading)?,
            mass,
            charge,
        )?;
        result.warnings().iter().for_each(console::warning);
        result.write(&self.output, &writing)?;
        console::tell(format_args!(
            "refitted {} tracks with a mass of {mass} GeV/c² and a charge of ±{charge}\nwrote {}",
            grouped(result.tracks().len()),
            self.output.display()
        ));
        Ok(Outcome::Success)
    }
}
