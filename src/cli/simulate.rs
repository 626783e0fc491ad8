//! `itstrack simulate` and `itstrack demo`.

use super::console::{self, grouped};
use super::job::{Files, Job};
use super::options::{DetectorOption, TrackerOptions};
use super::{Outcome, quality};
use crate::base::destination::Destination;
use crate::base::error::{Error, Result};
use crate::base::inputs::Inputs;
use crate::base::staging::Staging;
use crate::evaluate::Study;
use crate::report::{self, PAGE};
use crate::{Detector, ReadOptions, Simulation, System, WriteOptions};
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct Simulate {
    /// The folder for the clusters and their truth
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// Replace an earlier frame
    #[arg(long, alias = "force")]
    overwrite: bool,
    #[command(flatten)]
    detector: DetectorOption,
    #[command(flatten)]
    simulation: Simulation,
}

impl Simulate {
    pub fn run(self) -> Result<Outcome> {
        let inputs = Inputs::default().and(self.detector.files());
        let write = WriteOptions { overwrite: self.overwrite, inputs, ..WriteOptions::default() };
        simulate(&self.simulation, &self.detector.load()?.unwrap_or_default(), &self.output, &write)?;
        console::tell(format_args!("wrote {}", self.output.display()));
        Ok(Outcome::Success)
    }
}

fn simulate(simulation: &Simulation, detector: &Detector, folder: &Path, write: &WriteOptions) -> Result<()> {
    let frame = simulation.run(detector)?;
    frame.write_sparing(folder, write.overwrite, &write.inputs)?;
    let (collisions, particles) = frame.counts();
    let [collisions, particles, clusters] = [collisions, particles, frame.clusters().len()].map(grouped);
    console::tell(format_args!(
        "simulated {collisions} collisions in {}: {particles} particles and {clusters} clusters",
        detector.name()
    ));
    Ok(())
}

#[derive(clap::Args)]
pub struct Demo {
    /// Keep the simulated frame, its result and its report in this folder
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,
    /// Replace an earlier frame and result
    #[arg(long, alias = "force")]
    overwrite: bool,
    /// What collides
    #[arg(long, value_enum, default_value = "pp", ignore_case = true)]
    system: System,
    /// The number of readout frames [default: a whole time frame]
    #[arg(long, value_name = "N")]
    rofs: Option<u32>,
    #[command(flatten)]
    tracker: TrackerOptions,
}

impl Demo {
    pub fn run(self) -> Result<Outcome> {
        let scratch;
        let folder = &match &self.output {
            Some(folder) => folder.clone(),
            None => {
                scratch = Staging::scratch().map_err(Error::io(&std::env::temp_dir()))?;
                scratch.path().join("frame")
            }
        };
        let inputs = Inputs::default().and(self.tracker.files());
        let write =
            WriteOptions { overwrite: self.overwrite, inputs: inputs.clone(), ..WriteOptions::default() };
        write.check(folder)?;
        let page = self
            .output
            .as_ref()
            .map(|folder| Destination::new(&folder.join("report.html"), PAGE, self.overwrite, inputs));
        let page = page.transpose()?;
        let mut job = Job { tracker: self.tracker.open()?, files: Files { write, ..Files::default() } };
        let (usual, settings) = (Simulation::default(), job.tracker.settings());
        let beam = settings.beam.unwrap_or(usual.beam);
        let simulation = Simulation { system: self.system, rofs: self.rofs, bz: settings.bz, beam, ..usual };
        simulate(&simulation, &Detector::default(), folder, &job.files.write)?;
        job.run(folder, folder)?;
        console::tell("");
        let study = Study::read(folder, folder, ReadOptions::default())?;
        quality::print(&study.figures())?;
        let page = match page {
            Some(page) => page,
            None => {
                console::tell("\nThe tables were temporary; `itstrack demo -o DIR` keeps them.");
                let home = tempfile::Builder::new().prefix("itstrack-demo-").tempdir();
                Destination::new(
                    &home.map_err(Error::io(&std::env::temp_dir()))?.keep().join("report.html"),
                    PAGE,
                    false,
                    Inputs::default(),
                )?
            }
        };
        page.write(report::quality(&study, &[])?.html())?;
        console::answer(format_args!("\nOpen the plots and the event display in a browser:\n{page}"))?;
        Ok(Outcome::Success)
    }
}
