//! Which sensor of an alignment each cluster is on.

use super::Clusters;
use crate::base::error::{Error, Result};
use crate::geometry::alignment::{Alignment, Sensors};
use rayon::prelude::*;

impl Clusters {
    /// Has a tracker move each cluster, and its sensor's plane, as
    /// [`ReadOptions::alignment`](crate::ReadOptions::alignment) does with a file. [`Clusters::columns`] stay as they are.
    pub fn with_alignment(mut self, alignment: &Alignment) -> Result<Clusters> {
        // Files alone no longer say what a result was made from.
        self.origin.made_from = serde_json::Value::Null;
        self.aligned(alignment.clone())
    }

    pub(crate) fn aligned(mut self, alignment: Alignment) -> Result<Clusters> {
        if self.chip_data.is_none() {
            self.sensors = self.places_among(alignment.sensors(), &self.columns.layer, &self.columns.chip)?;
        }
        self.calibration.alignment = Some(alignment);
        Ok(self)
    }

    /// The sensor of each row with these `layers` and `chips`.
    pub(crate) fn places_among(&self, sensors: &Sensors, layers: &[u8], chips: &[u32]) -> Result<Vec<u32>> {
        let name = self.origin.file.as_ref().map_or("clusters".into(), |file| file.display().to_string());
        let needs_chips = match sensors {
            Sensors::Chips(_) => true,
            Sensors::Parts(parts) => parts.iter().any(|(_, module)| module.is_some()),
        };
        if needs_chips && chips.is_empty() && !layers.is_empty() {
            return Err(Error::Input(format!(
                "{name}: the alignment moves chips, but there is no column chip; name it with --columns chip=NAME"
            )));
        }
        let place = |row: usize| sensors.place_of(layers[row], chips.get(row).copied());
        let places: Option<Vec<u32>> =
            (0..layers.len()).into_par_iter().map(|row| Some(place(row)? as u32)).collect();
        places.ok_or_else(|| {
            let row = (0..layers.len()).find(|&row| place(row).is_none()).unwrap_or(0);
            let chip = chips.get(row).map_or("sensor".into(), |chip| format!("chip {chip}"));
            Error::Input(format!(
                "{name}, row {}: the alignment has no {chip} on layer {}; are the chips numbered as in --chips?",
                self.rows.as_ref().map_or(row, |rows| rows[row] as usize),
                layers[row]
            ))
        })
    }
}
