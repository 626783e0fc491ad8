//! `itstrack detector`.

use super::options::TableOptions;
use super::{Outcome, console};
use crate::Detector;
use crate::base::error::Result;
use crate::input::draft_detector;
use std::path::PathBuf;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Print a preset, or check and print a detector file
    Show {
        /// A preset's name or a detector file
        #[arg(value_name = "NAME|FILE")]
        detector: PathBuf,
    },
    /// Print a first detector file, with the layers that a cluster file shows
    Draft {
        /// A cluster file, a folder with one, or `-` for standard input
        input: PathBuf,
        #[command(flatten)]
        table: TableOptions,
    },
}

impl Command {
    pub fn run(self) -> Result<Outcome> {
        let text = match self {
            Command::Show { detector } => Detector::load(detector)?.to_toml(),
            Command::Draft { input, table } => {
                let (text, notices) = draft_detector(&input, &table.read_options())?;
                notices.iter().for_each(console::warning);
                text
            }
        };
        console::answer(text.trim_end())?;
        Ok(Outcome::Success)
    }
}
