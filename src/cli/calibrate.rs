//! `itstrack calibrate`.

use super::Outcome;
use super::console::{self, counted};
use super::options::InputOptions;
use crate::FaultMaps;
use crate::base::error::Result;
use std::path::PathBuf;

#[derive(clap::Args)]
#[command(mut_args(hide_unused))]
pub struct Calibrate {
    /// Files or folders of pixels, or of clusters with a column `chip`, from one period of running
    #[arg(value_name = "INPUT", required = true)]
    inputs: Vec<PathBuf>,
    /// The folder for dead_chips.csv and hot_pixels.csv
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// Replace earlier maps
    #[arg(long, alias = "force")]
    overwrite: bool,
    #[command(flatten)]
    options: InputOptions,
}

/// These are taken, so that a script can pass `reco`'s options on, but change nothing.
fn hide_unused(option: clap::Arg) -> clap::Arg {
    let is_unused = ["vertices", "dead_chips", "hot_pixels", "alignment"].contains(&option.get_id().as_str());
    option.hide(is_unused)
}

impl Calibrate {
    pub fn run(self) -> Result<Outcome> {
        FaultMaps::check(&self.output, self.overwrite)?;
        let maps = FaultMaps::find(&self.inputs, &self.options.read_options()?)?;
        maps.warnings().iter().for_each(console::warning);
        maps.write(&self.output, self.overwrite)?;
        let dead = counted(maps.dead_chips().len() as u64, "dead chip", "dead chips");
        let hot = maps
            .hot_pixels()
            .map(|hot| format!(" and {}", counted(hot.len() as u64, "hot pixel", "hot pixels")));
        console::tell(format_args!(
            "found {dead}{}\nwrote {}",
            hot.unwrap_or_default(),
            self.output.display()
        ));
        Ok(Outcome::Success)
    }
}
