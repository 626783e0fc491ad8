//! `itstrack settings`.

use super::options::{DetectorOption, SettingsOptions};
use super::{Outcome, console};
use crate::base::error::Result;

#[derive(clap::Args)]
pub struct Print {
    /// Write out the passes and errors that follow from the mode and the detector, ready to edit
    #[arg(long)]
    expand: bool,
    #[command(flatten)]
    detector: DetectorOption,
    #[command(flatten)]
    settings: SettingsOptions,
}

impl Print {
    pub fn run(self) -> Result<Outcome> {
        let (settings, _) = self.settings.settings()?;
        let detector = self.detector.load()?;
        let expanded = settings.expanded(&detector)?.to_toml();
        let mut text = if self.expand { expanded.clone() } else { settings.to_toml() };
        // As comments, so that a change of the mode in this file still takes effect.
        let given: Vec<&str> = text.lines().collect();
        let derived: String =
            expanded.lines().filter(|line| !given.contains(line)).map(|line| format!("# {line}\n")).collect();
        if !derived.is_empty() {
            text += &format!(
                "\n# For {} this amounts to the following; --expand prints it ready to edit.\n{derived}",
                detector.name()
            );
        }
        console::answer(text.trim_end())?;
        Ok(Outcome::Success)
    }
}
