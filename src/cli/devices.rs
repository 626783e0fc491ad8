//! `itstrack devices`.

use super::{Outcome, console};
use crate::Backend;
use crate::base::error::Result;
use serde_json::json;

#[derive(clap::Args)]
pub struct Devices {
    /// Print one JSON list of the devices that were found
    #[arg(long)]
    json: bool,
}

impl Devices {
    pub fn run(self) -> Result<Outcome> {
        if self.json {
            console::answer(json!(Backend::Auto.devices()?))?;
            return Ok(Outcome::Success);
        }
        for backend in Backend::REAL {
            match backend.devices() {
                Ok(devices) => devices.iter().try_for_each(|device| {
                    console::answer(format_args!("{backend:<7}{:>2}  {}", device.number, device.name))
                })?,
                Err(error) => console::answer(format_args!("{backend:<7} -  {error}"))?,
            }
        }
        Ok(Outcome::Success)
    }
}
