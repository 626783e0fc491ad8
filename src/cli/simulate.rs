//! `itstrack simulate`.

use super::Outcome;
use super::console::{self, grouped};
use super::options::DetectorOption;
use crate::Simulation;
use crate::base::error::Result;
use crate::base::inputs::Inputs;
use std::path::PathBuf;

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
        let detector = self.detector.load()?;
        let frame = self.simulation.run(&detector)?;
        frame.write_sparing(&self.output, self.overwrite, &inputs)?;
        let (collisions, particles) = frame.counts();
        let [collisions, particles, clusters] = [collisions, particles, frame.clusters().len()].map(grouped);
        console::tell(format_args!(
            "simulated {collisions} collisions in {}: {particles} particles and {clusters} clusters\nwrote {}",
            detector.name(),
            self.output.display()
        ));
        Ok(Outcome::Success)
    }
}
